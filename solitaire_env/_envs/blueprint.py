"""What follows from a game's rules and options: its spaces, its kernels' settings, and the form of its states."""

import dataclasses
import functools
import hashlib
import inspect
import typing
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import gymnasium
import numpy as np

from solitaire_env._core.card_table import card_fields
from solitaire_env._core.layout import Field, Layout
from solitaire_env._core.rules import Rules
from solitaire_env._core.token_table import TOKEN_COLUMNS, plan_tokens, rare_keys_of, token_fields
from solitaire_env._envs import checksums
from solitaire_env._envs.episode import REWARDS, Episode, Setup
from solitaire_env._jit.declare import Function, record_dtype
from solitaire_env._plumbing.arrays import Array
from solitaire_env._plumbing.errors import (
    SolitaireError,
    brief,
    check_choice,
    check_flag,
    check_integer,
    check_keys,
    settle,
)
from solitaire_env._seam.board import Board
from solitaire_env._seam.environment import action_fields, feature_fields, number_actions, step_limit
from solitaire_env._seam.required import list_places, pack_rules, state_dtype

ActionSpace = Literal["moves", "progress"]
Observation = Literal["features", "cards", "actions", "tokens"]
Reward = Literal["shaped", "cards", "win"]
OnIllegal = Literal["ignore", "raise"]
RenderMode = Literal["ansi", "rgb_array", "human"]
Deals = Literal["train", "validation", "test", "winnable"] | Sequence[int | Mapping[str, Any]]

_AGENT_OPTIONS = ("actions", "repeats", "observation", "peek", "reward", "step_limit")


@dataclasses.dataclass(frozen=True)
class Options:
    actions: ActionSpace
    repeats: bool
    observation: Observation
    peek: bool
    reward: Reward
    illegal: OnIllegal
    step_limit: int | None
    render_mode: RenderMode | None = None

    def __post_init__(self) -> None:
        choices = {"actions": ActionSpace, "observation": Observation, "reward": Reward, "illegal": OnIllegal}
        for name, kind in choices.items():
            settle(self, name, check_choice, typing.get_args(kind))
        settle(self, "repeats", check_flag)
        settle(self, "peek", check_flag)
        if self.step_limit is not None:
            settle(self, "step_limit", check_integer, 1, 2**31 - 1)
        if self.render_mode is not None:
            settle(self, "render_mode", check_choice, typing.get_args(RenderMode))

    def for_agents(self) -> dict[str, Any]:
        """What an agent's `env_options` may hold."""
        return {name: getattr(self, name) for name in _AGENT_OPTIONS}


def suggests_options(function: Function) -> Function:
    """Refuse a misspelt keyword with the nearest option, where Python would only say that it was unexpected."""
    known = [name for name in inspect.signature(function).parameters if name != "self"]

    @functools.wraps(function)
    def checked(*args: Any, **options: Any) -> Any:
        check_keys("the environment's options", options, known)
        return function(*args, **options)

    return typing.cast(Function, checked)


Seed = int | Sequence[int | None] | None
_NONE = np.empty(0, np.int64)
_DTYPES: dict[str, Any] = {"features": np.float32, "cards": np.int8, "actions": np.int8, "tokens": np.int16}
LISTS = (list, tuple, range, np.ndarray)


