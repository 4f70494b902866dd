"""Tests that compare two agents, and statistics over runs and games after Agarwal and others (2021).

In the bootstrap, `wins` is a bool array of (runs, deals) for one game, and `scores` is of (..., games, runs).
"""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from solitaire_env._plumbing.arrays import Array
from solitaire_env._plumbing.intervals import wilson_interval

RESAMPLES = 2000
THRESHOLDS = np.arange(51) / 50  # of a performance profile
_Z_95, _Z_POWER = 1.959963984540054, 0.8416212335729143  # the second is for a power of 80%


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


def exact_paired_p(first_only: int, second_only: int) -> float:
    """The two-sided p-value of McNemar's exact test: are the deals that only one agent won split evenly?"""
    from scipy.stats import binomtest

    return float(binomtest(first_only, first_only + second_only).pvalue) if first_only != second_only else 1.0


def mean_interval(differences: Array, most: float) -> list[float]:
    """Student's 95% interval of the mean of paired differences, none of which can be larger than `most`."""
    from scipy.stats import t

    count, mean = len(differences), differences.mean()
    margin = t.ppf(0.975, count - 1) * differences.std(ddof=1) / math.sqrt(count) if count > 1 else math.inf
    return np.clip([mean - margin, mean + margin], -most, most).tolist()


def deals_needed(differences: Array) -> int | None:
    """About how many would tell two agents apart four times in five, if their true difference is the one seen here."""
    if not differences.sum():
        return None
    needed = (_Z_95 + _Z_POWER) ** 2 * (differences.astype(float) ** 2).mean() / differences.mean() ** 2
    needed = max(needed, 2 * len(differences))  # which is about what an interval that ends at zero needs
    return int(float(f"{needed:.2g}"))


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
