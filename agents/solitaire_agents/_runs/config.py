"""What a training run is told. A config file has the same keys, with a table for each agent's settings."""

import dataclasses
import functools
import hashlib
import os
from collections.abc import Mapping, MutableSequence
from pathlib import Path
from typing import Any, Literal

from solitaire_agents._runs.lists import check_deals, check_games, describe_games, read_games
from solitaire_agents._runs.sections import (
    SECTIONS,
    ChooserConfig,
    PpoConfig,
    RerankerConfig,
    SelfplayConfig,
    Unstated,
    check_real,
    check_text,
    unstated,
)
from solitaire_env import Rules, SolitaireError, load_rules
from solitaire_env._plumbing.errors import (
    check_choice,
    check_flag,
    check_format,
    check_integer,
    check_keys,
    settle,
)
from solitaire_env._plumbing.files import PathLike, blame, read_toml

CONFIG_FORMAT = 1
_USUAL_GAME = "double-minerva"


@dataclasses.dataclass(frozen=True, kw_only=True)
class TrainConfig:
    """What `train` is told. A value out of range raises `SolitaireError`.

    Attributes:
        game: A game's name, or the path of a rules file.
        games: In place of game, many to learn at once: names, rules files, or a rule set such as train. Each episode
            draws one. Self-play learns one net for them all, so they must be of one family.
        validation_games: With games: those that validation plays. By default, those of the rule set validation that
            the run does not train on.
        family: With games: use only those of this family, for validation too.
        agent: ppo is MaskablePPO; selfplay learns the value net that guides hints and the solver; chooser adds a
            second net to that one, which makes the fair hint stronger; reranker adds a relational network, which takes
            longer to learn and makes it stronger still.
        minutes: The budget, unless steps is given. With neither, a resumed run keeps its own.
        steps: A budget in environment steps (ppo), turns (selfplay, reranker) or pairs of stops (chooser). Unlike
            minutes, it repeats exactly.
        seed: For the weights, the deals and the exploration.
        deals: Train on these only, up to 100,000 of them: training deals by number, and for ppo also positions, `Game`s
            or files of positions. By default, on any training deal.
        out: The run's folder. By default runs/GAME-AGENT-SEED.
        resume: Go on from the folder's last checkpoint, or start the run if there is none.
        device: For ppo: cpu, cuda, cuda:1, mps, or auto for a CUDA GPU where there is one.
        workers: Processes for ppo, or threads for the others. By default, every core that helps; but from Python, ppo
            has one.
        ray: For selfplay, chooser and reranker: play on Ray, given alone for a local one, or with a cluster's address.
        validation_deals: Validation deals played to pick the best checkpoint. With games, they are shared out among
            the validation games.
        validations: How many times in the run those are played.
        checkpoint_seconds: The time between checkpoints.
        ppo: The settings of ppo, or a table of them.
        selfplay: The settings of selfplay, or a table of them.
        chooser: The settings of chooser, or a table of them.
        reranker: The settings of reranker, or a table of them.
    """

    game: str | None = unstated(_USUAL_GAME)
    games: tuple[str, ...] | None = None
    validation_games: tuple[str, ...] | None = None
    family: Literal["talon", "piles", "slots", "general"] | None = None
    agent: Literal["ppo", "selfplay", "chooser", "reranker"] = "ppo"
    minutes: float = unstated(10.0)
    steps: int | None = None
    seed: int = 0
    deals: tuple[int | str, ...] | None = None
    out: str | None = None
    resume: bool = False
    device: str = "auto"
    workers: int | None = None
    ray: str | None = None
    validation_deals: int = 1000
    validations: int = 5
    checkpoint_seconds: float = 60.0
    ppo: PpoConfig = dataclasses.field(default_factory=PpoConfig)
    selfplay: SelfplayConfig = dataclasses.field(default_factory=SelfplayConfig)
    chooser: ChooserConfig = dataclasses.field(default_factory=ChooserConfig)
    reranker: RerankerConfig = dataclasses.field(default_factory=RerankerConfig)

    def __post_init__(self) -> None:
        if isinstance(self.game, os.PathLike) and not os.fspath(self.game).lower().endswith(".toml"):
            object.__setattr__(self, "game", os.fspath(Path(self.game).absolute()))  # not to be taken for a name
        for name, section in SECTIONS.items():
            if type(getattr(self, name)) is not section:
                check_keys(f"[{name}]", getattr(self, name), _names(section))
                object.__setattr__(self, name, section(**getattr(self, name)))
        check = functools.partial(settle, self)
        if self.game is None or isinstance(self.game, Unstated):
            object.__setattr__(self, "game", unstated(_USUAL_GAME) if self.games is None else None)
        else:
            check("game", check_text)
        for name in ("device", *(name for name in ("out", "ray") if getattr(self, name) is not None)):
            check(name, check_text)
        check("agent", check_choice, tuple(SECTIONS))
        check("minutes", check_real, 0.001, 10**7)
        for name in ("steps", "workers"):
            if getattr(self, name) is not None:
                check(name, check_integer, 1)
        check("seed", check_integer, 0, 2**63 - 1)
        if self.deals is not None:
            check("deals", check_deals)
        check("resume", check_flag)
        check("validation_deals", check_integer, 1, 1_000_000)
        check("validations", check_integer, 1)
        check("checkpoint_seconds", check_real, 0, 10**7)
        if self.agent == "ppo" and self.ray is not None:
            raise SolitaireError(
                "ray spreads self-play only; to train a policy on a cluster, see examples/rllib_ppo.py"
            )
        if self.agent != "ppo" and any(isinstance(deal, str) for deal in self.deals or ()):
            raise SolitaireError("only ppo trains on positions: for self-play, deals must be deal numbers")
        if self.agent != "ppo" and self.device not in ("auto", "cpu"):
            raise SolitaireError(f"self-play runs inside the CPU kernels, so it cannot use the device {self.device!r}")
        self._settle_games()

    def _settle_games(self) -> None:
        if self.games is None:
            if self.validation_games is not None or self.family is not None:
                raise SolitaireError("validation_games and family are for a run on many games, so give games too")
            return
        settle(self, "games", check_games)
        if self.validation_games is not None:
            settle(self, "validation_games", check_games)
        if self.family is not None:
            settle(self, "family", check_choice, ("talon", "piles", "slots", "general"))
        if self.agent == "ppo" and isinstance(self.ppo.policy, Unstated):
            object.__setattr__(self, "ppo", dataclasses.replace(self.ppo, policy="tokens"))
        refusals = {
            "give game or games, not both": self.game is not None,
            f"a {self.agent} learns one game, so give it game and not games": self.agent in ("chooser", "reranker"),
            f"only the tokens policy can play many games, and not {self.ppo.policy}": (
                self.agent == "ppo" and self.ppo.policy != "tokens"
            ),
            "the hint teaches one game at a time, so with games, ppo.imitation must be 0": self.ppo.imitation,
            "a position is of one game, so with games, deals must be deal numbers": (
                any(isinstance(deal, str) for deal in self.deals or ())
            ),
        }
        for reason in filter(refusals.get, refusals):
            raise SolitaireError(reason)


