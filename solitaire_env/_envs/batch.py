"""A batch of episodes: the checks and bookkeeping between every kind of environment and the kernels."""

import copy
import dataclasses
import hashlib
import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import gymnasium
import numpy as np

from solitaire_env._core.board import Board
from solitaire_env._core.deals import SPLITS, check_deal
from solitaire_env._core.rules import Rules
from solitaire_env._core.winnable import winnable_deals
from solitaire_env._envs import stepping
from solitaire_env._envs.options import Options, lay_out, observation_space
from solitaire_env._envs.recycling import Recycler
from solitaire_env._envs.slot import NO_DEAL, REWARDS, SETUP, SLOT
from solitaire_env._envs.threads import run_split
from solitaire_env._families.talon.actions import MOVE_BITS, number_actions
from solitaire_env._families.talon.state import STATE, pack_rules
from solitaire_env._game.position import read_position
from solitaire_env._jit.declare import Array
from solitaire_env._plumbing.errors import SolitaireError, brief, check_choice, check_integer, check_keys

Seed = int | Sequence[int | None] | None
SAVED_SLOT = np.dtype((np.void, SLOT.itemsize))
_LISTS = (list, tuple, range, np.ndarray)


class Results(NamedTuple):
    """What a step returns for every slot, in arrays of its own."""

    observations: Array  # flat
    masks: Array
    rewards: Array
    flags: Array  # rows as `stepping` names them
    deals: Array
    homes: Array


