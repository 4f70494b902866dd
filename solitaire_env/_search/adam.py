"""The Adam optimiser."""

import math

import numpy as np

from solitaire_env._jit.declare import entry, vectorised
from solitaire_env._plumbing.arrays import Array


@entry
@vectorised
def adam_step(weights: Array, gradient: Array, mean: Array, square: Array, rate: float, step: int) -> None:
    """One step of Adam on flat float32 arrays. It clears the gradient."""
    size = np.float32(rate * math.sqrt(1 - 0.999**step) / (1 - 0.9**step))
    tiny = np.float32(1e-20)  # keeps unused rows' averages from decaying into slow subnormal numbers
    for index in range(len(weights)):
        slope = gradient[index]
        gradient[index] = 0
        mean[index] += np.float32(0.1) * (slope - mean[index]) + tiny
        square[index] += np.float32(0.001) * (slope * slope - square[index]) + tiny
        weights[index] -= size * mean[index] / (np.sqrt(square[index]) + np.float32(1e-3))
