"""Value nets as the records that kernels read, and where their first weights come from: a seed, or shipped files.

Such a net's table of embeddings has a game's features, and then more rows that the rules select:

- a row for each value of each fact about the rules;
- for each unusual style of game, a correction to every feature, since a feature can mean something else there.

A game's rules never change, so those rows can be added in beforehand: the facts to the rows of which every position has
exactly one, and each correction to its feature. That leaves an ordinary net for the game, which costs no more to run. A
trained net depends on every number here.
"""

import functools
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from solitaire_env._core.catalogue import file_of
from solitaire_env._core.rules import CHOICES, REFILLS, Rules, load_rules
from solitaire_env._core.weights import read_weights
from solitaire_env._jit.declare import record_dtype
from solitaire_env._plumbing.arrays import Array
from solitaire_env._plumbing.errors import SolitaireError
from solitaire_env._seam.hint import STAGE_ROWS, count_features, first_weights
from solitaire_env._seam.required import list_places
from solitaire_env._search.value import WIDTH, Net

_VALUES = 16
_CHOSEN_KEYS = ("build", "moves", "empty", "home", "remove", "clear")
_TAKEBACKS, _WRAP = 7, 8  # among the facts
_STYLES = 2


def count_extra_rows(rules: Rules) -> int:
    return _VALUES * len(_facts_of(rules)) + _STYLES * count_features(rules)


def correction_offset(rules: Rules) -> int:
    """How far after each feature's row this game's correction to it lies, or 0 if the game has no unusual style."""
    styles = (
        rules.home == "runs" or rules.remove == "pairs" or (bool(rules.piles) and rules.passes == "unlimited"),
        rules.moves == "groups" or (rules.moves == "one-card" and not rules.cells),
    )
    return _VALUES * len(_facts_of(rules)) + (1 + styles.index(True)) * count_features(rules) if any(styles) else 0


