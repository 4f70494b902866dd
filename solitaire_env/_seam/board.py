"""A position as its family holds it, with the family's kernels as methods."""

from collections.abc import Iterable
from typing import Self

import numpy as np

from solitaire_env._core.card_table import CARD_COLUMNS, stacks_in
from solitaire_env._core.moves import MAX_MOVES, Step, step_of, text_of
from solitaire_env._core.places import Stacks
from solitaire_env._core.rules import Rules
from solitaire_env._core.state import SPELLING, count_unseen
from solitaire_env._jit.declare import entry
from solitaire_env._jit.intrinsics import copy_record, scratch, scratch_like
from solitaire_env._plumbing.arrays import Array
from solitaire_env._seam.moves import as_written, exact_key, is_stuck, play_move, settled_key, spell_progress
from solitaire_env._seam.required import (
    deal_cards,
    list_cards,
    list_moves,
    list_places,
    pack_rules,
    shuffle_unseen,
    state_dtype,
    turn_up,
)


class Board:
    """Moves are the family's integers, and are trusted to be legal."""

    def __init__(self, rules: Rules, state: Array | None = None) -> None:
        self.rules = rules
        self.packed = pack_rules(rules)
        self.state = np.zeros(1, state_dtype(rules)) if state is None else state

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.rules, self.state)

    @classmethod
    def dealt(cls, rules: Rules, deal: int) -> Self:
        board = cls(rules)
        _deal(board.state, board.packed, deal)
        return board

    def copy(self) -> Self:
        # Copying as bytes is many times faster than NumPy's copy, field by field.
        board = object.__new__(type(self))
        board.__dict__ = {**vars(self), "state": np.frombuffer(bytearray(self.state.tobytes()), self.state.dtype)}
        return board

    def resampled(self, seed: int) -> Self:
        board = self.copy()
        _resample(board.state, board.packed, seed)
        return board

    @property
    def home(self) -> int:
        return int(self.state["home"][0])

    @property
    def won(self) -> bool:
        return self.home == self.rules.goal

    @property
    def stuck(self) -> bool:
        return _is_stuck(self.state, self.packed)

    @property
    def redeals(self) -> int:
        return int(self.state["redeals"][0])

    @property
    def base(self) -> int:
        """The rank that starts a foundation, from 0 for an Ace."""
        return int(self.state["base"][0]) if self.rules.start_home == "first-card" else 0

    @property
    def unseen(self) -> Array:
        """How many copies of each card a fair player has not seen."""
        return self.state["unseen"][0]

    def stacks(self, *, peek: bool = True) -> Stacks:
        """The cards at each place. Unless `peek`, each that a fair player has not seen is UNSEEN."""
        table = np.empty(self.rules.cards * CARD_COLUMNS, np.int8)
        _list_cards(self.state, self.packed, peek, table)
        return stacks_in(table, list_places(self.rules))

    def key(self, *, peek: bool) -> int:
        return _exact_key(self.state, self.packed, peek)

    def settled_key(self) -> int:
        return _settled_key(self.state, self.packed)

    def legal_moves(self) -> list[int]:
        moves = np.empty(MAX_MOVES, np.int64)
        return moves[: _list_moves(self.state, self.packed, moves)].tolist()

    def legal_steps(self) -> list[Step]:
        return self.steps_of(self.legal_moves())

    def play(self, move: int) -> None:
        _play(self.state, self.packed, move)

    def play_line(self, moves: list[int], *, stops_at_reveal: bool) -> int:
        """Returns how many were played."""
        return _play_line(self.state, self.packed, np.array(moves, np.int64), stops_at_reveal)

    def after(self, move: int) -> Self:
        board = self.copy()
        board.play(move)
        return board

    def play_progress(self, moves: list[int] | Array) -> list[int]:
        """Play a line of progress moves, and return the single moves that they stood for."""
        singles = np.empty(len(moves) * SPELLING["moves"].shape[0], np.int32)
        return singles[: _play_progress(self.state, self.packed, np.array(moves, np.int64), singles)].tolist()

    def steps_of(self, moves: Iterable[int]) -> list[Step]:
        """How these alternatives, each a legal move here, are written."""
        return list(map(step_of, self._written(moves, in_turn=False)))

    def write_line(self, moves: Iterable[int]) -> list[str]:
        """How a line of moves from here is written."""
        return list(map(text_of, self._written(moves, in_turn=True)))

    def _written(self, moves: Iterable[int], *, in_turn: bool) -> list[int]:
        written = np.fromiter(moves, np.int64)
        _write_down(self.state, self.packed, written, in_turn)
        return written.tolist()


# Each of these takes a one-record array of a family's state, and one of its rules.


@entry
def _deal(states: Array, packed: Array, number: int) -> None:
    deal_cards(states[0], packed[0], number)


@entry
def _resample(states: Array, packed: Array, seed: int) -> None:
    shuffle_unseen(states[0], packed[0], seed)


@entry
def _is_stuck(states: Array, packed: Array) -> bool:
    return is_stuck(states[0], packed[0])


@entry
def _list_cards(states: Array, packed: Array, peek: bool, table: Array) -> None:
    list_cards(states[0], packed[0], peek, table)


@entry
def _exact_key(states: Array, packed: Array, peek: bool) -> int:
    return exact_key(states[0], packed[0], peek)


@entry
def _settled_key(states: Array, packed: Array) -> int:
    return settled_key(states[0], packed[0])


@entry
def _list_moves(states: Array, packed: Array, moves: Array) -> int:
    return list_moves(states[0], packed[0], moves, True)


@entry
def _play(states: Array, packed: Array, move: int) -> None:
    play_move(states[0], packed[0], move)


@entry
def _play_line(states: Array, packed: Array, moves: Array, stops_at_reveal: bool) -> int:
    unseen = count_unseen(states[0])
    for index in range(len(moves)):
        play_move(states[0], packed[0], moves[index])
        if stops_at_reveal and count_unseen(states[0]) < unseen:
            return index + 1
    return len(moves)


@entry
def _play_progress(states: Array, packed: Array, line: Array, singles: Array) -> int:
    spelling, count = scratch(SPELLING), 0
    for move in line:
        spell_progress(states[0], packed[0], move, spelling)
        turn_up(states[0], packed[0])
        for single in spelling.moves[: spelling.length]:
            singles[count] = single
            count += 1
    return count


@entry
def _write_down(states: Array, packed: Array, moves: Array, in_turn: bool) -> None:
    """Replace legal moves by how they are written: as alternatives, or `in_turn` as a line."""
    state = scratch_like(states[0])
    copy_record(state, states[0])
    for index in range(len(moves)):
        move = moves[index]
        moves[index] = as_written(state, move)
        if in_turn:
            play_move(state, packed[0], move)
