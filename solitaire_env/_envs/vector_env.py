"""The native Gymnasium vector environment: one kernel call steps every game."""

from collections.abc import Iterable
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space

from solitaire_env._core.layout import Layout
from solitaire_env._core.rules import Rules, RulesSource
from solitaire_env._envs import translation
from solitaire_env._envs.base_batch import BaseBatch, Results
from solitaire_env._envs.batch import Batch
from solitaire_env._envs.blueprint import (
    ActionSpace,
    Blueprint,
    Deals,
    Observation,
    OnIllegal,
    Options,
    RenderMode,
    Reward,
    Seed,
    suggests_options,
)
from solitaire_env._envs.env import BaseEnv, required_rules
from solitaire_env._envs.env_kernels import ILLEGAL, TERMINATED, TRUNCATED, WON
from solitaire_env._envs.renderer import Renderer
from solitaire_env._game.game import Game
from solitaire_env._plumbing.arrays import Array
from solitaire_env._plumbing.errors import SolitaireError, check_choice, check_integer, warn

Info = dict[str, Any]


class BaseVectorEnv(gymnasium.vector.VectorEnv[Array, Array, Array]):
    """All that a vector environment does, whether it plays one game or many."""

    metadata = BaseEnv.metadata

    def __init__(self, batch: BaseBatch) -> None:
        self._batch = batch
        self.num_envs = batch.size
        self.layout: Layout = batch.layout
        self.render_mode = batch.options.render_mode
        self.single_observation_space = batch.observation_space
        self.single_action_space = gymnasium.spaces.Discrete(batch.action_count)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._renderer = Renderer()

    def _set_autoreset(self, mode: AutoresetMode | str) -> bool:
        """Returns whether the batch must deal again on the step after an episode ends."""
        if not isinstance(mode, AutoresetMode):
            mode = check_choice("autoreset_mode", mode, [each.value for each in AutoresetMode])
        self.autoreset_mode = AutoresetMode(mode)
        self.metadata = {**self.metadata, "autoreset_mode": self.autoreset_mode}
        return self.autoreset_mode is AutoresetMode.NEXT_STEP

    def reset(self, *, seed: Seed = None, options: dict[str, Any] | None = None) -> tuple[Array, Info]:
        """Deal new games, and return the observations, of shape (N, ...), and the info.

        Args:
            seed: One number, which is spread so that two seeds share no deals, or a list with one for each game.
            options: A value or a list of N for "deal" or "position", and a bool (N,) "reset_mask" to reset only some.

        Raises:
            SolitaireError: For a wrong deal or position. No game is then changed.
        """
        options = dict(options or {})
        chosen = np.asarray(options.pop("reset_mask", np.ones(self.num_envs, bool)))
        if chosen.dtype != bool or chosen.shape != (self.num_envs,):
            raise SolitaireError(f"reset_mask must be a boolean array of shape ({self.num_envs},)")
        if not chosen.all():
            self._batch.check_started()
        results = self._batch.run(self._batch.prepare(seed, options, np.flatnonzero(chosen)))
        if isinstance(seed, int | np.integer):
            super().reset(seed=int(seed))
        return self._observe(results), _info(results, chosen)

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, Info]:
        """Take an action in each game.

        Args:
            actions: Whole numbers, of shape (N,).

        Returns:
            Observations (N, ...), rewards (N,), terminated (N,), truncated (N,), and an info of arrays.

        Raises:
            SolitaireError: For an action outside the space, or with `illegal="raise"`, one that the mask rules out.
        """
        if self.autoreset_mode is AutoresetMode.SAME_STEP:
            results, ended, last = self._batch.step_and_redeal(actions)
            info = _info(results, True) | (self._final_info(results, ended, last) if len(ended) else {})
        else:
            results = self._batch.step(actions)
            info = _info(results, True)
        return self._observe(results), results.rewards, results.flags[TERMINATED], results.flags[TRUNCATED], info

    def _final_info(self, results: Results, ended: Array, last: Results) -> Info:
        is_final = results.flags[TERMINATED] | results.flags[TRUNCATED]
        observations = np.full(self.num_envs, None)
        for index, observation in zip(ended, self._batch.shaped(last), strict=True):
            observations[index] = observation
        info = {key: values.copy() for key, values in _info(results, is_final).items()}
        for key, values in _info(last, True).items():
            info[key][ended] = values
        return {"final_obs": observations, "_final_obs": is_final, "final_info": info, "_final_info": is_final.copy()}

    def _observe(self, results: Results) -> Array:
        if self.render_mode == "human":
            self.render()
        return self._batch.shaped(results)

    def action_masks(self) -> Array:
        """Every game's legal actions: bool (N, single_action_space.n)."""
        return self._batch.masks()

    @property
    def ended(self) -> Array:
        """Which episodes are over: bool (N,). A reset to a position with no legal action is over at once."""
        return self._batch.ended()

    @property
    def env_options(self) -> dict[str, Any]:
        """The options that an agent trained here must play with."""
        return self._batch.options.for_agents()

    def set_deals(self, deals: Any) -> None:
        """Change what later resets draw from; it takes whatever the `deals` option does."""
        self._batch.set_deals(deals)

    def game(self, index: int) -> Game:
        """One of the games being played. It follows the environment."""
        return self._batch.live_game(self._check_index(index))

    def moves_of(self, index: int, action: int) -> list[str]:
        """The moves that a legal action stands for now, in one of the games. Any other raises `SolitaireError`."""
        return translation.moves_of(self._batch, self._check_index(index), action)

    def actions_of(self, index: int, moves: Iterable[str]) -> list[int]:
        """The actions that play a line of moves in one of the games. If there are none, it raises `SolitaireError`."""
        return translation.actions_of(self._batch, self._check_index(index), moves)

    def _check_index(self, index: int) -> int:
        return check_integer("a game's index", index, 0, self.num_envs - 1)

    def render(self) -> tuple[Any, ...] | None:
        """A frame for each game. The "human" mode shows the first."""
        if self.render_mode in (None, "human"):
            return self._renderer.render(self._batch, 0)
        return tuple(self._renderer.render(self._batch, index) for index in range(self.num_envs))

    def close_extras(self, **kwargs: Any) -> None:
        """Close the window, if there is one."""
        if hasattr(self, "_renderer"):  # Gymnasium also closes an environment whose options were refused
            self._renderer.close()


