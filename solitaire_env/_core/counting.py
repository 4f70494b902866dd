"""Counting the steps of a metered run, and keeping it to the games and the deals that its track allows."""

import functools
from collections.abc import Collection
from typing import Any

import numpy as np

from solitaire_env._core.deals import TEST_DEALS, VALIDATION_DEALS
from solitaire_env._core.rule_sets import rule_set
from solitaire_env._core.rules import Rules
from solitaire_env._plumbing import meter


def count_steps(steps: int, games: Collection[Rules], deals: Any, *, peeks: bool = False) -> None:
    """Call this before taking them, with every game and deal that they could be in."""
    if meter.folder is None:
        return
    check_deals_played(deals)
    if peeks:
        meter.note_peek()
    if meter.has_limit(meter.LISTS_ONLY):
        for rules in frozenset(games) - _allowed(meter.is_validating()):
            allowed = "train only on the training list, and validate only on that or the validation list"
            meter.refuse(f"it played {rules.name}, but may {allowed}")
    meter.count_steps(steps)


def check_deals_played(deals: Any) -> None:
    """Call this with deal numbers, or the first of each range of them. A negative one stands for a position."""
    if meter.folder is None:
        return
    numbers = np.asarray(deals, np.int64)
    lowest = int(numbers[numbers >= 0].min(initial=VALIDATION_DEALS.stop))
    if lowest == VALIDATION_DEALS.stop or not meter.has_limit(meter.SPLITS_ONLY):
        return
    if lowest in TEST_DEALS:
        meter.refuse(f'it used the test deals, such as deal {lowest}. To validate, give evaluate split="validation"')
    if not meter.is_validating():
        meter.refuse(
            f"it trained on the validation deals, such as deal {lowest}. Only `train`, and `evaluate` with a policy, "
            "may play those"
        )


@functools.cache
def _allowed(validating: bool) -> frozenset[Rules]:
    return frozenset(rule_set("train") + (rule_set("validation") if validating else ()))
