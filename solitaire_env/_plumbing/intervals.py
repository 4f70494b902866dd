"""The 95% intervals of a win rate, and of the difference between two."""

import functools
import math

import numpy as np

from solitaire_env._plumbing.arrays import Array


@functools.cache
def wilson_interval(won: int, played: int) -> tuple[float, float]:
    """The 95% Wilson score interval of a win rate."""
    from scipy.stats import binomtest  # which takes a second to import

    low, high = binomtest(won, played).proportion_ci(method="wilson")
    return float(low), float(high)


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
