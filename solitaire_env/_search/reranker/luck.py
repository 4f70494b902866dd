"""Measuring the luck in a reranker's games, with a value net that learns from those games too.

Most of the change in a game's value from one turn to the next is the luck of the cards. A net that values a turn's
first position can measure that luck: it is the value with the cards that came, less the mean over guesses at them. That
is zero on average, however poor the net. So taking it from a target halves its variance, and adds no bias.
"""

from typing import NamedTuple, Self

import numpy as np

from solitaire_env._core.state import AnyRules, AnyState, count_unseen
from solitaire_env._jit.declare import kernel
from solitaire_env._jit.intrinsics import copy_record, scratch_like
from solitaire_env._plumbing.arrays import Array
from solitaire_env._seam.hint import line_up_turning, list_features
from solitaire_env._seam.required import shuffle_unseen
from solitaire_env._search.turn import Turn, finish_turn
from solitaire_env._search.value import MAX_FEATURES, Net, appraise, expected_outcome

_GUESSES = 12  # at one card. A row of cards gets twice as many


class Lessons(NamedTuple):
    """Samples for a `Net`, as an `Experience` holds them. Those beyond the room are dropped."""

    rows: Array
    ends: Array
    targets: Array
    filled: Array  # one number: how many samples there are so far

    @classmethod
    def with_room(cls, samples: int, cards: int) -> Self:
        rows, ends = np.empty(samples * cards * 2 + MAX_FEATURES, np.int16), np.zeros(samples + 1, np.int64)
        return cls(rows, ends, np.empty(samples, np.float32), np.zeros(1, np.int64))

    def trimmed(self) -> Self:
        count = self.filled[0]
        return type(self)(self.rows[: self.ends[count]], self.ends[: count + 1], self.targets[:count], self.filled)


@kernel
def add_lesson(lessons: Lessons, state: AnyState, rules: AnyRules, target: float) -> None:
    count = lessons.filled[0]
    room = lessons.rows[lessons.ends[count] :]
    if count < len(lessons.targets) and len(room) >= MAX_FEATURES:
        lessons.ends[count + 1] = lessons.ends[count] + list_features(state, rules, room)
        lessons.targets[count] = target
        lessons.filled[0] += 1


@kernel
def measure_luck(before: AnyState, after: AnyState, rules: AnyRules, net: Net, turn: Turn, seed: int) -> float:
    """Of the cards that were revealed at the stop `before`. Lines with one seed and the same cards guess alike."""
    unseen = count_unseen(before)
    shown = unseen - count_unseen(after)
    guess, guesses, total = scratch_like(before), _GUESSES * min(shown, 2), 0.0
    if guesses == 0:
        return 0.0
    for number in range(guesses):
        copy_record(guess, before)
        shuffle_unseen(guess, rules, seed ^ unseen << 8 ^ number)
        line_up_turning(guess, rules)
        finish_turn(guess, rules, turn)
        total += expected_outcome(appraise(guess, rules, net))
    actual = expected_outcome(appraise(after, rules, net))
    return actual - (total + actual) / (guesses + 1)
