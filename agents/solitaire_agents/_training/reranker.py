"""A reranker first imitates its teacher's values, and then learns from fair games that it guides itself."""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from solitaire_agents._runs.config import TrainConfig
from solitaire_agents._runs.sections import RerankerConfig
from solitaire_agents._training.learner import Round
from solitaire_agents._training.selfplay import GAMES_PER_TASK, cut, draw_deals, teacher_net
from solitaire_agents._workers import Workers
from solitaire_env import Rules, ValueNet
from solitaire_env._for_agents import RerankerTrainer, Tensors, Weights
from solitaire_env._plumbing.arrays import Array

# Imitation ends after this many games, or this share of the budget if that comes first.
_IMITATED_GAMES, _IMITATED_SHARE = 10_000, 0.3


class RerankerLearner:
    def __init__(self, rules: Rules, config: TrainConfig, workers: Workers) -> None:
        self._rules, self._config, self._settings, self._workers = rules, config, config.reranker, workers
        self._trainer = RerankerTrainer.untrained(teacher_net(rules, config.reranker.teacher), config.seed)

    def learn(self, round_number: int, done: float, steps_left: int = sys.maxsize) -> Round:
        settings, rng = self._settings, np.random.default_rng([self._config.seed, round_number])
        imitates = round_number * settings.games < _IMITATED_GAMES and done < _IMITATED_SHARE
        tasks = cut(draw_deals(rng, settings.games, self._config.deals), GAMES_PER_TASK)
        played = list(self._workers.map(_gather, (self._trainer, settings, imitates), tasks))
        steps = min(sum(len(games.samples) for games in played), steps_left)
        figures = self._trainer.learn(played, steps, settings.learning_rate * (1 - done), settings.batch_size, rng)
        return Round(max(steps, 1), [home for games in played for home in games.homes.tolist()], figures)

    def validate(self, deals: range) -> Sequence[float]:
        played = self._workers.map(_play, (self._trainer, self._settings), cut(deals, GAMES_PER_TASK))
        return [home for homes in played for home in homes.tolist()]

    def weights(self) -> Weights:
        return Weights("selfplay", self._rules, self._trainer.net.layers, {})

    def optimiser_state(self) -> Tensors:
        return self._trainer.kept

    def restore(self, weights: Tensors, optimiser_state: Tensors) -> None:
        self._trainer = RerankerTrainer(ValueNet(self._rules, weights), optimiser_state)


def _gather(shared: tuple[RerankerTrainer, RerankerConfig, bool], deals: Array) -> Any:
    trainer, settings, imitates = shared
    return trainer.gather(deals, settings.turn_positions, settings.turns_ahead, settings.td_lambda, imitates=imitates)


def _play(shared: tuple[RerankerTrainer, RerankerConfig], deals: Array) -> Array:
    trainer, settings = shared
    return trainer.play(deals, settings.turn_positions)
