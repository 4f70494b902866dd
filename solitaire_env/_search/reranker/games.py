"""The games that a reranker learns from.

Each stop of a game gets a TD(lambda) target. At some turns a rival stop, which was passed over, is played on for a few
turns with the same cards. Those two stops make a pair, whose difference is known far better than either's value.
"""

from typing import Annotated, NamedTuple, Protocol

import numpy as np

from solitaire_env._core.rules import Rules
from solitaire_env._core.state import AnyRules, AnyState, count_unseen
from solitaire_env._core.topics import of_reranker_training
from solitaire_env._jit.declare import Flag, Int64, entry, kernel, record_dtype
from solitaire_env._jit.hashes import random_below, random_bits
from solitaire_env._jit.intrinsics import copy_record, scratch_like
from solitaire_env._plumbing.arrays import Array
from solitaire_env._seam.hint import line_up_turning
from solitaire_env._seam.required import deal_cards, state_dtype
from solitaire_env._search.chooser_kernels import MAX_TURNS_AHEAD
from solitaire_env._search.reranker.luck import Lessons, add_lesson, measure_luck
from solitaire_env._search.reranker.shortlist import Kit, ends_game, list_stops, take_turn
from solitaire_env._search.turn import finish_turn, stop_key
from solitaire_env._search.value import WON, Net, appraise_stop, dead_end_value, expected_outcome, is_dead_end

_MAX_TURNS = 1024  # of a game; any more are played, but teach nothing
_SHORTLISTED = 5
_DECIDED = 0.004  # as near as this to 0 or 1, an expected outcome leaves little to learn
# Chances, in 100.
_RIVAL_CHANCE, _DECIDED_RIVAL_CHANCE, _OUTSIDER_CHANCE = 60, 6, 20

_STEP = np.dtype([("key", np.int64), ("outcome", np.float64), ("luck", np.float64)])  # a turn, and the luck before it


class Sample(Protocol):
    stops: Annotated[Array, "state", 2]  # the one that was played, and its rival
    targets: Annotated[Array, np.float32, 2]
    has_rival: Flag


class Episode(Protocol):
    """How to play, and one game as it was played."""

    width: Int64
    turns_ahead: Int64
    trace_decay: Annotated[float, np.float64]
    imitates: Flag  # whether the targets are the teacher's own values, which an untrained network needs
    seed: Int64
    rolls: Int64
    line: Annotated[Array, _STEP, _MAX_TURNS + MAX_TURNS_AHEAD]  # after the game's end, its last is repeated
    other_line: Annotated[Array, _STEP, MAX_TURNS_AHEAD]


class Harvest(NamedTuple):
    homes: Array
    samples: Array
    lessons: Lessons


class Helpers(NamedTuple):
    """`Net` records: the value net that is imitated, and the one that measures luck."""

    teachers: Array
    luck_nets: Array


EPISODE = record_dtype(Episode)


def sample_dtype(rules: Rules) -> np.dtype[np.void]:
    return record_dtype(Sample, state=state_dtype(rules))


@entry
@of_reranker_training
def play_deals(packed: Array, kit: Kit, deals: Array, width: int, homes: Array) -> None:
    """Play each deal fairly, and write its cards home."""
    rules, state = packed[0], scratch_like(kit.turns[0].states[0])
    for game in range(len(deals)):
        deal_cards(state, rules, deals[game])
        while True:
            take_turn(state, rules, kit, width, _SHORTLISTED)
            if kit.shortlists[0].is_over or not finish_turn(state, rules, kit.turns[0]):
                break
        homes[game] = state.home


@entry
@of_reranker_training
def gather_samples(packed: Array, kit: Kit, helpers: Helpers, episodes: Array, deals: Array, harvest: Harvest) -> int:
    """Returns how many samples there are. Those beyond the room are dropped."""
    rules, episode, count = packed[0], episodes[0], 0
    state = scratch_like(kit.turns[0].states[0])
    for game in range(len(deals)):
        episode.seed, episode.rolls = random_bits(deals[game], 0), 0
        deal_cards(state, rules, deals[game])
        samples = harvest.samples[count : count + _MAX_TURNS - 1]
        played = _play_game(state, rules, kit, helpers, episode, harvest, samples)
        harvest.homes[game], count = state.home, count + played
        for number in range(0 if episode.imitates else played):
            sample, line = samples[number], episode.line[number + 1 :]
            sample.targets[0] = _worth_of(line[: played - number], episode.trace_decay)
            if sample.has_rival:
                line, other = line[: episode.turns_ahead], episode.other_line[: episode.turns_ahead]
                copy_record(state, sample.stops[1])
                _play_rival(state, rules, kit, helpers, episode, harvest, other, line)
                gain = _worth_of(other, episode.trace_decay) - _worth_of(line, episode.trace_decay)
                sample.targets[1] = sample.targets[0] + gain
    return count