class Blueprint:
    def __init__(self, rules: Rules, options: Options) -> None:
        self.rules, self.options = rules, options
        numbered = number_actions(rules, options.actions)
        self.action_count, self._first_action = len(numbered.actions), numbered.first
        fields = self._describe_observation()
        self.layout = Layout(fields, tuple(numbered.actions), options.step_limit or step_limit(rules))

        self.observation_space = space_of(fields, self._table_rows, options.observation)
        self.observation_size = self.observation_space.high.size

        self.state_dtype = state_dtype(rules)
        self.setup_dtype = record_dtype(Setup, rules=pack_rules(rules).dtype)
        self.episode_dtype = record_dtype(Episode, state=self.state_dtype)
        self.opaque_dtype = np.dtype((np.void, self.episode_dtype.itemsize))
        self._game_tag = _tag(dataclasses.replace(rules, name="-", title="-"), options.actions, options.repeats)

    def _describe_observation(self) -> dict[str, Field]:
        """Its fields. This also notes how many rows it has if it is a table, and where any rows for actions lie."""
        rules, observation = self.rules, self.options.observation
        self._table_rows, self.action_rows = 0, slice(0, 0)
        if observation == "cards":
            self._table_rows = rules.cards
            return card_fields(list_places(rules))
        if observation == "tokens":
            first_action = int(plan_tokens(rules, list_places(rules))["first_card"][0]) + rules.cards
            self._table_rows = first_action + self.action_count
            self.action_rows = slice(first_action * TOKEN_COLUMNS, self._table_rows * TOKEN_COLUMNS)
            return token_fields(first_action, has_rare_keys=bool(rare_keys_of(rules)))
        if observation == "features":
            return feature_fields(rules, self.action_count, self.options.peek)
        fields = action_fields(rules, self.action_count, self.options.peek)
        self.action_rows = fields["actions"].place
        return fields

    def __reduce__(self) -> tuple[Any, ...]:
        return Blueprint, (self.rules, self.options)

    def new_setup(self) -> Array:
        setup = np.zeros(1, self.setup_dtype)
        setup["rules"] = pack_rules(self.rules)
        setup["numbers"]["first"] = self._first_action
        setup["step_limit"] = self.layout.step_limit
        setup["reward"] = REWARDS.index(self.options.reward)
        setup["repeats"], setup["peek"] = self.options.repeats, self.options.peek
        setup["rows_start"], setup["rows_end"] = self.action_rows.start, self.action_rows.stop
        if self.options.observation == "tokens":
            setup["tokens"] = plan_tokens(self.rules, list_places(self.rules))
            setup["tokens"]["moves_are_single"] = self.options.actions == "moves"
        return setup

    def new_episodes(self, count: int) -> Array:
        episodes = np.zeros(count, self.episode_dtype)
        self.claim(episodes)
        return episodes

    def claim(self, episodes: Array) -> None:
        episodes["game_tag"], episodes["limit_tag"] = self._game_tag, self.layout.step_limit

    def copy_of(self, episodes: Array) -> Array:
        # Copying as bytes is many times faster than NumPy's copy, field by field.
        return _as(self.episode_dtype, _as(self.opaque_dtype, episodes).copy())

    def as_states(self, episodes: Array) -> Array:
        """Seal episodes that nothing else refers to, and return them as the opaque array that users hold."""
        checksums.seal(self._words(episodes))
        return _as(self.opaque_dtype, episodes)

    def as_episodes(self, states: Any, known: Array = _NONE, *, any_limit: bool = False) -> tuple[Array, bool]:
        """Check users' states, since kernels trust every byte.

        Returns episodes that may share their memory, and whether their checksums are the `known` ones.
        """
        try:
            given = np.asarray(states)
        except (TypeError, ValueError):
            given = np.zeros(1)
        if given.dtype != self.opaque_dtype and given.size:
            raise SolitaireError(
                f"states must come from get_state or a Simulator, with the same rules, not be {brief(states)}"
            )
        episodes = _as(self.episode_dtype, given.ravel() if given.size else np.empty(0, self.opaque_dtype))
        if not (episodes.flags.aligned and episodes.flags.writeable):  # else a second kernel would be compiled
            episodes = self.copy_of(episodes)
        limit_tag = checksums.ANY_LIMIT if any_limit else self.layout.step_limit
        found = checksums.inspect(self._words(episodes), self._game_tag, limit_tag, known)
        if found >= 0:
            raise SolitaireError(f"state {found} has been edited or damaged: states are opaque, and only for copying")
        if found >= checksums.OTHER_GAME:
            same = "rules and actions" if found == checksums.OTHER_GAME else "step limit"
            raise SolitaireError(f"states must come from an environment or simulator with the same {same}")
        return episodes, found == checksums.KNOWN

    def _words(self, episodes: Array) -> Array:
        return np.ndarray((len(episodes), episodes.itemsize // 8), np.int64, episodes)

    def illegal_action(self, action: int, where: str, board: Board, offered: int) -> SolitaireError:
        if offered == 0:
            why = "it is won" if board.won else "no action is legal"
            return SolitaireError(
                f"action {action} does nothing{where}: the game is over, since {why}. "
                "The mask then allows action 0 only as a placeholder, and `ended` is true."
            )
        if action >= self.action_count:
            return SolitaireError(f"action {action} is illegal{where}: in {self.rules.name} it is only padding")
        meaning = self.layout.actions[action]
        words = f"{meaning.kind} from {meaning.source} to {meaning.target} {meaning.detail}".strip()
        return SolitaireError(f"action {action} ({words}) is illegal{where}: the action mask rules it out")


def space_of(fields: dict[str, Field], table_rows: int, observation: str) -> gymnasium.spaces.Box:
    """`table_rows` is 0 for an observation that is flat."""
    high = np.concatenate([np.broadcast_to(field.high, field.shape).ravel() for field in fields.values()])
    high, dtype = np.tile(high, (table_rows, 1)) if table_rows else high, _DTYPES[observation]
    return gymnasium.spaces.Box(np.zeros(high.shape, dtype), high.astype(dtype), dtype=dtype)


def checked_actions(actions: Any, count: int, action_count: int) -> Array:
    chosen = np.asarray(actions)
    if chosen.shape != (count,) or (chosen.dtype.kind not in "iu" and count):
        raise SolitaireError(
            f"step needs {count} whole-number actions, not an array of {chosen.dtype} with shape {chosen.shape}"
        )
    chosen = np.ascontiguousarray(chosen, np.int64)
    if count and chosen.view(np.uint64).max() >= action_count:  # as unsigned, negative numbers are huge
        index = int(chosen.view(np.uint64).argmax())
        check_integer(f"the action for game {index}", int(chosen[index]), 0, action_count - 1)
    return chosen if chosen.flags.writeable else chosen.copy()  # else a second kernel would be compiled


def _as(dtype: np.dtype[Any], records: Array) -> Array:
    """A view of contiguous records. NumPy's own `view` checks structured types in Python, which is slow."""
    return np.ndarray(len(records), dtype, records)


def _tag(*values: Any) -> int:
    return int.from_bytes(hashlib.sha256(repr(values).encode()).digest()[:7])


def random_streams(seed: Seed, count: int) -> Array:
    """A random stream for each episode. One seed is spread over all, so that no two seeds share games."""
    if isinstance(seed, LISTS):
        if len(seed) != count:
            raise SolitaireError(f"a list of seeds needs one for each of {count} games, not {len(seed)}")
        return np.concatenate([random_streams(one, 1) for one in seed])
    entropy = None if seed is None else check_integer("a seed", seed, 0)
    return np.random.SeedSequence(entropy).generate_state(count, np.uint64).view(np.int64)
