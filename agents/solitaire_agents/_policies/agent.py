"""What an agent is: a policy over an environment's actions, or a player of moves."""

import dataclasses
from collections.abc import Callable
from typing import Any, Protocol, runtime_checkable

from solitaire_env import Game, Rules
from solitaire_env._jit.declare import Array

Policy = Callable[[Array, Array], Any]


@runtime_checkable
class Player(Protocol):
    def choose(self, game: Game) -> str | None:
        """The move to play, or None to give up."""


@dataclasses.dataclass(frozen=True, kw_only=True)
class Agent:
    """An agent loaded for one game. It has either a `policy` or a `player`."""

    name: str
    rules: Rules
    policy: Policy | None = None
    env_options: dict[str, Any] = dataclasses.field(default_factory=dict)  # of the environment that the policy reads
    player: Player | None = None
    peeks: bool = False
    budget: str = "no search"
    made: str = "not stated"  # in a few words, for reports' tables
    assumed: tuple[str, ...] = ()  # what loading it had to take for granted, which reports repeat
    # Trained agents say how they were made: runs that differ only in their seed share a `recipe`.
    training: dict[str, Any] = dataclasses.field(default_factory=dict)
    # Our own players are handed the game itself, to keep their plans. Any other gets a resampled copy.
    _trusted: bool = dataclasses.field(default=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "peeks", bool(self.peeks or self.env_options.get("peek")))
