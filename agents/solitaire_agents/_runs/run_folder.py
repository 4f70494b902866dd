"""A run's folder. Every file is replaced atomically, so a kill or a full disk leaves the last checkpoint whole.

run.json                 the config, rules and versions
checkpoint.safetensors   the latest weights, optimiser state and counters
best.safetensors         the weights that won most validation deals
metrics.jsonl            the learning curve, also drawn in curve.png and logged under tensorboard/
"""

import dataclasses
import json
from pathlib import Path
from typing import Any

from solitaire_agents._locks import check_unclaimed
from solitaire_agents._runs.config import TrainConfig, load_config, recipe_of
from solitaire_agents._runs.curves import read_metrics
from solitaire_agents._stored.migrations import migrated_run
from solitaire_agents._stored.schemas import LINE_FORMAT, RUN_FORMAT, RunFile, checked
from solitaire_agents._versions import versions
from solitaire_env import Rules, SolitaireError, ValueNet, load_rules
from solitaire_env._for_agents import Tensors, Weights, read_weights, value_layers, write_weights
from solitaire_env._plumbing.files import PathLike, drop_unfinished_line, read_json, write_atomically, write_json

_OPTIMISER = "optimiser/"

Metrics = dict[str, float]


@dataclasses.dataclass
class Counters:
    rounds: int = 0
    steps: int = 0
    games: int = 0
    seconds: float = 0.0

    def share_of(self, config: TrainConfig) -> float:
        """How much of its budget this is."""
        return min(1.0, self.steps / config.steps if config.steps else self.seconds / (60 * config.minutes))


