"""Weights on disk: one safetensors file, with the JSON that describes it in its header. Nothing is unpickled."""

import dataclasses
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from solitaire_env._core.rules import Rules, load_rules
from solitaire_env._plumbing.errors import SolitaireError, check_format
from solitaire_env._plumbing.files import PathLike, write_atomically

WEIGHTS_FORMAT = 2  # format 1 has no reranker, and reads the same
_HEADER_KEY = "solitaire-env"

Tensors = Mapping[str, np.ndarray[Any, Any]]


@dataclasses.dataclass(frozen=True)
class Weights:
    agent: str  # the trainer that made them: "ppo" or "selfplay"
    rules: Rules
    tensors: Tensors
    details: dict[str, Any]  # whatever else that trainer needs to use them


def write_weights(path: PathLike, weights: Weights) -> None:
    header = {"format": WEIGHTS_FORMAT, "agent": weights.agent, "rules": weights.rules.to_dict(), **weights.details}
    tensors = {name: np.array(tensor, order="C") for name, tensor in weights.tensors.items()}
    write_atomically(path, safetensors.numpy.save(tensors, {_HEADER_KEY: json.dumps(header)}))


def read_weights(path: PathLike, *, agent: str | None = None) -> Weights:
    if not Path(path).is_file():
        raise SolitaireError(f"there is no weights file {path}")
    try:
        content = Path(path).read_bytes()  # safetensors would refuse a path that isn't UTF-8
        tensors = safetensors.numpy.load(content)
        metadata = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")]).get("__metadata__") or {}
    except (OSError, KeyError, TypeError, safetensors.SafetensorError) as error:
        raise SolitaireError(f"{path} is cut off, or is not a safetensors file ({error})") from None
    try:
        details = dict(json.loads(metadata[_HEADER_KEY]))
        check_format(str(path), details, WEIGHTS_FORMAT)
        details.pop("format")
        weights = Weights(details.pop("agent"), load_rules(dict(details.pop("rules"))), tensors, details)
    except SolitaireError:
        raise
    except (KeyError, TypeError, ValueError):
        raise SolitaireError(f"{path} was not written by solitaire-env: its header lacks the description") from None
    if agent is not None and weights.agent != agent:
        raise SolitaireError(f"{path} holds the weights of a {weights.agent} agent, not of a {agent} one")
    if not all(np.isfinite(tensor).all() for tensor in tensors.values()):
        raise SolitaireError(f"{path} holds weights that are not finite numbers")
    return weights
