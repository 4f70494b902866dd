"""A position as its family holds it, with the family's kernels as methods."""

from collections.abc import Iterable
from typing import Self

import numpy as np

from solitaire_env._core import entries
from solitaire_env._core.cards import Places
from solitaire_env._core.family import family_of
from solitaire_env._core.moves import MAX_MOVES
from solitaire_env._core.notation import Step, parse_move, step_of, text_of
from solitaire_env._core.rules import Rules
from solitaire_env._core.state import SPELLING
from solitaire_env._plumbing.arrays import Array
from solitaire_env._plumbing.errors import SolitaireError


class Board:
    """Moves are the family's integers, and are trusted to be legal."""

    def __init__(self, rules: Rules, state: Array | None = None) -> None:
        self.rules = rules
        self.family = family_of(rules)
        self.packed = self.family.pack_rules(rules)
        self.state = np.zeros(1, self.family.STATE) if state is None else state

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.rules, self.state)

    @classmethod
    def dealt(cls, rules: Rules, deal: int) -> Self:
        board = cls(rules)
        entries.deal(board.state, board.packed, deal)
        return board

    def copy(self) -> Self:
        # Copying as bytes is many times faster than NumPy's copy, field by field.
        board = object.__new__(type(self))
        board.__dict__ = {**vars(self), "state": np.frombuffer(bytearray(self.state.data), self.family.STATE)}
        return board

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
        return self.family.empty_piles(self)

    def places(self) -> Places:
        return self.family.places_of(self)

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

    def steps_of(self, moves: Iterable[int]) -> list[Step]:
        """How these alternatives, each a legal move here, are written."""
        return list(map(step_of, self._written(moves, in_turn=False)))

    def write_line(self, moves: Iterable[int]) -> list[str]:
        """How a line of moves from here is written."""
        return list(map(text_of, self._written(moves, in_turn=True)))

    def _written(self, moves: Iterable[int], *, in_turn: bool) -> list[int]:
        written = np.fromiter(moves, np.int64)
        entries.write_down(self.state, self.packed, written, in_turn)
        return written.tolist()

    def legal_move(self, text: object) -> tuple[int, Step]:
        """The move for this text, and how it is properly written."""
        step = parse_move(text, self.rules)
        moves = self.legal_moves()
        steps = self.steps_of(moves)
        if step not in steps:
            why = "the game is won" if self.won else self.family.why_illegal(self, step)
            raise SolitaireError(f"cannot play {step}: {why}")
        return moves[steps.index(step)], step
