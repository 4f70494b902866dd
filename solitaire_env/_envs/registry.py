"""A Gymnasium id for each built-in game, one for users' own rules, and one for many games at once."""

import gymnasium

from solitaire_env._core.rules import GAMES

_ID_NAMES = {"freecell": "FreeCell", "tripeaks": "TriPeaks"}  # where title case is not enough


def register_environments() -> None:
    names = {_ID_NAMES.get(game, game.title().replace("-", "")): {"rules": game} for game in GAMES}
    for name, kwargs in {**names, "Custom": {}}.items():
        gymnasium.register(
            f"Solitaire/{name}-v0",
            entry_point="solitaire_env:SolitaireEnv",
            vector_entry_point="solitaire_env:SolitaireVectorEnv",
            kwargs=kwargs,
        )
    gymnasium.register(
        "Solitaire/Any-v0",
        entry_point="solitaire_env._envs.any_env:AnyEnv",
        vector_entry_point="solitaire_env._envs.any_env:AnyVectorEnv",
    )
