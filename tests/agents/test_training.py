import json
import pickle
import random
import signal
import sys

import numpy as np
import pytest
import torch
from scipy.stats import entropy
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from solitaire_agents import PpoConfig, TrainConfig, evaluate, load_agent, train
from solitaire_agents._policies.ppo_policy import POLICY_OBSERVATIONS, PpoPolicy
from solitaire_agents._runs.config import load_config
from solitaire_agents._runs.run_folder import RunFolder
from solitaire_agents._training.ppo import PpoLearner
from solitaire_agents._training.rollouts import lambda_returns
from solitaire_agents._training.team import Team
from solitaire_env import Simulator, SolitaireError, load_rules
from solitaire_env._core.weights import read_weights
from support.helpers import ROOT, assert_same, output_of, start_python, wait_until

SMALL_PPO = {"games": 64, "rollout_steps": 16, "batch_size": 256}


def small(agent, out, **changes):
    settings = {"ppo": SMALL_PPO, "selfplay": {"games": 32}, "chooser": {"games": 32}, "reranker": {"games": 32}}
    settings |= {"workers": 1, "validation_deals": 20, "validations": 2}
    return {"game": "single-rail", "agent": agent, "steps": 6000, "out": out, **settings, **changes}


def metrics(folder):
    return [json.loads(line) for line in (folder / "metrics.jsonl").read_text().splitlines()]


def checkpoint(folder):
    return read_weights(folder / "checkpoint.safetensors").tensors


@pytest.mark.parametrize(
    ("agent", "game", "steps", "ppo"),
    [
        ("selfplay", "single-rail", 150_000, {}),
        ("ppo", "double-minerva", 50_000, {}),
        ("ppo", "single-rail", 30_000, {"imitation": 0.9}),
        ("ppo", "freecell", 60_000, {"policy": "mlp"}),
        ("ppo", "yukon", 15_000, {"policy": "tokens"}),
    ],
    ids=["selfplay", "scorer", "imitation", "mlp", "tokens"],
)
def test_each_trainer_learns(agent, game, steps, ppo, tmp_path):
    homes = []
    for budget in (1, steps):
        config = small(agent, tmp_path / str(budget), game=game, steps=budget, ppo=SMALL_PPO | ppo)
        homes.append(metrics(train(config | {"validation_deals": 300}).folder)[-1]["validation/home"])
    assert homes[1] > 1.1 * homes[0]


@pytest.mark.parametrize("agent", ["ppo", "selfplay"])
def test_a_run_folder_is_whole_and_plays_on_a_users_own_rules(agent, tmp_path):
    rules = tmp_path / "mine.toml"
    rules.write_text('decks = 1\npiles = ["U", "DU", ""]\nbuild = "any-suit"\nmoves = "runs"\nempty = "king"\n')
    result = train(small(agent, tmp_path / "run", game=rules))
    assert (result.done, result.best_played) == (1, 20) and result.steps >= 6000
    names = {"run.json", "metrics.jsonl", "curve.png", "checkpoint.safetensors", "best.safetensors", "tensorboard"}
    assert {path.name for path in result.folder.iterdir()} == names
    assert "numba" in json.loads((result.folder / "run.json").read_text())["versions"]
    logged = EventAccumulator(str(result.folder / "tensorboard")).Reload().Scalars("validation/home")
    assert logged[-1].value == pytest.approx(metrics(result.folder)[-1]["validation/home"])
    assert evaluate(rules, [result.folder], 3)["games"]["mine"]["agents"][str(result.folder)]["played"] == 3


@pytest.mark.parametrize("agent", ["selfplay", "chooser", "reranker"])
def test_a_seed_gives_the_same_weights_from_any_number_of_workers(agent, tmp_path):
    for name, changes in {"one": {}, "two": {"workers": 2}, "other": {"seed": 1}}.items():
        train(small(agent, tmp_path / name, **changes))
    assert_same(checkpoint(tmp_path / "one"), checkpoint(tmp_path / "two"))
    with pytest.raises(AssertionError):
        assert_same(checkpoint(tmp_path / "one"), checkpoint(tmp_path / "other"))


