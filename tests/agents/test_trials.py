"""Trials of the benchmark, and entries for the open track whose training is counted."""

import dataclasses
import json
import runpy

import numpy as np
import pytest

from solitaire_agents import Lookahead, _benchmark, benchmark, verify_report
from solitaire_agents._commands import evaluate as evaluate_command
from solitaire_env import TRAINING_DEALS, VALIDATION_DEALS, Game, Simulator, SolitaireError, hint, rule_set
from support.helpers import ROOT
from support.user_methods import FEW_DEALS, learn_a_little, learn_any_game

ONE_RUN = {"train": True, "seeds": 1, "games": ["single-rail"]}


@pytest.fixture(autouse=True)
def few_deals(monkeypatch):
    monkeypatch.setattr(_benchmark, "DEALS", FEW_DEALS)


def test_a_trial_plays_no_test_deal_and_cannot_pass_for_an_entry(tmp_path):
    summary = benchmark({"mine": learn_a_little}, split="validation", out=tmp_path, **ONE_RUN)
    deals = [json.loads(line)["deal"] for line in (tmp_path / "games.jsonl").read_text().splitlines()]
    assert deals == [*VALIDATION_DEALS[:FEW_DEALS]] and [*summary["scores"]["mine"]["games"]] == ["single-rail"]
    assert "A trial, and no entry" in (tmp_path / "report.html").read_text() and verify_report(tmp_path) == FEW_DEALS
    with pytest.raises(SolitaireError, match="another"):
        benchmark({"mine": learn_a_little}, train=True, out=tmp_path)
    settings = json.loads((tmp_path / "settings.json").read_text())
    del settings["benchmark"]["trial"]
    (tmp_path / "settings.json").write_text(json.dumps(settings))
    with pytest.raises(SolitaireError, match="not those of Solitaire-1M"):
        verify_report(tmp_path)


def test_a_trial_keeps_to_the_tracks_rules():
    with pytest.raises(SolitaireError, match="used the hint"):
        benchmark({"mine": lambda task, seed: hint(Game(task.game))}, **ONE_RUN)


def test_the_command_makes_a_trial_of_a_few_games(capsys):
    evaluate_command.main(["--benchmark=open", "--agents=eager", "--game", "klondike", "spider", "--workers=1"])
    assert "A trial, and no entry, of Solitaire-1M, version 1, open track, validation deals" in capsys.readouterr().out


def test_a_trial_of_solitaire_any_plays_games_that_are_not_held_out(monkeypatch, tmp_path):
    cut = dataclasses.replace(_benchmark.solitaire_any(), deals=2)
    monkeypatch.setattr(_benchmark, "solitaire_any", lambda: cut)
    games = rule_set("validation")[:2]
    summary = benchmark({"mine": learn_any_game}, "any", train=True, seeds=1, games=games, out=tmp_path)
    assert [*summary["scores"]["mine"]["games"]] == [rules.name for rules in games] and verify_report(tmp_path) == 4


def learn_to_plan(task, seed):
    simulator = Simulator(task.game)
    states = simulator.start(TRAINING_DEALS[:1]).repeat(100_001)
    for _ in range(10):
        simulator.step(states, np.zeros(len(states), int))
    return Lookahead(lambda seen: np.zeros(len(seen)), task.env_options, positions=4)


def test_the_open_track_shows_what_a_planner_cost(tmp_path):
    mine = benchmark({"mine": learn_to_plan}, "open", out=tmp_path, **ONE_RUN)["scores"]["mine"]
    assert (mine["training"], mine["training_steps"]) == ("counted", 1_000_010) and mine["mean_simulator_steps"] > 0
    assert "helped" not in mine and "1,000,010 steps, " in (tmp_path / "table.md").read_text()
    assert verify_report(tmp_path) == FEW_DEALS


@pytest.mark.parametrize("learn", [lambda task, seed: "hint", lambda task, seed: hint(Game(task.game)) and "eager"])
def test_the_open_track_allows_help_and_says_so(learn, tmp_path):
    assert benchmark({"mine": learn}, "open", out=tmp_path, hint_positions=64, **ONE_RUN)["scores"]["mine"]["helped"]
    assert "with the help of the hint" in (tmp_path / "table.md").read_text()


def test_self_play_is_counted_by_the_positions_that_it_values(tmp_path):
    learn = runpy.run_path(ROOT / "examples" / "self_play.py")["learn"]
    summary = benchmark({"mine": lambda task, seed: learn(task, seed, 0.001)}, "open", out=tmp_path, **ONE_RUN)
    mine = summary["scores"]["mine"]
    assert mine["training_steps"] > 128 * 28 and "helped" not in mine and verify_report(tmp_path) == FEW_DEALS
