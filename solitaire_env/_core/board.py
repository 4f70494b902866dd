"""A position as the engine holds it, with the engine's operations as methods."""

from typing import Self

import numpy as np

from solitaire_env._core import entries
from solitaire_env._core.rules import Rules
from solitaire_env._families.talon.moves import MAX_MOVES
from solitaire_env._families.talon.spelling import SPELLING
from solitaire_env._families.talon.state import STATE, pack_rules
from solitaire_env._jit.declare import Array


class Board:
    """Moves are the engine's integers, and are trusted to be legal."""

    def __init__(self, rules: Rules, state: Array | None = None) -> None:
        self.rules = rules
        self.packed = pack_rules(rules)
        self.state = np.zeros(1, STATE) if state is None else state

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.rules, self.state)

    @classmethod
    def dealt(cls, rules: Rules, deal: int) -> Self:
        board = cls(rules)
        entries.deal(board.state, board.packed, deal)
        return board

    def copy(self) -> Self:
        # Copying as bytes is many times faster than NumPy's copy, field by field.
        return type(self)(self.rules, np.frombuffer(bytearray(self.state.data), STATE))

    def resampled(self, seed: int) -> Self:
        board = self.copy()
        entries.resample(board.state, board.packed, seed)
        return board

    @property
    def home(self) -> int:
        return int(self.state["home"][0])

    @property
    def won(self) -> bool:
        return self.home == self.rules.cards

    @property
    def stuck(self) -> bool:
        return entries.is_stuck(self.state, self.packed, np.empty(MAX_MOVES, np.int64))

    @property
    def unseen(self) -> Array:
        """How many copies of each card a fair player has not seen."""
        return self.state["unseen"][0]

    def empty_piles(self) -> list[int]:
        return np.flatnonzero(self.state["run"][0, : len(self.rules.piles)] == 0).tolist()

    def key(self, *, peek: bool) -> int:
        return entries.key(self.state, self.packed, peek)

    def key_ignoring_shuffles(self) -> int:
        return entries.key_ignoring_shuffles(self.state, self.packed)

    def legal_moves(self) -> list[int]:
        moves = np.empty(MAX_MOVES, np.int64)
        return moves[: entries.legal_moves(self.state, self.packed, moves)].tolist()

    def progress_moves(self) -> list[int]:
        moves = np.empty(MAX_MOVES, np.int64)
        return moves[: entries.progress_moves(self.state, self.packed, moves)].tolist()

    def play(self, move: int) -> None:
        entries.play(self.state, self.packed, move)

    def play_progress(self, move: int) -> list[int]:
        """Play a progress move, and return the single moves that it stood for."""
        spelling = np.empty(1, SPELLING)
        entries.play_progress(self.state, self.packed, move, spelling)
        return spelling["moves"][0, : spelling["length"][0]].tolist()
