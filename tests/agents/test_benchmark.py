import json
import re
import shutil
import signal

import gymnasium
import numpy as np
import pytest
from scipy import stats

from solitaire_agents import BENCHMARK, Lookahead, _benchmark, benchmark, load_agent, train, verify_report
from solitaire_agents._commands import evaluate as evaluate_command
from solitaire_agents._commands import train as train_command
from solitaire_agents._evaluation import entries as entry_rules
from solitaire_agents._evaluation.scores import describe_budgets
from solitaire_agents._runs.run_folder import RunFolder
from solitaire_agents._runs.trained_policies import SHIPPED_POLICIES
from solitaire_env import Simulator, SolitaireError
from solitaire_env._core.weights import read_weights, write_weights
from solitaire_env._plumbing.intervals import wilson_interval
from support.helpers import ROOT, start_python, wait_until
from support.user_methods import BY_GAME, FixedOrder, cut_references, entry
from support.user_methods import FEW_DEALS as DEALS

TINY = ["--steps", "70", "--ppo.games", "8", "--ppo.rollout-steps", "4", "--validation-deals", "1"]
SHIPPED = entry_rules.read_references


@pytest.fixture(autouse=True, scope="module")
def few_deals():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_benchmark, "DEALS", DEALS)
        patch.setattr(entry_rules, "read_references", cut_references)
        yield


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


@pytest.mark.parametrize("track", ["learning", "open", "any"])
def test_each_reference_entry_is_named_as_the_agent_that_its_command_scores(track):
    for name, reference in SHIPPED(track).items():
        assert reference["commands"][-1].endswith(f"/{name}") and "-v2" not in name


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
    checked, declared = (tmp_path / "table.md").read_text().split("Unchecked entry")[:2]
    assert "| mine |" not in checked and "| starter (reference) |" in checked and "| mine |" in declared
    assert "has not been checked" in (tmp_path / "report.html").read_text()
    assert {path.stem for path in (tmp_path / "figures").iterdir()} >= {"scores", "profiles"}
    assert verify_report(tmp_path) == 40 * DEALS


class FirstPlan:
    """A planner that takes no step of its simulator."""

    def __init__(self):
        self.env_options = {"actions": "progress"}

    def plan(self, states, simulator):
        return simulator.masks(states).argmax(axis=1)


@pytest.fixture(scope="module")
def reports(tmp_path_factory, few_deals):
    folder = tmp_path_factory.mktemp("reports")
    entered = {"planner": FirstPlan(), "policy": FixedOrder(0), "ppo": ["ppo"] * 3, "dice": ["random-progress"] * 2}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("solitaire_agents._evaluation.views._figure_files", lambda summary: {})
        for name, agent in entered.items():
            benchmark({"mine": agent}, "open", out=folder / name)
        benchmark({"mine": BY_GAME}, out=folder / "declared")
    return folder


def relabelled(training, track="learning", **labels):
    def change(settings):
        settings["benchmark"] |= {"track": track, "entries": {"mine": {"training": training}}}
        settings["benchmark"]["references"] = cut_references(track)
        for agent in (agent for game in settings["games"].values() for agent in game["agents"].values()):
            agent |= labels
            for key in [key for key, value in labels.items() if value is None]:
                del agent[key]

    return change


def part(*keys, **changes):
    def change(settings):
        for key in ("benchmark", *keys):
            settings = settings[key]
        settings |= changes

    return change


@pytest.mark.parametrize(
    ("report", "change", "cause"),
    [
        ("planner", relabelled("no training"), "is none of the untrained baselines"),
        ("planner", relabelled("no training", plans=None), "is a planner's"),
        ("planner", relabelled("as declared"), "is not a policy"),
        ("planner", relabelled("not limited"), "no training there is labelled 'not limited'"),
        ("policy", relabelled("no training", made="a fixed order of actions"), "no untrained baseline plays"),
        ("policy", relabelled("no training", "open"), "no untrained baseline plays"),
        ("ppo", relabelled("no training"), "is none of the untrained baselines"),
        ("ppo", relabelled("as declared"), r"trained for 36,\d+,\d+ steps"),
        ("ppo", relabelled("as declared", record={"imitated": True}), "learnt from the hint"),
        ("ppo", relabelled("as declared", record=None), "has the weights of the shipped ppo"),
        ("declared", relabelled("checked against its record"), "is no run of our trainer"),
        ("declared", part("entries", "mine", iqm=0.9), "unknown key 'iqm'"),
        ("declared", part(entries={}), "its entries are not the agents that played"),
        ("declared", part("solver_wins", spider=10), "not those of Solitaire-1M"),
        ("declared", part("references", "starter", made="luck"), "not the shipped ones: starter.made"),
        ("declared", part("references", "starter", iqm=0.01), "unknown key 'iqm'"),
        (
            "declared",
            part("references", "starter", "wins", yukon=["AA=="] * 3),
            "ones: starter.wins.yukon",
        ),
        ("declared", part("references", weak={}), "damaged at benchmark.references.weak"),
        (
            "declared",
            lambda settings: settings["benchmark"]["references"].pop("starter"),
            "ones: starter is None",
        ),
    ],
)
def test_verify_refuses_a_label_or_a_reference_that_was_changed(reports, tmp_path, report, change, cause):
    copy = shutil.copytree(reports / report, tmp_path / "copy")
    settings = json.loads((copy / "settings.json").read_text())
    change(settings)
    (copy / "settings.json").write_text(json.dumps(settings))
    with pytest.raises(SolitaireError, match=cause):
        verify_report(copy)


