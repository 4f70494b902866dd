"""Several runs of a method, as users would hand them to the evaluator."""

import gymnasium
import numpy as np

from solitaire_agents import BENCHMARK
from solitaire_agents._evaluation.entries import read_references
from solitaire_agents._evaluation.scores import read_entry, written_entry
from solitaire_env import TRAINING_DEALS, Simulator, rule_set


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


FEW_DEALS = 6  # of the benchmark's, in tests


def cut_references(track):
    whole = {name: read_entry(stored) for name, stored in read_references(track).items()}
    cut = {name: {game: wins[:, :FEW_DEALS] for game, wins in one["wins"].items()} for name, one in whole.items()}
    return {name: written_entry({**whole[name], "wins": wins}) for name, wins in cut.items()}


def learn_a_little(task, seed):
    simulator = Simulator(task.game, **task.env_options)
    simulator.step(simulator.start(TRAINING_DEALS[:5]), np.zeros(5, int))
    return FixedOrder(seed)


def learn_any_game(task, seed):
    envs = gymnasium.make_vec(task.env_id, 4, games=rule_set("train")[:3], **task.env_options)
    envs.reset(seed=seed)
    envs.step(np.zeros(4, int))
    return FixedOrder(seed, observation="tokens")
