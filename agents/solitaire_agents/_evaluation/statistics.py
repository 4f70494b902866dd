"""Intervals and tests for win rates, and statistics over runs and games after Agarwal and others (2021).

In the bootstrap, `wins` is a bool array of (runs, deals) for one game, and `scores` is of (..., games, runs).
"""

import functools
import math
from collections.abc import Iterable, Sequence

import numpy as np

from solitaire_env._plumbing.arrays import Array

RESAMPLES = 2000
THRESHOLDS = np.arange(51) / 50  # of a performance profile
_Z_95 = 1.959963984540054


@functools.cache
def wilson_interval(won: int, played: int) -> tuple[float, float]:
    """The 95% Wilson score interval of a win rate."""
    from scipy.stats import binomtest  # which takes a second to import

    low, high = binomtest(won, played).proportion_ci(method="wilson")
    return float(low), float(high)


def deal_margins(by_deal: Array, lowest: float = 0) -> Array:
    """What to add to the mean of values from `lowest` to 1, one for each deal, for each end of its 95% interval.

    This is Wilson's argument, and for wins and losses it gives his interval. A mean is plausible if the sample would
    be no surprise once enough deals at that end of the scale were mixed in to give it. So the interval has a width
    even if every deal went the same way, which a bootstrap's has not.
    """
    mean, variance, weight = by_deal.mean(), by_deal.var(), _Z_95**2 / (len(by_deal) + _Z_95**2)

    def margin(room: float) -> float:
        lean = weight * (room - variance / room) / 2 if room > 0 else 0
        return lean + math.sqrt(lean**2 + weight * variance)

    return np.array([-margin(mean - lowest), margin(1 - mean)])


def describe_rate(won: int, played: int) -> str:
    low, high = wilson_interval(won, played)
    return f"{won:,} of {played:,} ({won / played:.1%}, 95% interval {low:.1%} to {high:.1%})"


def paired_counts(first: Array, second: Array) -> list[int]:
    """From whether two agents won each deal: how many both won, the first only, the second only, and neither."""
    return [int(count) for count in np.bincount(first * 2 + second, minlength=4)[::-1]]


def paired_interval(both: int, first_only: int, second_only: int, neither: int) -> tuple[float, float]:
    """The 95% interval of the first agent's win rate less the second's, on the same deals.

    This is Newcombe's method 10 (Statistics in Medicine 17, 1998), which holds up at rates near 0 and 1.
    """
    played = both + first_only + second_only + neither
    first, second = both + first_only, both + second_only
    margins = first * (played - first) * second * (played - second)
    association: float = both * neither - first_only * second_only
    if association > 0:
        association = max(association - played / 2, 0)
    correlation = association / math.sqrt(margins) if margins else 0.0

    def combined(one: float, other: float) -> float:
        return math.sqrt(max(0.0, one**2 - 2 * correlation * one * other + other**2))

    (first_low, first_high), (second_low, second_high) = wilson_interval(first, played), wilson_interval(second, played)
    first_rate, second_rate = first / played, second / played
    return (
        first_rate - second_rate - combined(first_rate - first_low, second_high - second_rate),
        first_rate - second_rate + combined(first_high - first_rate, second_rate - second_low),
    )


def exact_paired_p(first_only: int, second_only: int) -> float:
    """The two-sided p-value of McNemar's exact test: are the deals that only one agent won split evenly?"""
    from scipy.stats import binomtest

    return float(binomtest(first_only, first_only + second_only).pvalue) if first_only != second_only else 1.0


def new_generator() -> np.random.RandomState:
    """RandomState, unlike Generator, promises the same numbers in every NumPy, so reports verify for good."""
    return np.random.RandomState(0)


def resampled_runs(counts: Iterable[int], rng: np.random.RandomState) -> list[Array]:
    """For each count of runs, which are drawn. Drawing n - 1 of n makes the variance of their mean unbiased."""
    return [rng.randint(count, size=(RESAMPLES, max(1, count - 1)), dtype=np.int64) for count in counts]


def resampled_rates(
    methods: Sequence[Array], rng: np.random.RandomState, picks: Sequence[Array] | None = None
) -> list[Array]:
    """For each method's `wins` in one game, win rates of (RESAMPLES, runs), on deals that are redrawn for all alike.

    `picks` is from `resampled_runs`, for runs that play many games and must be redrawn alike in all.
    """
    # Deals that the same runs won are drawn as one kind, so the work does not grow with their number.
    wins = np.concatenate(methods)
    kinds, counts = np.unique(wins, axis=1, return_counts=True)
    rates = rng.multinomial(wins.shape[1], counts / counts.sum(), RESAMPLES).astype(float) @ kinds.T / wins.shape[1]
    each = np.split(rates, np.cumsum([len(method) for method in methods[:-1]], dtype=int), axis=1)
    picks = picks or resampled_runs(map(len, methods), rng)
    return [np.take_along_axis(own, picked, axis=1) for own, picked in zip(each, picks, strict=True)]


def intervals(resampled: Array, ends: Array, key: str = "interval") -> dict[str, list]:
    """The 95% percentile interval along the first axis, and the same widened to the two `ends` that the deals allow."""
    low, high = np.percentile(resampled, [2.5, 97.5], axis=0)
    widened = [np.minimum(low, ends[0]).tolist(), np.maximum(high, ends[1]).tolist()]
    return {key: widened, f"bootstrap_{key}": [low.tolist(), high.tolist()]}


def interquartile_mean(scores: Array) -> Array:
    """The mean of all scores but the lowest and highest quarters."""
    from scipy.stats import trim_mean  # which takes a second to import

    return trim_mean(scores.reshape(*scores.shape[:-2], -1), 0.25, axis=-1)


def mean_score(scores: Array) -> Array:
    return scores.mean(axis=(-2, -1))


def performance_profile(scores: Array) -> Array:
    """The share of all scores that is above each of THRESHOLDS."""
    return (scores[..., None] > THRESHOLDS).mean(axis=(-3, -2))


def probability_of_improvement(first: Array, second: Array) -> Array:
    """That a run of the first method outscores one of the second, in a game picked at random. A tie counts half."""
    return (np.sign(first[..., :, None] - second[..., None, :]).mean(axis=(-3, -2, -1)) + 1) / 2
