"""Intervals and tests for win rates."""

import math

_Z_95 = 1.959963984540054


def wilson_interval(won: int, played: int) -> tuple[float, float]:
    """The 95% Wilson score interval of a win rate."""
    centre = (won + _Z_95**2 / 2) / (played + _Z_95**2)
    half_width = _Z_95 * math.sqrt(won * (played - won) / played + _Z_95**2 / 4) / (played + _Z_95**2)
    return (centre - half_width if won else 0.0), (centre + half_width if won < played else 1.0)


def describe_rate(won: int, played: int) -> str:
    low, high = wilson_interval(won, played)
    return f"{won:,} of {played:,} ({won / played:.1%}, 95% interval {low:.1%} to {high:.1%})"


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
    from scipy.special import bdtr

    if first_only == second_only:
        return 1.0
    return min(1.0, 2 * float(bdtr(min(first_only, second_only), first_only + second_only, 0.5)))
