"""Trained policies leave as torch modules, and go on training where they left off."""

import collections
import json

import numpy as np
import pytest
import torch

from solitaire_agents import evaluate, load_agent, torch_policy, train
from solitaire_agents._runs.config import load_config, recipe_of
from solitaire_agents._runs.run_folder import RunFolder
from solitaire_env import SolitaireError, SolitaireVectorEnv
from support.helpers import ROOT

TINY = {"steps": 64, "validation_deals": 2, "ppo.games": 8}
RECORDS = [*ROOT.glob("solitaire_env/data/*/*.json"), *ROOT.glob("agents/solitaire_agents/data/ppo/*.json")]


@pytest.fixture(scope="module")
def mlp(tmp_path_factory):
    return train({"game": "golf", "ppo.policy": "mlp", "out": tmp_path_factory.mktemp("mlp"), **TINY}).folder


@pytest.mark.parametrize(
    ("source", "game"),
    [("ppo", "double-rail"), ("ppo", "triple-minerva"), ("ppo", "yukon"), ("generalist", "canfield"), ("mlp", "golf")],
)
def test_it_picks_the_agents_actions_and_has_the_trainers_critic(source, game, mlp):
    source, state = mlp if source == "mlp" else source, torch.get_rng_state()
    module, agent = torch_policy(source, game), load_agent(source, game)
    assert isinstance(module, torch.nn.Module) and module.env_options == agent.env_options
    assert torch.equal(state, torch.get_rng_state())
    envs = SolitaireVectorEnv(game, 32, **module.env_options)
    observations, info = envs.reset(seed=0)
    for _ in range(80):
        masks = info["action_mask"]
        logits, values = module(torch.tensor(observations), torch.tensor(masks))
        assert np.array_equal(logits.isneginf(), masks == 0)
        actions = logits.argmax(dim=1).numpy()
        assert np.array_equal(actions, agent.policy(observations, masks))
        trainers = module.network.values(module.network.pack(observations, masks)) / module._settings.reward_scale
        assert np.allclose(values.detach(), trainers, atol=1e-4)
        observations, _, _, _, info = envs.step(actions)
    (values.sum() - torch.distributions.Categorical(logits=logits).entropy().sum()).backward()
    assert all(weights.grad.isfinite().all() for weights in module.parameters())


@pytest.mark.parametrize("game", ["double-rail", "klondike", "triple-minerva"])
def test_its_values_are_in_the_environments_rewards(game):
    module = torch_policy("ppo", game)
    envs = SolitaireVectorEnv(game, 300, autoreset_mode="NextStep", **module.env_options)
    (observations, info), earned, weight = envs.reset(seed=0), 0, np.ones(300)
    expected = module(observations, info["action_mask"])[1].mean().item()
    while weight.any():
        actions = module(observations, info["action_mask"])[0].argmax(dim=1).numpy()
        observations, rewards, terminated, truncated, info = envs.step(actions)
        earned, weight = earned + weight * rewards, weight * 0.997 * ~(terminated | truncated)
    assert earned.mean() == pytest.approx(expected, rel=0.25)


def test_the_module_is_an_agent_with_whatever_weights_it_has_now():
    module = torch_policy("ppo", "tripeaks")
    before = load_agent(module, "tripeaks")
    module.network.mlp_extractor.score.weight.data *= -1
    results = evaluate("tripeaks", {"a": before, "b": "ppo", "c": module}, 50, split="validation")["games"]["tripeaks"]
    assert results["agents"]["a"]["won"] == results["agents"]["b"]["won"] > results["agents"]["c"]["won"]


@pytest.mark.parametrize(
    ("source", "game", "cause"),
    [("ppo", "canfield", "no ppo agent ships"), ("hint", "golf", "no weights file"), (3, "golf", "expected")],
)
def test_a_wrong_source_is_refused(source, game, cause):
    with pytest.raises(SolitaireError, match=cause):
        torch_policy(source, game)


def test_a_module_refuses_another_games_observations(mlp):
    with pytest.raises(SolitaireError, match="is for golf"):
        torch_policy(mlp, "tripeaks")
    with pytest.raises(SolitaireError, match="reads batches of observations of shape"):
        torch_policy(mlp, "golf")(torch.zeros(1, 5), torch.ones(1, 8))


@pytest.mark.parametrize("game", ["triple-minerva", "yukon"])
def test_a_run_goes_on_from_the_shipped_policy_with_settings_that_suit_it(game, tmp_path):
    record = json.loads((ROOT / "agents" / "solitaire_agents" / "data" / "ppo" / f"{game}.json").read_text())["config"]
    train({"game": game, "ppo.start_from": "ppo", "out": tmp_path, **TINY})
    settings = RunFolder(tmp_path).read_description()[0].ppo
    kept = ("policy", "pooling", "reward_scale", "optimiser")
    assert [getattr(settings, key) for key in kept] == [record[f"ppo.{key}"] for key in kept]
    assert settings.learning_rate < record["ppo.learning_rate"] and not settings.imitation
    assert train({"out": tmp_path, "resume": True, "steps": 128}).steps == 128


def test_weights_that_training_ruins_never_replace_those_that_it_began_with(tmp_path):
    config = {"game": "tripeaks", "steps": 2048, "validation_deals": 200, "out": tmp_path}
    train(config | {"ppo": {"start_from": "ppo", "games": 8, "learning_rate": 1, "entropy": 1}})
    assert RunFolder(tmp_path).best_validation()["steps"] == 0


@pytest.mark.parametrize(
    "path", [path for path in RECORDS if path.parent.name != "winnable"], ids=lambda path: path.stem
)
def test_a_shipped_records_config_is_the_recipe_that_its_command_trains(path):
    record = json.loads(path.read_text())
    own, named = load_config(record["config"]), load_config(ROOT / record["command"].split()[-1])
    assert (recipe_of(own), own.game, own.steps, own.seed) == (recipe_of(named), named.game, named.steps, named.seed)


def test_dotted_keys_join_their_section_and_any_kind_of_list_will_do():
    config = load_config({"ppo.width": 8, "ppo": {"games": 4, "width": 2}, "games": collections.UserList(["golf"])})
    assert (config.ppo.width, config.ppo.games, config.games) == (8, 4, ("golf",))
    for wrong, cause in (({"ppo.widht": 8}, "Did you mean 'width'"), ({"ppo": 1, "ppo.width": 8}, r"\[ppo\]")):
        with pytest.raises(SolitaireError, match=cause):
            load_config(wrong)
