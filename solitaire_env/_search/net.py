"""Value nets as objects and files."""

import functools
from collections.abc import Mapping
from pathlib import Path
from typing import Self

import numpy as np

from solitaire_env._core.rules import Rules, built_in_name
from solitaire_env._core.weights import read_weights
from solitaire_env._jit.declare import Array
from solitaire_env._plumbing.errors import SolitaireError
from solitaire_env._plumbing.files import PathLike, blame
from solitaire_env._search.value import NET

_LAYERS = ("embedding", "hidden", "hidden_bias", "output", "output_bias")
SHIPPED_NETS = Path(__file__).parent.parent / "data" / "nets"
_CACHE_LINE = 64


def blank_record() -> Array:
    """A zeroed `Net` record whose rows start on cache lines."""
    memory = np.zeros(NET.itemsize + _CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % _CACHE_LINE
    return memory[start : start + NET.itemsize].view(NET)


def flat_weights(record: Array) -> Array:
    """All the layers of a `Net` record, as one writable float32 array."""
    return record.view(np.uint8)[: sum(NET[layer].itemsize for layer in _LAYERS)].view(np.float32)


class ValueNet:
    """A net that values positions of one game, for `hint` and `solve`. Self-play trains it."""

    def __init__(self, rules: Rules, layers: Mapping[str, Array]) -> None:
        self.rules = rules
        self._record = blank_record()
        self._record["present"] = True
        for layer in _LAYERS:
            if layer not in layers or layers[layer].shape != NET[layer].shape:
                raise SolitaireError(f"a value net needs a layer {layer!r} of shape {NET[layer].shape}")
            self._record[layer][0] = layers[layer]

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.rules, self._layers())

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Read the safetensors file of a self-play run."""
        weights = read_weights(path, agent="selfplay")
        with blame(path):
            return cls(weights.rules, weights.tensors)

    def _layers(self) -> dict[str, Array]:
        return {layer: self._record[layer][0] for layer in _LAYERS}


def record_for(rules: Rules, net: ValueNet | None) -> Array:
    """The `Net` record to search with: this net's, else the one shipped for these rules, else rules of thumb."""
    if net is None:
        return _shipped_record(built_in_name(rules))
    if not isinstance(net, ValueNet):
        raise SolitaireError(f"net must be a ValueNet, such as ValueNet.load(path), not a {type(net).__name__}")
    if net.rules != rules:
        raise SolitaireError(f"this net was trained on {net.rules.name}, whose rules differ from those of {rules.name}")
    return net._record


@functools.cache
def _shipped_record(name: str | None) -> Array:
    path = SHIPPED_NETS / f"{name}.safetensors"
    return ValueNet.load(path)._record if path.exists() else blank_record()
