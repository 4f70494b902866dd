"""A batch of episodes: the checks and bookkeeping between every kind of environment and the kernels."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import gymnasium
import numpy as np

from solitaire_env._core.deals import SPLITS, check_deal
from solitaire_env._core.winnable import winnable_deals
from solitaire_env._envs import env_kernels
from solitaire_env._envs.blueprint import LISTS, Blueprint, Seed, random_streams
from solitaire_env._envs.recycler import Recycler
from solitaire_env._envs.simulator_kernels import resample_all
from solitaire_env._envs.slot import NO_DEAL, NO_STREAM
from solitaire_env._envs.threads import run_split
from solitaire_env._game.position import board_from
from solitaire_env._plumbing import meter
from solitaire_env._plumbing.arrays import Array
from solitaire_env._plumbing.errors import SolitaireError, brief, check_choice, check_integer, check_keys
from solitaire_env._seam.board import Board


class Results(NamedTuple):
    """What a step returns for every slot, in arrays of its own."""

    observations: Array  # flat
    masks: Array
    rewards: Array
    flags: Array  # rows as `env_kernels` names them
    deals: Array
    homes: Array


class Batch:
    listed_deals: Array
    listed_states: Array

    def __init__(self, blueprint: Blueprint, size: int, deals: Any, *, reset_next_step: bool = False, threads: int = 1):
        self.blueprint, self.rules, self.options = blueprint, blueprint.rules, blueprint.options
        self.layout, self.observation_space = blueprint.layout, blueprint.observation_space
        self.action_count = blueprint.action_count
        size = check_integer("the number of environments", size, 1)
        self.threads = check_integer("threads", threads, 1, 1024)
        self.started = False

        self.setup = blueprint.new_setup()
        self.setup["reset_next_step"] = reset_next_step
        self.slots = blueprint.new_slots(size)
        self.offers = np.zeros((size, self.action_count + 1), np.int64)
        self._resize(size)
        self.slots["stream"] = random_streams(None, size)
        self.set_deals(deals)

    def _resize(self, size: int) -> None:
        self.size, self._everyone = size, np.arange(size)
        self._observations = Recycler((size, self.blueprint.observation_size), self.observation_space.dtype)
        self._masks = Recycler((size, self.action_count), np.int8)

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        vars(self).update(attributes)
        # Kernels recognise the original dtypes faster than their unpickled equals, and need writable memory.
        blueprint = self.blueprint
        self.setup, self.slots = self.setup.view(blueprint.setup_dtype).copy(), blueprint.copy_of(self.slots)
        self.offers, self.listed_states = self.offers.copy(), self.listed_states.view(blueprint.state_dtype).copy()

    def set_deals(self, deals: Any) -> None:
        if isinstance(deals, str):
            named = check_choice("deals", deals, (*SPLITS, "winnable"))
            if named in ("test", "winnable"):
                meter.refuse_help("the test deals" if named == "test" else "the deals that the solver has won")
            deals = winnable_deals(self.rules) if named == "winnable" else SPLITS[named]
        numbers, boards = [], []
        if isinstance(deals, range) and deals.step == 1 and deals:
            count = check_deal(deals[-1]) - check_deal(deals[0]) + 1
            self.setup["first_deal"], self.setup["deal_count"] = deals[0], min(count, 2**63 - 1)
        elif not isinstance(deals, Sequence | np.ndarray) or len(deals) == 0:
            raise SolitaireError(f"deals must name a split, or list deal numbers or positions, not {brief(deals)}")
        else:
            for deal in deals:
                if isinstance(deal, Mapping | str):
                    boards.append(board_from(self.rules, deal, "an environment"))
                numbers.append(-len(boards) if isinstance(deal, Mapping | str) else check_deal(deal))
        self.listed_deals = np.array(numbers, np.int64)
        states = bytearray(b"".join(board.state.data for board in boards))
        self.listed_states = np.frombuffer(states, self.blueprint.state_dtype)

    def prepare(self, seed: Seed, options: Mapping[str, Any] | None, indices: Array) -> Array:
        """Seed these slots, and lay out any deals or positions asked for. Returns what to step every slot with."""
        options = options or {}
        check_keys("reset's options", options, ("deal", "position"))
        starts: dict[int, tuple[int, Board]] = {}
        for kind, given in options.items():
            listed = given if isinstance(given, LISTS) else [given] * self.size
            if len(listed) != self.size:
                raise SolitaireError(f"reset needs one {kind} for each of {self.size} games, not {len(listed)}")
            asked = {index: self._start(kind, listed[index]) for index in indices if listed[index] is not None}
            if starts.keys() & asked.keys():
                raise SolitaireError("reset takes a deal or a position for a game, not both")
            starts |= asked
        if seed is not None:
            streams = random_streams(seed, self.size)
            seeded = [i for i in indices if seed[i] is not None] if isinstance(seed, LISTS) else indices
            self.slots["stream"][seeded], self.slots["deals_picked"][seeded] = streams[seeded], 0

        commands = np.full(self.size, env_kernels.SHOW)
        commands[indices] = env_kernels.DEAL
        for index, (deal, board) in starts.items():
            self.slots["state"][index], self.slots["deal"][index] = board.state[0], deal
            commands[index] = env_kernels.BEGIN
        self.started = True
        return commands

    def _start(self, kind: str, given: Any) -> tuple[int, Board]:
        if kind == "position":
            return NO_DEAL, board_from(self.rules, given, "an environment")
        return check_deal(given), Board.dealt(self.rules, int(given))

    def reset(self, seed: Seed = None, options: Mapping[str, Any] | None = None) -> Results:
        return self.run(self.prepare(seed, options, self._everyone))

    def step(self, actions: Any) -> Results:
        self.check_started()
        chosen = self.blueprint.checked_actions(actions, self.size)
        if self.options.illegal == "raise":
            allowed = self.masks()[self._everyone, chosen] | self.slots["ended"] & self.setup["reset_next_step"]
            if not allowed.all():
                index = int(allowed.argmin())
                raise self.illegal_action(index, int(chosen[index]))
        meter.count_steps(self.size)
        return self.run(chosen)

    def show(self) -> Results:
        return self.run(np.full(self.size, env_kernels.SHOW))

    def run(self, commands: Array) -> Results:
        results = Results(
            self._observations.empty(),
            self._masks.empty(),
            np.empty(self.size),
            np.empty((4, self.size), bool),
            np.empty(self.size, np.int64),
            np.empty(self.size, np.int64),
        )
        self._run_slots(self._everyone, commands, results)
        return results

    def step_and_redeal(self, actions: Any) -> tuple[Results, Array, Results]:
        """Step, and deal again wherever that ends an episode.

        Returns the results, with the new episodes' rows; which slots ended; and those slots' own last rows.
        """
        results = self.step(actions)
        ended = np.flatnonzero(results.flags[env_kernels.TERMINATED] | results.flags[env_kernels.TRUNCATED])
        last = Results(*(array[:, ended] if array is results.flags else array[ended] for array in results))
        if len(ended):
            self._run_slots(ended, np.full(self.size, env_kernels.DEAL), results)
            results.rewards[ended] = last.rewards
            for flag in (env_kernels.TERMINATED, env_kernels.TRUNCATED):
                results.flags[flag, ended] = last.flags[flag]
        return results, ended, last

    def _run_slots(self, indices: Array, commands: Array, results: Results) -> None:
        """Step these slots alone, overwriting their rows of the results."""
        step_many = env_kernels.step_kernels(self.options.actions, self.options.observation)[1]
        shared = (self.setup, self.slots, self.offers, self.listed_deals, self.listed_states)
        run_split(lambda part: step_many(*shared, part, commands, *results), indices, self.threads)

    def shaped(self, results: Results) -> Array:
        return results.observations.reshape(len(results.observations), *self.observation_space.shape)

    def masks(self) -> Array:
        self.check_started()
        masks = np.empty((self.size, self.action_count), np.int8)
        env_kernels.write_slot_masks(self.slots, self.offers, masks)
        return masks.view(bool)

    def ended(self) -> Array:
        self.check_started()
        return self.slots["ended"] | (self.slots["offered"] == 0)

    def offered(self, index: int) -> dict[int, int]:
        """A slot's legal actions, each with its engine move."""
        self.check_started()
        offers = self.offers[index, : self.slots["offered"][index]].tolist()
        return dict(divmod(offer, 1 << 32) for offer in offers)

    def board(self, index: int) -> Board:
        """A slot's position. It is a view, which changes as the slot is stepped."""
        self.check_started()
        return Board(self.rules, self.slots["state"][index : index + 1])

    def copy_of_slot(self, index: int) -> "Batch":
        alone = copy.copy(self)  # which, by `__setstate__`, copies the arrays too
        alone._resize(1)
        alone.slots, alone.offers = self.slots[index : index + 1].copy(), self.offers[index : index + 1].copy()
        alone.setup["reset_next_step"] = False
        return alone

    def save(self, indices: Any) -> Array:
        self.check_started()
        return self.blueprint.as_states(self.slots.view(self.blueprint.opaque_dtype)[self._check_indices(indices)])

    def restore(self, states: Any, indices: Any) -> None:
        self.check_started()
        indices = self._check_indices(indices)
        given, _ = self.blueprint.as_slots(states, any_limit=True)
        if len(given) not in (1, len(indices)):
            raise SolitaireError(f"set_state was given {len(given)} states for {len(indices)} games")
        dealing = self.slots[["stream", "deals_picked"]][indices]
        self.slots.view(self.blueprint.opaque_dtype)[indices] = given.view(self.blueprint.opaque_dtype)
        self.blueprint.claim(self.slots)
        undealt = self.slots["stream"][indices] == NO_STREAM  # a simulator's states leave later deals to the slot
        for name in ("stream", "deals_picked"):
            self.slots[name][indices[undealt]] = dealing[name][undealt]

    def resample(self, seed: Seed) -> None:
        self.check_started()
        resample_all(self.setup, self.slots, random_streams(seed, self.size))

    def _check_indices(self, indices: Any) -> Array:
        chosen = self._everyone if indices is None else np.atleast_1d(indices)
        if chosen.size and (
            chosen.ndim > 1 or chosen.dtype.kind not in "iu" or not np.isin(chosen, self._everyone).all()
        ):
            raise SolitaireError(f"indices must be game numbers from 0 to {self.size - 1}, not {brief(indices)}")
        return chosen.astype(np.int64)

    def check_started(self) -> None:
        if not self.started:
            raise gymnasium.error.ResetNeeded("call reset() first")

    def illegal_action(self, index: int, action: int) -> SolitaireError:
        where = f" in game {index}" if self.size > 1 else ""
        return self.blueprint.illegal_action(action, where, self.board(index), self.slots["offered"][index])
