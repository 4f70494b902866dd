"""What every batch of episodes does alike, whether they are all of one game or of many.

A step's large arrays are recycled, since fresh pages from the system cost more to touch than a step takes to fill them.
Its work may be split between threads, safely across a fork.
"""

import abc
import functools
import math
import os
import sys
import weakref
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, NamedTuple

import gymnasium
import numpy as np

from solitaire_env._core.counting import check_deals_played, count_steps
from solitaire_env._core.deals import SPLITS, check_deal
from solitaire_env._core.layout import Layout
from solitaire_env._core.rules import Rules
from solitaire_env._envs import env_kernels
from solitaire_env._envs.blueprint import LISTS, Options, Seed, checked_actions, random_streams
from solitaire_env._envs.callers import refuse_truncating_normaliser
from solitaire_env._envs.episode import NO_DEAL
from solitaire_env._game.game import Game
from solitaire_env._game.position import board_from
from solitaire_env._plumbing import meter
from solitaire_env._plumbing.arrays import Array
from solitaire_env._plumbing.errors import (
    MOST_LISTED,
    SolitaireError,
    brief,
    check_choice,
    check_integer,
    check_length,
    kernel_interrupts,
    warn,
)
from solitaire_env._seam.board import Board
from solitaire_env._search.winnable import winnable_deals


class LiveGame(Game):
    """Follows an episode, through views of its board and its deal. Only the environment may change it."""

    _in_environment = True

    def __init__(self, board: Board, deals: Array) -> None:
        self._start(board, None)
        self._deals = deals

    def stop_following(self) -> None:
        self._board, self._deals = self._board.copy(), self._deals.copy()

    @property
    def deal(self) -> int | None:
        return None if self._deals[0] == NO_DEAL else int(self._deals[0])

    def play(self, move: str) -> str:
        raise SolitaireError("this game belongs to an environment: step that, or play on game.copy()")

    def undo(self) -> None:
        self.play("")

    def __reduce__(self) -> tuple[Any, ...]:
        return Game.copy, (self.copy(),)


_FEWEST_BYTES = 1 << 22  # the allocator reuses smaller blocks by itself
_MOST_SPARES = 2


class Recycler:
    """Makes arrays of one shape, in memory that is used again once nothing refers to an array or any view of it."""

    def __init__(self, shape: tuple[int, ...], dtype: Any) -> None:
        self._shape, self._dtype = shape, np.dtype(dtype)
        self._bytes = math.prod(shape) * self._dtype.itemsize
        self._spares: list[Array] = []

    def __reduce__(self) -> tuple[Any, ...]:
        return Recycler, (self._shape, self._dtype)

    def empty(self) -> Array:
        if self._bytes < _FEWEST_BYTES:
            return np.empty(self._shape, self._dtype)
        memory = self._spares.pop() if self._spares else np.empty(self._bytes, np.uint8)
        del self._spares[_MOST_SPARES:]
        # By way of a memoryview, `lent` becomes the base of every later view, and so outlives them all.
        lent = np.frombuffer(memory.data, self._dtype)
        weakref.finalize(lent, self._spares.append, memory)
        return lent.reshape(self._shape)


_FEWEST_PER_THREAD = 256  # below this, waking a thread costs more than it saves