def test_runs_with_neighbouring_seeds_see_different_deals(tmp_path):
    def deals(seed):
        learner = PpoLearner(load_rules("klondike"), load_config(small("ppo", tmp_path, seed=seed)), Team())
        learner.learn(0, 0)
        return {learner._games.envs.game(index).deal for index in range(SMALL_PPO["games"])}

    assert len(deals(0) | deals(1)) == 2 * SMALL_PPO["games"]


@pytest.mark.parametrize("policy", ["scorer", "tokens", "mlp"])
def test_numpy_plays_the_policy_that_torch_trained(policy, tmp_path):
    config = load_config(small("ppo", tmp_path, ppo=SMALL_PPO | {"policy": policy}))
    learner = PpoLearner(load_rules("klondike"), config, Team())
    learner.learn(0, 0)
    observations, masks = learner._games._observations, learner._games.envs.action_masks()
    seen = learner._network.pack(observations, masks)
    theirs = learner._network.judge(seen)[0].exp()
    ours = torch.as_tensor(PpoPolicy(learner.weights()).logits(observations, masks)).softmax(dim=1)
    assert np.allclose(seen.by_action(ours.numpy()), theirs.detach(), atol=1e-5)


@pytest.mark.parametrize("policy", ["scorer", "tokens", "mlp"])
@torch.no_grad()
def test_rollouts_sample_from_the_policy_that_the_update_sees(policy, tmp_path):
    config = load_config(small("ppo", tmp_path, ppo=SMALL_PPO | {"policy": policy, "actions": "moves"}))
    learner, simulator = (
        PpoLearner(load_rules("freecell"), config, Team()),
        Simulator("freecell", observation=POLICY_OBSERVATIONS[policy]),
    )
    network, states = learner._network, simulator.start([2_000_000, 2_000_001] * 4000)
    for weights in network.parameters():
        weights.normal_(0, 0.1 if policy == "tokens" else 0.25)
    observations, masks = simulator.observe(states), simulator.masks(states)
    odds = torch.as_tensor(PpoPolicy(learner.weights()).logits(observations[:2], masks[:2])).softmax(dim=1).numpy()
    seen = network.pack(observations, masks)
    np.random.seed(0)
    actions, choices, values, log_probs = network.sample(seen)
    for game in range(2):
        assert np.allclose(np.bincount(actions[game::2], minlength=masks.shape[1]) / 4000, odds[game], atol=0.03)
        assert np.allclose(np.exp(log_probs[game::2]), odds[game, actions[game::2]], atol=1e-4)
    some = np.array([7, 2, 3])
    joined = seen.joined([network.pack(observations, masks, games) for games in (some[:1], some[1:])])
    again = network.evaluate_actions(joined, torch.as_tensor(choices[some]))
    for ours, expected in zip(again, (values[some], log_probs[some], entropy(odds[some % 2], axis=1)), strict=True):
        assert np.allclose(ours, expected, atol=1e-3)


def test_returns_blend_values_with_later_returns_and_stop_at_a_games_end():
    settings, rewards = PpoConfig(discount=0.5, gae_lambda=0.25), np.array([[1.0, 1], [2, 2]])
    ended, values = np.array([[0, 1], [0, 0]], bool), np.array([[0, 0], [16, 16], [8, 8]])
    returns = lambda_returns(rewards, ended, values, settings)
    assert returns.T.tolist() == [[1 + (0.75 * 16 + 0.25 * 6) / 2, 6], [1, 6]]


