"""Counting the steps of a metered run, and keeping it to the games that its track allows."""

import functools
from collections.abc import Collection

from solitaire_env._core.rule_sets import rule_set
from solitaire_env._core.rules import Rules
from solitaire_env._plumbing import meter


def count_steps(steps: int, games: Collection[Rules]) -> None:
    """Call this before taking them, with every game that they could be in."""
    if meter.folder is None:
        return
    if meter.keeps_to_lists():
        for rules in frozenset(games) - _allowed(meter.is_validating()):
            allowed = "train only on the training list, and validate only on that or the validation list"
            meter.refuse(f"it played {rules.name}, but may {allowed}")
    meter.count_steps(steps)


@functools.cache
def _allowed(validating: bool) -> frozenset[Rules]:
    return frozenset(rule_set("train") + (rule_set("validation") if validating else ()))
