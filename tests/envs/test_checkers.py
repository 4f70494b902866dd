import warnings

import gymnasium
import pytest
from gymnasium.utils.env_checker import check_env
from stable_baselines3.common import env_checker

from support.helpers import IDS


@pytest.fixture(autouse=True)
def no_display(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")


@pytest.mark.parametrize("env_id", [*IDS.values(), "solitaire_env:Solitaire/Custom-v0"])
def test_both_libraries_checkers_pass_without_a_warning(env_id):
    env = gymnasium.make(env_id, **({"rules": "minerva"} if "Custom" in env_id else {}))
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(env.unwrapped)
        env_checker.check_env(env)
    assert env.action_space.n < 500


@pytest.mark.parametrize("observation", ["features", "cards", "actions", "tokens"])
@pytest.mark.parametrize("actions", ["moves", "progress"])
def test_gymnasiums_checker_passes_with_each_option(actions, observation):
    for env_id in IDS.values():
        env = gymnasium.make(env_id, actions=actions, observation=observation, peek=True).unwrapped
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            check_env(env, skip_render_check=True)
        assert env.action_space.n < 500
