"""Self-play: the value net learns by TD(lambda) from fair games that it guides itself."""

import sys
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from solitaire_agents._runs.config import SelfplayConfig, TrainConfig
from solitaire_agents._training.learner import Round
from solitaire_agents._workers import Workers
from solitaire_env import TRAINING_DEALS, Rules, ValueNet
from solitaire_env._core.weights import Tensors, Weights
from solitaire_env._families.talon.state import pack_rules
from solitaire_env._jit.declare import Array
from solitaire_env._search.learning import adam_step, add_gradient, play_games
from solitaire_env._search.net import blank_record, flat_weights
from solitaire_env._search.turn import TURN
from solitaire_env._search.value import NET

_GAMES_PER_TASK = 16


class Samples(NamedTuple):
    """Sample n has the features `rows[ends[n]:ends[n + 1]]`."""

    rows: Array
    ends: Array
    targets: Array


class SelfplayLearner:
    def __init__(self, rules: Rules, config: TrainConfig, workers: Workers) -> None:
        self._rules, self._seed, self._settings, self._workers = rules, config.seed, config.selfplay, workers
        self._net = _untrained_net(rules, np.random.default_rng(config.seed))
        self._gradient = blank_record()
        size = len(flat_weights(self._gradient))
        self._adam = {
            "mean": np.zeros(size, np.float32),
            "square": np.zeros(size, np.float32),
            "step": np.zeros(1, int),
        }

    def learn(self, round_number: int, done: float, steps_left: int = sys.maxsize) -> Round:
        rng = np.random.default_rng([self._seed, round_number])
        deals = rng.integers(TRAINING_DEALS.start, TRAINING_DEALS.stop - 1, self._settings.games)
        homes, parts = zip(*self._play(deals), strict=True)
        samples = _joined(parts)

        count = min(len(samples.targets), steps_left)  # turns past the budget are not learnt from
        weights, gradient = flat_weights(self._net._record), flat_weights(self._gradient)
        rate = self._settings.learning_rate * (1 - done)
        squared_error = 0.0
        for batch in np.array_split(rng.permutation(count), max(1, count // self._settings.batch_size)):
            squared_error += add_gradient(self._net._record, self._gradient, *samples, batch)
            self._adam["step"] += 1
            adam_step(weights, gradient, self._adam["mean"], self._adam["square"], rate, int(self._adam["step"][0]))
        return Round(max(count, 1), np.concatenate(homes).tolist(), {"value_error": squared_error / max(count, 1)})

    def validate(self, deals: range) -> Sequence[int]:
        return np.concatenate([homes for homes, _ in self._play(np.array(deals))]).tolist()

    def _play(self, deals: Array) -> Iterator[tuple[Array, Samples]]:
        tasks = (deals[start : start + _GAMES_PER_TASK] for start in range(0, len(deals), _GAMES_PER_TASK))
        return self._workers.map(_play_deals, (self._net, self._settings), tasks)

    def weights(self) -> Weights:
        return Weights("selfplay", self._rules, self._net._layers(), {})

    def optimiser_state(self) -> Tensors:
        return self._adam

    def restore(self, weights: Tensors, optimiser_state: Tensors) -> None:
        self._net = ValueNet(self._rules, weights)
        for name, values in self._adam.items():
            values[:] = optimiser_state[name]


def _untrained_net(rules: Rules, rng: np.random.Generator) -> ValueNet:
    layers = {
        "embedding": rng.normal(0, 0.02, NET["embedding"].shape),
        "hidden": rng.normal(0, 0.15, NET["hidden"].shape),
        "hidden_bias": np.full(NET["hidden_bias"].shape, 0.1),
        "output": rng.normal(0, 0.1, NET["output"].shape),
        "output_bias": np.full(NET["output_bias"].shape, -2.0),
    }
    return ValueNet(rules, layers)


def _play_deals(shared: tuple[ValueNet, SelfplayConfig], deals: Array) -> tuple[Array, Samples]:
    net, settings = shared
    room = len(deals) * net.rules.cards * 4  # a game seldom has even half this many turns
    homes = np.empty(len(deals), np.int64)
    rows = np.empty(room * net.rules.cards * 3, np.int16)
    ends, targets = np.empty(room + 1, np.int64), np.empty(room, np.float32)
    searching = (pack_rules(net.rules), net._record, np.empty(1, TURN), deals, settings.turn_positions)
    count = play_games(*searching, float(settings.td_lambda), homes, rows, ends, targets)
    return homes, Samples(rows[: ends[count]], ends[: count + 1], targets[:count])


def _joined(parts: Sequence[Samples]) -> Samples:
    lengths = np.concatenate([[0], *(np.diff(part.ends) for part in parts)])
    rows, targets = np.concatenate([part.rows for part in parts]), np.concatenate([part.targets for part in parts])
    return Samples(rows, np.cumsum(lengths), targets)
