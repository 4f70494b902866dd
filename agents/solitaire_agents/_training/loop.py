"""`train`: rounds of learning, with the validation, logs and checkpoints between them."""

import collections
import contextlib
import dataclasses
import re
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from solitaire_agents._runs.config import ConfigSource, TrainConfig, load_config
from solitaire_agents._runs.folder import Counters, Metrics, RunFolder
from solitaire_agents._training.learner import Learner
from solitaire_agents._training.selfplay import SelfplayLearner
from solitaire_agents._training.signals import deferred_signals
from solitaire_agents._workers import open_workers
from solitaire_env import VALIDATION_DEALS, Rules, load_rules

_ROWS_PER_RUN = 100
_RECENT_GAMES = 2000


@dataclasses.dataclass(frozen=True)
class TrainProgress:
    """How far a run has come."""

    folder: Path
    done: float  # the share of the budget spent; 1 when the run is finished
    steps: int
    games: int
    seconds: float
    win_rate: float  # of the latest training games, up to 2,000
    best_won: int | None  # validation deals won by the best checkpoint, once there is one
    best_played: int | None


def train(config: ConfigSource, on_progress: Callable[[TrainProgress], bool | None] | None = None) -> TrainProgress:
    """Train from a `TrainConfig`, a table of its keys or the path of a config file, and return where the run ended.

    `on_progress` is called after each round. If it returns False, the run is checkpointed and stops.
    Ctrl-C and SIGTERM also write a checkpoint before they take their usual course.
    """
    config = load_config(config)
    rules = load_rules(config.game)
    folder = RunFolder(folder_of(config, rules))
    folder.check_usable(config, rules)
    with _open_learner(rules, config) as learner, deferred_signals() as signals:
        run = _Run(config, rules, folder, learner)
        while run.done < 1 and not signals:
            run.learn_a_round()
            if on_progress is not None and on_progress(run.progress()) is False:
                break
        run.checkpoint()
    return run.progress()


def folder_of(config: TrainConfig, rules: Rules) -> Path:
    return Path(config.out or Path("runs") / re.sub(r"[^\w-]", "_", f"{rules.name}-{config.agent}-{config.seed}"))


@contextlib.contextmanager
def _open_learner(rules: Rules, config: TrainConfig) -> Iterator[Learner]:
    if config.agent == "selfplay":
        with open_workers(config.workers, config.ray, threads=True) as workers:
            yield SelfplayLearner(rules, config, workers)
    else:
        from solitaire_agents._training.ppo import open_ppo_learner

        with open_ppo_learner(rules, config) as learner:
            yield learner


class _Run:
    def __init__(self, config: TrainConfig, rules: Rules, folder: RunFolder, learner: Learner) -> None:
        from solitaire_agents._training import charts  # it needs the train extra

        self._config, self._rules, self._folder, self._learner, self._charts = config, rules, folder, learner, charts
        self._counters = Counters()
        if checkpoint := folder.read_checkpoint():
            weights, optimiser_state, self._counters = checkpoint
            learner.restore(weights, optimiser_state)
        self._history = folder.read_history(self._counters.steps)
        self._best = folder.best_validation()
        folder.write_description(config, rules)
        self._log = charts.TensorBoardLog(folder.path / "tensorboard", self._counters.steps)
        self._recent_homes: collections.deque[int] = collections.deque(maxlen=_RECENT_GAMES)
        self._unlogged_homes: list[int] = []
        learner.validate(VALIDATION_DEALS[:1])  # most compiling then happens off the clock
        self._last_tick = self._last_checkpoint = time.monotonic()

    @property
    def done(self) -> float:
        config, counters = self._config, self._counters
        return min(1.0, counters.steps / config.steps if config.steps else counters.seconds / (60 * config.minutes))

    def learn_a_round(self) -> None:
        counters, before = self._counters, self.done
        result = self._learner.learn(counters.rounds, before)
        now = time.monotonic()
        counters.rounds += 1
        counters.steps += result.steps
        counters.games += len(result.homes)
        counters.seconds += now - self._last_tick
        self._last_tick = now
        self._recent_homes.extend(result.homes)
        self._unlogged_homes.extend(result.homes)

        def passed_one_of(marks: int) -> bool:
            return int(self.done * marks) > int(before * marks)

        validating = passed_one_of(self._config.validations)
        if validating or passed_one_of(_ROWS_PER_RUN):
            row: Metrics = {"steps": counters.steps, "games": counters.games, "seconds": round(counters.seconds, 2)}
            row |= {f"train/{name}": value for name, value in result.figures.items()}
            row |= self._scores("train", self._unlogged_homes) | (self._validate() if validating else {})
            self._unlogged_homes.clear()
            self._history.append(row)
            self._log.add(row)
        if now - self._last_checkpoint >= self._config.checkpoint_seconds:
            self.checkpoint()

    def _scores(self, split: str, homes: Sequence[int]) -> Metrics:
        if not homes:
            return {}
        won = homes.count(self._rules.cards)
        return {
            f"{split}/games": len(homes),
            f"{split}/win_rate": won / len(homes),
            f"{split}/home": sum(homes) / len(homes),
        }

    def _validate(self) -> Metrics:
        homes = self._learner.validate(VALIDATION_DEALS[: self._config.validation_deals])
        result = {"won": homes.count(self._rules.cards), "played": len(homes), "home": sum(homes) / len(homes)}

        def merit(validation: dict[str, float]) -> tuple[float, float]:
            return validation["won"] / validation["played"], validation["home"]

        if self._best is None or merit(result) >= merit(self._best):
            self._best = {**result, "steps": self._counters.steps}
            self._folder.write_best(self._learner.weights(), self._best)
        return self._scores("validation", homes)

    def checkpoint(self) -> None:
        learner = self._learner
        self._folder.write_checkpoint(learner.weights(), learner.optimiser_state(), self._counters, self._history)
        title = f"{self._rules.title}: {self._config.agent}, seed {self._config.seed}"
        self._charts.draw_curve(self._folder.path / "curve.png", title, self._history)
        self._last_checkpoint = time.monotonic()

    def progress(self) -> TrainProgress:
        counters, best = self._counters, self._best or {}
        win_rate = self._recent_homes.count(self._rules.cards) / max(1, len(self._recent_homes))
        spent = (self.done, counters.steps, counters.games, counters.seconds)
        return TrainProgress(self._folder.path, *spent, win_rate, best.get("won"), best.get("played"))
