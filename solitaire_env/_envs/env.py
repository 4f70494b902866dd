"""The Gymnasium environment for one game."""

from collections.abc import Iterable
from typing import Any, get_args

import gymnasium
import numpy as np

from solitaire_env._core.layout import Layout
from solitaire_env._core.rules import Rules, RulesSource, load_rules
from solitaire_env._envs import env_kernels, translation
from solitaire_env._envs.base_batch import BaseBatch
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
    suggests_options,
)
from solitaire_env._envs.callers import wrappers_calling
from solitaire_env._envs.renderer import FRAMES_PER_SECOND, Renderer
from solitaire_env._game.game import Game
from solitaire_env._plumbing import meter
from solitaire_env._plumbing.arrays import Array
from solitaire_env._plumbing.errors import SolitaireError, check_integer, warn


def required_rules(rules: RulesSource | None) -> Rules:
    if rules is None:
        raise SolitaireError("give the game as rules=, a name or the path of a rules file such as 'mine.toml'")
    return load_rules(rules)


def one_action(batch: BaseBatch, action: Any) -> int:
    batch.check_started()
    scalar = action.item() if np.ndim(action) == 0 and hasattr(action, "item") else action
    return check_integer("the action", scalar, 0, batch.action_count - 1)


class BaseEnv(gymnasium.Env[Array, Any]):
    """All but resetting and stepping, for an environment of one game or of many."""

    metadata = {"render_modes": list(get_args(RenderMode)), "render_fps": FRAMES_PER_SECOND}  # noqa: RUF012 (as Gymnasium has it)

    def __init__(self, batch: BaseBatch) -> None:
        self._batch = batch
        self.layout: Layout = batch.layout
        self.observation_space = batch.observation_space
        self.action_space = gymnasium.spaces.Discrete(batch.action_count)
        self.render_mode = batch.options.render_mode
        self._renderer = Renderer()

    def action_masks(self) -> Array:
        """The legal actions, as MaskablePPO wants them: bool (action_space.n,)."""
        return self._batch.masks()[0]

    @property
    def ended(self) -> bool:
        """Whether the episode is over. A reset to a position with no legal action is over at once."""
        return bool(self._batch.ended()[0])

    @property
    def rules(self) -> Rules:
        """The rules that it plays by."""
        return self._batch.rules_of(0)

    @property
    def env_options(self) -> dict[str, Any]:
        """The options that an agent trained here must play with."""
        return self._batch.options.for_agents()

    @property
    def game(self) -> Game:
        """The game being played. It follows the environment; `copy()` it to keep a position or to play on."""
        return self._batch.live_game(0)

    def moves_of(self, action: int) -> list[str]:
        """The moves that a legal action stands for now. Any other raises `SolitaireError`."""
        return translation.moves_of(self._batch, 0, action)

    def actions_of(self, moves: Iterable[str]) -> list[int]:
        """The actions that play a line of moves from here, renumbering piles as needed. It raises if there are none."""
        return translation.actions_of(self._batch, 0, moves)

    def set_deals(self, deals: Any) -> None:
        """Change what later resets draw from; it takes whatever the `deals` option does."""
        self._batch.set_deals(deals)

    def render(self) -> Any:
        """Text for "ansi", uint8 (height, width, 3) for "rgb_array", and otherwise None."""
        return self._renderer.render(self._batch, 0)

    def close(self) -> None:
        """Close the window, if there is one."""
        self._renderer.close()

    def _warn_of_longer_time_limit(self) -> None:
        """`gymnasium.make` keeps `max_episode_steps` from us, so look for its wrapper among the callers."""
        if self._batch.options.step_limit is not None:
            return
        own = self._batch.copy_of_episode(0).layout.step_limit
        for caller in wrappers_calling("step"):
            if isinstance(caller, gymnasium.wrappers.TimeLimit) and caller._max_episode_steps > own:
                warn(
                    f"an episode was truncated at the environment's own limit of {own:,} steps. "
                    "max_episode_steps can only shorten an episode: to lengthen it, "
                    f"set step_limit={caller._max_episode_steps}"
                )


class SolitaireEnv(BaseEnv):
    """One game of solitaire at a time.

    Observation: by default flat float32 features of what a fair player knows. `layout` describes each field.
    Action: `Discrete`, by default one move each. `info["action_mask"]` and `action_masks()` give the legal ones.
    Reward: by default, a little for each card that goes home or is uncovered, less a small cost for each step, and 1
    for a win. An episode terminates when it is won or no action is legal, and is truncated at `layout.step_limit`.
    Info: `action_mask` (int8), `deal` (-1 for a position), `home`, `illegal` and `is_success`.

    Args:
        rules: A game's name, the path of its rules file, or its `Rules`. Each id but Custom-v0 sets it.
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
        *,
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
        options = Options(actions, repeats, observation, peek, reward, illegal, step_limit, render_mode)
        super().__init__(Batch(Blueprint(required_rules(rules), options), 1, deals))
        self._bind()

    def _bind(self) -> None:
        """Set what is derived from the batch, and so is never pickled."""
        batch = self._batch
        self._step_one = env_kernels.step_kernels(batch.options.actions, batch.options.observation).one
        self._flat_size = batch.blueprint.observation_size

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_step_one": None}

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        vars(self).update(attributes)
        self._bind()

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Array, dict[str, Any]]:
        """Deal a game, and return its observation and info.

        Args:
            seed: Seeds the random choice from `deals`, for this reset and later ones.
            options: `{"deal": 7}` or `{"position": position}`, in place of that choice.

        Raises:
            SolitaireError: For a wrong deal or position. The game in progress is then left as it was.
        """
        batch = self._batch
        if options:
            options = {key: [value] for key, value in options.items()}
        if batch.prepare(seed, options, np.arange(1))[0] == env_kernels.DEAL:
            env_kernels.deal_next(batch.setup, batch.episodes, batch.listed_deals, batch.listed_states)
        super().reset(seed=None if seed is None else int(seed))
        observation, _, _, _, info = self._run(env_kernels.BEGIN)
        return observation, info

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        """Take an action, and return the observation, reward, terminated, truncated and info.

        Raises:
            SolitaireError: For an action outside the space, or with `illegal="raise"`, one that the mask rules out.
        """
        batch = self._batch
        if type(action) is np.int64:
            action = int(action)
        if type(action) is not int or not 0 <= action < batch.action_count or not batch.started:
            action = one_action(batch, action)
        if batch.options.illegal == "raise" and not batch.masks()[0, action]:
            raise batch.illegal_action(0, action)
        if meter.folder:  # spares every other step a call
            batch.count_step()
        return self._run(action)

    def _run(self, action: int) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        batch = self._batch
        observation = np.empty(self._flat_size, batch.observation_space.dtype)
        mask = np.empty(batch.action_count, np.int8)
        reward, terminated, truncated, illegal, won, deal, home = self._step_one(
            batch.setup, batch.episodes, batch.offers, action, observation, mask
        )
        if batch.options.observation in ("cards", "tokens"):
            observation = observation.reshape(batch.observation_space.shape)
        if self.render_mode == "human":
            self.render()
        if batch.is_watching and action >= 0:
            batch.watch(1, illegal)
        if truncated:
            self._warn_of_longer_time_limit()
        info = {"action_mask": mask, "deal": deal, "home": home, "illegal": illegal, "is_success": won}
        return observation, reward, terminated, truncated, info
