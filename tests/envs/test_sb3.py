import copy
import functools

import numpy as np
import pytest
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.env_util import make_vec_env as make_stock_vec_env
from stable_baselines3.common.vec_env import SubprocVecEnv, VecMonitor

import solitaire_env
from solitaire_env import SolitaireVectorEnv
from support.helpers import IDS, assert_same, random_actions
from support.positions import one_move_from_winning


@pytest.mark.parametrize(("actions", "step_limit"), [("moves", 85), ("progress", 68)])
def test_it_plays_the_games_of_the_vector_env_in_sb3s_way(actions, step_limit):
    options, rng = {"actions": actions, "step_limit": step_limit}, np.random.default_rng(0)
    venv = solitaire_env.sb3.make_vec_env("single-rail", n_envs=4, seed=3, **options)
    envs = SolitaireVectorEnv("single-rail", 4, autoreset_mode="SameStep", **options)
    assert np.array_equal(venv.reset(), envs.reset(seed=3)[0])
    returned, copies, time_outs = [], [], set()
    for _ in range(400):
        chosen = random_actions(get_action_masks(venv), rng)
        returned.append(venv.step(chosen))
        copies.append(copy.deepcopy(returned[-1]))
        observations, rewards, dones, infos = returned[-1]
        expected, expected_rewards, terminated, truncated, info = envs.step(chosen)
        assert_same((observations, rewards, dones), (expected, np.float32(expected_rewards), terminated | truncated))
        assert rewards.flags.writeable
        for index in np.flatnonzero(dones):
            assert np.array_equal(infos[index]["terminal_observation"], info["final_obs"][index])
            assert infos[index]["TimeLimit.truncated"] == truncated[index]
            assert infos[index]["home"] == info["final_info"]["home"][index]
            time_outs.add(infos[index]["TimeLimit.truncated"])
    assert time_outs == {True, False}
    assert_same(returned, copies)


def test_a_seed_acts_at_the_next_reset_and_shares_no_deals_with_its_neighbour():
    venv = solitaire_env.sb3.make_vec_env("klondike", n_envs=50)

    def deals(seed):
        venv.seed(seed)
        venv.reset()
        return {info["deal"] for info in venv.reset_infos}

    assert deals(0) == deals(0) and not deals(0) & deals(1)


def test_options_attributes_and_methods():
    venv = solitaire_env.sb3.make_vec_env("klondike", n_envs=2, render_mode="rgb_array")
    venv.set_options([{"deal": 4}, {"deal": 5}])
    venv.reset()
    assert [game.deal for game in venv.get_attr("game")] == [4, 5]
    assert venv.env_method("moves_of", 0) == [["draw"], ["draw"]]
    assert venv.render().shape[2] == 3 and not venv.has_attr("nothing")
    venv.env_method("set_deals", [8])
    venv.reset()
    assert [info["deal"] for info in venv.reset_infos] == [8, 8]


class CountIllegal(BaseCallback):
    illegal = 0

    def _on_step(self):
        self.illegal += sum(info["illegal"] for info in self.locals["infos"])
        return True


@pytest.mark.parametrize(
    "make",
    [
        lambda: VecMonitor(solitaire_env.sb3.make_vec_env("single-rail", n_envs=2, step_limit=200)),
        functools.partial(
            make_stock_vec_env, IDS["single-rail"], n_envs=2, env_kwargs={"step_limit": 200}, vec_env_cls=SubprocVecEnv
        ),
    ],
    ids=["native", "subprocesses"],
)
def test_maskable_ppo_trains_with_no_wrapper(make):
    venv, counter = make(), CountIllegal()
    try:
        model = MaskablePPO("MlpPolicy", venv, n_steps=256, batch_size=128, n_epochs=1, seed=0).learn(512, counter)
    finally:
        venv.close()
    assert counter.illegal == 0 and len(model.ep_success_buffer) > 0


def test_one_game_may_get_a_deal_and_another_a_position():
    venv = solitaire_env.sb3.make_vec_env("klondike", n_envs=3)
    venv.set_options([{"deal": 4}, {"position": one_move_from_winning("klondike")}, {}])
    venv.reset()
    assert [(info["deal"], info["home"]) for info in venv.reset_infos[:2]] == [(4, 0), (-1, 51)]
    assert venv.get_attr("ended") == [False] * 3


@pytest.mark.parametrize("mode", ["ansi", "human"])
def test_it_renders_as_sb3s_own_does(mode, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    venv = solitaire_env.sb3.make_vec_env("klondike", n_envs=2, render_mode=mode)
    venv.reset()
    assert venv.render() is None
    assert venv.env_method("render", indices=1) == [str(venv.get_attr("game")[1]) if mode == "ansi" else None]
    venv.close()