@kernel
def _play_game(
    state: AnyState, rules: AnyRules, kit: Kit, helpers: Helpers, episode: Episode, harvest: Harvest, samples: Array
) -> int:
    """Write a sample for each turn but the last, and return their count."""
    shortlist, played, luck = kit.shortlists[0], 0, 0.0
    while True:
        step = episode.line[played]
        step.outcome = _take_turn(state, rules, kit, helpers, episode, harvest)
        step.key, step.luck = stop_key(state, rules), luck
        if shortlist.is_over:
            break
        if played < len(samples):
            sample, rival = samples[played], _pick_rival(kit, episode, step.outcome)
            copy_record(sample.stops[0], state)
            sample.targets[0], sample.has_rival = step.outcome, rival >= 0
            if rival >= 0:
                chosen, passed_over = shortlist.stops[shortlist.best], shortlist.stops[rival]
                copy_record(sample.stops[1], kit.turns[0].states[passed_over.node])
                sample.targets[1] = expected_outcome(chosen.value + passed_over.rating - chosen.rating)
            played += 1
        luck = _reveal(state, rules, kit, helpers, episode)
    _repeat_to_end(episode.line[played : played + 1 + MAX_TURNS_AHEAD])
    return played


@kernel
def _play_rival(
    state: AnyState,
    rules: AnyRules,
    kit: Kit,
    helpers: Helpers,
    episode: Episode,
    harvest: Harvest,
    line: Array,
    game: Array,
) -> None:
    """Fill a line with the turns after a rival stop. If it meets the game's own line, it is the same from there on."""
    for ahead in range(len(line)):
        step = line[ahead]
        step.luck = _reveal(state, rules, kit, helpers, episode)
        step.outcome = _take_turn(state, rules, kit, helpers, episode, harvest)
        if kit.shortlists[0].is_over:
            _repeat_to_end(line[ahead:])
            break
        if stop_key(state, rules) == game[ahead].key:
            for later in range(ahead + 1, len(line)):
                copy_record(line[later], game[later])
            break


@kernel
def _take_turn(
    state: AnyState, rules: AnyRules, kit: Kit, helpers: Helpers, episode: Episode, harvest: Harvest
) -> float:
    """As `take_turn`, with a lesson for the net that measures luck."""
    start, shortlist = scratch_like(state), kit.shortlists[0]
    copy_record(start, state)
    if episode.imitates and count_unseen(state) > 1:
        list_stops(state, rules, kit, episode.width, _SHORTLISTED)
        best = shortlist.stops[0]
        copy_record(state, kit.turns[0].states[best.node])
        best.value, shortlist.is_over = _teachers_value(state, rules, helpers.teachers[0], best.rating), ends_game(best)
        worth = expected_outcome(best.value)
    else:
        worth = take_turn(state, rules, kit, episode.width, _SHORTLISTED)
    add_lesson(harvest.lessons, start, rules, worth)
    return worth


@kernel
def _teachers_value(state: AnyState, rules: AnyRules, teacher: Net, rating: float) -> float:
    if is_dead_end(rating):
        return dead_end_value(rating)
    return WON if rating == WON else appraise_stop(state, rules, teacher)


@kernel
def _pick_rival(kit: Kit, episode: Episode, worth: float) -> int:
    """The place of a stop that was passed over, or -1. Some are from beyond the shortlist, which is longer in play."""
    shortlist = kit.shortlists[0]
    chance = _RIVAL_CHANCE if _DECIDED < worth < 1 - _DECIDED else _DECIDED_RIVAL_CHANCE
    if not episode.imitates and _roll(episode, 100) >= chance:
        return -1
    rival, outsiders = -1, shortlist.total - shortlist.count
    if outsiders and _roll(episode, 100) < _OUTSIDER_CHANCE:
        for _ in range(3):
            place = shortlist.count + _roll(episode, outsiders)
            rival = place if rival < 0 or shortlist.stops[place].rating > shortlist.stops[rival].rating else rival
    elif shortlist.count > 1:
        rival = (shortlist.best + 1 + _roll(episode, shortlist.count - 1)) % shortlist.count
    return -1 if rival < 0 or ends_game(shortlist.stops[rival]) else rival


@kernel
def _reveal(state: AnyState, rules: AnyRules, kit: Kit, helpers: Helpers, episode: Episode) -> float:
    """Finish a turn, and return its luck. If that leaves no move, the next turn's search finds so."""
    before = scratch_like(state)
    copy_record(before, state)
    line_up_turning(state, rules)
    finish_turn(state, rules, kit.turns[0])
    if episode.imitates:
        return 0.0
    return measure_luck(before, state, rules, helpers.luck_nets[0], kit.turns[0], episode.seed)


@kernel
def _repeat_to_end(line: Array) -> None:
    for later in range(1, len(line)):
        copy_record(line[later], line[0])
        line[later].luck = 0


@kernel
def _worth_of(line: Array, trace_decay: float) -> float:
    """The lambda-return, less its luck."""
    worth = line[len(line) - 1].outcome
    for ahead in range(len(line) - 1, -1, -1):
        worth = trace_decay * worth + (1 - trace_decay) * line[ahead].outcome - line[ahead].luck
    return worth


@kernel
def _roll(episode: Episode, sides: int) -> int:
    episode.rolls += 1
    return random_below(episode.seed, episode.rolls, sides)
