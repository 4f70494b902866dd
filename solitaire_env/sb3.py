"""The native vector environment as a Stable-Baselines3 `VecEnv`. Needs the `train` extra."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np

from solitaire_env._core.rule_sets import Games, names_many
from solitaire_env._envs.any_env import AnyVectorEnv
from solitaire_env._envs.base_batch import Results
from solitaire_env._envs.blueprint import (
    ActionSpace,
    Deals,
    Observation,
    OnIllegal,
    RenderMode,
    Reward,
    suggests_options,
)
from solitaire_env._envs.env_kernels import TERMINATED, TRUNCATED
from solitaire_env._envs.vector_env import BaseVectorEnv, SolitaireVectorEnv
from solitaire_env._plumbing.arrays import Array
from solitaire_env._plumbing.errors import needs_extra

with needs_extra("train"):
    from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices

__all__ = ["make_vec_env"]

_METHODS = "action_masks, moves_of, actions_of, render and set_deals"


@suggests_options
def make_vec_env(
    rules: Games,
    n_envs: int = 1,
    seed: int | None = None,
    *,
    actions: ActionSpace | None = None,
    repeats: bool = False,
    observation: Observation | None = None,
    peek: bool = False,
    reward: Reward = "shaped",
    deals: Deals = "train",
    illegal: OnIllegal = "ignore",
    step_limit: int | None = None,
    render_mode: RenderMode | None = None,
    threads: int = 1,
    max_episode_steps: int | None = None,
) -> VecEnv:
    """A fast `VecEnv` of many games, on which MaskablePPO trains without any wrapper.

    Args:
        rules: A game's name, the path of its rules file, or its `Rules`. A list of those, or the name of a
            `rule_set`, gives `Solitaire/Any-v0`.
        n_envs: How many games.
        seed: For the deals of the first reset and after.
        actions: "moves", where each action is one move, or "progress", which leaves mere rearranging to the engine.
            By default it is "moves", or for many games "progress".
        repeats: Whether a move may recreate one of the last 16 positions.
        observation: "features" (flat float32), "cards" (int8, a row for each card), "actions" (int8 features of
            each action) or "tokens" (int16, a row for each rule, place, card and action). By default it is
            "features", or for many games "tokens".
        peek: Whether observations and pictures show hidden cards.
        reward: "shaped", "cards" (the change in cards home, as a share of those needed) or "win" (1 for a win).
        deals: What resets draw from: "train", "validation", "test", "winnable", or a list of deals and positions.
        illegal: Whether an illegal action counts as a step that moves nothing, or raises.
        step_limit: The steps after which an episode is truncated; by default, enough for any sensible win.
        render_mode: "ansi" for text, "rgb_array" for pictures, or "human" for a window.
        threads: How many threads share each step. Each gets at least 256 games.
        max_episode_steps: Gymnasium's name for `step_limit`.

    Returns:
        A `VecEnv`, which also has `layout`, `action_masks()` and `set_deals`.

    Raises:
        SolitaireError: For an unknown option or value.
    """
    options = {name: value for name, value in locals().items() if value is not None}
    options = {name: value for name, value in options.items() if name not in ("rules", "n_envs", "seed")}
    make: Any = AnyVectorEnv if names_many(rules) else SolitaireVectorEnv
    venv = _SolitaireVecEnv(make(rules, n_envs, autoreset_mode="Disabled", **options))
    if seed is not None:
        venv.seed(seed)
    return venv


class _SolitaireVecEnv(VecEnv):
    def __init__(self, envs: BaseVectorEnv) -> None:
        self._envs = envs
        self._batch = envs._batch
        self._next_seed: int | None = None
        self.layout = envs.layout
        super().__init__(envs.num_envs, envs.single_observation_space, envs.single_action_space)

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        # SB3 would seed game i with seed + i, so that runs with seeds 0 and 1 shared nearly all their deals.
        self._next_seed = seed
        return [seed] * self.num_envs

    def reset(self) -> Array:
        keys = {key for options in self._options for key in options}
        listed = {key: [options.get(key) for options in self._options] for key in keys}
        results = self._batch.reset(self._next_seed, listed)
        self._next_seed = None
        self._reset_options()
        self.reset_infos = _infos(results)
        return self._envs._observe(results)

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Array, Array, Array, list[dict[str, Any]]]:
        results, ended, last = self._batch.step_and_redeal(self._actions)
        infos = _infos(results)
        for index, info, observation in zip(ended, _infos(last), self._batch.shaped(last), strict=True):
            self.reset_infos[index] = {**infos[index], "TimeLimit.truncated": False}
            infos[index] = {**info, "terminal_observation": observation}
        dones = results.flags[TERMINATED] | results.flags[TRUNCATED]
        return self._envs._observe(results), results.rewards.astype(np.float32), dones, infos

    def action_masks(self) -> Array:
        return self._batch.masks()

    def set_deals(self, deals: Any) -> None:
        self._batch.set_deals(deals)

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        if attr_name == "game":
            return [self._envs.game(index) for index in self._get_indices(indices)]
        if attr_name == "ended":
            return self._envs.ended[list(self._get_indices(indices))].tolist()
        single = attr_name in ("observation_space", "action_space")
        value = getattr(self._envs, f"single_{attr_name}" if single else attr_name)
        return [value for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        """The games share one environment, so this sets the attribute for all."""
        setattr(self._envs, attr_name, value)

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any) -> list[Any]:
        chosen = list(self._get_indices(indices))
        if method_name == "action_masks":
            return list(self._batch.masks()[chosen])
        if method_name in ("moves_of", "actions_of"):
            return [getattr(self._envs, method_name)(index, *args, **kwargs) for index in chosen]
        if method_name == "render":
            frames = self.get_images()
            return [frames[index] for index in chosen]
        if method_name == "set_deals":  # the games share their deals
            self.set_deals(*args, **kwargs)
            return [None] * len(chosen)
        raise AttributeError(f"env_method offers {_METHODS}, not {method_name!r}")

    def env_is_wrapped(self, wrapper_class: type[gymnasium.Wrapper], indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def get_images(self) -> Sequence[Array | None]:
        return self._envs.render() or [None] * self.num_envs

    def close(self) -> None:
        self._envs.close()


def _infos(results: Results) -> list[dict[str, Any]]:
    columns = (results.deals.tolist(), results.homes.tolist(), *results.flags[TRUNCATED:].tolist())
    infos = [
        {
            "action_mask": mask,
            "deal": deal,
            "home": home,
            "illegal": illegal,
            "is_success": won,
            "TimeLimit.truncated": truncated,
        }
        for mask, deal, home, truncated, illegal, won in zip(results.masks, *columns, strict=True)
    ]
    for info, game in zip(infos, () if results.games is None else results.games.tolist(), strict=False):
        info["game"] = game
    return infos