@pytest.mark.parametrize("agent", ["ppo", "selfplay", "chooser", "reranker"])
def test_a_stopped_run_resumes_towards_the_same_budget_without_unpickling(agent, tmp_path, monkeypatch):
    config = small(agent, tmp_path / "run", resume=True)
    stopped = train(config, lambda progress: progress.done < 0.4)
    assert 0.4 <= stopped.done < 1
    with pytest.raises(SolitaireError, match="already holds a run"):
        train(config | {"resume": False})
    with pytest.raises(SolitaireError, match="has seed = 0, not 1"):
        train(config | {"seed": 1})

    whole, seen = train(config | {"out": tmp_path / "whole"}), []
    for module, name in ((pickle, "load"), (pickle, "loads"), (torch, "load")):
        monkeypatch.delattr(module, name)
    resumed = train(config, seen.append)
    assert seen[0].steps > stopped.steps and resumed.steps == whole.steps
    assert [row["steps"] for row in metrics(resumed.folder)] == [row["steps"] for row in metrics(whole.folder)]
    if agent != "ppo":  # PPO starts its games afresh
        assert_same(checkpoint(resumed.folder), checkpoint(whole.folder))


def test_a_full_disk_keeps_the_last_checkpoint(tmp_path, monkeypatch):
    def fill_disk(progress):
        if progress.done > 0.3:
            monkeypatch.setattr("os.fsync", no_space)

    def no_space(descriptor):
        raise OSError(28, "No space left on device")

    config = small("selfplay", tmp_path / "run", resume=True, checkpoint_seconds=0)
    with pytest.raises(OSError, match="No space left"):
        train(config, fill_disk)
    monkeypatch.undo()
    assert RunFolder(tmp_path / "run").read_checkpoint()[2].steps > 0
    train(config)
    train(small("selfplay", tmp_path / "whole"))
    assert_same(checkpoint(tmp_path / "run"), checkpoint(tmp_path / "whole"))


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_the_command_survives_a_signal_and_has_the_folder_to_itself_until_then(name, tmp_path):
    run, stop = tmp_path / "run", signal.Signals[name]
    flags = ["--game", "single-rail", "--agent", "selfplay", "--workers", 1, "--validation-deals", 8, "--resume"]
    command = [ROOT / "train.py", *flags, "--out", run, "--checkpoint-seconds", 0 if stop == signal.SIGKILL else 999]
    process = start_python(*command, "--steps", 10**9)
    try:
        awaited = "checkpoint.safetensors" if stop == signal.SIGKILL else "tensorboard"
        wait_until(lambda: (run / awaited).exists() or process.poll() is not None)
        with pytest.raises(SolitaireError, match="is in use"):
            train({"out": run, "resume": True})
        process.send_signal(stop)
        errors = process.communicate(timeout=300)[1]
    finally:
        process.kill()
    assert "Traceback" not in errors and (stop == signal.SIGKILL or "--resume goes on" in errors)
    rounds = RunFolder(run).read_checkpoint()[2]
    assert "Its best checkpoint won" in output_of(start_python(*command, "--steps", rounds.steps + 1))
    assert RunFolder(run).read_checkpoint()[2].rounds == rounds.rounds + 1


def test_a_cut_off_checkpoint_or_somebody_elses_folder_is_refused(tmp_path):
    config = small("selfplay", tmp_path / "run", resume=True)
    path = train(config).folder / "checkpoint.safetensors"
    path.write_bytes(path.read_bytes()[:5000])
    with pytest.raises(SolitaireError, match="cut off"):
        train(config)
    with pytest.raises(SolitaireError, match="exists and is not a run"):
        train(config | {"out": tmp_path})


def test_a_missing_device_is_named_before_anything_is_written(tmp_path):
    with pytest.raises(SolitaireError, match="cannot use the device 'cuda:99'"):
        train(small("ppo", tmp_path / "run", device="cuda:99"))
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("path", sorted((ROOT / "configs").rglob("*.toml")), ids=lambda path: path.name)
def test_every_config_in_the_repo_loads(path):
    config = load_config(path)
    name = load_rules(config.game).name if config.games is None else config.family or "generalist"
    assert name == (path.stem if path.parent.name != "configs" else "double-minerva")


