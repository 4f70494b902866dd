"""What users stored with the first release still opens, resumes and verifies."""

import json
from pathlib import Path

import pytest

from solitaire_agents import evaluate, load_agent, merge_reports, verify_report
from solitaire_agents._commands import play
from solitaire_env import Game, SolitaireEnv, SolitaireError, ValueNet, solve
from solitaire_env._window.session import Store
from support.reports import cut_off, games_of, lines_of
from support.stored import QUICK, assert_resumes, stored_by

AGENTS = ["random", "greedy", "ppo", "ppo-run", "hint", "solver"]

stored = stored_by("2f7dad4")


@pytest.mark.parametrize("folder", ["ppo-run", "selfplay-run"])
def test_a_run_plays_and_resumes(folder):
    assert not load_agent(folder, "single-rail").peeks
    assert_resumes(folder)


def test_a_net_guides_the_solver():
    assert solve(Game("single-rail", 1_000_002), net=ValueNet.load("selfplay-run/best.safetensors")).verdict == "won"


@pytest.mark.parametrize(("report", "games"), [("mistakes", 24), ("early", 30), ("positions", 2), ("reordered", 6)])
def test_a_report_verifies(report, games):
    assert verify_report(report) == games


def test_its_figures_are_compared():
    summary = Path("mistakes/summary.json")
    summary.write_text(summary.read_text().replace('"played": 6', '"played": 7', 1))
    with pytest.raises(SolitaireError, match=r"summary\.json does not follow"):
        verify_report("mistakes")


def test_reports_merge_and_replay():
    merge_reports(["late", "early"], "whole")
    assert verify_report("whole") == 48
    play.main(["--replay", "early", "--watch", "hint", "--gif", "game.gif"])
    assert Path("game.gif").read_bytes().startswith(b"GIF")


def test_a_cut_off_report_whose_agent_has_changed_is_refused_and_keeps_its_games():
    whole = cut_off("early", 17)
    with pytest.raises(SolitaireError, match=r"agents\.ppo\..* Choose another --out"):
        evaluate("single-rail", AGENTS, "0:5", out="early", **QUICK)
    assert games_of(Path("early")) == whole[:17]


def test_solutions_and_winnable_lists_hold():
    solutions = lines_of(Path("solutions.jsonl"))
    for solution in solutions:
        game = Game(solution["game"], solution["deal"])
        for move in solution["moves"]:
            game.play(move)
        assert game.won == (solution["verdict"] == "won")
    env = SolitaireEnv("klondike", deals=json.loads(Path("winnable.json").read_text())["deals"])
    assert env.reset()[1]["deal"] in [solution["deal"] for solution in solutions if solution["moves"]]


def test_the_window_goes_on(monkeypatch):
    monkeypatch.setenv("SOLITAIRE_STATE_DIR", "window")
    store = Store()
    tabletop = store.tabletop(store.settings())
    assert (tabletop.settings.autoplay, tabletop.settings.winnable, store.trouble) == (False, True, "")
    assert tabletop.game.position() == json.loads(Path("window-position.json").read_text())
