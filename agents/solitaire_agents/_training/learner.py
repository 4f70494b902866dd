"""What the training loop needs from an agent's learning algorithm."""

import dataclasses
import sys
from collections.abc import Sequence
from typing import Protocol

from solitaire_env._for_agents import Tensors, Weights


@dataclasses.dataclass(frozen=True)
class Round:
    steps: int
    homes: Sequence[int]  # cards home in each game that ended
    figures: dict[str, float]  # losses and the like, for the logs


class Learner(Protocol):
    def learn(self, round_number: int, done: float, steps_left: int = sys.maxsize) -> Round:
        """Play and learn for about a second or less, and pass `steps_left` by less than one step of each game.

        `done` is the share of the budget spent.
        """

    def validate(self, deals: range) -> Sequence[int]:
        """Play these deals without learning, and return the cards home in each."""

    def weights(self) -> Weights:
        """What it takes to play."""

    def optimiser_state(self) -> Tensors:
        """What else it takes to go on learning."""

    def restore(self, weights: Tensors, optimiser_state: Tensors) -> None:
        """Go on from a checkpoint."""
