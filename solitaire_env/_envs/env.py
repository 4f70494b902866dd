"""The Gymnasium environment for one game."""

import math
from collections.abc import Iterable
from typing import Any

import gymnasium
import numpy as np

from solitaire_env._core.rules import Rules, RulesSource, load_rules
from solitaire_env._envs import stepping, translation
from solitaire_env._envs.batch import Batch
from solitaire_env._envs.live_game import LiveGame
from solitaire_env._envs.options import RENDER_MODES, Layout, Options
from solitaire_env._envs.rendering import FRAMES_PER_SECOND, Renderer
from solitaire_env._game.game import Game
from solitaire_env._jit.declare import Array
from solitaire_env._plumbing.errors import SolitaireError, check_integer


def required_rules(rules: RulesSource | None) -> Rules:
    if rules is None:
        raise SolitaireError("give the game as rules=, a name or the path of a rules file such as 'mine.toml'")
    return load_rules(rules)


class SolitaireEnv(gymnasium.Env[Array, Any]):
    """One game of solitaire at a time.

    Observation: by default flat float32 features of what a fair player knows. `layout` describes each field.
    Action: `Discrete`, by default one move each. `info["action_mask"]` and `action_masks()` give the legal ones.
    Reward: by default (cards sent home + 2 x cards turned up or taken from the reserve - 0.02) / all cards, and 1 more
    for a win. An episode terminates when it is won or no action is legal, and is truncated at `layout.step_limit`.
    """

    metadata = {"render_modes": list(RENDER_MODES), "render_fps": FRAMES_PER_SECOND}  # noqa: RUF012 (as Gymnasium has it)

    def __init__(self, rules: RulesSource | None = None, **options: Any) -> None:
        self._batch = batch = Batch(required_rules(rules), Options.read(options), 1)
        self.layout: Layout = batch.layout
        self.observation_space = batch.observation_space
        self.action_space = gymnasium.spaces.Discrete(batch.action_count)
        self.render_mode = batch.options.render_mode
        self._renderer = Renderer()
        self._bind()

    def _bind(self) -> None:
        """Set what is derived from the batch, and so is never pickled."""
        batch = self._batch
        self._step_one = stepping.step_kernels(batch.options.actions, batch.options.observation)[0]
        self._flat_size = math.prod(batch.observation_space.shape)
        self._game: LiveGame | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_step_one": None, "_game": None}

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        vars(self).update(attributes)
        self._bind()

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Array, dict[str, Any]]:
        """Deal a game: the next from `deals`, or `options={"deal": 7}`, or `options={"position": position}`."""
        batch = self._batch
        if options:
            options = {key: [value] for key, value in options.items()}
        if batch.prepare(seed, options, np.arange(1))[0] == stepping.DEAL:
            stepping.deal_next(batch.setup, batch.slots, batch.listed_deals, batch.listed_states)
        super().reset(seed=None if seed is None else int(seed))
        observation, _, _, _, info = self._run(stepping.BEGIN)
        return observation, info

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        batch = self._batch
        if type(action) is np.int64:
            action = int(action)
        if type(action) is not int or not 0 <= action < batch.action_count or not batch.started:
            batch.check_started()
            scalar = action.item() if np.ndim(action) == 0 and hasattr(action, "item") else action
            action = check_integer("the action", scalar, 0, batch.action_count - 1)
        if batch.options.illegal == "raise" and not batch.masks()[0, action]:
            raise batch.illegal_action(0, action)
        return self._run(action)

    def _run(self, action: int) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        batch = self._batch
        observation = np.empty(self._flat_size, batch.observation_space.dtype)
        mask = np.empty(batch.action_count, np.int8)
        reward, terminated, truncated, illegal, won, deal, home = self._step_one(
            batch.setup, batch.slots, batch.offers, action, observation, mask
        )
        if batch.options.observation == "cards":
            observation = observation.reshape(batch.observation_space.shape)
        if self.render_mode == "human":
            self.render()
        info = {"action_mask": mask, "deal": deal, "home": home, "illegal": illegal, "is_success": won}
        return observation, reward, terminated, truncated, info

    def action_masks(self) -> Array:
        """The legal actions as booleans, for MaskablePPO."""
        return self._batch.masks()[0]

    @property
    def ended(self) -> bool:
        """Whether the episode is over. A reset to a position with no legal action is over at once."""
        return bool(self._batch.ended()[0])

    @property
    def rules(self) -> Rules:
        return self._batch.rules

    @property
    def env_options(self) -> dict[str, Any]:
        """The options that an agent trained here must play with."""
        return self._batch.options.for_agents()

    @property
    def game(self) -> Game:
        """The game being played. It follows the environment; `copy()` it to keep a position or to play on."""
        self._game = self._game or LiveGame(self._batch, 0)
        return self._game

    def moves_of(self, action: int) -> list[str]:
        """The moves that a legal action stands for now."""
        return translation.moves_of(self._batch, 0, action)

    def actions_of(self, moves: Iterable[str]) -> list[int]:
        """A line of moves from here as actions, with piles relabelled as needed."""
        return translation.actions_of(self._batch, 0, moves)

    def set_deals(self, deals: Any) -> None:
        """Change what later resets draw from; it takes whatever the `deals` option does."""
        self._batch.set_deals(deals)

    def render(self) -> Any:
        return self._renderer.render(self._batch, 0)

    def close(self) -> None:
        self._renderer.close()