class SolitaireVectorEnv(BaseVectorEnv):
    """N games of `SolitaireEnv`, stepped by one kernel call. No array that it returns is ever written to again.

    Args:
        rules: A game's name, the path of its rules file, or its `Rules`. Each id but Custom-v0 sets it.
        num_envs: How many games there are, which is N below.
        autoreset_mode: "NextStep", "SameStep", "Disabled", or Gymnasium's `AutoresetMode`.
        threads: How many threads share each step. Each gets at least 256 games. Results are the same.
        max_episode_steps: Gymnasium's name for `step_limit`.
        actions: "moves", where each action is one move, or "progress", which leaves mere rearranging to the engine.
        repeats: Whether a move may recreate one of the last 16 positions.
        observation: "features" (flat float32), "cards" (int8, a row for each card), "actions" (int8 features of
            each action) or "tokens" (int16, a row for each rule, place, card and action).
        peek: Whether observations and pictures show hidden cards.
        reward: "shaped", "cards" (the change in cards home, as a share of those needed) or "win" (1 for a win).
        deals: What resets draw from: "train", "validation", "test", "winnable", or a list of deals and positions.
        illegal: Whether an illegal action counts as a step that moves nothing, or raises.
        step_limit: The steps after which an episode is truncated; by default, enough for any sensible win.
        render_mode: "ansi" for text, "rgb_array" for pictures, or "human" for a window.

    Attributes:
        layout: What the observation's fields and the actions mean.

    Raises:
        SolitaireError: For an unknown option or value.
    """

    _batch: Batch

    @suggests_options
    def __init__(
        self,
        rules: RulesSource | None = None,
        num_envs: int = 1,
        *,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        threads: int = 1,
        max_episode_steps: int | None = None,
        actions: ActionSpace = "moves",
        repeats: bool = False,
        observation: Observation = "features",
        peek: bool = False,
        reward: Reward = "shaped",
        deals: Deals = "train",
        illegal: OnIllegal = "ignore",
        step_limit: int | None = None,
        render_mode: RenderMode | None = None,
    ) -> None:
        resets = self._set_autoreset(autoreset_mode)
        step_limit = one_step_limit(step_limit, max_episode_steps)
        options = Options(actions, repeats, observation, peek, reward, illegal, step_limit, render_mode)
        blueprint = Blueprint(required_rules(rules), options)
        super().__init__(Batch(blueprint, num_envs, deals, reset_next_step=resets, threads=threads))

    @property
    def rules(self) -> Rules:
        """The rules that it plays by."""
        return self._batch.rules

    def get_state(self, indices: Any = None) -> Array:
        """These games (all by default) as an opaque 1-D array, for `set_state` or a `Simulator`. It peeks."""
        return self._batch.save(indices)

    def set_state(self, states: Array, indices: Any = None) -> tuple[Array, Info]:
        """Put states into games, and return every game's observation and info.

        Args:
            states: From `get_state` or a `Simulator`: one for each game chosen, or one for them all.
            indices: The games to change; all by default.

        Raises:
            SolitaireError: For states of other rules, `actions` or `repeats`, or with edited bytes.
        """
        self._batch.restore(states, indices)
        results = self._batch.show()
        return self._observe(results), _info(results, True)

    def resample(self, seed: Seed = None) -> tuple[Array, Info]:
        """Shuffle each game's unseen cards among their places, differently in each. They lose their deal numbers.

        Returns the observations and the info. `seed` is as for `reset`.
        """
        self._batch.resample(seed)
        results = self._batch.show()
        return self._observe(results), _info(results, True)


def one_step_limit(step_limit: int | None, max_episode_steps: int | None) -> int | None:
    if max_episode_steps is not None and check_integer("max_episode_steps", max_episode_steps, -1) == -1:
        max_episode_steps = None  # as in `gymnasium.make`, it adds no limit to the environment's own
    if None not in (step_limit, max_episode_steps) and step_limit != max_episode_steps:
        warn(f"max_episode_steps is another name for step_limit, so only step_limit={step_limit} counts")
    return max_episode_steps if step_limit is None else step_limit


def _info(results: Results, present: Array | bool) -> Info:
    flags = np.empty((5, len(results.deals)), bool)
    flags[:] = present
    info = {
        "action_mask": results.masks,
        "_action_mask": flags[0],
        "deal": results.deals,
        "_deal": flags[1],
        "home": results.homes,
        "_home": flags[2],
        "illegal": results.flags[ILLEGAL],
        "_illegal": flags[3],
        "is_success": results.flags[WON],
        "_is_success": flags[4],
    }
    return info if results.games is None else info | {"game": results.games, "_game": flags[0].copy()}