class Batch:
    listed_deals: Array
    listed_states: Array

    def __init__(self, rules: Rules, options: Options, size: int, *, reset_next_step: bool = False, threads: int = 1):
        self.rules = rules
        self.options = dataclasses.replace(options, deals=None)  # `set_deals` keeps those in its own form
        size = check_integer("the number of environments", size, 1)
        self.threads = check_integer("threads", threads, 1, 1024)
        self.layout = lay_out(rules, options)
        self.observation_space = observation_space(rules, options, self.layout)
        self.action_count = len(self.layout.actions)
        self.started = False

        self.setup = np.zeros(1, SETUP)
        self.setup["rules"] = pack_rules(rules)
        self.setup["first_action"] = number_actions(rules, options.actions)[1]
        self.setup["step_limit"] = self.layout.step_limit
        self.setup["reward"] = REWARDS.index(options.reward)
        self.setup["repeats"] = options.repeats
        self.setup["peek"] = options.peek
        self.setup["reset_next_step"] = reset_next_step
        self.slots = np.zeros(size, SLOT)
        identity = repr((dataclasses.replace(rules, name="-", title="-"), options.actions, options.repeats))
        self.slots["fingerprint"] = int.from_bytes(hashlib.sha256(identity.encode()).digest()[:7])
        self.offers = np.zeros((size, self.action_count), np.int64)
        self._resize(size)
        self.slots["stream"] = _streams(None, size)
        self.set_deals(options.deals)

    def _resize(self, size: int) -> None:
        self.size, self._everyone = size, np.arange(size)
        self._observations = Recycler((size, math.prod(self.observation_space.shape)), self.observation_space.dtype)
        self._masks = Recycler((size, self.action_count), np.int8)

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        vars(self).update(attributes)
        # Kernels recognise the original dtypes faster than their unpickled equals, and need writable memory.
        self.setup, self.slots = self.setup.view(SETUP).copy(), self.slots.view(SLOT).copy()
        self.offers, self.listed_states = self.offers.copy(), self.listed_states.view(STATE).copy()

    def set_deals(self, deals: Any) -> None:
        if isinstance(deals, str):
            named = check_choice("deals", deals, (*SPLITS, "winnable"))
            deals = winnable_deals(self.rules) if named == "winnable" else SPLITS[named]
        numbers, boards = [], []
        if isinstance(deals, range) and deals.step == 1 and deals:
            count = check_deal(deals[-1]) - check_deal(deals[0]) + 1
            self.setup["first_deal"], self.setup["deal_count"] = deals[0], min(count, 2**63 - 1)
        elif not isinstance(deals, Sequence | np.ndarray) or len(deals) == 0:
            raise SolitaireError(f"deals must name a split, or list deal numbers or positions, not {brief(deals)}")
        else:
            for deal in deals:
                if isinstance(deal, Mapping):
                    boards.append(read_position(self.rules, deal))
                numbers.append(-len(boards) if isinstance(deal, Mapping) else check_deal(deal))
        self.listed_deals = np.array(numbers, np.int64)
        self.listed_states = np.frombuffer(bytearray(b"".join(board.state.data for board in boards)), STATE)

    def prepare(self, seed: Seed, options: Mapping[str, Any] | None, indices: Array) -> Array:
        """Seed these slots, and lay out any deals or positions asked for. Returns what to step every slot with."""
        options = options or {}
        check_keys("reset's options", options, ("deal", "position"))
        starts: dict[int, tuple[int, Board]] = {}
        for kind, given in options.items():
            listed = given if isinstance(given, _LISTS) else [given] * self.size
            if len(listed) != self.size:
                raise SolitaireError(f"reset needs one {kind} for each of {self.size} games, not {len(listed)}")
            asked = {index: self._start(kind, listed[index]) for index in indices if listed[index] is not None}
            if starts.keys() & asked.keys():
                raise SolitaireError("reset takes a deal or a position for a game, not both")
            starts |= asked
        if seed is not None:
            streams = _streams(seed, self.size)
            seeded = [i for i in indices if seed[i] is not None] if isinstance(seed, _LISTS) else indices
            self.slots["stream"][seeded], self.slots["deals_picked"][seeded] = streams[seeded], 0

        commands = np.full(self.size, stepping.SHOW)
        commands[indices] = stepping.DEAL
        for index, (deal, board) in starts.items():
            self.slots["state"][index], self.slots["deal"][index] = board.state[0], deal
            commands[index] = stepping.BEGIN
        self.started = True
        return commands

    def _start(self, kind: str, given: Any) -> tuple[int, Board]:
        if kind == "position":
            return NO_DEAL, read_position(self.rules, given)
        return check_deal(given), Board.dealt(self.rules, int(given))

    def reset(self, seed: Seed = None, options: Mapping[str, Any] | None = None) -> Results:
        return self.run(self.prepare(seed, options, self._everyone))

    def step(self, actions: Any) -> Results:
        self.check_started()
        chosen = np.asarray(actions)
        if chosen.shape != (self.size,) or chosen.dtype.kind not in "iu":
            raise SolitaireError(
                f"step needs {self.size} whole-number actions, not an array of {chosen.dtype} with shape {chosen.shape}"
            )
        chosen = np.ascontiguousarray(chosen, np.int64)
        if chosen.view(np.uint64).max() >= self.action_count:  # as unsigned, negative numbers are huge
            index = int(chosen.view(np.uint64).argmax())
            check_integer(f"the action for game {index}", int(chosen[index]), 0, self.action_count - 1)
        if self.options.illegal == "raise":
            allowed = self.masks()[self._everyone, chosen] | self.slots["ended"] & self.setup["reset_next_step"]
            if not allowed.all():
                index = int(allowed.argmin())
                raise self.illegal_action(index, int(chosen[index]))
        return self.run(chosen)

    def show(self) -> Results:
        return self.run(np.full(self.size, stepping.SHOW))

    def run(self, commands: Array) -> Results:
        results = Results(
            self._observations.empty(),
            self._masks.empty(),
            np.empty(self.size),
            np.empty((4, self.size), bool),
            np.empty(self.size, np.int64),
            np.empty(self.size, np.int64),
        )
        self.run_slots(self._everyone, commands, results)
        return results

    def deal_again(self, indices: Array, results: Results) -> None:
        """Start new episodes in these slots, overwriting their rows of the results."""
        self.run_slots(indices, np.full(self.size, stepping.DEAL), results)

    def run_slots(self, indices: Array, commands: Array, results: Results) -> None:
        """Step these slots alone, overwriting their rows of the results."""
        step_many = stepping.step_kernels(self.options.actions, self.options.observation)[1]
        shared = (self.setup, self.slots, self.offers, self.listed_deals, self.listed_states)
        if not commands.flags.writeable:  # which would compile a second kernel
            commands = commands.copy()
        run_split(lambda part: step_many(*shared, part, commands, *results), indices, self.threads)

    def shaped(self, results: Results) -> Array:
        return results.observations.reshape(self.size, *self.observation_space.shape)

    def masks(self) -> Array:
        self.check_started()
        masks = np.zeros((self.size, self.action_count), bool)
        stepping.write_masks(self.slots, self.offers, masks)
        return masks

    def ended(self) -> Array:
        self.check_started()
        return self.slots["ended"] | (self.slots["offered"] == 0)

    def offered(self, index: int) -> dict[int, int]:
        """A slot's legal actions, each with its engine move."""
        self.check_started()
        offers = self.offers[index, : self.slots["offered"][index]].tolist()
        return {offer >> 32: offer & MOVE_BITS for offer in offers}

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
        return self.slots.view(SAVED_SLOT)[self._check_indices(indices)]

    def restore(self, states: Any, indices: Any) -> None:
        self.check_started()
        indices, states = self._check_indices(indices), np.ascontiguousarray(states).ravel()
        if states.dtype != SAVED_SLOT or (states.view(SLOT)["fingerprint"] != self.slots["fingerprint"][0]).any():
            raise SolitaireError("states must come from get_state, of an environment with the same rules and actions")
        if len(states) not in (1, len(indices)):
            raise SolitaireError(f"set_state was given {len(states)} states for {len(indices)} games")
        self.slots.view(SAVED_SLOT)[indices] = states

    def resample(self, seed: Seed) -> None:
        self.check_started()
        stepping.resample_slots(self.setup, self.slots, _streams(seed, self.size))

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
        meaning, where = self.layout.actions[action], f" in game {index}" * (self.size > 1)
        if self.slots["offered"][index] == 0:
            why = "it is won" if self.board(index).won else "no action is legal"
            return SolitaireError(
                f"action {action} does nothing{where}: the game is over, since {why}. "
                "The mask then allows action 0 only as a placeholder, and `ended` is true."
            )
        words = f"{meaning.kind} from {meaning.source} to {meaning.target} {meaning.detail}".strip()
        return SolitaireError(f"action {action} ({words}) is illegal{where}: the action mask rules it out")


def _streams(seed: Seed, count: int) -> Array:
    """A random stream for each slot. One seed is spread over all, so that no two seeds share games."""
    if isinstance(seed, _LISTS):
        if len(seed) != count:
            raise SolitaireError(f"a list of seeds needs one for each of {count} games, not {len(seed)}")
        return np.concatenate([_streams(one, 1) for one in seed])
    entropy = None if seed is None else check_integer("a seed", seed, 0)
    return np.random.SeedSequence(entropy).generate_state(count, np.uint64).view(np.int64)
