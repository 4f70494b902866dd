"""What the two quick nets learn from a reranker's games: the scout, and the net that measures luck.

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
from solitaire_env._seam.hint import drawing_offset, line_up_turning, list_features
from solitaire_env._seam.required import shuffle_unseen
from solitaire_env._search.reranker.shortlist import Kit, ends_game, value_stop
from solitaire_env._search.turn import Turn, finish_turn
from solitaire_env._search.value import MAX_FEATURES, Net, appraise, expected_outcome, list_stop_features

_GUESSES = 12  # at one card. A row of cards gets twice as many
_SUREST = 12.0  # logits: beyond this a float32 target would round to 1


class Lessons(NamedTuple):
    """Samples for a `Net`, as an `Experience` holds them. Those beyond the room are dropped."""

    rows: Array
    ends: Array
    targets: Array
    filled: Array  # one number: how many samples there are so far

    @classmethod
    def with_room(cls, samples: int, cards: int) -> Self:
        rows, ends = np.empty(samples * cards * 2 + 2 * MAX_FEATURES, np.int16), np.zeros(samples + 1, np.int64)
        return cls(rows, ends, np.empty(samples, np.float32), np.zeros(1, np.int64))

    def trimmed(self) -> Self:
        count = self.filled[0]
        return type(self)(self.rows[: self.ends[count]], self.ends[: count + 1], self.targets[:count], self.filled)


@kernel
def has_room(lessons: Lessons, samples: int) -> bool:
    count = lessons.filled[0]
    return count + samples <= len(lessons.targets) and lessons.ends[count] + samples * MAX_FEATURES <= len(lessons.rows)


@kernel
def add_lesson(lessons: Lessons, state: AnyState, rules: AnyRules, is_stop: bool, target: float) -> None:
    count = lessons.filled[0]
    room = lessons.rows[lessons.ends[count] :]
    size = list_stop_features(state, rules, room) if is_stop else list_features(state, rules, room)
    lessons.ends[count + 1], lessons.targets[count] = lessons.ends[count] + size, target
    lessons.filled[0] += 1


@kernel
def teach_scout(lessons: Lessons, rules: AnyRules, kit: Kit, outsider: int) -> None:
    """Pair the stop that was chosen with each other on the shortlist, and with the one at the place `outsider`.

    Where a net tells a position from a stop, those on the way are worth as much as the stop, which guides the search.
    """
    turn, shortlist = kit.turns[0], kit.shortlists[0]
    best = shortlist.stops[shortlist.best]
    chosen, worth = turn.states[best.node], expected_outcome(max(-_SUREST, min(best.value, _SUREST)))
    if outsider >= shortlist.count:
        value_stop(shortlist.stops[outsider], rules, kit)
    for place in range(shortlist.count + int(outsider >= shortlist.count)):
        other = shortlist.stops[place if place < shortlist.count else outsider]
        if place != shortlist.best and not ends_game(other) and has_room(lessons, 2):
            add_lesson(lessons, chosen, rules, True, worth)
            add_lesson(lessons, turn.states[other.node], rules, True, expected_outcome(other.value))
    node = turn.parents[best.node] if chosen.turning else best.node
    while node >= 0 and drawing_offset(chosen, rules) > 0 and has_room(lessons, 2):
        add_lesson(lessons, chosen, rules, True, worth)
        add_lesson(lessons, turn.states[node], rules, False, worth)
        node = turn.parents[node]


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
