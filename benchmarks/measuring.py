"""What the benchmarks share: random legal actions, medians of interleaved runs, and Markdown tables."""

import statistics
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from solitaire_env._jit.declare import entry
from solitaire_env._jit.hashing import random_below
from solitaire_env._plumbing.arrays import Array


@entry
def _pick(masks: Array, seed: int, actions: Array) -> None:
    for game in range(len(masks)):
        legal = 0
        for allowed in masks[game]:
            legal += allowed
        wanted, action = random_below(seed, game, legal), -1
        while wanted >= 0:
            action += 1
            wanted -= masks[game, action]
        actions[game] = action


def random_actions(masks: Array, rng: np.random.Generator) -> Array:
    actions = np.empty(len(masks), np.int64)
    _pick(masks, int(rng.integers(2**62)), actions)
    return actions


def medians(measures: Mapping[str, Callable[[], float]], rounds: int) -> dict[str, float]:
    """Take each measure in turn, several times over, so that a slow spell of the machine touches all alike."""
    taken = [{name: measure() for name, measure in measures.items()} for _ in range(rounds)]
    return {name: statistics.median(each[name] for each in taken) for name in measures}


def print_table(heading: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    for row in (heading, ["---", *["---:"] * (len(heading) - 1)], *rows):
        print(f"| {' | '.join(row)} |")
    print(flush=True)
