"""Several runs of a method, as users would hand them to the evaluator."""

import numpy as np

from solitaire_agents import BENCHMARK


class FixedOrder:
    """Plays the first legal action in an order that its seed shuffles."""

    def __init__(self, seed, **env_options):
        self.number, self.env_options = seed, {"actions": "progress", **env_options}

    def __call__(self, observations, masks):
        return (masks * (1 + np.random.default_rng(self.number).random(masks.shape[1]))).argmax(axis=1)


def entry(seeds=3, **env_options):
    return {task.game: [FixedOrder(seed, **env_options) for seed in range(seeds)] for task in BENCHMARK}


RUNS = [FixedOrder(seed) for seed in range(3)]
BY_GAME = entry()
