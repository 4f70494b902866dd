import json
import pickle
import signal

import numpy as np
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from solitaire_agents import evaluate, train
from solitaire_agents._agents.ppo_policy import PpoPolicy
from solitaire_agents._runs.config import load_config
from solitaire_agents._runs.folder import RunFolder
from solitaire_agents._training.ppo import PpoLearner
from solitaire_env import SolitaireError, load_rules
from solitaire_env._weights import read_weights
from support.playing import ROOT, assert_same, output_of, start_python, wait_until

SMALL_PPO = {"games": 64, "rollout_steps": 16, "batch_size": 256}


def small(agent, out, **changes):
    settings = {"ppo": SMALL_PPO, "selfplay": {"games": 32}, "validation_deals": 20, "validations": 2, "workers": 1}
    return {"game": "single-rail", "agent": agent, "steps": 6000, "out": out, **settings, **changes}


def metrics(folder):
    return [json.loads(line) for line in (folder / "metrics.jsonl").read_text().splitlines()]


def checkpoint(folder):
    return read_weights(folder / "checkpoint.safetensors").tensors


@pytest.mark.parametrize(
    ("agent", "game", "steps", "ppo"),
    [
        ("selfplay", "single-rail", 150_000, {}),
        ("ppo", "double-minerva", 100_000, {}),
        ("ppo", "single-rail", 30_000, {"imitation": 0.9}),
        ("ppo", "single-rail", 100_000, {"policy": "mlp", "actions": "moves"}),
    ],
    ids=["selfplay", "scorer", "imitation", "mlp"],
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


@pytest.mark.parametrize("agent", ["ppo", "selfplay"])
def test_a_seed_gives_the_same_weights_from_any_number_of_workers(agent, tmp_path):
    for name, changes in {"one": {}, "two": {"workers": 2}, "other": {"seed": 1}}.items():
        train(small(agent, tmp_path / name, **changes))
    assert_same(checkpoint(tmp_path / "one"), checkpoint(tmp_path / "two"))
    with pytest.raises(AssertionError):
        assert_same(checkpoint(tmp_path / "one"), checkpoint(tmp_path / "other"))


def test_runs_with_neighbouring_seeds_see_different_deals(tmp_path):
    def deals(seed):
        learner = PpoLearner(load_rules("klondike"), load_config(small("ppo", tmp_path, seed=seed)))
        learner.learn(0, 0)
        return {game.deal for game in learner._model.env.get_attr("game")}

    assert len(deals(0) | deals(1)) == 2 * SMALL_PPO["games"]


@pytest.mark.parametrize("policy", ["scorer", "mlp"])
def test_numpy_plays_the_policy_that_torch_trained(policy, tmp_path):
    config = load_config(small("ppo", tmp_path, ppo=SMALL_PPO | {"policy": policy}))
    learner = PpoLearner(load_rules("klondike"), config)
    learner.learn(0, 0)
    observations, masks = learner._model._last_obs, learner._model.env.action_masks()
    theirs = learner._model.policy.get_distribution(torch.as_tensor(observations), masks).distribution.probs
    ours = torch.as_tensor(PpoPolicy(learner.weights()).logits(observations, masks)).softmax(dim=1)
    assert np.allclose(ours, theirs.detach(), atol=1e-5)


@pytest.mark.parametrize("agent", ["ppo", "selfplay"])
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
    if agent == "selfplay":  # PPO starts its games afresh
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


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda stop: stop.name)
def test_the_command_survives_a_signal(stop, tmp_path):
    run = tmp_path / "run"
    flags = ["--game", "single-rail", "--agent", "selfplay", "--workers", 1, "--validation-deals", 8, "--resume"]
    command = [ROOT / "train.py", *flags, "--out", run, "--checkpoint-seconds", 0 if stop == signal.SIGKILL else 999]
    process = start_python(*command, "--steps", 10**9)
    try:
        awaited = "checkpoint.safetensors" if stop == signal.SIGKILL else "tensorboard"
        wait_until(lambda: (run / awaited).exists() or process.poll() is not None)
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
    assert load_rules(load_config(path).game).name == (path.stem if path.parent.name != "configs" else "double-minerva")