@pytest.mark.parametrize(
    ("agent", "ppo", "steps", "trained", "made"),
    [
        ("ppo", {}, 2500, 2560, "PPO from scratch; 2,560 steps"),
        ("ppo", {"imitation": 1}, 1100, 1152, "imitated the hint, with no PPO yet; 1,152 steps"),
        ("ppo", {"games": 3, "rollout_steps": 3, "batch_size": 4}, 18, 18, "PPO from scratch; 18 steps"),
        ("ppo", {"games": 1, "rollout_steps": 4}, 5, 5, "PPO from scratch; 5 steps"),
        ("selfplay", {}, 2500, 2500, "search, guided by a self-play net; 2,500 steps"),
    ],
    ids=["ppo", "imitation", "a minibatch of one", "a rollout of one", "selfplay"],
)
def test_a_run_stops_within_one_step_of_its_games(agent, ppo, steps, trained, made, tmp_path):
    result = train(small(agent, tmp_path, steps=steps, ppo=SMALL_PPO | ppo, validations=1))
    assert (result.steps, result.done) == (trained, 1)
    for source in (tmp_path, tmp_path / "best.safetensors"):
        assert load_agent(source, "single-rail").made == made


@pytest.mark.parametrize("form", ["folder alone", "table", "config"])
def test_a_resumed_run_keeps_its_budget_even_with_a_cut_off_curve(form, tmp_path):
    config = small("selfplay", tmp_path)
    train(config, lambda progress: progress.done < 0.4)
    (tmp_path / "metrics.jsonl").write_bytes((tmp_path / "metrics.jsonl").read_bytes()[:-20])
    again = {"out": tmp_path, "resume": True}
    if form != "folder alone":
        again |= {key: value for key, value in config.items() if key != "steps"}
    assert train(TrainConfig(**again) if form == "config" else again).steps == 6000
    assert json.loads((tmp_path / "run.json").read_text())["config"]["steps"] == metrics(tmp_path)[-1]["steps"] == 6000


@pytest.mark.parametrize("policy", ["scorer", "mlp"])
def test_training_seeds_no_gpu_and_sends_it_no_float64(policy, tmp_path, monkeypatch):
    seeded, sent, from_numpy = [], set(), torch.from_numpy
    for device, name in ((torch.cuda, "manual_seed_all"), (torch.mps, "manual_seed")):
        monkeypatch.setattr(device, name, seeded.append)
    monkeypatch.setattr(torch, "from_numpy", lambda array: sent.add(array.dtype.name) or from_numpy(array))
    train(small("ppo", tmp_path, steps=2048, ppo=SMALL_PPO | {"policy": policy, "imitation": 0.3}))
    assert not seeded and "float32" in sent and "float64" not in sent


def test_training_and_its_caller_leave_each_others_generators_alone(tmp_path):
    def draw(*progress):
        drawn.append((random.random(), np.random.rand(), torch.rand(1).item()))

    def seed():
        for generator in (random.seed, np.random.seed, torch.manual_seed):
            generator(5)
        return []

    drawn = seed()
    train(small("ppo", tmp_path / "disturbed", ppo=SMALL_PPO | {"imitation": 0.3}), draw)
    draw()
    during, drawn = drawn, seed()
    for _ in during:
        draw()
    train(small("ppo", tmp_path / "alone", ppo=SMALL_PPO | {"imitation": 0.3}))
    assert during == drawn
    assert_same(checkpoint(tmp_path / "disturbed"), checkpoint(tmp_path / "alone"))


def test_progress_has_the_validation_win_rate_and_the_losses(tmp_path):
    seen = []
    result = train(small("ppo", tmp_path, game="triple-minerva", validations=1), seen.append)
    assert seen[0].validation_win_rate is None and result.validation_win_rate == result.best_won / 20
    assert seen[-1].losses["value_loss"] == metrics(tmp_path)[-1]["train/value_loss"]
    assert "policy_gradient_loss" in seen[0].losses


def test_a_chart_that_cannot_be_written_never_stops_a_run(tmp_path):
    def block_the_chart(progress):
        (tmp_path / "curve.png").mkdir(exist_ok=True)

    with pytest.warns(UserWarning, match=r"curve\.png.*Training goes on"):
        assert train(small("selfplay", tmp_path), block_the_chart).done == 1
