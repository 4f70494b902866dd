"""Noticing other libraries' wrappers, which an environment is never told about, among those that call it."""

import sys
import traceback
from typing import Any

import numpy as np

from solitaire_env._plumbing.errors import SolitaireError


def wrappers_calling(method: str) -> list[Any]:
    """The environments whose method of this name is running, from the innermost outwards."""
    frames = (frame for frame, _ in traceback.walk_stack(sys._getframe()) if frame.f_code.co_name == method)
    return [frame.f_locals["self"] for frame in frames if hasattr(frame.f_locals.get("self"), "observation_space")]


def refuse_truncating_normaliser() -> None:
    """`VecNormalize` keeps an integer space for its fractions, which Stable-Baselines3's buffers then truncate."""
    layers = wrappers_calling("reset")
    normalises = any(hasattr(type(layer), "normalize_obs") and layer.norm_obs for layer in layers)
    if normalises and np.dtype(layers[-1].observation_space.dtype).kind == "i":
        raise SolitaireError(
            "VecNormalize would ruin these observations, which are integers: Stable-Baselines3 stores the normalised "
            'values as integers too. Give VecNormalize norm_obs=False, or use observation="features"'
        )
