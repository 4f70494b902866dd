"""Adam, and Muon (Jordan and others, 2024), which steps along the momentum with its singular values evened out."""

import math
from typing import Any

import numpy as np

from solitaire_env._jit.declare import entry, vectorised
from solitaire_env._plumbing.arrays import Array

MUON_RATE = 5  # over Adam's
_MOMENTUM = 0.9
# Newton-Schulz steps. Each is the odd quintic that stays closest to 1 over what the last one left (Amsel and others,
# 2025), so three bring every singular value above 0.007 of the norm to between 0.6 and 1.4.
_STEPS = ((8.1369, -23.4038, 16.972), (3.7683, -2.7615, 0.5243), (2.9256, -2.1516, 0.458))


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


def with_momentum(gradient: Any, momentum: Any) -> Any:
    """Nesterov's direction, for arrays or torch's tensors. It updates the momentum."""
    momentum += (1 - _MOMENTUM) * (gradient - momentum)
    return (1 - _MOMENTUM) * gradient + _MOMENTUM * momentum


def orthogonalised(matrices: Any) -> Any:
    """For a batch of matrices that are no taller than they are wide, as an array or a tensor."""
    matrices = matrices / ((matrices * matrices).sum((-2, -1))[..., None, None] ** 0.5 + 1e-7)
    for linear, cubic, quintic in _STEPS:  # in place, since new matrices cost about as much as these small products
        gram = matrices @ matrices.mT
        polynomial = gram @ gram
        gram *= cubic / quintic
        polynomial += gram
        change = polynomial @ matrices
        change *= quintic
        matrices *= linear
        matrices += change
    return matrices
