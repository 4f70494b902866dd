"""Handover names the part of the game in which an agent's wins go, and pairs say how many deals they need."""

import json

import numpy as np
import pytest

from solitaire_agents import Lookahead, evaluate, merge_reports, verify_report
from solitaire_agents._commands import evaluate as evaluate_command
from solitaire_agents._evaluation.statistics import deals_needed, exact_paired_p, mean_interval
from solitaire_agents._evaluation.views import as_text
from solitaire_env import Game, SolitaireError, hint
from solitaire_env._game.game import count_unseen

QUICK = {"split": "validation", "handover": True, "hint_positions": 64}


def lines_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def agents_of(summary):
    return next(iter(summary["games"].values()))["agents"]


class FirstMove:
    def choose(self, game):
        return game.legal_moves()[0]


class Talker:
    def reply(self, messages):
        return "Move: draw"


@pytest.mark.parametrize(("game", "by"), [("klondike", "reveals"), ("freecell", "home"), ("canfield", "reveals")])
def test_at_0_it_is_the_hints_game_and_at_1_the_agents(game, by, tmp_path):
    planner = Lookahead(lambda seen: np.zeros(len(seen)), {"actions": "progress"}, positions=4)
    agents = {"hint": "hint", "eager": "eager", "player": FirstMove(), "text": Talker(), "planner": planner}
    results = agents_of(evaluate(game, agents, 4, out=tmp_path, **QUICK))
    games, handovers = lines_of(tmp_path / "games.jsonl"), lines_of(tmp_path / "handovers.jsonl")
    assert [line["takeovers"][0]["moves"] for line in handovers] == [line["moves"] for line in games[:4]] * 5
    for agent in results.values():
        assert [point["at"] for point in agent["handover"]] == [0, 0.2, 0.4, 0.6, 0.8, 1]
        assert (agent["handover"][0]["won"], agent["handover"][-1]["won"]) == (results["hint"]["won"], agent["won"])
        assert agent["handover_by"] == by
    assert verify_report(tmp_path) == 20


class Spoilt:
    """The hint, but in one fifth of TriPeaks' reveals it only draws."""

    def __init__(self, part):
        self.part, self.hidden = part, count_unseen(Game("tripeaks", 0))

    def choose(self, game):
        if (self.hidden - count_unseen(game)) * 5 // self.hidden == self.part and "draw" in game.legal_moves():
            return "draw"
        return (advice := hint(game, positions=64)) and advice.move


@pytest.mark.parametrize(("part", "words"), [(0, "first"), (2, "third"), (4, "last")])
def test_the_report_names_the_part_in_which_an_agent_was_spoilt(part, words, tmp_path):
    summary = evaluate("tripeaks", {"<spoilt>": Spoilt(part), "hint": "hint"}, 40, out=tmp_path, **QUICK)
    assert f"<spoilt> loses most in the {words} fifth of the reveals" in as_text(summary)
    assert "In no one part of the game does hint clearly lose" in as_text(summary)
    decisions, page = agents_of(summary)["<spoilt>"]["decisions"], (tmp_path / "report.html").read_text()
    assert decisions and all(each["played"] == "draw" and each["behind_interval"][0] > 0 for each in decisions)
    assert page.count("data:image/jpeg") == len(decisions) and "<spoilt>" not in page
    assert (tmp_path / "figures" / "handover.pdf").exists() and verify_report(tmp_path)


def test_it_is_added_to_a_finished_report_and_resumes_spreads_and_merges_alike(tmp_path, capsys):
    whole, later, first, second, merged = (tmp_path / name for name in "abcde")
    options = {"split": "validation", "handover": True}
    evaluate("tripeaks", "eager", 12, out=whole, **options)
    expected = (whole / "handovers.jsonl").read_bytes()

    evaluate("tripeaks", "eager", 12, split="validation", out=later)
    evaluate_command.main(["--handover", "--out", str(later), "--workers", "2"])
    assert (later / "handovers.jsonl").read_bytes() == expected and verify_report(later) == 12
    assert "The hint takes over at" in capsys.readouterr().out

    (later / "handovers.jsonl").write_bytes(expected[: len(expected) // 2])
    evaluate("tripeaks", "eager", 12, out=later, **options)
    assert (later / "handovers.jsonl").read_bytes() == expected
    evaluate("tripeaks", "eager", 12, out=later, hint_positions=8, **options)
    assert {line["positions"] for line in lines_of(later / "handovers.jsonl")} == {8}

    evaluate("tripeaks", "eager", "0:5", out=first, **options)
    evaluate("tripeaks", "eager", "5:12", out=second, **options)
    merge_reports([second, first], merged)
    assert (merged / "handovers.jsonl").read_bytes() == expected and verify_report(merged) == 12


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda lines: lines.pop(), "lacks one line for each game"),
        (lambda lines: lines[0]["takeovers"][1].update(home=0), "records home = 0"),
        (lambda lines: lines[0]["takeovers"][1].update(move_number=1), "records move_number = 1"),
        (lambda lines: lines[0]["takeovers"].pop(), "damaged at takeovers"),
    ],
)
def test_a_false_handover_does_not_verify(spoil, cause, tmp_path):
    evaluate("tripeaks", "eager", 2, out=tmp_path, **QUICK)
    spoil(lines := lines_of(tmp_path / "handovers.jsonl"))
    (tmp_path / "handovers.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    with pytest.raises(SolitaireError, match=cause):
        verify_report(tmp_path)


def test_the_deals_that_are_needed_tell_two_agents_apart_four_times_in_five():
    needed = deals_needed(np.repeat([1, -1, 0], [14, 10, 76]))
    trials = np.random.default_rng(0).multinomial(needed, [0.14, 0.1, 0.76], 300)
    assert 0.72 < np.mean([exact_paired_p(first, second) < 0.05 for first, second, _ in trials]) < 0.88
    assert deals_needed(np.array([1, -1])) is None and mean_interval(np.array([3]), 52) == [-52, 52]


def test_cards_home_tell_apart_agents_that_wins_cannot():
    summary = evaluate("golf", ["eager", "random", "greedy"], 60, split="validation")
    results = summary["games"]["golf"]
    pair = results["pairs"][0]
    assert "deals_needed" in pair and "deals_needed" not in pair["home"] and pair["home"]["interval"][0] > 0
    means = [results["agents"][name]["mean_home"] for name in ("eager", "random")]
    assert pair["home"]["difference"] == pytest.approx(means[0] - means[1])
    assert "Deals needed to tell" in as_text(summary) and "Difference in cards home" in as_text(summary)
