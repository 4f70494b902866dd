"""The native Gymnasium vector environment: one kernel call steps every game."""

from collections.abc import Iterable
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space

from solitaire_env._core.rules import Rules, RulesSource
from solitaire_env._envs import translation
from solitaire_env._envs.batch import Batch, Results, Seed
from solitaire_env._envs.env import SolitaireEnv, required_rules
from solitaire_env._envs.live_game import LiveGame
from solitaire_env._envs.options import Layout, Options
from solitaire_env._envs.rendering import Renderer
from solitaire_env._envs.stepping import ILLEGAL, TERMINATED, TRUNCATED, WON
from solitaire_env._game.game import Game
from solitaire_env._jit.declare import Array
from solitaire_env._plumbing.errors import SolitaireError, check_choice, check_integer

Info = dict[str, Any]


class SolitaireVectorEnv(gymnasium.vector.VectorEnv[Array, Array, Array]):
    """Many games of `SolitaireEnv`, with its options. `max_episode_steps` is Gymnasium's name for `step_limit`."""

    metadata = SolitaireEnv.metadata

    def __init__(
        self,
        rules: RulesSource | None = None,
        num_envs: int = 1,
        *,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        threads: int = 1,
        max_episode_steps: int | None = None,
        **options: Any,
    ) -> None:
        if not isinstance(autoreset_mode, AutoresetMode):
            autoreset_mode = check_choice("autoreset_mode", autoreset_mode, [mode.value for mode in AutoresetMode])
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        self.metadata = {**self.metadata, "autoreset_mode": self.autoreset_mode}
        if max_episode_steps is not None and check_integer("max_episode_steps", max_episode_steps, -1) == -1:
            max_episode_steps = None  # as in `gymnasium.make`, it adds no limit to the environment's own
        self._batch = batch = Batch(
            required_rules(rules),
            Options.read({"step_limit": max_episode_steps, **options}),
            num_envs,
            reset_next_step=self.autoreset_mode is AutoresetMode.NEXT_STEP,
            threads=threads,
        )
        self.num_envs = batch.size
        self.layout: Layout = batch.layout
        self.render_mode = batch.options.render_mode
        self.single_observation_space = batch.observation_space
        self.single_action_space = gymnasium.spaces.Discrete(batch.action_count)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._renderer = Renderer()
        self._games: dict[int, LiveGame] = {}  # kept, since `hint` remembers its plan with the game

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_games": {}}

    def reset(self, *, seed: Seed = None, options: dict[str, Any] | None = None) -> tuple[Array, Info]:
        """Deal new games. `options` may hold a list for "deal" or "position", and a boolean "reset_mask"."""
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
        results = self._batch.step(actions)
        rewards, terminated, truncated = results.rewards, results.flags[TERMINATED], results.flags[TRUNCATED]
        finals: Info = {}
        if self.autoreset_mode is AutoresetMode.SAME_STEP and (ended := terminated | truncated).any():
            rewards, terminated, truncated = rewards.copy(), terminated.copy(), truncated.copy()
            indices = np.flatnonzero(ended)
            final_observations = np.full(self.num_envs, None)
            for index in indices:
                final_observations[index] = self._batch.shaped(results)[index].copy()
            final_info = {key: values.copy() for key, values in _info(results, ended).items()}
            finals = {"final_obs": final_observations, "_final_obs": ended}
            finals |= {"final_info": final_info, "_final_info": ended.copy()}
            self._batch.deal_again(indices, results)
        return self._observe(results), rewards, terminated, truncated, _info(results, True) | finals

    def _observe(self, results: Results) -> Array:
        if self.render_mode == "human":
            self.render()
        return self._batch.shaped(results)

    def action_masks(self) -> Array:
        """Every game's legal actions, as booleans."""
        return self._batch.masks()

    @property
    def ended(self) -> Array:
        """Whether each game's episode is over. A reset to a position with no legal action is over at once."""
        return self._batch.ended()

    @property
    def rules(self) -> Rules:
        return self._batch.rules

    @property
    def env_options(self) -> dict[str, Any]:
        """The options that an agent trained here must play with."""
        return self._batch.options.for_agents()

    def get_state(self, indices: Any = None) -> Array:
        """An opaque array with an entry for each of these games (all by default), for `set_state`. It peeks."""
        return self._batch.save(indices)

    def set_state(self, states: Array, indices: Any = None) -> tuple[Array, Info]:
        """Put saved states into these games, or one state into them all. Returns every game's observation and info."""
        self._batch.restore(states, indices)
        results = self._batch.show()
        return self._observe(results), _info(results, True)

    def resample(self, seed: Seed = None) -> tuple[Array, Info]:
        """Shuffle each game's unseen cards among their places, differently in each. They lose their deal numbers."""
        self._batch.resample(seed)
        results = self._batch.show()
        return self._observe(results), _info(results, True)

    def set_deals(self, deals: Any) -> None:
        """Change what later resets draw from; it takes whatever the `deals` option does."""
        self._batch.set_deals(deals)

    def game(self, index: int) -> Game:
        """One of the games being played. It follows the environment."""
        index = self._check_index(index)
        if index not in self._games:
            self._games[index] = LiveGame(self._batch, index)
        return self._games[index]

    def moves_of(self, index: int, action: int) -> list[str]:
        """The moves that a legal action stands for now, in one of the games."""
        return translation.moves_of(self._batch, self._check_index(index), action)

    def actions_of(self, index: int, moves: Iterable[str]) -> list[int]:
        """A line of moves from one game's position as actions."""
        return translation.actions_of(self._batch, self._check_index(index), moves)

    def _check_index(self, index: int) -> int:
        return check_integer("a game's index", index, 0, self.num_envs - 1)

    def render(self) -> tuple[Any, ...] | None:
        """A frame for each game. The "human" mode shows the first."""
        if self.render_mode in (None, "human"):
            return self._renderer.render(self._batch, 0)
        return tuple(self._renderer.render(self._batch, index) for index in range(self.num_envs))

    def close_extras(self, **kwargs: Any) -> None:
        if hasattr(self, "_renderer"):  # Gymnasium also closes an environment whose options were refused
            self._renderer.close()


def _info(results: Results, present: Array | bool) -> Info:
    flags = np.empty((5, len(results.deals)), bool)
    flags[:] = present
    return {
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
