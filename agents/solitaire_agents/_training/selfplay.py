"""Self-play: the value net, or a chooser for it, learns from fair games that it guides itself."""

import sys
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from solitaire_agents._runs.config import ChooserConfig, SelfplayConfig, TrainConfig
from solitaire_agents._runs.run_folder import RunFolder
from solitaire_agents._training.learner import Round
from solitaire_agents._workers import Workers
from solitaire_env import TRAINING_DEALS, Experience, Rules, SolitaireError, ValueNet
from solitaire_env._for_agents import Tensors, Weights
from solitaire_env._plumbing.arrays import Array

_GAMES_PER_TASK = 16


class SelfplayLearner:
    def __init__(self, rules: Rules, config: TrainConfig, workers: Workers) -> None:
        self._rules, self._seed, self._deals, self._workers = rules, config.seed, config.deals, workers
        self._settings = config.chooser if config.agent == "chooser" else config.selfplay
        self._net = _first_net(rules, config)
        self._optimiser: dict[str, Array] = {}

    def learn(self, round_number: int, done: float, steps_left: int = sys.maxsize) -> Round:
        settings, rng = self._settings, np.random.default_rng([self._seed, round_number])
        deals = rng.integers(TRAINING_DEALS.start, TRAINING_DEALS.stop - 1, settings.games)
        deals = deals if self._deals is None else np.array(self._deals)[deals % len(self._deals)]
        played = list(self._play(deals, compare=isinstance(settings, ChooserConfig)))
        turns = min(sum(part.turns for part in played), steps_left)  # turns past the budget are not learnt from
        rate = settings.learning_rate * (1 - done)
        error = self._net.learn(
            played, self._optimiser, learning_rate=rate, batch_size=settings.batch_size, turns=turns, seed=rng
        )
        return Round(max(turns, 1), [home for part in played for home in part.homes.tolist()], {"value_error": error})

    def validate(self, deals: range) -> Sequence[int]:
        return [home for part in self._play(np.array(deals)) for home in part.homes.tolist()]

    def _play(self, deals: Array, *, compare: bool = False) -> Iterator[Experience]:
        tasks = (deals[start : start + _GAMES_PER_TASK] for start in range(0, len(deals), _GAMES_PER_TASK))
        return self._workers.map(_compare_stops if compare else _play_deals, (self._net, self._settings), tasks)

    def weights(self) -> Weights:
        return Weights("selfplay", self._rules, self._net.layers, {})

    def optimiser_state(self) -> Tensors:
        return self._optimiser

    def restore(self, weights: Tensors, optimiser_state: Tensors) -> None:
        self._net, self._optimiser = ValueNet(self._rules, weights), dict(optimiser_state)


def _first_net(rules: Rules, config: TrainConfig) -> ValueNet:
    if config.agent == "selfplay":
        return ValueNet.untrained(rules, config.seed)
    if config.chooser.teacher is not None:
        return RunFolder(config.chooser.teacher).value_net(rules).with_new_chooser()
    if rules.built_in is None:
        raise SolitaireError(f"no value net ships for {rules.name}: give a self-play run as --chooser.teacher")
    return ValueNet.shipped(rules).with_new_chooser()


def _compare_stops(shared: tuple[ValueNet, Any], deals: Array) -> Experience:
    net, settings = shared
    looking = {"turns_ahead": settings.turns_ahead, "td_lambda": settings.td_lambda}
    return net.compare(deals, positions=settings.turn_positions, **looking)


def _play_deals(shared: tuple[ValueNet, ChooserConfig | SelfplayConfig], deals: Array) -> Experience:
    net, settings = shared
    return net.play(deals, positions=settings.turn_positions, td_lambda=settings.td_lambda)