def training_games(config: TrainConfig) -> tuple[Rules, ...]:
    """A run's folder and its weights record the first of these as their rules."""
    if config.games is None:
        return (load_rules(str(config.game)),)
    if not (games := read_games(config.games, config.family)):
        raise SolitaireError(f"none of the games is of the {config.family} family")
    if config.agent == "selfplay" and len({rules.family for rules in games}) > 1:
        raise SolitaireError("a value net is for one family of games: choose one with family (--family)")
    return games


def validation_games(config: TrainConfig) -> tuple[Rules, ...]:
    trained = training_games(config)
    if config.games is None:
        return trained
    family = trained[0].family if config.agent == "selfplay" else config.family
    games = read_games(config.validation_games or ["validation"], family)
    if config.validation_games is None:
        games = tuple(rules for rules in games if rules not in trained)
    if not games:
        raise SolitaireError("no game is left to validate on: give some of the run's family as validation_games")
    return games


ConfigSource = TrainConfig | Mapping[str, Any] | PathLike


def load_config(source: ConfigSource, defaults: TrainConfig | None = None) -> TrainConfig:
    """A config from a table of its keys, or the path of a TOML file. `defaults` gives whatever that leaves out."""
    if isinstance(source, TrainConfig):
        return source
    if isinstance(source, str | os.PathLike):
        table = read_toml(source)
        with blame(source):
            if not table:
                raise SolitaireError("it holds no settings")
            return load_config(table, defaults)
    source = _nested(source) if isinstance(source, Mapping) else source
    check_keys("the config", source, ["format", *_names(TrainConfig)])
    check_format("the config", source, CONFIG_FORMAT)
    given = {key: value for key, value in source.items() if key != "format"}
    if defaults is None:
        return TrainConfig(**given)
    for name in SECTIONS:
        if isinstance(given.get(name), Mapping):
            given[name] = {**dataclasses.asdict(getattr(defaults, name)), **given[name]}
    if "minutes" in given:
        given.setdefault("steps", None)
    return dataclasses.replace(defaults, **given)


