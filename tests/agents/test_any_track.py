"""Solitaire-Any: one policy, scored on games that it has never met."""

import dataclasses
import hashlib
import json

import gymnasium
import numpy as np
import pytest
from scipy import stats

from solitaire_agents import _benchmark, benchmark, evaluate, train, verify_report
from solitaire_agents._commands import evaluate as evaluate_command
from solitaire_agents._commands import train as train_command
from solitaire_agents._evaluation import entries as entry_rules
from solitaire_agents._evaluation.scores import score_track
from solitaire_env import GAMES, TRAINING_DEALS, Game, Simulator, SolitaireError, load_rules, rule_set
from support.user_methods import FEW_DEALS, RUNS, FixedOrder, cut_references, learn_any_game

WHOLE = _benchmark.solitaire_any()
SHIPPED = entry_rules.read_references
LISTS = {"test": WHOLE.lists["test"][:4], "named": ["golf", "klondike"], "seen": WHOLE.lists["seen"][:4]}
TINY = ["--steps", "16", "--ppo.games", "8", "--validation-deals", "1", "--validations", "1"]


@pytest.fixture(autouse=True)
def few_games(monkeypatch):
    solver_wins = {game: WHOLE.solver_wins[game] for games in LISTS.values() for game in games}
    cut = dataclasses.replace(WHOLE, deals=FEW_DEALS, lists=LISTS, solver_wins=solver_wins)
    monkeypatch.setattr(_benchmark, "solitaire_any", lambda: cut)
    monkeypatch.setattr(entry_rules, "read_references", cut_references)


@pytest.fixture
def no_figures(monkeypatch):
    monkeypatch.setattr("solitaire_agents._evaluation.views._figure_files", lambda summary: {})


def test_version_1_is_frozen():
    assert WHOLE.lists["test"] == [rules.name for rules in rule_set("test")]
    assert WHOLE.lists["named"] == sorted(WHOLE.lists["named"]) and len({*WHOLE.lists["named"]} & {*GAMES}) == 18
    assert len({*map(load_rules, WHOLE.lists["seen"])} & {*rule_set("train")}) == 64
    [task] = WHOLE.tasks
    assert (WHOLE.deals, task.steps, task.env_id) == (100, 10_000_000, "solitaire_env:Solitaire/Any-v0")
    first = [*SHIPPED("any").items()][:4]
    assert hashlib.sha256(json.dumps([WHOLE.solver_wins, first]).encode()).hexdigest()[:12] == "1a18a1e48565"


def test_the_commands_train_an_entry_score_it_and_verify_it(tmp_path, capsys):
    runs, report = tmp_path / "runs", tmp_path / "report"
    training = ["--benchmark", "--track", "any", "--seeds", "0", "1", "2", "--out", str(runs), "--workers", "1", *TINY]
    train_command.main(training)
    written = [path.stat().st_mtime_ns for path in runs.glob("*/checkpoint.safetensors")]
    train_command.main(training)
    assert len(written) == 3 and written == [path.stat().st_mtime_ns for path in runs.glob("*/checkpoint.safetensors")]
    evaluate_command.main(
        ["--benchmark", "any", "--agents", str(runs), "eager", "--out", str(report), "--workers", "1"]
    )
    shown = capsys.readouterr().out
    for words in ("Solitaire-Any", "IQM in the named games", "Gap", "checked against its record", "eager (reference)"):
        assert words in shown and words in (report / "report.html").read_text()
    assert {path.stem for path in (report / "figures").iterdir()} == {"scores", "profiles", "curves"}
    assert verify_report(report) == 4 * 10 * FEW_DEALS

    settings = json.loads((report / "settings.json").read_text())
    settings["games"]["golf"]["agents"][f"{runs}/0"]["training"]["weights"] = "another"
    (report / "settings.json").write_text(json.dumps(settings))
    with pytest.raises(SolitaireError, match="its runs differ from game to game"):
        verify_report(report)


def test_each_list_has_its_own_score_and_the_gap_is_between_two():
    summary = benchmark({"mine": RUNS}, "any")
    mine, iqms = summary["scores"]["mine"], {}
    for name, games in LISTS.items():
        won = [[summary["games"][game]["agents"][f"mine/{run}"]["won"] for run in range(3)] for game in games]
        iqms[name] = stats.trim_mean(np.ravel(np.array(won) / [[WHOLE.solver_wins[game]] for game in games]), 0.25)
    assert [mine["iqm"], mine["named"]["iqm"], mine["seen"]["iqm"]] == pytest.approx([*iqms.values()])
    assert mine["gap"] == pytest.approx(iqms["seen"] - iqms["test"])
    assert mine["training"] == "as declared"


def test_a_seed_that_is_bad_in_every_game_widens_the_interval():
    wins = np.arange(100) < np.array([[20], [40], [60]])
    entry = {"wins": dict.fromkeys(WHOLE.solver_wins, wins)}
    low, high = score_track([entry], _benchmark.protocol_of("any"))[0][0].figures["bootstrap_mean_interval"]
    assert high / low > 2.5  # if seeds were redrawn apart in each game, they would average out


def test_one_policy_must_play_every_game():
    by_game = {game: [FixedOrder(seed) for seed in range(3)] for games in LISTS.values() for game in games}
    with pytest.raises(SolitaireError, match="one policy must play every game"):
        benchmark({"mine": by_game}, "any")
    with pytest.raises(SolitaireError, match=r"is not a policy, and there is no search at test time$"):
        benchmark(["hint"], "any")
    with pytest.raises(SolitaireError, match="generalist cannot enter the any track"):
        benchmark(["generalist"], "any")


def test_our_trainers_runs_must_keep_to_the_lists(tmp_path):
    config = {"games": ["golf"], "steps": 8, "validation_deals": 1, "ppo": {"games": 8}}
    runs = [train({**config, "seed": seed, "out": tmp_path / str(seed)}).folder for seed in range(3)]
    with pytest.raises(SolitaireError, match="must train on the training list"):
        benchmark({"mine": runs}, "any")


def test_a_counted_entry_trains_once_for_each_seed_and_is_kept(tmp_path, no_figures):
    calls = []

    def learn(task, seed):
        calls.append(seed)
        policy = learn_any_game(task, seed)
        evaluate(rule_set("validation")[0], policy, 2, split="validation")
        return policy

    for _ in range(2):
        summary = benchmark({"mine": learn}, "any", train=True, out=tmp_path)
    assert calls == [0, 1, 2] and summary["scores"]["mine"]["training"] == "counted"
    assert summary["games"]["golf"]["agents"]["mine/2"]["training"] == {"seed": 2, "counted_steps": 4}
    assert verify_report(tmp_path) == 3 * 10 * FEW_DEALS


def step_once(games):
    envs = gymnasium.make_vec("Solitaire/Any-v0", 2, games=games)
    envs.reset(), envs.step(np.zeros(2, int))


@pytest.mark.parametrize(
    "misstep",
    [
        lambda: step_once("validation"),
        lambda: step_once([rule_set("train")[0], "golf"]),
        lambda: Game("klondike", TRAINING_DEALS[0]).play("draw"),
        lambda: Simulator("golf").step(Simulator("golf").start(TRAINING_DEALS[:1]), [0]),
        lambda: evaluate(rule_set("test")[0], "eager", 1, split="validation"),
    ],
)
def test_a_counted_run_that_plays_other_games_is_refused(misstep):
    with pytest.raises(SolitaireError, match=r"it played .*, but may train only on the training list"):
        benchmark({"mine": lambda task, seed: misstep()}, "any", train=True)
