"""`train`: rounds of learning, with the validation, logs and checkpoints between them."""

import collections
import contextlib
import dataclasses
import re
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from solitaire_agents._locks import sole_writer
from solitaire_agents._runs.config import (
    ConfigSource,
    TrainConfig,
    load_config,
    states_budget,
    training_games,
    with_recipe_of,
)
from solitaire_agents._runs.lists import read_positions, without_files
from solitaire_agents._runs.run_folder import Counters, Metrics, RunFolder, signed
from solitaire_agents._runs.trained_policies import GENERALIST, going_on_from, policy_weights, settings_of
from solitaire_agents._training.learner import Learner
from solitaire_agents._training.selfplay import SelfplayLearner
from solitaire_agents._workers import open_workers
from solitaire_env import VALIDATION_DEALS, Rules, SolitaireError
from solitaire_env._for_agents import Tensors
from solitaire_env._plumbing.files import blame

if TYPE_CHECKING:
    from solitaire_agents._training.team import Team

_SHRINK = 0.6
_HEADS = ("mlp_extractor.score.", "value_net.")


def _suited_to_first_weights(config: TrainConfig, rules: Rules) -> TrainConfig:
    with blame("ppo.start_from"):
        weights = policy_weights(source := str(config.ppo.start_from), rules)
        is_same_game = "games" not in weights.details and config.games is None and weights.rules == rules
        settings, theirs = going_on_from(weights, config.ppo, is_same_game=is_same_game), settings_of(weights)
        if theirs.policy != settings.policy:
            raise SolitaireError(f"{source} is a {theirs.policy} policy, so set ppo.policy to that")
        if theirs.width != settings.width:
            raise SolitaireError(f"{source} has a width of {theirs.width}, so set ppo.width to that")
    return dataclasses.replace(config, ppo=settings)


def _shrunk(tensors: Tensors) -> Tensors:
    """Its long training left the hidden layers' weights so large that a new game's updates would barely move them."""
    return {name: values * np.float32(1 if name.startswith(_HEADS) else _SHRINK) for name, values in tensors.items()}


@contextlib.contextmanager
def deferred_signals() -> Iterator[list[int]]:
    """Yields a list that gains any signal received. On leaving, that signal takes its usual course.

    A second signal is not held back.
    """
    received: list[int] = []
    if threading.current_thread() is not threading.main_thread():
        yield received
        return
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    usual = {number: handler for number, handler in handlers.items() if handler not in (None, signal.SIG_IGN)}

    def restore() -> None:
        for number, handler in usual.items():
            signal.signal(number, handler)

    def hold(number: int, frame: Any) -> None:
        received.append(number)
        restore()

    for number in usual:
        signal.signal(number, hold)
    try:
        yield received
    finally:
        restore()
    if received:
        signal.raise_signal(received[0])


_ROWS_PER_RUN = 100
_RECENT_GAMES = 2000


@dataclasses.dataclass(frozen=True)
class TrainProgress:
    """How far a run has come.

    Attributes:
        folder: The run's folder.
        done: The share of the budget spent; 1 when the run is finished.
        steps: Environment steps (ppo), turns (selfplay, reranker) or pairs of stops (chooser) so far.
        games: Training games that have ended.
        seconds: Time spent on training.
        win_rate: Of the latest *training* games, up to 2,000, which are played with exploration and, while imitating,
            by the teacher. It is no measure of the agent: use `validation_win_rate`.
        best_won: Validation deals won by the best checkpoint; None until the first validation.
        best_played: How many deals that was out of.
        validation_win_rate: At the latest validation; None until the first.
        losses: The latest round's losses and like figures, named as in `metrics.jsonl` but without "train/".
    """

    folder: Path
    done: float
    steps: int
    games: int
    seconds: float
    win_rate: float
    best_won: int | None
    best_played: int | None
    validation_win_rate: float | None = None
    losses: dict[str, float] = dataclasses.field(default_factory=dict, hash=False)


def train(config: ConfigSource, on_progress: Callable[[TrainProgress], bool | None] | None = None) -> TrainProgress:
    """Train an agent. Ctrl-C and SIGTERM write a checkpoint before they take their usual course.

    Args:
        config: A `TrainConfig`, a table of its keys or the path of a config file. With `resume`, whatever a table or
            file leaves out is as the run had it, and so is the budget if none is given.
        on_progress: Called after each round. If it returns False, the run is checkpointed and stops.

    Returns:
        Where the run ended. The global generators of Python, NumPy and torch are left as they were.

    Raises:
        SolitaireError: For a bad setting, or a folder that is in use or holds something else.
    """
    return train_in(None, config, on_progress)


def train_in(
    team: "Team | None", source: ConfigSource, on_progress: Callable[[TrainProgress], bool | None] | None
) -> TrainProgress:
    """`team` is that of a run under torchrun."""
    config, rules, folder = _resolve(source)
    folder.check_usable(config, rules)
    with _open_learner(rules, config, team) as learner, sole_writer(folder.path), deferred_signals() as signals:
        folder.check_usable(config, rules)  # another run may have come and gone while the learner loaded
        run = _Run(config, rules, folder, learner)
        while run.done < 1 and not signals:
            run.learn_a_round()
            answer = on_progress and on_progress(run.progress())
            if answer is False or answer is np.False_:
                break
        run.checkpoint()
    return run.progress()


