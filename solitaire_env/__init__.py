from solitaire_env._game.game import Game