def _nested(table: Mapping[Any, Any]) -> dict[Any, Any]:
    """With a key such as "ppo.width" in its section, as sweeps and shipped records write it, and with plain lists."""
    nested: dict[Any, Any] = {}
    for key, value in sorted(table.items(), key=lambda item: "." in str(item[0])):
        section, dot, name = str(key).partition(".")
        if dot and section in SECTIONS:
            own = nested.get(section, {})
            check_keys(f"[{section}]", own, None)
            nested[section] = {**own, name: value}
        else:
            nested[key] = list(value) if isinstance(value, MutableSequence) else value
    return nested


def states_budget(config: TrainConfig) -> bool:
    return config.steps is not None or not isinstance(config.minutes, Unstated)


def with_recipe_of(stored: TrainConfig, config: TrainConfig) -> TrainConfig:
    """Whatever `config` leaves to the defaults is as a run had it, since defaults change between releases."""
    left_out = [name for name in _names(PpoConfig) if isinstance(getattr(config.ppo, name), Unstated)]
    ppo = dataclasses.replace(config.ppo, **{name: getattr(stored.ppo, name) for name in left_out})
    lists: dict[str, Any] = {}
    for name in ("games", "validation_games"):  # a run is known by their text, and rules may be written in several ways
        own, given = getattr(stored, name), getattr(config, name)
        lists |= {name: own} if own and given and read_games(own) == read_games(given) else {}
    return dataclasses.replace(config, ppo=ppo, **lists)


def recipe_of(config: TrainConfig) -> dict[str, Any]:
    """The settings that shape what is learnt, apart from the game, the seed and the budget."""
    section = dataclasses.asdict(getattr(config, config.agent))
    recipe = {"agent": config.agent} | {f"{config.agent}.{name}": value for name, value in section.items()}
    if recipe.get("ppo.start_from", "") is None:
        del recipe["ppo.start_from"]
    for name in ("games", "validation_games"):
        recipe |= {} if getattr(config, name) is None else {name: describe_games(getattr(config, name))}
    recipe |= {} if config.family is None else {"family": config.family}
    if config.deals is not None:
        recipe["deals"] = f"{len(config.deals):,} ({hashlib.sha256(repr(config.deals).encode()).hexdigest()[:12]})"
    return recipe


def _names(config_class: Any) -> list[str]:
    return [field.name for field in dataclasses.fields(config_class)]