def _resolve(source: ConfigSource) -> tuple[TrainConfig, Rules, RunFolder]:
    config = load_config(source)
    folder = RunFolder(config.out or folder_of(config))
    if config.resume and folder.exists():
        stored, has_budget = folder.resumed_config(), states_budget(config)
        config = with_recipe_of(stored, load_config(source, dataclasses.replace(stored, out=config.out)))
        if not has_budget:
            config = dataclasses.replace(config, steps=stored.steps, minutes=stored.minutes)
    rules = training_games(config)[0]
    if config.agent == "ppo" and config.ppo.start_from is not None and not folder.exists():
        config = _suited_to_first_weights(config, rules)
    if config.deals is not None:
        config = dataclasses.replace(config, deals=tuple(read_positions(config.deals, rules)))
    lists = {name: getattr(config, name) for name in ("games", "validation_games")}
    whole: dict[str, Any] = {name: without_files(games) for name, games in lists.items() if games}
    return dataclasses.replace(config, **whole), rules, folder


def folder_of(config: TrainConfig) -> Path:
    name = training_games(config)[0].name if config.games is None else config.family or "any"
    return Path("runs") / re.sub(r"[^\w-]", "_", f"{name}-{config.agent}-{config.seed}")


@contextlib.contextmanager
def _open_learner(rules: Rules, config: TrainConfig, team: "Team | None") -> Iterator[Learner]:
    if config.agent != "ppo":
        with open_workers(config.workers, config.ray, threads=True) as workers:
            yield SelfplayLearner(rules, config, workers)
    else:
        from solitaire_agents._training.ppo_team import open_leader

        with open_leader(rules, config, team) as learner:
            yield learner


class _Run:
    def __init__(self, config: TrainConfig, rules: Rules, folder: RunFolder, learner: Learner) -> None:
        from solitaire_agents._training import charts  # it needs the train extra

        self._config, self._rules, self._folder, self._learner, self._charts = config, rules, folder, learner, charts
        self._counters = Counters()
        if checkpoint := folder.read_checkpoint():
            weights, optimiser_state, self._counters = checkpoint
            learner.restore(weights, optimiser_state)
        self._goal = rules.goal if config.games is None else 1  # where goals differ, cards home come as shares
        self._history = folder.read_history(self._counters.steps)
        self._best = folder.best_validation()
        folder.write_description(config, rules)
        if not checkpoint and config.agent == "ppo" and config.ppo.start_from is not None:
            self._start_from(config.ppo.start_from)
        self._log = charts.TensorBoardLog(folder.path / "tensorboard", self._counters.steps)
        self._recent_homes: collections.deque[float] = collections.deque(maxlen=_RECENT_GAMES)
        self._losses: dict[str, float] = {}
        self._unlogged_homes: list[float] = []
        learner.validate(VALIDATION_DEALS[:1])  # most compiling then happens off the clock
        self._last_tick = self._last_checkpoint = time.monotonic()

    def _start_from(self, source: str) -> None:
        """Those weights are the first best, so that only better ones replace them."""
        tensors = policy_weights(source, self._rules).tensors
        self._learner.restore(tensors, {})
        self._validate()
        if source == GENERALIST:
            self._learner.restore(_shrunk(tensors), {})

    @property
    def done(self) -> float:
        return self._counters.share_of(self._config)

    def learn_a_round(self) -> None:
        counters, before = self._counters, self.done
        steps_left = self._config.steps - counters.steps if self._config.steps else sys.maxsize
        result = self._learner.learn(counters.rounds, before, steps_left)
        self._losses = result.figures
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

    def _scores(self, split: str, homes: Sequence[float]) -> Metrics:
        if not homes:
            return {}
        won = homes.count(self._goal)
        return {
            f"{split}/games": len(homes),
            f"{split}/win_rate": won / len(homes),
            f"{split}/home": sum(homes) / len(homes),
        }

    def _validate(self) -> Metrics:
        homes = self._learner.validate(VALIDATION_DEALS[: self._config.validation_deals])
        result = {"won": homes.count(self._goal), "played": len(homes), "home": sum(homes) / len(homes)}

        def merit(validation: dict[str, float]) -> tuple[float, float]:
            return validation["won"] / validation["played"], validation["home"]

        if self._best is None or merit(result) >= merit(self._best):
            self._best = {**result, "steps": self._counters.steps}
            self._folder.write_best(signed(self._learner.weights(), self._config), self._best)
        return self._scores("validation", homes)

    def checkpoint(self) -> None:
        weights = signed(self._learner.weights(), self._config)
        self._folder.write_checkpoint(weights, self._learner.optimiser_state(), self._counters, self._history)
        title = self._rules.title if self._config.games is None else "Many games"
        title += f": {self._config.agent}, seed {self._config.seed}"
        self._charts.draw_curve(self._folder.path / "curve.png", title, self._history)
        self._last_checkpoint = time.monotonic()

    def progress(self) -> TrainProgress:
        counters, best = self._counters, self._best or {}
        win_rate = self._recent_homes.count(self._goal) / max(1, len(self._recent_homes))
        spent = (self.done, counters.steps, counters.games, counters.seconds)
        validated = [row["validation/win_rate"] for row in self._history if "validation/win_rate" in row]
        validation = (best.get("won"), best.get("played"), validated[-1] if validated else None)
        return TrainProgress(self._folder.path, *spent, win_rate, *validation, dict(self._losses))
