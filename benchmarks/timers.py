"""What the benchmarks share: random legal actions, medians of interleaved runs, and Markdown tables."""

import statistics
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numba
import numpy as np

Array = np.ndarray[Any, Any]


@numba.njit
def _pick(masks: Array, chances: Array) -> Array:
    actions = np.empty(len(masks), np.int64)
    for game in range(len(masks)):
        wanted, action = int(chances[game] * masks[game].sum()), -1
        while wanted >= 0:
            action += 1
            wanted -= masks[game, action]
        actions[game] = action
    return actions


def random_actions(masks: Array, rng: np.random.Generator) -> Array:
    return _pick(masks, rng.random(len(masks)))


def medians(measures: Mapping[str, Callable[[], float]], rounds: int) -> dict[str, float]:
    """Take each measure in turn, several times over, so that a slow spell of the machine touches all alike."""
    taken = [{name: measure() for name, measure in measures.items()} for _ in range(rounds)]
    return {name: statistics.median(each[name] for each in taken) for name in measures}


def print_table(heading: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    for row in (heading, ["---", *["---:"] * (len(heading) - 1)], *rows):
        print(f"| {' | '.join(row)} |")
    print(flush=True)
