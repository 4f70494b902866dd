"""What the training loop needs from an agent's learning algorithm."""

import dataclasses
import sys
from collections.abc import Sequence
from typing import Protocol

from solitaire_env import Rules
from solitaire_env._for_agents import Tensors, Weights


@dataclasses.dataclass(frozen=True)
class Round:
    steps: int
    homes: Sequence[float]  # cards home in each game that ended; in a run on many games, as a share of its goal
    figures: dict[str, float]  # losses and the like, for the logs


def shared_out(deals: range, games: Sequence[Rules]) -> list[tuple[Rules, range]]:
    """Validation's deals, dealt round among its games."""
    return [(rules, deals[place :: len(games)]) for place, rules in enumerate(games[: len(deals)])]


class Learner(Protocol):
    def learn(self, round_number: int, done: float, steps_left: int = sys.maxsize) -> Round:
        """Play and learn for about a second or less, and pass `steps_left` by less than one step of each game.

        `done` is the share of the budget spent.
        """

    def validate(self, deals: range) -> Sequence[float]:
        """Play these deals without learning, and return the cards home in each, as a `Round` does."""

    def weights(self) -> Weights:
        """What it takes to play."""

    def optimiser_state(self) -> Tensors:
        """What else it takes to go on learning."""

    def restore(self, weights: Tensors, optimiser_state: Tensors) -> None:
        """Go on from a checkpoint."""
