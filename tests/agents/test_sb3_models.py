"""A live Stable-Baselines3 model plays as it was trained, or the report says what was assumed."""

import warnings

import pytest
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.env_util import make_vec_env as make_stock_vec_env
from stable_baselines3.common.vec_env import VecMonitor, VecNormalize

from solitaire_agents import evaluate, load_agent
from solitaire_env import SolitaireError
from solitaire_env.sb3 import make_vec_env
from support.helpers import IDS
from support.reports import games_of

GAME = "single-rail"


def trained(venv):
    return MaskablePPO("MlpPolicy", venv, n_steps=32, batch_size=64, n_epochs=1, seed=0).learn(128)


def play(agent, **options):
    summary = evaluate(GAME, {"mine": agent}, 4, split="validation", **options)
    return summary["games"][GAME]["agents"]["mine"], summary["notes"]


def test_it_plays_through_its_vec_normalize(tmp_path):
    venv = VecNormalize(make_vec_env(GAME, 4, actions="progress"))
    model, count = trained(VecMonitor(venv)), venv.obs_rms.count

    def by_hand(transform):
        def policy(observations, masks):
            return model.predict(transform(observations), action_masks=masks, deterministic=True)[0]

        policy.env_options = {"actions": "progress"}
        return policy

    for name, agent in (("live", model), ("right", by_hand(venv.normalize_obs)), ("wrong", by_hand(lambda raw: raw))):
        play(agent, out=tmp_path / name)
    assert games_of(tmp_path / "live") == games_of(tmp_path / "right") != games_of(tmp_path / "wrong")
    assert venv.obs_rms.count == count

    model.save(tmp_path / "model")
    with pytest.raises(SolitaireError, match="trained on normalised observations"):
        play(MaskablePPO.load(tmp_path / "model"))


@pytest.mark.parametrize("native", [True, False])
def test_its_options_come_from_its_environment(native):
    options = {"observation": "cards", "peek": True, "repeats": True}
    venv = make_vec_env(GAME, 2, **options) if native else make_stock_vec_env(IDS[GAME], 2, env_kwargs=options)
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "mine|MaskablePPO")
        mine, notes = play(trained(venv))
    assert mine["peeks"] and mine["env_options"].items() >= options.items() and not notes and not mine["illegal"]


def test_without_an_environment_it_says_what_was_assumed(tmp_path):
    trained(make_vec_env(GAME, 2, observation="cards", peek=True)).save(tmp_path / "model")
    model = MaskablePPO.load(tmp_path / "model")
    with pytest.warns(UserWarning, match="assumed that peek=False, repeats=False"):
        mine, (note,) = play(model)
    assert not mine["peeks"] and "assumed" in note
    model.env_options = {"observation": "cards", "peek": True}
    mine, notes = play(model)
    assert mine["peeks"] and not notes


def test_other_rules_with_the_same_spaces_are_named():
    with pytest.warns(UserWarning, match="trained on other rules, those of klondike"):
        load_agent(trained(make_vec_env("klondike", 2)), "klondike-draw3")


def test_sampling_repeats_and_leaves_the_callers_generator_alone(tmp_path):
    model = trained(make_vec_env(GAME, 2, actions="progress"))
    for name in ("one", "other"):
        torch.rand(1)
        before = torch.get_rng_state()
        play(model, sample=True, out=tmp_path / name)
        assert torch.equal(before, torch.get_rng_state())
    assert games_of(tmp_path / "one") == games_of(tmp_path / "other")