class RunFolder:
    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)
        self._description = self.path / "run.json"
        self._checkpoint = self.path / "checkpoint.safetensors"
        self._best = self.path / "best.safetensors"
        self._metrics = self.path / "metrics.jsonl"

    def exists(self) -> bool:
        return self._description.exists()

    def holds_run(self) -> bool:
        """Or at least its weights."""
        return any(path.exists() for path in (self._description, self._best, self._checkpoint))

    def read_description(self) -> tuple[TrainConfig, Rules]:
        stored = checked(RunFile, migrated_run(read_json(self._description), self._description), self._description)
        return load_config(stored["config"]), load_rules(stored["rules"])

    def resumed_config(self) -> TrainConfig:
        """What a resumed run is told unless told otherwise: all that it was before, but where it is to run."""
        return dataclasses.replace(self.read_description()[0], resume=False, workers=None, ray=None, device="auto")

    def check_usable(self, config: TrainConfig, rules: Rules) -> None:
        """Refuse to overwrite anything, or to resume a run with settings that would make it another."""
        if not self.exists():
            check_unclaimed(self.path, "run")
            return
        if not config.resume:
            raise SolitaireError(f"{self.path} already holds a run: add --resume to go on, or choose another --out")
        stored_config, stored_rules = self.read_description()
        if stored_rules != rules:
            raise SolitaireError(f"cannot resume {self.path}: it was trained on other rules ({stored_rules.name})")
        stored, asked = _origin(stored_config), _origin(config)
        for name in asked | stored:
            if stored.get(name) != asked.get(name):
                settings = f"{name} = {stored.get(name)}, not {asked.get(name)}"
                raise SolitaireError(f"cannot resume {self.path}: it has {settings}")
        for path in (self._checkpoint, self._best):
            if path.exists() and came_from(read_weights(path), config) is False:
                raise SolitaireError(f"cannot resume {self.path}: its {path.name} came from another run")

    def write_description(self, config: TrainConfig, rules: Rules) -> None:
        stored = {"config": dataclasses.asdict(config), "rules": rules.to_dict(), "versions": versions()}
        write_json(self._description, {"format": RUN_FORMAT, **stored})

    def write_checkpoint(
        self, weights: Weights, optimiser: Tensors, counters: Counters, history: list[Metrics]
    ) -> None:
        # Metrics go first: rows ahead of the checkpoint are dropped on resuming, but missing ones would be lost.
        write_atomically(self._metrics, "".join(json.dumps({"format": LINE_FORMAT, **row}) + "\n" for row in history))
        tensors = {**weights.tensors, **{_OPTIMISER + name: tensor for name, tensor in optimiser.items()}}
        details = {**weights.details, "counters": dataclasses.asdict(counters)}
        write_weights(self._checkpoint, dataclasses.replace(weights, tensors=tensors, details=details))

    def read_checkpoint(self) -> tuple[Tensors, Tensors, Counters] | None:
        """The weights, the optimiser's state and the counters, if there is a checkpoint yet."""
        if not self._checkpoint.exists():
            return None
        stored = read_weights(self._checkpoint)
        if "counters" not in stored.details:
            raise SolitaireError(f"{self._checkpoint} holds weights alone, and so cannot be resumed")
        optimiser = {
            name.removeprefix(_OPTIMISER): t for name, t in stored.tensors.items() if name.startswith(_OPTIMISER)
        }
        return _without_optimiser(stored).tensors, optimiser, Counters(**stored.details["counters"])

    def read_history(self, up_to_steps: int) -> list[Metrics]:
        drop_unfinished_line(self._metrics)
        return [row for row in self.read_metrics() if row["steps"] <= up_to_steps]

    def read_metrics(self) -> list[Metrics]:
        return list(read_metrics(self._metrics)) if self._metrics.exists() else []

    def read_counters(self) -> Counters | None:
        checkpoint = self.read_checkpoint()
        return checkpoint and checkpoint[2]

    def best_validation(self) -> dict[str, Any] | None:
        return read_weights(self._best).details["validation"] if self._best.exists() else None

    def write_best(self, weights: Weights, validation: dict[str, Any]) -> None:
        write_weights(self._best, dataclasses.replace(weights, details={**weights.details, "validation": validation}))

    def playing_weights(self) -> Weights:
        """The best weights, or the latest if the run stopped before it was first validated."""
        for path in (self._best, self._checkpoint):
            if path.exists():
                return _without_optimiser(read_weights(path))
        raise SolitaireError(f"{self.path} holds no weights: it is not a training run, or has no checkpoint yet")

    def value_net(self, rules: Rules) -> ValueNet:
        """The net of a run that is to teach another."""
        weights = self.playing_weights()
        if weights.agent != "selfplay" or not are_for(weights, rules):
            raise SolitaireError(f"the teacher must be a self-play run on {rules.name}, and {self.path} is not")
        return ValueNet(rules, value_layers(weights, rules))


def are_for(weights: Weights, rules: Rules) -> bool:
    """A policy that learnt many games plays any, and such a value net any of their family."""
    if "games" not in weights.details:
        return weights.rules == rules
    return weights.agent == "ppo" or weights.rules.family == rules.family


def _origin(config: TrainConfig) -> dict[str, Any]:
    """What tells one run from another. A run may be given a new budget, so that is no part of it."""
    return {"seed": config.seed, "deals": None, **recipe_of(config)}


def signed(weights: Weights, config: TrainConfig) -> Weights:
    """Weights that name the run which made them, wherever they are copied."""
    origin = _origin(config)
    many = {"games": origin["games"]} if "games" in origin else {}  # such weights are not only for their `rules`
    return dataclasses.replace(weights, details={**weights.details, **many, "run": origin})


def came_from(weights: Weights, config: TrainConfig) -> bool | None:
    """Whether this run made these weights, or None for weights of an earlier release that may or may not be its."""
    origin, signature = _origin(config), weights.details.get("run")
    known = {f"ppo.{key}": weights.details[key] for key in ("policy", "imitation") if key in weights.details}
    if isinstance(signature, dict):
        return all(origin.get(key) == value for key, value in (known | signature).items())
    return None if all(origin.get(key) == value for key, value in known.items()) else False


def _without_optimiser(weights: Weights) -> Weights:
    tensors = {name: tensor for name, tensor in weights.tensors.items() if not name.startswith(_OPTIMISER)}
    return dataclasses.replace(weights, tensors=tensors)
