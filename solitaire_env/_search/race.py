"""A race between a turn's best stops: what the guesses so far say of each, and when one is no longer worth playing."""

import math
from typing import Annotated, Protocol

import numpy as np

from solitaire_env._jit.declare import kernel, record_dtype
from solitaire_env._plumbing.arrays import Array

MAX_RIVALS = 8
_FEWEST_GUESSES = 4


class Race(Protocol):
    prior_weight: Annotated[float, np.float64]  # a net's own value of a stop counts as this many guesses
    price: Annotated[float, np.float64]  # of the whole budget, in expected outcome
    stops: Annotated[Array, np.int64, MAX_RIVALS]
    priors: Annotated[Array, np.float64, MAX_RIVALS]
    dropped: Annotated[Array, np.int8, MAX_RIVALS]
    latest: Annotated[Array, np.float64, MAX_RIVALS]  # each one's worth on this guess
    totals: Annotated[Array, np.float64, MAX_RIVALS]
    squares: Annotated[Array, np.float64, MAX_RIVALS, MAX_RIVALS]  # of the differences between two


RACE = record_dtype(Race)


@kernel
def count_guess(race: Race, rivals: int, leader: int) -> int:
    """Add the latest guess to the sums, and return who now leads."""
    for rival in range(rivals):
        race.totals[rival] += race.latest[rival]
        for other in range(rivals):
            race.squares[rival, other] += (race.latest[rival] - race.latest[other]) ** 2
    for rival in range(rivals):
        if not race.dropped[rival] and _score(race, rival) > _score(race, leader):
            leader = rival
    return leader


@kernel
def drop_hopeless(race: Race, rivals: int, leader: int, guesses: int, spent: int, budget: int) -> int:
    """Drop those whose question is worth less than what the race has cost, and return how many they are."""
    count = 0
    for rival in range(rivals if guesses >= _FEWEST_GUESSES else 0):
        if not race.dropped[rival] and rival != leader:
            race.dropped[rival] = _doubt(race, rival, leader, guesses) <= race.price * spent / budget
            count += race.dropped[rival]
    return count


@kernel
def _score(race: Race, rival: int) -> float:
    return race.prior_weight * race.priors[rival] + race.totals[rival]


@kernel
def _doubt(race: Race, rival: int, leader: int, guesses: int) -> float:
    """Roughly what is to be gained by settling whether a rival beats the leader. It is 0 if they play out alike."""
    weight = guesses + race.prior_weight
    lead = (_score(race, leader) - _score(race, rival)) / weight
    variance = race.squares[rival, leader] / guesses / weight
    return math.sqrt(variance) * math.exp(-lead * lead / (2 * variance + 1e-12))
