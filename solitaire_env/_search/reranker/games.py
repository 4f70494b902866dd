"""The games that a reranker learns from.

Each stop of a game gets a TD(lambda) target. At some turns a rival stop, which was passed over, is played on for a few
turns with the same cards. Those two stops make a pair, whose difference is known far better than either's value.

Most of the change in a game's value from one turn to the next is the luck of the cards. A value net, which learns from
these games too, measures that luck: it is the value with the cards that came, less the mean over guesses at them. That
is zero on average, however poor the net. So taking it from a target halves its variance, and adds no bias.
"""

from types import SimpleNamespace
from typing import Annotated, NamedTuple, Protocol

import numpy as np

from solitaire_env._core.state import AnyRules, AnyState, count_unseen
from solitaire_env._core.topics import of_reranker_training
from solitaire_env._jit.declare import Flag, entry, kernel
from solitaire_env._jit.hashes import random_below, random_bits
from solitaire_env._jit.hooks import provide
from solitaire_env._jit.intrinsics import copy_record, scratch_like
from solitaire_env._plumbing.arrays import Array
from solitaire_env._seam.hint import list_features
from solitaire_env._seam.required import deal_cards, shuffle_unseen
from solitaire_env._search.reranker.shortlist import (
    RerankingPlayer,
    ends_game,
    list_stops,
    reveal_in_line,
    take_reranked_turn,
)
from solitaire_env._search.rollouts import Trajectory, gain_of_rival, lambda_return, record_trajectory
from solitaire_env._search.selfplay_kernels import Samples, add_sample, has_room, next_row
from solitaire_env._search.turn import finish_turn, goes_on
from solitaire_env._search.value import WON, appraise, appraise_stop, dead_end_value, expected_outcome

_DECIDED = 0.004  # as near as this to 0 or 1, an expected outcome leaves little to learn
_RIVAL_CHANCE, _DECIDED_RIVAL_CHANCE, _OUTSIDER_CHANCE = 60, 6, 20  # in 100
_GUESSES = 12  # at one card, to measure luck. A row of cards gets twice as many


class Pair(Protocol):
    stops: Annotated[Array, "state", 2]  # the one that was played, and its rival
    targets: Annotated[Array, np.float32, 2]
    has_rival: Flag


class Student(NamedTuple):
    """A reranker's player, as it learns."""

    player: RerankingPlayer
    imitates: bool  # whether the targets are the teacher's own values, which an untrained network needs
    teachers: Array  # `Net` records
    luck_nets: Array
    luck_samples: Samples
    trajectories: Array


@entry
@of_reranker_training
def play_deals(packed: Array, player: RerankingPlayer, deals: Array, homes: Array) -> None:
    """Play each deal fairly, and write its cards home."""
    rules, state = packed[0], scratch_like(player.turns[0].states[0])
    for game in range(len(deals)):
        deal_cards(state, rules, deals[game])
        while take_reranked_turn(player, state, rules)[1] and goes_on(state, rules, player.turns[0]):
            finish_turn(state, rules)
        homes[game] = state.home


@entry
@of_reranker_training
def gather_pairs(
    packed: Array, student: Student, deals: Array, turns_ahead: int, trace_decay: float, homes: Array, pairs: Array
) -> int:
    """Write one for each turn but a game's last, while there is room, and return their count."""
    rules, trajectory, count = packed[0], student.trajectories[0], 0
    for game in range(len(deals)):
        played = record_trajectory(student, rules, trajectory, deals[game])
        homes[game] = trajectory.home
        for number in range(min(played - 1, len(pairs) - count)):
            pair, count = pairs[count], count + 1
            pair.has_rival = trajectory.rival_counts[number] > 0
            copy_record(pair.stops[0], trajectory.stops[number])
            pair.targets[0] = trajectory.steps[number].outcome
            if not student.imitates:
                pair.targets[0] = lambda_return(trajectory.steps[number + 1 : played], trace_decay)
            if pair.has_rival:
                copy_record(pair.stops[1], trajectory.rivals[number, 0])
                pair.targets[1] = trajectory.rival_outcomes[number, 0]
                if not student.imitates:
                    gain = gain_of_rival(student, rules, trajectory, number, 0, turns_ahead, trace_decay)
                    pair.targets[1] = pair.targets[0] + gain
    return count


