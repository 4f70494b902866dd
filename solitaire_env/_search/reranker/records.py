"""A reranker's weights, as the records that kernels read."""

import functools
from collections.abc import Mapping

import numpy as np

from solitaire_env._core.rules import Rules
from solitaire_env._core.weights import read_weights
from solitaire_env._jit.declare import record_dtype
from solitaire_env._plumbing.arrays import Array
from solitaire_env._seam.hint import STAGE_ROWS, count_features
from solitaire_env._search.net_records import (
    RERANKER,
    SHIPPED_RERANKERS,
    blank_record,
    blank_records,
    changed_rows,
    filled_in,
    shipped_name,
    under_prefix,
    with_prefix,
)
from solitaire_env._search.reranker.graph import FACT_ROWS, RANDOM_FACTS, kin_of
from solitaire_env._search.reranker.network import PASS, Network
from solitaire_env._search.reranker.shortlist import SHORTLIST, RerankingPlayer
from solitaire_env._search.turn import spare_turn

NETWORK_LAYERS = ("embedding", "rounds", "head", "head_bias", "output", "output_bias")


class Reranker:
    """`nets` are the value net and any chooser. The network starts as zeros."""

    def __init__(self, rules: Rules, nets: Array) -> None:
        self._rules, self._nets = rules, nets
        self.networks = blank_records(record_dtype(Network, rows=FACT_ROWS + count_features(rules)))
        self.networks["kin"] = kin_of(rules)

    @property
    def layers(self) -> dict[str, Array]:
        return {RERANKER + name: self.networks[name][0] for name in NETWORK_LAYERS}

    @functools.cached_property
    def _scouts(self) -> Array:
        """Only a chooser's search marks dead ends, so a value net that has none is copied to make one."""
        if len(self._nets) > 1:
            return self._nets[-1:]
        scouts = blank_records(self._nets.dtype)
        scouts[:], scouts["is_chooser"] = self._nets, True
        return scouts

    def player(self, width: int, shortlisted: int, *, for_rollouts: bool = False) -> RerankingPlayer:
        """With working space, so each thread needs its own."""
        turn = spare_turn(self._rules, for_rollouts=for_rollouts)
        space = (turn, np.empty(1, SHORTLIST), np.empty(1, PASS), np.zeros(1, np.int64))
        return RerankingPlayer(self.networks, self._scouts, width, shortlisted, *space)


def untrained_reranker(rules: Rules, seed: int) -> dict[str, Array]:
    """Its layers."""
    layers, rng = Reranker(rules, blank_record(rules)).layers, np.random.default_rng(seed)
    embedding = layers[RERANKER + "embedding"]
    embedding[RANDOM_FACTS] = rng.normal(0, 0.2, embedding[RANDOM_FACTS].shape)
    embedding[FACT_ROWS : FACT_ROWS + STAGE_ROWS] = 0.3  # so that the sum of the features starts above its ReLU's zero
    for name in ("rounds", "head", "output"):
        layers[RERANKER + name][:] = rng.normal(0, 0.045, layers[RERANKER + name].shape)
    return layers


def as_shipped(rules: Rules, layers: Mapping[str, Array]) -> dict[str, Array]:
    """A reranker's own layers, of those of its net. Of the embedding, it keeps only the rows that changed, as bytes."""
    own = changed_rows(under_prefix(RERANKER, layers), _first_embedding(rules))
    scales = np.abs(own["embedding"]).max(axis=1, keepdims=True).astype(np.float32) / 127
    own |= {"embedding": np.rint(own["embedding"] / scales).astype(np.int8), "scales": scales}
    return with_prefix(RERANKER, own)


def has_shipped_reranker(rules: Rules) -> bool:
    return (SHIPPED_RERANKERS / f"{shipped_name(rules)}.safetensors").exists()


def shipped_reranker(rules: Rules) -> dict[str, Array]:
    """Its layers."""
    stored = under_prefix(RERANKER, read_weights(SHIPPED_RERANKERS / f"{shipped_name(rules)}.safetensors").tensors)
    stored["embedding"] = stored["embedding"] * stored.pop("scales")
    return with_prefix(RERANKER, filled_in(stored, _first_embedding(rules)))


def _first_embedding(rules: Rules) -> Array:
    """As training from seed 0 begins, at the precision that nets ship in."""
    return untrained_reranker(rules, 0)[RERANKER + "embedding"].astype(np.float16)
