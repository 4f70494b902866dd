"""`benchmark(train=True)` counts every step, refuses help, and keeps its runs."""

import contextlib
import dataclasses
import functools
import json
from concurrent.futures import ThreadPoolExecutor

import gymnasium
import numpy as np
import pytest

from solitaire_agents import _benchmark, benchmark, evaluate, load_agent, train, verify_report
from solitaire_agents._commands import evaluate as evaluate_command
from solitaire_agents._evaluation import entries as entry_rules
from solitaire_env import TRAINING_DEALS, Game, Simulator, SolitaireError, ValueNet, hint, solve
from solitaire_env._plumbing import meter
from solitaire_env.sb3 import make_vec_env
from support.helpers import output_of, start_python
from support.user_methods import FEW_DEALS, FixedOrder, cut_references, learn_a_little

DEAL = TRAINING_DEALS[0]


@pytest.fixture(autouse=True)
def few_deals_and_no_figures(monkeypatch):
    monkeypatch.setattr(_benchmark, "DEALS", FEW_DEALS)
    monkeypatch.setattr(entry_rules, "read_references", cut_references)
    monkeypatch.setattr("solitaire_agents._evaluation.views._figure_files", lambda summary: {})


def test_every_kind_of_step_is_counted_even_in_other_processes():
    with meter.counting(1000):
        env = gymnasium.make("Solitaire/Klondike-v0")
        env.reset(seed=0), env.step(0)
        Game("klondike", DEAL).play("draw")
        for envs in (
            gymnasium.make_vec("Solitaire/Klondike-v0", 4, autoreset_mode="SameStep"),
            gymnasium.make_vec("solitaire_env:Solitaire/Klondike-v0", 2, "async", {"context": "spawn"}),
            make_vec_env("klondike", 8),
        ):
            envs.reset(), envs.step(np.zeros(envs.num_envs, int)), envs.close()
        simulator = Simulator("klondike")
        simulator.successors(simulator.step(simulator.start([DEAL]), [0])[0])
        assert meter.steps_so_far() == 16 + simulator.steps > 17
    assert meter.folder is None


def test_our_trainer_is_counted_and_validation_is_free(tmp_path):
    with meter.counting(64, meter.SPLITS_ONLY):
        config = {"game": "klondike", "steps": 64, "validation_deals": 2, "ppo": {"games": 8}, "out": tmp_path}
        evaluate("klondike", train(config).folder, 3, split="validation")
        assert meter.steps_so_far() == 64 and not meter.noted()


def over_budget(task, seed):
    simulator = Simulator(task.game)
    states = simulator.start([DEAL]).repeat(50_001)
    while True:
        simulator.step(states, np.zeros(len(states), int))


def hiding(use):
    def learn(task, seed):
        with contextlib.suppress(SolitaireError):
            use(task)
        return FixedOrder(seed)

    return learn


def rate_actions(task):
    simulator = Simulator(task.game, actions="progress")
    simulator.rate_actions(simulator.start([DEAL]))


class Disguised(FixedOrder):
    def __init__(self, policy):
        self.policy, self.env_options = policy, policy.env_options

    def __call__(self, observations, masks):
        return self.policy(observations, masks)


@pytest.mark.parametrize(
    ("learn", "cause"),
    [
        (over_budget, "went over its budget of 1,000,000 steps"),
        (hiding(lambda task: hint(Game(task.game, DEAL))), "used the hint"),
        (hiding(rate_actions), "used the hint"),
        (hiding(lambda task: solve(Game(task.game, DEAL))), "used the solver"),
        (hiding(lambda task: ValueNet.shipped(task.game)), "used shipped weights"),
        (hiding(lambda task: ValueNet.untrained(task.game).play([DEAL])), "used the hint's search"),
        (hiding(lambda task: gymnasium.make(task.env_id, deals="test")), "used the test deals"),
        (hiding(lambda task: evaluate(task.game, "eager", 2)), "used the test deals"),
        (hiding(lambda task: gymnasium.make_vec(task.env_id, 2, deals=[DEAL, 7])), "used the test deals"),
        (hiding(lambda task: make_vec_env([task.game], deals=range(5))), "used the test deals"),
        (hiding(lambda task: gymnasium.make(task.env_id).reset(options={"deal": 7})), "used the test deals"),
        (hiding(lambda task: Simulator(task.game).start([7])), "used the test deals"),
        (hiding(lambda task: Game(task.game, 7)), "used the test deals"),
        (hiding(lambda task: gymnasium.make(task.env_id, deals="validation")), "trained on the validation deals"),
        (hiding(lambda task: Game(task.game, 1_000_000)), "trained on the validation deals"),
        (lambda task, seed: "ppo", "used shipped weights"),
        (lambda task, seed: FixedOrder(seed, actions="moves"), "does not play progress actions"),
        (lambda task, seed: FixedOrder(seed, peek=True), "peeks"),
        (lambda task, seed: None, "returned no policy"),
        (lambda task, seed: 1 / 0, r"training failed: ZeroDivisionError.*test_counted\.py"),
        ("eager", "give a function"),
    ],
)
def test_a_run_that_breaks_the_rules_is_refused_at_once(learn, cause, tmp_path):
    with pytest.raises(SolitaireError, match=cause):
        benchmark({"mine": learn}, train=True, out=tmp_path)
    assert not [*tmp_path.rglob("*.jsonl")] and meter.folder is None


