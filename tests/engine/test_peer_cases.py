"""Games and verdicts recorded from PySolFC and Solvitaire."""

import json

import pytest

from solitaire_env import Game, solve
from support import reference


def lines_of(path):
    cases = [json.loads(line) for line in path.read_text().splitlines()]
    assert cases
    return cases


def test_every_move_list_and_end_position_of_pysolfc_agrees(peer_cases):
    for case in lines_of(peer_cases / "pysolfc.jsonl"):
        game = Game.from_position(case["game"], case["start"])
        for step in case["steps"]:
            ours = [move for move in game.legal_moves() if not (case.get("ignore_takebacks") and move[0] == "f")]
            assert sorted(ours) == sorted(step["legal"])
            game.play(step["move"])
        assert game.position() == case["end"]


def test_no_verdict_contradicts_solvitaire(peer_cases):
    for case in lines_of(peer_cases / "solvitaire.jsonl"):
        game = Game.from_position(case["game"], case["start"])
        solution = solve(game, 50_000)
        assert case["verdict"] in ("won", "lost", "unknown")
        assert {solution.verdict, case["verdict"]} != {"won", "lost"}
        assert solution.verdict != "won" or reference.wins(game.rules, game.position(), solution.moves)


@pytest.mark.parametrize("name", ["double-rail", "klondike-draw3"])
def test_solvitaires_deals_are_read(peer_cases, name):
    theirs, ours = (json.loads((peer_cases / f"{name}.{kind}.json").read_text()) for kind in ("solvitaire", "position"))
    assert Game.from_position(name, theirs).position() == Game.from_position(name, ours).position()