def fact_rows(rules: Rules) -> Array:
    """A large game gets one more row for each way in which it is so, from the values that two flags never have."""
    facts = _facts_of(rules)
    rows = [*_VALUES * np.arange(len(facts)) + facts]
    rows += [_VALUES * _TAKEBACKS + rules.decks] * (rules.decks > 2)
    rows += [_VALUES * _WRAP + len(rules.piles) // 2] * (len(rules.piles) > 13)
    return (count_features(rules) + np.array(rows)).astype(np.int16)


def _facts_of(rules: Rules) -> list[int]:
    """Counts stop where the generator's do, so that a net of generated games takes a larger one for their largest."""
    dealt = "".join(place.dealt for place in list_places(rules))
    facts = [
        *(min(rules.decks, 2), rules.suits, min(len(rules.piles), 13), min(rules.cells, 6), min(rules.reserve // 4, 5)),
        0 if rules.draw == "row" else min(rules.draw, 3),
        0 if rules.passes == "unlimited" else min(rules.passes, 3),
        *(rules.takebacks, rules.wrap, 12 * rules.stock // rules.cards, 12 * dealt.count("D") // rules.cards),
        min(len(dealt) // max(len(rules.piles), 1), 10),
        *((None, *CHOICES[key]).index(getattr(rules, key)) for key in _CHOSEN_KEYS),
    ]
    if rules.family != "general":
        return facts
    facts += [(None, *CHOICES[key]).index(getattr(rules, key)) for key in ("start_home", "reserve_is")]
    refills = sum(1 << REFILLS.index(source) for source in rules.refill)
    return [*facts, refills, rules.draw_over_empty, rules.kings_under]


def layers_for_game(family_layers: Mapping[str, Array], rules: Rules) -> dict[str, Array]:
    table, features = np.asarray(family_layers.get("embedding", ())), count_features(rules)
    if table.ndim != 2 or len(table) != features + count_extra_rows(rules):
        raise SolitaireError(f"the weights are not those of a value net for the {rules.family} family")
    embedding = table[:features].astype(np.float32)
    if offset := correction_offset(rules):
        embedding += table[offset : offset + features]
    embedding[:STAGE_ROWS] += table[fact_rows(rules)].sum(axis=0, dtype=np.float32)
    return {**family_layers, "embedding": embedding}


LAYERS = ("embedding", "hidden", "hidden_bias", "output", "output_bias")
CHOOSER, RERANKER = "chooser.", "reranker."  # before the names of their layers
VEGAS = "vegas"  # it pays for each card home and nothing more for a win, so a new net for it plays for cards
FOR_CARDS = "plays_for_cards"  # a layer of one number, which only such a net has
SHIPPED_NETS = Path(__file__).parent.parent / "data" / "nets"
SHIPPED_CHOOSERS = SHIPPED_NETS.parent / "choosers"
SHIPPED_RERANKERS = SHIPPED_NETS.parent / "rerankers"
SHIPPED_FAMILY_NETS = SHIPPED_NETS.parent / "family-nets"
_CACHE_LINE = 64
_HEADROOM = 6  # keeps a sum of rules of thumb above zero, where a ReLU lets it pass


def blank_record(rules: Rules, count: int = 1, *, extra_rows: int = 0) -> Array:
    return blank_records(record_dtype(Net, feature_rows=max(count_features(rules), 1) + extra_rows), count)


def blank_records(dtype: np.dtype[Any], count: int = 1) -> Array:
    """Zeroed `Net` records whose rows start on cache lines."""
    memory = np.zeros(count * dtype.itemsize + _CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % _CACHE_LINE
    return memory[start : start + count * dtype.itemsize].view(dtype)


def copy_layers(given: Mapping[str, Array], own: Mapping[str, Array]) -> None:
    for name, weights in own.items():
        if name not in given or np.shape(given[name]) != weights.shape:
            raise SolitaireError(f"a value net needs a layer {name!r} of shape {weights.shape}")
        weights[:] = given[name]


@functools.lru_cache(maxsize=256)
def shipped_name(rules: Rules) -> str | None:
    """The name under which nets of its own ship for a game, if any do."""
    if rules.built_in or rules.family != "talon":  # reading Vegas's rules would load that family
        return rules.built_in
    return VEGAS if rules == load_rules(file_of(VEGAS)) else None


def shipped_layers(game: str) -> dict[str, Array]:
    stored = read_weights(SHIPPED_NETS / f"{game}.safetensors")
    layers = filled_in(stored.tensors, first_embedding(stored.rules))
    if (path := SHIPPED_CHOOSERS / f"{game}.safetensors").exists():
        chooser = filled_in(read_weights(path).tensors, layers["embedding"])  # which starts as the value net
        layers |= with_prefix(CHOOSER, chooser)
    return layers


def shipped_family_layers(rules: Rules) -> dict[str, Array] | None:
    """Those of its family's net, as they are for this game, if such a net ships."""
    path = SHIPPED_FAMILY_NETS / f"{rules.family}.safetensors"
    if not path.exists():
        return None
    return layers_for_game(filled_in(read_weights(path).tensors, first_embedding(rules, of_family=True)), rules)


def with_prefix(prefix: str, layers: Mapping[str, Array]) -> dict[str, Array]:
    return {prefix + name: layer for name, layer in layers.items()}


def under_prefix(prefix: str, layers: Mapping[str, Array]) -> dict[str, Array]:
    return {name.removeprefix(prefix): layer for name, layer in layers.items() if name.startswith(prefix)}


def first_embedding(rules: Rules, *, of_family: bool = False) -> Array:
    """As training from seed 0 begins, at the precision that nets ship in."""
    layers = (untrained_family_layers if of_family else untrained_layers)(rules, np.random.default_rng(0))
    return layers["embedding"].astype(np.float32).astype(np.float16)


def changed_rows(layers: Mapping[str, Array], first: Array) -> dict[str, Array]:
    """A net as it ships. Most features never occur in a given game, so it leaves out the rows that did not change."""
    rows = np.flatnonzero((layers["embedding"] != first).any(axis=1)).astype(np.int16)
    return {**layers, "rows": rows, "embedding": layers["embedding"][rows]}


def filled_in(stored: Mapping[str, Array], first: Array) -> dict[str, Array]:
    embedding = first.copy()
    embedding[stored["rows"]] = stored["embedding"]
    return {name: layer for name, layer in stored.items() if name != "rows"} | {"embedding": embedding}


def untrained_family_layers(rules: Rules, rng: np.random.Generator) -> dict[str, Array]:
    layers = untrained_layers(rules, rng)
    return layers | {"embedding": np.pad(layers["embedding"], ((0, count_extra_rows(rules)), (0, 0)))}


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