def test_shipped_weights_that_were_loaded_beforehand_are_refused_when_they_play():
    disguised = Disguised(load_agent("ppo", "double-minerva").policy)
    with pytest.raises(SolitaireError, match="used shipped weights"):
        benchmark({"mine": lambda task, seed: disguised}, train=True)


def test_what_was_dealt_or_solved_beforehand_is_refused_too():
    envs = gymnasium.make_vec("Solitaire/Golf-v0", 2, deals="test")
    envs.reset()
    with pytest.raises(SolitaireError, match="used the test deals"), meter.counting(9, meter.SPLITS_ONLY):
        envs.step(np.zeros(2, int))
    evaluate("golf", "solver", 1, split="train", solver_positions=99)
    with pytest.raises(SolitaireError, match="used the solver"), meter.counting(9, meter.SPLITS_ONLY):
        evaluate("golf", "solver", 1, split="train", solver_positions=99)


def test_no_step_is_lost_between_threads_and_none_over_the_budget_passes():
    with meter.counting(8000), ThreadPoolExecutor(8) as threads:
        list(threads.map(meter.count_steps, [1] * 8000))
        assert meter.steps_so_far() == 8000
    with pytest.raises(SolitaireError, match="went over its budget of 2 steps"), meter.counting(2):
        list(map(meter.count_steps, [1] * 3))


def test_a_refusal_may_have_any_signs():
    with pytest.raises(SolitaireError, match="\u7eb8\u724c"), meter.counting(1), contextlib.suppress(SolitaireError):
        meter.refuse("it played \u7eb8\u724c")


def test_training_may_peek_and_the_report_says_so(tmp_path):
    def learn(task, seed):
        critics_view = Simulator(task.game, peek=True)
        critics_view.observe(critics_view.start([DEAL]))
        return learn_a_little(task, seed)

    assert benchmark({"mine": learn}, train=True, out=tmp_path)["scores"]["mine"]["training_peeks"]
    assert "counted, and it peeked" in (tmp_path / "table.md").read_text() and verify_report(tmp_path)


@dataclasses.dataclass
class Method:
    order: dict

    def __call__(self, task, seed):
        return learn_a_little(task, seed + self.order["shift"])


def shifted(shift):
    return lambda task, seed: learn_a_little(task, seed + shift)


def interrupt(done, words):
    raise KeyboardInterrupt


@pytest.mark.parametrize(
    "make",
    [
        shifted,
        lambda shift: [lambda task, seed: FixedOrder(0), lambda task, seed: FixedOrder(1)][shift],
        lambda shift: functools.partial(lambda task, seed, by: shifted(by[0])(task, seed), by=np.array([shift])),
        lambda shift: Method({"shift": shift}),
        lambda shift: Method({"shift": shift}).__call__,
    ],
    ids=["closure", "function", "partial", "object", "bound method"],
)
def test_runs_are_kept_only_for_the_method_that_trained_them(make, tmp_path):
    for _ in range(2):
        with pytest.raises(KeyboardInterrupt):
            benchmark({"mine": make(0)}, train=True, out=tmp_path, on_progress=interrupt)
    with pytest.raises(SolitaireError, match="trained by another function, or with other values"):
        benchmark({"mine": make(1)}, train=True, out=tmp_path)
    assert len([*tmp_path.rglob("*.jsonl")]) == 1


