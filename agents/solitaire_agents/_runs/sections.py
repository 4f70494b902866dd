"""Each trainer's own settings, which are a table in a config file.

Those that the user left out are marked, so that they can give way to those of a run that is resumed.
"""

import dataclasses
import os
from typing import Any, Literal

from solitaire_env import SolitaireError
from solitaire_env._plumbing.errors import MOST_LISTED, brief, check_choice, check_integer, check_number, settle


class Unstated:
    """A default value, which is otherwise just the number or text that it stands for."""


class _UnstatedInt(Unstated, int): ...


class _UnstatedFloat(Unstated, float): ...


class _UnstatedText(Unstated, str): ...


def unstated(value: float | str) -> Any:
    return {int: _UnstatedInt, float: _UnstatedFloat, str: _UnstatedText}[type(value)](value)


_MOST_GAMES = 100_000  # side by side
# Where a policy's defaults differ from the scorer's.
_POLICY_DEFAULTS: dict[str, dict[str, Any]] = {
    "scorer": {},
    "tokens": {"batch_size": 256, "epochs": 1, "learning_rate": 0.002},
    "mlp": {"batch_size": 1024, "learning_rate": 0.003},
}


@dataclasses.dataclass(frozen=True, kw_only=True)
class PpoConfig:
    """Settings for `--agent ppo`.

    Attributes:
        policy: scorer rates each legal action from its hand-made features; tokens is a relational network on the bare
            cards; mlp is SB3's stock MlpPolicy. With games, it is tokens.
        actions: The environment's action space.
        reward: The environment's reward.
        width: Units in each hidden layer. The tokens network has half as many for each card.
        games: Games played side by side.
        rollout_steps: Steps of each game between updates.
        batch_size: Steps in each minibatch.
        epochs: Passes over each rollout.
        learning_rate: Adam's learning rate at the start. It falls to zero over the budget, and Muon's is in proportion.
        discount: The discount factor, gamma.
        gae_lambda: The lambda of generalised advantage estimation.
        entropy: The weight of the entropy bonus at the start.
        entropy_decay: The share of that weight which is gone by the end of the budget.
        optimiser: muon for the hidden layers' matrices, with Adam for the rest; or adam for everything.
        reward_scale: What rewards are multiplied by. A card is worth so little that the critic would barely learn.
        pooling: How the critic sums the actions' rows: weighted by the policy, or as a plain sum. The mlp has no rows.
        imitation: The share of the budget spent first on fitting the policy to the fair hint's games.
        teacher: A self-play run to guide that hint, in place of the shipped net.
        start_from: The weights to begin with: ppo, generalist, a run's folder or a weights file. Settings that are left
            out then suit those, and in their own game the learning rate is a tenth of what theirs was.
        threads: Torch's threads. Another count gives other weights.
    """

    policy: Literal["scorer", "tokens", "mlp"] = unstated("scorer")
    actions: Literal["progress", "moves"] = unstated("progress")
    reward: Literal["shaped", "cards", "win"] = unstated("shaped")
    width: int = unstated(64)
    games: int = unstated(256)
    rollout_steps: int = unstated(32)
    batch_size: int = unstated(2048)
    epochs: int = unstated(2)
    learning_rate: float = unstated(0.007)
    discount: float = unstated(0.997)
    gae_lambda: float = unstated(0.9)
    entropy: float = unstated(0.04)
    entropy_decay: float = unstated(1.0)
    optimiser: Literal["muon", "adam"] = unstated("muon")
    reward_scale: float = unstated(10.0)
    pooling: Literal["policy", "sum"] = unstated("policy")
    imitation: float = 0.0
    teacher: str | None = None
    start_from: str | None = None
    threads: int = 1

    def __post_init__(self) -> None:
        def check(name: str, *how: Any) -> None:
            if not isinstance(getattr(self, name), Unstated):
                settle(self, name, *how, prefix="ppo.")
                return
            own = _POLICY_DEFAULTS[self.policy]
            object.__setattr__(self, name, unstated(own[name]) if name in own else getattr(PpoConfig, name))

        check("policy", check_choice, _POLICY_DEFAULTS)
        check("actions", check_choice, ("progress", "moves"))
        check("reward", check_choice, ("shaped", "cards", "win"))
        for name, most in {"width": 8192, "games": _MOST_GAMES, "epochs": None, "threads": 1024}.items():
            check(name, check_integer, 1, most)
        check("rollout_steps", check_integer, 2, MOST_LISTED // self.games)
        check("batch_size", check_integer, 2)
        for name in ("learning_rate", "discount", "gae_lambda", "entropy", "entropy_decay", "imitation"):
            check(name, check_real, 0, 1)
        check("optimiser", check_choice, ("muon", "adam"))
        check("reward_scale", check_real, 0.001, 1000)
        check("pooling", check_choice, ("policy", "sum"))
        for name in ("teacher", "start_from"):
            if getattr(self, name) is not None:
                check(name, check_text)
        if self.imitation and self.actions != "progress":
            raise SolitaireError("the hint teaches progress actions only: set ppo.imitation to 0 for actions = 'moves'")


@dataclasses.dataclass(frozen=True, kw_only=True)
class SelfplayConfig:
    """Settings for `--agent selfplay`.

    Attributes:
        games: Games between changes of the net. Raise it to keep more than eight cores busy.
        turn_positions: The most positions valued in a turn.
        batch_size: Samples for each step of the optimiser.
        learning_rate: Adam's learning rate at the start. It falls to zero over the budget, and any Muon's with it.
        td_lambda: The lambda of TD(lambda). At 1 each target is the last turn's value, and at 0 the next one's.
    """

    games: int = 128
    turn_positions: int = 128
    batch_size: int = 1024
    learning_rate: float = 0.002
    td_lambda: float = 0.85

    def __post_init__(self) -> None:
        self._check("games", check_integer, 1, _MOST_GAMES)
        self._check("turn_positions", check_integer, 1, 512)
        self._check("batch_size", check_integer, 1)
        self._check("learning_rate", check_real, 0, 1)
        self._check("td_lambda", check_real, 0, 1)

    def _check(self, name: str, *how: Any) -> None:
        settle(self, name, *how, prefix=type(self).__name__.removesuffix("Config").lower() + ".")


@dataclasses.dataclass(frozen=True, kw_only=True)
class ChooserConfig(SelfplayConfig):
    """Settings for `--agent chooser`, which are those of `SelfplayConfig` and two more.

    Attributes:
        teacher: The run whose nets this one starts from. By default the shipped nets.
        turns_ahead: For how many turns the options that were passed over are played on.
    """

    learning_rate: float = 0.003
    td_lambda: float = 0.9
    teacher: str | None = None
    turns_ahead: int = 12

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check("turns_ahead", check_integer, 1, 100)
        if self.teacher is not None:
            self._check("teacher", check_text)


@dataclasses.dataclass(frozen=True, kw_only=True)
class RerankerConfig(ChooserConfig):
    """Settings for `--agent reranker`, which are those of `ChooserConfig` with other defaults."""

    batch_size: int = 256
    learning_rate: float = 0.001
    td_lambda: float = 0.65
    turns_ahead: int = 2


SECTIONS = {"ppo": PpoConfig, "selfplay": SelfplayConfig, "chooser": ChooserConfig, "reranker": RerankerConfig}


def check_text(what: str, value: Any) -> str:
    text = os.fspath(value) if isinstance(value, os.PathLike) else value
    if not (isinstance(text, str) and text):
        raise SolitaireError(f"{what} must be text, not {brief(value)}")
    return str(text)


def check_real(what: str, value: Any, low: float, high: float) -> float:
    """Python's own numbers stay as they are, since a recipe is known by its JSON."""
    number = check_number(what, value, low, high)
    is_kept = type(value) is int or isinstance(value, Unstated)
    return value if is_kept else number
