"""The learner for search: a value net, a chooser or a reranker learns from fair games that it guides itself."""

import sys
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from solitaire_agents._runs.config import TrainConfig, training_games, validation_games
from solitaire_agents._runs.run_folder import RunFolder
from solitaire_agents._runs.sections import ChooserConfig, SelfplayConfig
from solitaire_agents._training.learner import Round, shared_out
from solitaire_agents._workers import Workers
from solitaire_env import TRAINING_DEALS, Rules, ValueNet
from solitaire_env._for_agents import FamilyNet, RerankerTrainer, Tensors, Weights
from solitaire_env._plumbing import meter
from solitaire_env._plumbing.arrays import Array

_GAMES_PER_TASK = 16
_DEALS_OF_ONE_GAME = 4  # in a run on many games. They are few, so that each round meets many rules
# A reranker first imitates its teacher's values, for this many games, or this share of the budget if that comes first.
_IMITATED_GAMES, _IMITATED_SHARE = 10_000, 0.3

_Net = ValueNet | FamilyNet | RerankerTrainer


class SelfplayLearner:
    def __init__(self, rules: Rules, config: TrainConfig, workers: Workers) -> None:
        self._rules, self._seed, self._deals, self._workers = rules, config.seed, config.deals, workers
        self._games, self._validation_games = training_games(config), validation_games(config)
        self._settings: SelfplayConfig = getattr(config, config.agent)
        self._net, self._is_many = _first_net(rules, config), config.games is not None
        self._optimiser: dict[str, Array] = {}

    def learn(self, round_number: int, done: float, steps_left: int = sys.maxsize) -> Round:
        settings, rng = self._settings, np.random.default_rng([self._seed, round_number])
        deals = rng.integers(TRAINING_DEALS.start, TRAINING_DEALS.stop - 1, settings.games)
        deals = deals if self._deals is None else np.array(self._deals)[deals % len(self._deals)]
        if self._is_many:
            tasks = [(self._games[rng.integers(len(self._games))], part) for part in _cut(deals, _DEALS_OF_ONE_GAME)]
        else:
            tasks = [(self._rules, part) for part in _cut(deals, _GAMES_PER_TASK)]
        imitates = round_number * settings.games < _IMITATED_GAMES and done < _IMITATED_SHARE
        played = list(self._workers.map(_gather, (self._net, settings, imitates), tasks))
        turns = min(sum(part.turns for part in played), steps_left)  # turns past the budget are not learnt from
        rate, size = settings.learning_rate * (1 - done), settings.batch_size
        if isinstance(self._net, RerankerTrainer):
            figures = self._net.learn(played, turns, rate, size, rng)
        else:
            error = self._net.learn(played, self._optimiser, learning_rate=rate, batch_size=size, turns=turns, seed=rng)
            figures = {"value_error": error}
        return Round(max(turns, 1), self._homes(tasks, (part.homes for part in played)), figures)

    def validate(self, deals: range) -> Sequence[float]:
        shares = shared_out(deals, self._validation_games)
        tasks = [(rules, part) for rules, own in shares for part in _cut(own, _GAMES_PER_TASK)]
        return self._homes(tasks, self._workers.map(_play, (self._net, self._settings), tasks))

    def _homes(self, tasks: Sequence[tuple[Rules, Array]], homes: Iterable[Array]) -> list[float]:
        each = (own / rules.goal if self._is_many else own for (rules, _), own in zip(tasks, homes, strict=True))
        return [home for own in each for home in own.tolist()]

    def weights(self) -> Weights:
        net = self._net.net if isinstance(self._net, RerankerTrainer) else self._net
        return Weights("selfplay", self._rules, net.layers, {})

    def optimiser_state(self) -> Tensors:
        return self._net.kept if isinstance(self._net, RerankerTrainer) else self._optimiser

    def restore(self, weights: Tensors, optimiser_state: Tensors) -> None:
        if isinstance(self._net, RerankerTrainer):
            self._net = RerankerTrainer(ValueNet(self._rules, weights), optimiser_state)
        else:
            self._net, self._optimiser = type(self._net)(self._rules, weights), dict(optimiser_state)


def _cut(deals: range | Array, size: int) -> list[Array]:
    return [np.array(deals[start : start + size]) for start in range(0, len(deals), size)]


def _first_net(rules: Rules, config: TrainConfig) -> _Net:
    if config.agent == "selfplay":
        return (ValueNet if config.games is None else FamilyNet).untrained(rules, config.seed)
    run = getattr(config, config.agent).teacher
    teacher = ValueNet.shipped(rules) if run is None else RunFolder(run).value_net(rules)
    return teacher.with_new_chooser() if config.agent == "chooser" else RerankerTrainer.untrained(teacher, config.seed)


def _gather(shared: tuple[_Net, Any, bool], task: tuple[Rules, Array]) -> Any:
    (net, settings, imitates), (rules, deals) = shared, task
    if isinstance(net, RerankerTrainer):
        return net.gather(deals, settings.turn_positions, settings.turns_ahead, settings.td_lambda, imitates=imitates)
    own = net.for_game(rules) if isinstance(net, FamilyNet) else net
    playing = {"positions": settings.turn_positions, "td_lambda": settings.td_lambda}
    if isinstance(settings, ChooserConfig):
        return own.compare(deals, turns_ahead=settings.turns_ahead, **playing)
    return own.play(deals, **playing)


def _play(shared: tuple[_Net, SelfplayConfig], task: tuple[Rules, Array]) -> Array:
    """The cards home in each game."""
    (net, settings), (rules, deals) = shared, task
    if isinstance(net, RerankerTrainer):
        return net.play(deals, settings.turn_positions)
    own = net.for_game(rules) if isinstance(net, FamilyNet) else net
    with meter.uncounted():
        return own.play(deals, positions=settings.turn_positions).homes
