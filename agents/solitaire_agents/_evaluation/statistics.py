"""Intervals and tests for win rates."""

import functools
import math

import numpy as np

from solitaire_env._plumbing.arrays import Array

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
