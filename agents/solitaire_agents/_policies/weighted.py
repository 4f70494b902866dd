"""What our own policies share: they weigh each action, and take the best or draw one."""

import abc

import numpy as np

from solitaire_env._plumbing.arrays import Array

# Rounding varies with a row's place in its batch, and must not be what decides between two equal actions.
_TIE = 1e-4


class WeightedPolicy(abc.ABC):
    """`policy(observations, masks) -> actions`."""

    def __init__(self, *, samples: bool) -> None:
        self.samples = samples
        self._rng = np.random.default_rng()

    @abc.abstractmethod
    def logits(self, observations: Array, masks: Array) -> Array:
        """Minus infinity for an illegal action."""

    def seed(self, seed: int) -> None:
        self._rng = np.random.default_rng(seed)

    def __call__(self, observations: Array, masks: Array, chances: Array | None = None) -> Array:
        """`chances` holds a number in [0, 1) for each row, to draw with in place of the policy's own."""
        logits = self.logits(observations, masks.astype(bool, copy=False))
        behind = logits - logits.max(axis=1, keepdims=True)
        if not self.samples:
            return (behind > -_TIE).argmax(axis=1)
        chances = self._rng.random(len(masks)) if chances is None else chances
        so_far = np.exp(behind).cumsum(axis=1)
        return (so_far > chances[:, None] * so_far[:, -1:]).argmax(axis=1)
