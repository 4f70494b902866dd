"""Stable-Baselines3 seeds, and draws from, the generators that the whole process shares. This lends it others."""

import random
from typing import Any

import numpy as np
import torch


class OwnGenerators:
    """Inside each `with`, the global generators go on from the last one. Outside, they are the caller's, untouched."""

    def __init__(self, seed: int) -> None:
        self._seed: int | None = seed
        self._waiting: Any = None

    def __enter__(self) -> None:
        if self._seed is None:
            self._swap()
            return
        self._waiting = _states()
        seed_generators(self._seed)
        self._seed = None

    def __exit__(self, *exception: object) -> None:
        self._swap()

    def _swap(self) -> None:
        (python, numpy, cpu, gpus), self._waiting = self._waiting, _states()
        random.setstate(python)
        np.random.set_state(numpy)
        torch.set_rng_state(cpu)
        torch.cuda.set_rng_state_all(gpus)


def seed_generators(seed: int) -> None:
    """Only those whose states `OwnGenerators` can put back. `torch.manual_seed` would seed every device's for good."""
    random.seed(seed)
    np.random.seed(seed)
    torch.default_generator.manual_seed(seed)
    if torch.cuda.is_initialized():
        torch.cuda.manual_seed_all(seed)


def _states() -> tuple[Any, ...]:
    gpus = torch.cuda.get_rng_state_all() if torch.cuda.is_initialized() else []
    return random.getstate(), np.random.get_state(), torch.get_rng_state(), gpus
