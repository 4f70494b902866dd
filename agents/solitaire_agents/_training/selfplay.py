"""Self-play: the value net, or a chooser for it, learns from fair games that it guides itself."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from solitaire_agents._runs.config import TrainConfig, training_games, validation_games
from solitaire_agents._runs.run_folder import RunFolder
from solitaire_agents._runs.sections import ChooserConfig, SelfplayConfig
from solitaire_agents._training.learner import Round, shared_out
from solitaire_agents._workers import Workers
from solitaire_env import TRAINING_DEALS, Experience, Rules, ValueNet
from solitaire_env._for_agents import FamilyNet, Tensors, Weights
from solitaire_env._plumbing.arrays import Array

GAMES_PER_TASK = 16
_DEALS_OF_ONE_GAME = 4  # in a run on many games. They are few, so that each round meets many rules


class SelfplayLearner:
    def __init__(self, rules: Rules, config: TrainConfig, workers: Workers) -> None:
        self._rules, self._seed, self._deals, self._workers = rules, config.seed, config.deals, workers
        self._games, self._validation_games = training_games(config), validation_games(config)
        self._settings = config.chooser if config.agent == "chooser" else config.selfplay
        self._net, self._is_many = _first_net(rules, config), config.games is not None
        self._optimiser: dict[str, Array] = {}

    def learn(self, round_number: int, done: float, steps_left: int = sys.maxsize) -> Round:
        settings, rng = self._settings, np.random.default_rng([self._seed, round_number])
        deals = draw_deals(rng, settings.games, self._deals)
        if self._is_many:
            tasks = [(self._games[rng.integers(len(self._games))], part) for part in cut(deals, _DEALS_OF_ONE_GAME)]
        else:
            tasks = [(self._rules, part) for part in cut(deals, GAMES_PER_TASK)]
        played = list(self._play(tasks, compare=isinstance(settings, ChooserConfig)))
        turns = min(sum(part.turns for part in played), steps_left)  # turns past the budget are not learnt from
        rate = settings.learning_rate * (1 - done)
        error = self._net.learn(
            played, self._optimiser, learning_rate=rate, batch_size=settings.batch_size, turns=turns, seed=rng
        )
        return Round(max(turns, 1), self._homes(played), {"value_error": error})

    def validate(self, deals: range) -> Sequence[float]:
        shares = shared_out(deals, self._validation_games)
        return self._homes(self._play((rules, part) for rules, own in shares for part in cut(own, GAMES_PER_TASK)))

    def _play(self, tasks: Iterable[tuple[Rules, Array]], *, compare: bool = False) -> Iterator[Experience]:
        return self._workers.map(_compare_stops if compare else _play_deals, (self._net, self._settings), tasks)

    def _homes(self, played: Iterable[Experience]) -> list[float]:
        each = (part.homes / part.rules.goal if self._is_many else part.homes for part in played)
        return [home for homes in each for home in homes.tolist()]

    def weights(self) -> Weights:
        return Weights("selfplay", self._rules, self._net.layers, {})

    def optimiser_state(self) -> Tensors:
        return self._optimiser

    def restore(self, weights: Tensors, optimiser_state: Tensors) -> None:
        self._net, self._optimiser = type(self._net)(self._rules, weights), dict(optimiser_state)


def draw_deals(rng: np.random.Generator, count: int, allowed: Sequence[int | str] | None) -> Array:
    deals = rng.integers(TRAINING_DEALS.start, TRAINING_DEALS.stop - 1, count)
    return deals if allowed is None else np.array(allowed)[deals % len(allowed)]


def cut(deals: range | Array, size: int) -> list[Array]:
    return [np.array(deals[start : start + size]) for start in range(0, len(deals), size)]


def _first_net(rules: Rules, config: TrainConfig) -> ValueNet | FamilyNet:
    if config.agent == "selfplay":
        return (ValueNet if config.games is None else FamilyNet).untrained(rules, config.seed)
    return teacher_net(rules, config.chooser.teacher).with_new_chooser()


def teacher_net(rules: Rules, run: str | None) -> ValueNet:
    return ValueNet.shipped(rules) if run is None else RunFolder(run).value_net(rules)


def _compare_stops(shared: tuple[Any, Any], task: tuple[Rules, Array]) -> Experience:
    (net, settings), (_, deals) = shared, task
    looking = {"turns_ahead": settings.turns_ahead, "td_lambda": settings.td_lambda}
    return net.compare(deals, positions=settings.turn_positions, **looking)


def _play_deals(
    shared: tuple[ValueNet | FamilyNet, ChooserConfig | SelfplayConfig], task: tuple[Rules, Array]
) -> Experience:
    (net, settings), (rules, deals) = shared, task
    own = net.for_game(rules) if isinstance(net, FamilyNet) else net
    return own.play(deals, positions=settings.turn_positions, td_lambda=settings.td_lambda)
