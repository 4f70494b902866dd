"""`analyse` is fair, and its intervals hold the truth."""

import itertools
import json

import numpy as np
import pytest

from solitaire_agents._commands import solve as solve_command
from solitaire_env import Game, SolitaireError, analyse, hint
from solitaire_env._search.analysis import Playouts
from support.helpers import follow_hints

GAMES = ["double-rail", "klondike-draw3", "spider-1suit", "freecell", "pyramid", "tripeaks", "canfield", "scorpion"]


@pytest.mark.parametrize("name", GAMES)
def test_a_playout_is_the_hints_own_game(name):
    for deal in range(1_000_000, 1_000_003):
        game = Game(name, deal)
        moves, end = Playouts(game.rules, 64).finish(game)
        assert (moves, end.won) == (follow_hints(game, positions=64), game.won)


@pytest.mark.parametrize("name", GAMES)
def test_every_move_is_judged_and_no_unseen_card_matters(name):
    game = Game(name, 1_000_001)
    options = analyse(game, 3, positions=32)
    assert sorted(option.move for option in options) == sorted(game.legal_moves())
    assert options == analyse(game.resample(1), 3, positions=32)
    assert (options[0].behind, options[0].behind_interval) == (0, (0, 0))
    assert all(option.interval[0] <= option.win_rate <= option.interval[1] for option in options)


def late_golf(deal, unseen):
    """A position with so many cards still to be drawn."""
    game = Game("golf", deal)
    while len(game.position()["stock"]) > unseen and (advice := hint(game, positions=64)):
        game.play(advice.move)
    return game


def true_rates(game):
    """From every order of the stock."""
    position, playouts, moves = game.position(), Playouts(game.rules, 64), game.legal_moves()
    wins = []
    for stock in itertools.permutations(position["stock"]):
        guesses = [Game.from_position("golf", position | {"stock": [*stock]}) for _ in moves]
        wins.append(
            [guess.play(move) and playouts.finish(guess)[1].won for guess, move in zip(guesses, moves, strict=True)]
        )
    return dict(zip(moves, np.mean(wins, axis=0), strict=True))


def test_its_intervals_hold_the_truth_and_the_best_is_not_flattered():
    games = (late_golf(deal, 4) for deal in range(1_000_000, 1_001_000))
    judged = ((game, true_rates(game)) for game in games if len(game.legal_moves()) > 2 and game.home > 22)
    open_games = ((game, truth) for game, truth in judged if sum(0.1 < rate < 0.9 for rate in truth.values()) > 1)
    held, held_behind, errors = [], [], []
    for game, truth in itertools.islice(open_games, 5):
        for seed in range(25):
            best, *others = options = analyse(game, 30, seed, positions=64)
            held += [each.interval[0] <= truth[each.move] <= each.interval[1] for each in options]
            gaps = [(truth[best.move] - truth[each.move], *each.behind_interval) for each in others]
            held_behind += [low <= gap <= high for gap, low, high in gaps]
            errors.append(best.win_rate - truth[best.move])
    assert len(errors) == 125 and np.mean(held) > 0.92 and np.mean(held_behind) > 0.92 and abs(np.mean(errors)) < 0.02


def test_a_move_that_is_clearly_behind_gets_few_playouts():
    games = (late_golf(deal, 4) for deal in range(1_000_000, 1_000_400))
    options = next(each for each in map(analyse, games) if each and each[-1].behind > 0.6)
    assert options[0].playouts == 200 and options[-1].playouts <= 30


def test_where_nothing_is_hidden_one_playout_settles_it():
    options = analyse(Game("freecell", 1_000_000), positions=64)
    assert {option.playouts for option in options} == {1} and options[0].interval == (1, 1)


def test_the_command_takes_unknown_cards(tmp_path, capsys):
    game = late_golf(1_000_000, 5)
    (file := tmp_path / "position.json").write_text(json.dumps(game.position() | {"game": "golf", "stock": ["??"] * 5}))
    solve_command.main([str(file), "--analyse"])
    assert f"\n{analyse(game)[0].move} " in capsys.readouterr().out
    solve_command.main([str(file), "--analyse", "--json"])
    assert json.loads(capsys.readouterr().out)["options"][0]["win_rate"] == analyse(game)[0].win_rate


@pytest.mark.parametrize("wrong", [{"playouts": 0}, {"seed": -1}, {"positions": 0}, {"net": 1}, {"game": "golf"}])
def test_wrong_arguments_are_refused(wrong):
    with pytest.raises(SolitaireError):
        analyse(**{"game": Game("golf", 0)} | wrong)