def run_split(work: Callable[[Array], None], indices: Array, threads: int) -> None:
    threads = min(threads, len(indices) // _FEWEST_PER_THREAD)
    with kernel_interrupts():
        if threads <= 1:
            work(indices)
            return
        share = -(-len(indices) // threads)
        pool = _pool(threads - 1, os.getpid())
        others = [pool.submit(work, indices[start : start + share]) for start in range(share, len(indices), share)]
        try:
            work(indices[:share])
        finally:
            wait(others)
        for other in others:
            other.result()


@functools.cache
def _pool(threads: int, process_id: int) -> ThreadPoolExecutor:
    """A forked child has none of its parent's threads, so each process gets a pool of its own."""
    return ThreadPoolExecutor(threads, thread_name_prefix="solitaire-env")


class Results(NamedTuple):
    """What a step returns for every episode, in arrays of its own."""

    observations: Array  # flat
    masks: Array
    rewards: Array
    flags: Array  # rows as `env_kernels` names them
    deals: Array
    homes: Array
    games: Array | None = None  # in a batch of many games, each episode's. Kernels write all but this

    def of_episodes(self, indices: Array) -> "Results":
        games = None if self.games is None else self.games[indices]
        rows = (self.observations[indices], self.masks[indices], self.rewards[indices], self.flags[:, indices])
        return Results(*rows, self.deals[indices], self.homes[indices], games)


_WATCHED_STEPS = 500
_told_of_mask: list[bool] = []  # once in a process is enough


class BaseBatch(abc.ABC):
    """So many episodes side by side. A new one takes the index of the one that it follows."""

    games: tuple[Rules, ...]
    options: Options
    layout: Layout
    observation_space: gymnasium.spaces.Box
    action_count: int

    def __init__(self, size: int, threads: int) -> None:
        self._resize(check_integer("the number of environments", size, 1, MOST_LISTED))
        self.threads = check_integer("threads", threads, 1, 1024)
        self.started = False
        self.is_watching, self._watched, self._illegal = True, 0, 0
        self.offers = np.zeros((self.size, self.action_count + 1), np.int64)
        self._distinct_games = frozenset(self.games)
        self._live: dict[int, LiveGame] = {}  # kept, since `hint` remembers its plan with the game

    def _resize(self, size: int) -> None:
        self.size, self._everyone = size, np.arange(size)
        self._observations = Recycler((size, self.observation_space.high.size), self.observation_space.dtype)
        self._masks = Recycler((size, self.action_count), np.int8)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_live": {}}

    @abc.abstractmethod
    def set_deals(self, deals: Any) -> None: ...

    def prepare(self, seed: Seed, options: Mapping[str, Any] | None, indices: Array) -> Array:
        """Seed these episodes, and lay out any deals or positions asked for. Returns what to step them all with."""
        if self.options.observation != "features" and "stable_baselines3" in sys.modules:
            refuse_truncating_normaliser()
        commands = self._prepare(seed, options or {}, indices)
        self.started = True
        return commands

    @abc.abstractmethod
    def _prepare(self, seed: Seed, options: Mapping[str, Any], indices: Array) -> Array: ...

    @abc.abstractmethod
    def _run_episodes(self, indices: Array, commands: Array, results: Results) -> None:
        """Step these episodes alone, overwriting their rows of the results."""

    @abc.abstractmethod
    def _episode(self, index: int) -> Array:
        """A view of one episode's record."""

    @abc.abstractmethod
    def _of_each(self, field: str) -> Array:
        """A field of every episode's record."""

    @abc.abstractmethod
    def _restarting(self) -> Array:
        """The episodes whose next step deals a new game, whatever the action."""

    @abc.abstractmethod
    def rules_of(self, index: int) -> Rules: ...

    @abc.abstractmethod
    def masks(self) -> Array: ...

    @abc.abstractmethod
    def ended(self) -> Array: ...

    @abc.abstractmethod
    def copy_of_episode(self, index: int) -> Any:
        """As a `Batch` of one."""

    def _chosen_seeds(self, seed: Seed, indices: Array) -> tuple[Array, Array]:
        """Those of these episodes that the seed is for, and their random streams."""
        streams = random_streams(seed, self.size)
        seeded = np.array([i for i in indices if seed[i] is not None], int) if isinstance(seed, LISTS) else indices
        return seeded, streams[seeded]

    def _asked(self, options: Mapping[str, Any], kind: str, indices: Array) -> dict[int, Any]:
        """One of reset's options, by the episodes that it is given for."""
        if kind not in options:
            return {}
        listed = options[kind] if isinstance(options[kind], LISTS) else [options[kind]] * self.size
        if len(listed) != self.size:
            raise SolitaireError(f"reset needs one {kind} for each of {self.size} games, not {len(listed)}")
        return {index: listed[index] for index in indices if listed[index] is not None}

    def _asked_starts(self, options: Mapping[str, Any], indices: Array) -> tuple[dict[int, int], dict[int, Any]]:
        """The deals and the positions."""
        deals, positions = (self._asked(options, kind, indices) for kind in ("deal", "position"))
        if deals.keys() & positions.keys():
            raise SolitaireError("reset takes a deal or a position for a game, not both")
        deals = {index: check_deal(deal) for index, deal in deals.items()}
        check_deals_played([*deals.values()])
        return deals, positions

    def _lay_out(self, index: int, board: Board, deal: int = NO_DEAL) -> None:
        self._episode(index)["state"], self._episode(index)["deal"] = board.state, deal

    def reset(self, seed: Seed = None, options: Mapping[str, Any] | None = None) -> Results:
        return self.run(self.prepare(seed, options, self._everyone))

    def step(self, actions: Any) -> Results:
        self.check_started()
        chosen = checked_actions(actions, self.size, self.action_count)
        if self.options.illegal == "raise":
            allowed = self.masks()[self._everyone, chosen] | self._restarting()
            if not allowed.all():
                index = int(allowed.argmin())
                raise self.illegal_action(index, int(chosen[index]))
        if meter.folder:
            self.count_step()
        results = self.run(chosen)
        if self.is_watching:
            self.watch(self.size, int(results.flags[env_kernels.ILLEGAL].sum()))
        return results

    def watch(self, steps: int, illegal: int) -> None:
        """Count the first steps only, which is when a learner that ignores the mask wastes most."""
        self._watched, self._illegal = self._watched + steps, self._illegal + illegal
        self.is_watching = self._watched < _WATCHED_STEPS
        if not self.is_watching and 2 * self._illegal > self._watched and not _told_of_mask:
            _told_of_mask.append(True)
            warn(
                f"{self._illegal:,} of this environment's first {self._watched:,} actions were illegal, and moved "
                'nothing. Choose only among those that info["action_mask"] allows, as MaskablePPO does.'
            )

    def count_step(self) -> None:
        count_steps(self.size, self._distinct_games, self._of_each("deal"), peeks=self.options.peek)

    def show(self) -> Results:
        return self.run(np.full(self.size, env_kernels.SHOW))

    def run(self, commands: Array) -> Results:
        results = self._new_results()
        self._run_episodes(self._everyone, commands, results)
        return results

    def _new_results(self) -> Results:
        return Results(
            self._observations.empty(),
            self._masks.empty(),
            np.empty(self.size),
            np.empty((4, self.size), bool),
            np.empty(self.size, np.int64),
            np.empty(self.size, np.int64),
        )

    def step_and_redeal(self, actions: Any) -> tuple[Results, Array, Results]:
        """Step, and deal again wherever that ends an episode.

        Returns the results, with the new episodes' rows; which episodes ended; and those episodes' own last rows.
        """
        results = self.step(actions)
        ended = np.flatnonzero(results.flags[env_kernels.TERMINATED] | results.flags[env_kernels.TRUNCATED])
        last = results.of_episodes(ended)
        if len(ended):
            self._run_episodes(ended, np.full(self.size, env_kernels.DEAL), results)
            results.rewards[ended] = last.rewards
            for flag in (env_kernels.TERMINATED, env_kernels.TRUNCATED):
                results.flags[flag, ended] = last.flags[flag]
        return results, ended, last

    def shaped(self, results: Results) -> Array:
        return results.observations.reshape(len(results.observations), *self.observation_space.shape)

    def offered(self, index: int) -> dict[int, int]:
        """An episode's legal actions, each with its engine move."""
        self.check_started()
        offers = self.offers[index, : self._episode(index)["offered"][0]].tolist()
        return dict(divmod(offer, 1 << 32) for offer in offers)

    def board(self, index: int) -> Board:
        """An episode's position. It is a view, which changes as the episode is stepped."""
        self.check_started()
        return Board(self.rules_of(index), self._episode(index)["state"])

    def live_game(self, index: int) -> LiveGame:
        if index not in self._live:
            self._live[index] = LiveGame(self.board(index), self._episode(index)["deal"])
        return self._live[index]

    def check_started(self) -> None:
        if not self.started:
            raise gymnasium.error.ResetNeeded("call reset() first")

    def illegal_action(self, index: int, action: int) -> SolitaireError:
        where, offered = f" in game {index}" if self.size > 1 else "", self._episode(index)["offered"][0]
        return self.copy_of_episode(index).blueprint.illegal_action(action, where, self.board(index), offered)


def position_for(rules: Rules, position: Any) -> Board:
    return board_from(rules, position, "an environment")


def deals_for(rules: Rules, deals: Any) -> Sequence[Any] | Array:
    """The `deals` option as a range, or a list that is not empty."""
    if isinstance(deals, str):
        named = check_choice("deals", deals, (*SPLITS, "winnable"))
        if named == "winnable":
            meter.refuse_help("the deals that the solver has won")
            return winnable_deals(rules)
        deals = SPLITS[named]
    if not isinstance(deals, Sequence | np.ndarray) or not (deals if isinstance(deals, range) else len(deals)):
        raise SolitaireError(f"deals must name a split, or list deal numbers or positions, not {brief(deals)}")
    if span := span_of(deals):
        check_deals_played(span[:1])
        return deals
    listed = [deal if isinstance(deal, Mapping | str) else check_deal(deal) for deal in check_length("deals", deals)]
    check_deals_played([deal for deal in listed if isinstance(deal, int)])
    return listed


def span_of(deals: Sequence[Any] | Array) -> tuple[int, int] | None:
    """The first deal and their count, if they are a range that needs no listing."""
    if not isinstance(deals, range) or deals.step != 1:
        return None
    return check_deal(deals[0]), min(check_deal(deals[-1]) - deals[0] + 1, 2**63 - 1)
