"""A reranker's weights, as the records that kernels read."""

from collections.abc import Mapping

import numpy as np

from solitaire_env._core.rules import SUITS_ON, Rules
from solitaire_env._core.weights import read_weights
from solitaire_env._jit.declare import record_dtype
from solitaire_env._plumbing.arrays import Array
from solitaire_env._plumbing.errors import SolitaireError
from solitaire_env._seam.hint import STAGE_ROWS, count_features
from solitaire_env._search.net_records import (
    CHOOSER,
    LAYERS,
    RERANKER,
    SCOUT,
    SHIPPED_RERANKERS,
    blank_record,
    blank_records,
    changed_rows,
    filled_in,
    under_prefix,
    with_prefix,
)
from solitaire_env._search.reranker.graph import FACT_ROWS, RANDOM_FACTS, kin_of
from solitaire_env._search.reranker.network import PASS, Network
from solitaire_env._search.reranker.shortlist import SHORTLIST, Kit
from solitaire_env._search.turn import new_turns

NETWORK_LAYERS = ("embedding", "rounds", "head", "head_bias", "output", "output_bias")


class Reranker:
    """A network and its scout, which start as zeros."""

    def __init__(self, rules: Rules) -> None:
        if rules.build is None:
            raise SolitaireError(f"a reranker is for a game that builds on piles, and {rules.title} has none")
        self._rules, self.scouts = rules, blank_record(rules)
        self.networks = blank_records(record_dtype(Network, rows=FACT_ROWS + count_features(rules)))
        self.networks["kin"], self.scouts["present"], self.scouts["is_chooser"] = kin_of(SUITS_ON[rules.build]), 1, 1

    @property
    def layers(self) -> dict[str, Array]:
        network = {RERANKER + name: self.networks[name][0] for name in NETWORK_LAYERS}
        return network | {SCOUT + name: self.scouts[name][0] for name in LAYERS}

    def kit(self, nets: Array) -> Kit:
        """With new working space, so each thread needs its own."""
        shortlists, passes = np.empty(1, SHORTLIST), np.empty(1, PASS)
        shortlists["spent"] = 0
        return Kit(self.networks, self.scouts, nets, new_turns(self._rules, 1), shortlists, passes)


def untrained_reranker(rules: Rules, teacher: Mapping[str, Array], seed: int) -> dict[str, Array]:
    """Its layers. The scout starts as the net that searches turns in `teacher`."""
    layers, rng = Reranker(rules).layers, np.random.default_rng(seed)
    embedding = layers[RERANKER + "embedding"]
    embedding[RANDOM_FACTS] = rng.normal(0, 0.2, embedding[RANDOM_FACTS].shape)
    embedding[FACT_ROWS : FACT_ROWS + STAGE_ROWS] = 0.3  # so that the sum of the features starts above its ReLU's zero
    for name in ("rounds", "head", "output"):
        layers[RERANKER + name][:] = rng.normal(0, 0.045, layers[RERANKER + name].shape)
    return layers | {SCOUT + name: teacher.get(CHOOSER + name, teacher[name]) for name in LAYERS}


def as_shipped(rules: Rules, layers: Mapping[str, Array]) -> dict[str, Array]:
    """A reranker's own layers, of those of its net. It leaves out the rows of embeddings that are as they began."""
    shipped: dict[str, Array] = {}
    for prefix, began in _first_embeddings(rules, layers).items():
        shipped |= with_prefix(prefix, changed_rows(under_prefix(prefix, layers), began))
    return shipped


def has_shipped_reranker(rules: Rules) -> bool:
    return (SHIPPED_RERANKERS / f"{rules.built_in}.safetensors").exists()


def shipped_reranker(rules: Rules, teacher: Mapping[str, Array]) -> dict[str, Array]:
    """Its layers, given those of the nets that it learnt from."""
    stored = read_weights(SHIPPED_RERANKERS / f"{rules.built_in}.safetensors").tensors
    layers: dict[str, Array] = {}
    for prefix, began in _first_embeddings(rules, teacher).items():
        layers |= with_prefix(prefix, filled_in(under_prefix(prefix, stored), began))
    return layers


def _first_embeddings(rules: Rules, teacher: Mapping[str, Array]) -> dict[str, Array]:
    """By prefix, as training from seed 0 begins, at the precision that nets ship in."""
    first = untrained_reranker(rules, teacher, 0)
    return {prefix: first[prefix + "embedding"].astype(np.float16) for prefix in (RERANKER, SCOUT)}
