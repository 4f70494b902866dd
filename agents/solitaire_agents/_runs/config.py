"""What a training run is told. A config file has the same keys, with `[ppo]` and `[selfplay]` as tables."""

import dataclasses
import os
from collections.abc import Mapping
from typing import Any, Literal

from solitaire_env._errors import (
    SolitaireError,
    brief,
    check_choice,
    check_flag,
    check_format,
    check_integer,
    check_keys,
    check_number,
)
from solitaire_env._files import PathLike, blame, read_toml

CONFIG_FORMAT = 1


@dataclasses.dataclass(frozen=True, kw_only=True)
class PpoConfig:
    """Settings for `--agent ppo`."""

    policy: Literal["scorer", "mlp"] = "scorer"
    """scorer rates each legal action from its own features; mlp is SB3's stock MlpPolicy."""
    actions: Literal["progress", "moves"] = "progress"
    """The environment's action space."""
    reward: Literal["shaped", "cards", "win"] = "shaped"
    """The environment's reward."""
    width: int = 64
    """Units in each hidden layer."""
    games: int = 512
    """Games played side by side."""
    rollout_steps: int = 32
    """Steps of each game between updates."""
    batch_size: int = 1024
    epochs: int = 2
    learning_rate: float = 0.002
    """It falls to zero over the budget."""
    discount: float = 0.997
    gae_lambda: float = 0.9
    entropy: float = 0.003
    imitation: float = 0.0
    """The share of the budget spent first on fitting the policy to the fair hint's games."""
    teacher: str | None = None
    """A self-play run to guide that hint, in place of the shipped net."""
    threads: int = 1
    """Torch's threads. Another count gives other weights."""

    def __post_init__(self) -> None:
        check_choice("ppo.policy", self.policy, ("scorer", "mlp"))
        check_choice("ppo.actions", self.actions, ("progress", "moves"))
        check_choice("ppo.reward", self.reward, ("shaped", "cards", "win"))
        for name in ("width", "games", "epochs", "threads"):
            check_integer(f"ppo.{name}", getattr(self, name), 1)
        for name in ("rollout_steps", "batch_size"):
            check_integer(f"ppo.{name}", getattr(self, name), 2)
        for name in ("learning_rate", "discount", "gae_lambda", "entropy", "imitation"):
            check_number(f"ppo.{name}", getattr(self, name), 0, 1)
        _check_text("ppo.teacher", self.teacher, optional=True)
        if self.imitation and self.actions != "progress":
            raise SolitaireError("the hint teaches progress actions only: set ppo.imitation to 0 for actions = 'moves'")


@dataclasses.dataclass(frozen=True, kw_only=True)
class SelfplayConfig:
    """Settings for `--agent selfplay`."""

    games: int = 128
    """Games between changes of the net. Raise it to keep more than eight cores busy."""
    turn_positions: int = 128
    """The most positions valued in a turn."""
    batch_size: int = 1024
    learning_rate: float = 0.002
    """It falls to zero over the budget."""
    td_lambda: float = 0.85

    def __post_init__(self) -> None:
        check_integer("selfplay.games", self.games, 1)
        check_integer("selfplay.turn_positions", self.turn_positions, 1, 512)
        check_integer("selfplay.batch_size", self.batch_size, 1)
        check_number("selfplay.learning_rate", self.learning_rate, 0, 1)
        check_number("selfplay.td_lambda", self.td_lambda, 0, 1)


@dataclasses.dataclass(frozen=True, kw_only=True)
class TrainConfig:
    """Train an agent, and keep the run in a folder."""

    game: str = "double-minerva"
    """A game's name, or the path of a rules file."""
    agent: Literal["ppo", "selfplay"] = "ppo"
    """ppo is MaskablePPO; selfplay learns the value net that guides hints and the solver."""
    minutes: float = 10.0
    """The budget, unless steps is given."""
    steps: int | None = None
    """A budget in environment steps (ppo) or turns (selfplay). Unlike minutes, it repeats exactly."""
    seed: int = 0
    out: str | None = None
    """The run's folder. By default runs/GAME-AGENT-SEED."""
    resume: bool = False
    """Go on from the folder's last checkpoint, or start the run if there is none."""
    device: str = "auto"
    """For ppo: cpu, cuda, cuda:1, mps, or auto for a CUDA GPU where there is one."""
    workers: int | None = None
    """For selfplay: threads that play. By default, every core."""
    ray: str | None = None
    """For selfplay: play on Ray, given alone for a local one, or with a cluster's address."""
    validation_deals: int = 1000
    """Validation deals played to pick the best checkpoint."""
    validations: int = 5
    """How many times in the run."""
    checkpoint_seconds: float = 60.0
    ppo: PpoConfig = dataclasses.field(default_factory=PpoConfig)
    selfplay: SelfplayConfig = dataclasses.field(default_factory=SelfplayConfig)

    def __post_init__(self) -> None:
        for name in ("game", "out"):
            if isinstance(getattr(self, name), os.PathLike):
                object.__setattr__(self, name, os.fspath(getattr(self, name)))
        for name, section in (("ppo", PpoConfig), ("selfplay", SelfplayConfig)):
            if not isinstance(getattr(self, name), section):
                check_keys(f"[{name}]", getattr(self, name), _names(section))
                object.__setattr__(self, name, section(**getattr(self, name)))
        for name in ("game", "device", "out", "ray"):
            _check_text(name, getattr(self, name), optional=name in ("out", "ray"))
        check_choice("agent", self.agent, ("ppo", "selfplay"))
        check_number("minutes", self.minutes, 0.001, 10**7)
        for name in ("steps", "workers"):
            if getattr(self, name) is not None:
                check_integer(name, getattr(self, name), 1)
        check_integer("seed", self.seed, 0, 2**63 - 1)
        check_flag("resume", self.resume)
        check_integer("validation_deals", self.validation_deals, 1, 1_000_000)
        check_integer("validations", self.validations, 1)
        check_number("checkpoint_seconds", self.checkpoint_seconds, 0, 10**7)
        if self.agent == "ppo" and self.ray is not None:
            raise SolitaireError(
                "ray spreads self-play only; to train a policy on a cluster, see examples/rllib_ppo.py"
            )
        if self.agent == "selfplay" and self.device not in ("auto", "cpu"):
            raise SolitaireError(f"self-play runs inside the CPU kernels, so it cannot use the device {self.device!r}")


ConfigSource = TrainConfig | Mapping[str, Any] | PathLike


def load_config(source: ConfigSource) -> TrainConfig:
    """A config from a table of its keys, or from the path of a TOML file."""
    if isinstance(source, TrainConfig):
        return source
    if isinstance(source, str | os.PathLike):
        table = read_toml(source)
        with blame(source):
            if not table:
                raise SolitaireError("it holds no settings")
            return load_config(table)
    check_keys("the config", source, ["format", *_names(TrainConfig)])
    check_format("the config", source, CONFIG_FORMAT)
    return TrainConfig(**{key: value for key, value in source.items() if key != "format"})


def recipe_of(config: TrainConfig) -> dict[str, Any]:
    """The settings that shape what is learnt, apart from the game, the seed and the budget."""
    section = dataclasses.asdict(getattr(config, config.agent))
    return {"agent": config.agent} | {f"{config.agent}.{name}": value for name, value in section.items()}


def _names(config_class: Any) -> list[str]:
    return [field.name for field in dataclasses.fields(config_class)]


def _check_text(what: str, value: Any, *, optional: bool) -> None:
    if not (isinstance(value, str) and value) and not (optional and value is None):
        raise SolitaireError(f"{what} must be text, not {brief(value)}")
