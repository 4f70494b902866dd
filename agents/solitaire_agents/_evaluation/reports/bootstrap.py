"""Statistics over runs, deals and games, after Agarwal and others (2021), with a stratified bootstrap.

`wins` is a bool array of (runs, deals) for one game, and `scores` is of (..., games, runs).
"""

from collections.abc import Iterable, Sequence

import numpy as np

from solitaire_env._plumbing.arrays import Array

RESAMPLES = 2000
THRESHOLDS = np.arange(51) / 50  # of a performance profile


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
