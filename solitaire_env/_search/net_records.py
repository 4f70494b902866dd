"""Value nets as the records that kernels read, and where their first weights come from: a seed, or shipped files."""

from pathlib import Path

import numpy as np

from solitaire_env._core.rules import Rules
from solitaire_env._core.weights import read_weights
from solitaire_env._jit.declare import record_dtype
from solitaire_env._plumbing.arrays import Array
from solitaire_env._seam.hint import STAGE_ROWS, count_features, first_weights
from solitaire_env._search.value import WIDTH, Net

LAYERS = ("embedding", "hidden", "hidden_bias", "output", "output_bias")
CHOOSER = "chooser."  # before the names of its layers
SHIPPED_NETS = Path(__file__).parent.parent / "data" / "nets"
SHIPPED_CHOOSERS = SHIPPED_NETS.parent / "choosers"
_CACHE_LINE = 64
_HEADROOM = 6  # keeps a sum of rules of thumb above zero, where a ReLU lets it pass


def blank_record(rules: Rules, count: int = 1) -> Array:
    """Zeroed `Net` records whose rows start on cache lines."""
    dtype = record_dtype(Net, feature_rows=max(count_features(rules), 1))
    memory = np.zeros(count * dtype.itemsize + _CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % _CACHE_LINE
    return memory[start : start + count * dtype.itemsize].view(dtype)


def shipped_layers(game: str) -> dict[str, Array]:
    layers = dict(read_weights(SHIPPED_NETS / f"{game}.safetensors").tensors)
    if (path := SHIPPED_CHOOSERS / f"{game}.safetensors").exists():
        # A chooser starts as the value net, and ships without the rows that its game never uses.
        chooser = dict(read_weights(path).tensors)
        embedding = layers["embedding"].copy()
        embedding[chooser.pop("rows")] = chooser["embedding"]
        layers |= {CHOOSER + name: weights for name, weights in (chooser | {"embedding": embedding}).items()}
    return layers


def untrained_layers(rules: Rules, rng: np.random.Generator) -> dict[str, Array]:
    shapes = {name: blank_record(rules).dtype[name].shape for name in LAYERS}
    layers = {
        "embedding": rng.normal(0, 0.02, shapes["embedding"]),
        "hidden": rng.normal(0, 0.15, shapes["hidden"]),
        "hidden_bias": np.full(shapes["hidden_bias"], 0.1),
        "output": rng.normal(0, 0.1, shapes["output"]),
        "output_bias": np.full(shapes["output_bias"], -2.0),
    }
    if (weights := first_weights(rules)) is not None:
        _pass_through(layers, weights)
    return layers


def _pass_through(layers: dict[str, Array], weights: Array) -> None:
    """Have the first unit of each layer carry the sum of these weights to the output, and the others start quiet."""
    layers["embedding"][:, 0] = weights
    layers["embedding"][:STAGE_ROWS, 0] += _HEADROOM  # every position has one of these rows
    layers["hidden"][:, 0] = layers["hidden"][::WIDTH] = 0
    layers["hidden"][::WIDTH, 0] = 1
    layers["output"] /= 10
    layers["output"][:, 0] = 1
    layers["output_bias"][:] = -_HEADROOM
