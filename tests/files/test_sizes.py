"""We read whatever we write, and refuse at once what could never fit."""

import pytest

from solitaire_agents import TrainConfig, evaluate, verify_report
from solitaire_agents._runs.run_folder import RunFolder
from solitaire_env import Game, Simulator, SolitaireEnv, SolitaireError, SolitaireVectorEnv, load_rules, puzzles
from solitaire_env._plumbing.files import MAX_CHARACTERS
from support.reports import games_of


def test_a_run_on_thousands_of_positions_is_read_back(tmp_path):
    config = TrainConfig(game="double-rail", deals=[Game("double-rail", 2_000_000).position()] * 7000)
    RunFolder(tmp_path).write_description(config, load_rules("double-rail"))
    assert (tmp_path / "run.json").stat().st_size > MAX_CHARACTERS
    assert RunFolder(tmp_path).read_description()[0] == config


def test_a_report_of_any_length_is_read_back(tmp_path):
    evaluate("golf", "eager", 1, split="validation", out=tmp_path)
    for name in ("settings.json", "summary.json", "games.jsonl"):
        (tmp_path / name).write_text(" " * MAX_CHARACTERS + (tmp_path / name).read_text())
    assert verify_report(tmp_path) == 1


def test_no_array_is_sized_by_max_steps(tmp_path):
    for name, steps in (("few", 1000), ("many", 2**31 - 1)):
        evaluate("golf", "random", 200, split="validation", max_steps=steps, out=tmp_path / name)
    assert games_of(tmp_path / "few") == games_of(tmp_path / "many")


@pytest.mark.parametrize(
    "attempt",
    [
        lambda: SolitaireVectorEnv("golf", 10**9),
        lambda: SolitaireEnv("golf", deals=range(0, 10**12, 2)),
        lambda: Simulator("golf").start(range(10**9)),
        lambda: puzzles("golf", count=10**9),
        lambda: evaluate("golf", "eager", deal_numbers=range(10**12)),
        lambda: evaluate("golf", "eager", 1, max_steps=10**12),
        *(lambda name=name: TrainConfig(ppo={name: 10**9}) for name in ("games", "width", "rollout_steps")),
        lambda: TrainConfig(selfplay={"games": 10**9}),
    ],
)
def test_a_size_that_cannot_fit_is_refused(attempt):
    with pytest.raises(SolitaireError, match=r"may list up to|must be a whole number from"):
        attempt()