def test_a_report_verifies_in_a_release_with_other_references(reports, monkeypatch):
    later = {name: entry for name, entry in cut_references("open").items() if name != "hint"}
    monkeypatch.setattr(entry_rules, "read_references", lambda track: later | {"tokens": later["ppo"]})
    monkeypatch.setattr("solitaire_agents._evaluation.verify.__version__", "9.0")
    with pytest.warns(UserWarning, match="no longer ship, and were taken as recorded: hint"):
        assert verify_report(reports / "dice") == 20 * DEALS


def test_no_figure_is_surer_than_its_deals_allow(reports):
    summary = json.loads((reports / "dice" / "summary.json").read_text())
    random = summary["references"]["random"]
    assert random["bootstrap_interval"] == [0, 0] and random["interval"][1] > 0
    assert random["games"]["spider"]["interval"] == pytest.approx(np.array(wilson_interval(0, DEALS)) * DEALS / 992)
    assert random["profile_interval"][1][0] == 1  # it may win some deals of every game
    assert all(low < high for low, high in (pair["interval"] for pair in summary["improvements"]))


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
        ("learning", "ppo", r"trained for 36,\d+,\d+ steps, and the budget is 1,000,000"),
        ("learning", but("double-minerva", [Searching(seed) for seed in range(3)]), "simulator steps while playing"),
        ("closed", "eager", "track cannot be"),
    ],
)
def test_an_entry_that_breaks_the_rules_is_refused(track, agent, cause):
    with pytest.raises(SolitaireError, match=cause):
        benchmark({"solver" if agent == "solver" else "mine": agent}, track)


def test_an_entry_cannot_take_a_references_place():
    with pytest.raises(SolitaireError, match="would pass for that of a reference"):
        benchmark({"starter (reference)": "eager"})


def test_the_open_track_shows_what_an_agent_spent():
    scores = benchmark({"mine": Searching(0)}, "open")["scores"]["mine"]
    assert scores["mean_simulator_steps"] > 0 < scores["mean_seconds"] and scores["seeds"] == 1


def test_our_own_runs_are_checked_against_their_record(runs, tmp_path, capsys):
    assert RunFolder(runs / "spider" / "2").read_counters().steps == 64
    evaluate_command.main(["--benchmark", "learning", "--agents", str(runs), "--workers=1", f"--out={tmp_path}/out"])
    assert re.search(r"mine +3 .* checked against its record", capsys.readouterr().out)
    assert verify_report(tmp_path / "out") == 30 * DEALS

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


@pytest.mark.filterwarnings("ignore:.*came from another run")
def test_weights_answer_for_their_own_steps_and_recipe(runs, tmp_path):
    copied = shutil.copytree(runs, tmp_path / "copy")
    run, best = copied / "double-minerva" / "0", copied / "double-minerva" / "0" / "best.safetensors"
    config = json.loads((run / "run.json").read_text())["config"]
    shutil.copy(SHIPPED_POLICIES / "double-minerva.safetensors", best)
    with pytest.raises(SolitaireError, match=r"trained for 36,\d+,\d+ steps"):
        benchmark(copied)
    with pytest.warns(UserWarning, match="its weights came from another run"):
        assert "seed" not in load_agent(run, "double-minerva").training

    for name, change in (("seed", {"seed": 9}), ("recipe", {"ppo": config["ppo"] | {"entropy": 0.5}})):
        shutil.copy(train(config | change | {"out": tmp_path / name}).folder / "best.safetensors", best)
        with pytest.raises(SolitaireError, match=r"weights of .*/0 on double-minerva came from another run"):
            benchmark(copied)
    with pytest.raises(SolitaireError, match=r"its best\.safetensors came from another run"):
        train(config | {"out": run})

    unsigned = read_weights(runs / "double-minerva" / "0" / "best.safetensors")
    del unsigned.details["run"]  # as earlier releases wrote them
    write_weights(best, unsigned)
    summary = benchmark({"mine": copied})
    assert summary["scores"]["mine"]["training"] == "as declared" and "name no run" in summary["notes"][0]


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


@pytest.mark.parametrize(
    ("budgets", "described"),
    [
        (["no search", "no search"], "no search"),
        ([f"{size:,} positions a turn" for size in (15_000, 200_000, 512, 50_000)], "512 to 200,000 positions a turn"),
        (["400 positions a step", "512 positions a turn"], "400 positions a step; or 512 positions a turn"),
    ],
)
def test_an_entry_whose_budget_differs_by_game_gives_the_range(budgets, described):
    assert describe_budgets(budgets) == described
