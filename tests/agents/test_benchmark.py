import json
import shutil
import signal

import gymnasium
import numpy as np
import pytest
from scipy import stats

from solitaire_agents import BENCHMARK, Lookahead, _benchmark, benchmark, load_agent, train, verify_report
from solitaire_agents._commands import evaluate as evaluate_command
from solitaire_agents._commands import train as train_command
from solitaire_agents._evaluation import entries
from solitaire_agents._evaluation.methods import read_entry, written_entry
from solitaire_agents._runs.run_folder import RunFolder
from solitaire_env import Simulator, SolitaireError
from support.playing import ROOT, start_python, wait_until
from support.user_methods import BY_GAME, FixedOrder, entry

DEALS = 6
TINY = ["--steps", "70", "--ppo.games", "8", "--ppo.rollout-steps", "4", "--validation-deals", "1"]
SHIPPED = entries.read_references


@pytest.fixture(autouse=True)
def few_deals(monkeypatch):
    def references(track):
        whole = {name: read_entry(stored) for name, stored in SHIPPED(track).items()}
        cut = {name: {game: wins[:, :DEALS] for game, wins in one["wins"].items()} for name, one in whole.items()}
        return {name: written_entry({**whole[name], "wins": wins}) for name, wins in cut.items()}

    monkeypatch.setattr(_benchmark, "DEALS", DEALS)
    monkeypatch.setattr(entries, "read_references", references)


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """An entry whose training was killed, and then went on."""
    folder = tmp_path_factory.mktemp("runs") / "mine"
    command = [ROOT / "train.py", "--benchmark", "--seeds", 0, 1, 2, "--out", folder, *TINY]
    process = start_python(*command, "--workers", 2)
    try:
        wait_until(lambda: len([*folder.glob("*/*/checkpoint.safetensors")]) >= 2 or process.poll() is not None)
    finally:
        process.send_signal(signal.SIGKILL)
        process.communicate()
    finished = {path: path.stat().st_mtime_ns for path in folder.glob("*/*/checkpoint.safetensors")}
    assert 2 <= len(finished) < 30
    train_command.main([*map(str, command[1:]), "--workers", "1"])
    assert all(path.stat().st_mtime_ns == written for path, written in finished.items())
    return folder


def test_version_1_is_frozen():
    games = "double-minerva double-rail single-rail forty-thieves klondike klondike-draw3 "
    games += "freecell spider-1suit spider yukon"
    assert " ".join(task.game for task in BENCHMARK) == games
    assert [task.solver_wins for task in BENCHMARK] == [1000, 757, 869, 524, 906, 822, 999, 1000, 992, 898]
    for task in BENCHMARK:
        env = gymnasium.make(task.env_id, **task.env_options).unwrapped
        assert (env.rules.name, env.env_options["actions"], task.steps) == (task.game, "progress", 1_000_000)


def test_scores_are_wins_over_the_solvers(tmp_path):
    summary = benchmark({"mine": BY_GAME, "eager": "eager"}, out=tmp_path)
    won = [[summary["games"][task.game]["agents"][f"mine/{run}"]["won"] for run in range(3)] for task in BENCHMARK]
    scores, mine = np.array(won) / [[task.solver_wins] for task in BENCHMARK], summary["scores"]["mine"]
    assert mine["iqm"] == pytest.approx(stats.trim_mean(scores, 0.25, axis=None)) and scores.any()
    assert mine["mean"] == pytest.approx(scores.mean()) and mine["mean_interval"][0] < mine["mean"]
    assert [game["score"] for game in mine["games"].values()] == pytest.approx(scores.mean(axis=1))
    assert (mine["training"], summary["scores"]["eager"]["training"]) == ("as declared", "no training")
    assert (
        summary["improvements"][0]["probability"] < 0.5 and summary["references"].keys() == SHIPPED("learning").keys()
    )
    assert "has not been checked" in (tmp_path / "report.html").read_text()
    assert {path.stem for path in (tmp_path / "figures").iterdir()} >= {"scores", "profiles"}
    assert verify_report(tmp_path) == 40 * DEALS

    for name in ("settings.json", "summary.json"):
        stored = json.loads((tmp_path / name).read_text())
        stored["benchmark"]["solver_wins"]["spider"] = 10
        (tmp_path / name).write_text(json.dumps(stored))
    with pytest.raises(SolitaireError, match="not those of Solitaire-1M"):
        verify_report(tmp_path)