@kernel
def _take_turn(student: Student, state: AnyState, rules: AnyRules) -> tuple[float, bool]:
    """With a sample for the net that measures luck."""
    start, player, samples = scratch_like(state), student.player, student.luck_samples
    copy_record(start, state)
    if student.imitates and count_unseen(state) > 1:
        list_stops(player, state, rules)
        best = player.shortlists[0].stops[0]
        copy_record(state, player.turns[0].states[best.node])
        if ends_game(best):
            best.value = WON if best.rating == WON else dead_end_value(best.rating)
        else:
            best.value = appraise_stop(state, rules, student.teachers[0])
        worth, is_playing = expected_outcome(best.value), not ends_game(best)
    else:
        worth, is_playing = take_reranked_turn(player, state, rules)
    if not is_playing:
        player.shortlists[0].count = player.shortlists[0].total = 0  # the last turn has no rivals
    if has_room(samples, 1):
        add_sample(samples, list_features(start, rules, samples.rows[next_row(samples) :]), worth)
    return worth, is_playing


@kernel
def _reveal(student: Student, state: AnyState, rules: AnyRules) -> float:
    """The rollouts of one trajectory that meet the same cards make the same guesses."""
    before, guess, net = scratch_like(state), scratch_like(state), student.luck_nets[0]
    copy_record(before, state)
    reveal_in_line(student.player, state, rules)
    unseen, seed = count_unseen(before), random_bits(student.trajectories[0].deal, 0)
    guesses, total = _GUESSES * min(unseen - count_unseen(state), 2), 0.0
    if student.imitates or guesses == 0:
        return 0.0
    for number in range(guesses):
        copy_record(guess, before)
        shuffle_unseen(guess, rules, seed ^ unseen << 8 ^ number)
        reveal_in_line(student.player, guess, rules)
        total += expected_outcome(appraise(guess, rules, net))
    actual = expected_outcome(appraise(state, rules, net))
    return actual - (total + actual) / (guesses + 1)


@kernel
def _record_rivals(student: Student, rules: AnyRules, trajectory: Trajectory, number: int) -> int:
    """One at most. Some are from beyond the shortlist, which is longer in play."""
    shortlist, worth = student.player.shortlists[0], trajectory.steps[number].outcome
    chance = _RIVAL_CHANCE if _DECIDED < worth < 1 - _DECIDED else _DECIDED_RIVAL_CHANCE
    if not student.imitates and _roll(trajectory, 100) >= chance:
        return 0
    rival, outsiders = -1, shortlist.total - shortlist.count
    if outsiders and _roll(trajectory, 100) < _OUTSIDER_CHANCE:
        for _ in range(3):
            place = shortlist.count + _roll(trajectory, outsiders)
            rival = place if rival < 0 or shortlist.stops[place].rating > shortlist.stops[rival].rating else rival
    elif shortlist.count > 1:
        rival = (shortlist.best + 1 + _roll(trajectory, shortlist.count - 1)) % shortlist.count
    if rival < 0 or ends_game(shortlist.stops[rival]):
        return 0
    chosen, passed_over = shortlist.stops[shortlist.best], shortlist.stops[rival]
    copy_record(trajectory.rivals[number, 0], student.player.turns[0].states[passed_over.node])
    trajectory.rival_outcomes[number, 0] = expected_outcome(chosen.value + passed_over.rating - chosen.rating)
    return 1


@kernel
def _roll(trajectory: Trajectory, sides: int) -> int:
    trajectory.rolls += 1
    return random_below(random_bits(trajectory.deal, 0), trajectory.rolls, sides)


provide(Student, SimpleNamespace(take_turn=_take_turn, reveal=_reveal, record_rivals=_record_rivals))
