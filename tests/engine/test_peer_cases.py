"""Games and verdicts recorded from PySolFC, Solvitaire and fc-solve."""

import json
from collections import Counter

import pytest

from solitaire_env import Game, solve
from support.families import wins


def lines_of(path):
    cases = [json.loads(line) for line in path.read_text().splitlines()]
    assert cases
    return cases


def start_of(case, peer_cases):
    variant = peer_cases / "rules" / f"{case['game']}.toml"
    rules = variant if variant.exists() else case["game"]
    return Game.from_position(rules, case["start"])


def unordered(position):
    return {**position, "removed": sorted(position.get("removed", []))}


@pytest.mark.parametrize("name", ["pysolfc", "pysolfc-piles", "pysolfc-slots", "pysolfc-catalogue"])
def test_every_move_list_and_end_position_of_pysolfc_agrees(peer_cases, name):
    for case in lines_of(peer_cases / f"{name}.jsonl"):
        game = start_of(case, peer_cases)
        for step in case["steps"]:
            ours = [move for move in game.legal_moves() if not (case.get("ignore_takebacks") and move[0] == "f")]
            assert sorted(ours) == sorted(step["legal"])
            game.play(step["move"])
        assert unordered(game.position()) == unordered(case["end"]) and game.won == case.get("won", game.won)


@pytest.mark.parametrize("solver", ["solvitaire", "fc-solve", "slots-verdicts"])
def test_no_verdict_contradicts_another_solvers(peer_cases, solver):
    decided, agreed = Counter(), Counter()
    for case in lines_of(peer_cases / f"{solver}.jsonl"):
        game = start_of(case, peer_cases)
        solution = solve(game, 300_000 if solver == "slots-verdicts" else 50_000)
        assert case["verdict"] in ("won", "lost", "unknown")
        assert {solution.verdict, case["verdict"]} != {"won", "lost"}
        assert solution.verdict != "won" or wins(game.rules, game.position(), solution.moves)
        decided[case["verdict"]] += 1
        agreed[case["verdict"]] += solution.verdict == case["verdict"]
    assert agreed["won"] >= 0.9 * decided["won"] > 0 and agreed["lost"] >= 0.8 * decided["lost"] > 0


@pytest.mark.parametrize("name", ["double-rail", "klondike-draw3"])
def test_solvitaires_deals_are_read(peer_cases, name):
    theirs, ours = (json.loads((peer_cases / f"{name}.{kind}.json").read_text()) for kind in ("solvitaire", "position"))
    assert Game.from_position(name, theirs).position() == Game.from_position(name, ours).position()