class Searching(FixedOrder):
    def __call__(self, observations, masks):
        simulator = Simulator("klondike")
        simulator.successors(simulator.start([0]))
        return super().__call__(observations, masks)


def but(game, runs):
    return {**BY_GAME, game: runs}


@pytest.mark.parametrize(
    ("track", "agent", "cause"),
    [
        ("open", "solver", "solver on double-minerva peeks"),
        ("open", but("yukon", [FixedOrder(seed, peek=True) for seed in range(3)]), "mine/0 on yukon peeks"),
        ("open", {game: runs for game, runs in BY_GAME.items() if game != "spider"}, "has nothing for spider"),
        ("open", but("yukon", BY_GAME["yukon"][:2]), "2 on yukon but 3 on double-minerva"),
        ("learning", entry(seeds=2), "needs 3 seeds or more"),
        ("learning", entry(actions="moves"), "does not play progress actions"),
        ("learning", but("yukon", [BY_GAME["yukon"][0]] * 3), "the same object"),
        ("learning", "hint", "is not a policy"),
        ("learning", but("yukon", [Lookahead(len, {"actions": "progress"})] * 3), "is not a policy"),
        ("learning", "ppo", r"trained for 8,\d+,\d+ steps, and the budget is 1,000,000"),
        ("learning", but("double-minerva", [Searching(seed) for seed in range(3)]), "simulator steps while playing"),
        ("closed", "eager", "track cannot be"),
    ],
)
def test_an_entry_that_breaks_the_rules_is_refused(track, agent, cause):
    with pytest.raises(SolitaireError, match=cause):
        benchmark({"solver" if agent == "solver" else "mine": agent}, track)


def test_the_open_track_shows_what_an_agent_spent():
    scores = benchmark({"mine": Searching(0)}, "open")["scores"]["mine"]
    assert scores["mean_simulator_steps"] > 0 < scores["mean_seconds"] and scores["seeds"] == 1


def test_our_own_runs_are_checked_against_their_record(runs, tmp_path, capsys):
    assert RunFolder(runs / "spider" / "2").read_counters().steps == 64
    evaluate_command.main(["--benchmark", "learning", "--agents", str(runs), "--workers", "1"])
    assert "checked against its record" in capsys.readouterr().out

    copied = shutil.copytree(runs, tmp_path / "copy")
    config = json.loads((copied / "yukon" / "0" / "run.json").read_text())["config"] | {"resume": False}
    changes = {
        "learnt from the hint": {"ppo": config["ppo"] | {"imitation": 0.5}},
        "differ in more than their seeds": {"ppo": config["ppo"] | {"width": 8}},
        "have the same seed": {"seed": 1},
        "has not finished training": {"steps": 6400},
    }
    for cause, change in changes.items():
        shutil.rmtree(copied / "yukon" / "0")
        train(config | change | {"out": copied / "yukon" / "0"}, lambda now: now.steps < 64)
        with pytest.raises(SolitaireError, match=cause):
            benchmark(copied)
    assert load_agent(copied / "yukon" / "0", "yukon").policy


@pytest.mark.parametrize(
    ("command", "line", "cause"),
    [
        (evaluate_command, "--benchmark open --agents eager --deals 5", "so leave out --deals"),
        (evaluate_command, "--benchmark open", "needs --agents"),
        (train_command, "--benchmark --out a --game klondike", "so leave out --game"),
        (train_command, "--benchmark --out a --seeds 1 1", "each seed once"),
        (train_command, "--benchmark --out a --agent selfplay", "must be ppo"),
        (train_command, "--benchmark", "needs --out"),
        (train_command, "--seeds 0 1", "only --benchmark trains several"),
    ],
)
def test_wrong_flags_are_explained(command, line, cause, capsys):
    with pytest.raises(SystemExit):
        command.main(line.split())
    assert cause in capsys.readouterr().err