SCRIPT = """
import sys
from solitaire_agents import benchmark
from solitaire_env import SolitaireError
from support.user_methods import FixedOrder

SETTINGS = {"kinds": {"a", "b", "c"}, "rate": 1}

def learn(task, seed):
    import helper
    return FixedOrder(helper.ORDER * SETTINGS["rate"], step_limit=1)

def stop(done, words):
    sys.exit(print("kept"))

try:
    benchmark({"mine": learn}, train=True, seeds=3, out="report", on_progress=stop)
except SolitaireError as error:
    print(error)
"""


def test_a_script_goes_on_in_a_new_process_until_its_method_or_a_helper_is_edited(tmp_path):
    def run(script=SCRIPT, helper="ORDER = 1"):
        (tmp_path / "script.py").write_text(script)
        (tmp_path / "helper.py").write_text(helper)
        return output_of(start_python("-B", "script.py", cwd=tmp_path))

    assert run() == run("# With more seeds.\n" + SCRIPT.replace("seeds=3", "seeds=4")) == "kept\n"
    assert "the module helper has been edited" in run(helper="ORDER = 2")
    assert "other values of the variables" in run(SCRIPT.replace('"rate": 1', '"rate": 2'))


def test_runs_are_kept_and_listed_among_the_checked_entries(tmp_path, capsys):
    calls = []

    def learn(task, seed):
        calls.append((task.game, seed))
        if len(calls) == 8:
            raise KeyboardInterrupt
        return learn_a_little(task, seed)

    with pytest.raises(KeyboardInterrupt):
        benchmark({"mine": learn}, train=True, out=tmp_path)
    summary = benchmark({"mine": learn}, train=True, out=tmp_path)
    assert len(calls) == 31 and len(set(calls)) == 30
    mine = summary["scores"]["mine"]
    assert (mine["training"], mine["seeds"], mine["observation"]) == ("counted", 3, "features")
    assert summary["games"]["yukon"]["agents"]["mine/2"]["training"] == {"seed": 2, "counted_steps": 5}
    hard = [mine["games"][game]["score"] for game in ("double-rail", "forty-thieves", "spider")]
    assert mine["hard_mean"] == pytest.approx(np.mean(hard)) and mine["hard_mean_interval"][1] > mine["hard_mean"]
    assert "| mine |" in (table := (tmp_path / "table.md").read_text()) and "Unchecked entry" not in table

    assert benchmark({"mine": learn}, train=True, seeds=4, out=tmp_path)["scores"]["mine"]["seeds"] == 4
    assert len(calls) == 41 and verify_report(tmp_path) == 40 * FEW_DEALS
    benchmark({"mine": learn}, train=True, seeds=4, out=tmp_path)
    assert "and played none again" in capsys.readouterr().err
    with pytest.raises(SolitaireError, match="another evaluation"):
        benchmark({"other": learn}, train=True, out=tmp_path)

    settings = json.loads((tmp_path / "settings.json").read_text())
    settings["games"]["yukon"]["agents"]["mine/2"]["training"]["counted_steps"] = 1_000_001
    (tmp_path / "settings.json").write_text(json.dumps(settings))
    with pytest.raises(SolitaireError, match="trained for 1,000,001 steps"):
        verify_report(tmp_path)


def test_the_command_trains_a_function_by_name_on_workers(tmp_path, capsys):
    flags = ["--benchmark", "learning", "--train", "--agents", "support.user_methods:learn_a_little", "--workers=2"]
    evaluate_command.main([*flags, "--out", str(tmp_path)])
    assert " counted " in capsys.readouterr().out and verify_report(tmp_path) == 30 * FEW_DEALS


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"seeds": 3}, "give train=True"),
        ({"train": True, "seeds": [1, 1, 2]}, "all different"),
        ({"train": True, "seeds": 10**9}, "from 0 to 1000"),
        ({"train": True, "seeds": range(10**12)}, "may list up to 1,000"),
        ({"train": True, "seeds": 2}, "needs 3 seeds or more"),
        ({"games": ["golf"]}, "golf is none of Solitaire-1M's games"),
        ({"track": "any", "games": ["klondike"]}, "only games of the training and validation lists"),
        ({"split": "train"}, "split"),
    ],
)
def test_wrong_options_are_explained(options, cause):
    with pytest.raises(SolitaireError, match=cause):
        benchmark({"mine": learn_a_little}, **options)
