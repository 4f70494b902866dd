"""The rules as a family's value net sees them.

Such a net's table of embeddings has a game's features, and then more rows that the rules select:

- a row for each value of each fact about the rules;
- for each unusual style of game, a correction to every feature, since a feature can mean something else there.

A game's rules never change, so those rows can be added in beforehand: the facts to the rows of which every position has
exactly one, and each correction to its feature. That leaves an ordinary net for the game, which costs no more to run. A
trained net depends on every number here.
"""

from collections.abc import Mapping

import numpy as np

from solitaire_env._core.rules import CHOICES, Rules
from solitaire_env._plumbing.arrays import Array
from solitaire_env._plumbing.errors import SolitaireError
from solitaire_env._seam.hint import STAGE_ROWS, count_features
from solitaire_env._seam.required import list_places

_VALUES = 16
_FACT_ROWS = 18 * _VALUES
_STYLES = 2


def count_extra_rows(rules: Rules) -> int:
    return _FACT_ROWS + _STYLES * count_features(rules)


def correction_offset(rules: Rules) -> int:
    """How far after each feature's row this game's correction to it lies, or 0 if the game has no unusual style."""
    styles = (
        rules.home == "runs" or rules.remove == "pairs" or (bool(rules.piles) and rules.passes == "unlimited"),
        rules.moves == "groups" or (rules.moves == "one-card" and not rules.cells),
    )
    return _FACT_ROWS + (1 + styles.index(True)) * count_features(rules) if any(styles) else 0


def fact_rows(rules: Rules) -> Array:
    """Counts stop where the generator's do, so that a larger game is taken for the largest that the net has met."""
    dealt = "".join(place.dealt for place in list_places(rules))
    facts = [
        *(min(rules.decks, 2), rules.suits, min(len(rules.piles), 13), min(rules.cells, 6), min(rules.reserve // 4, 5)),
        0 if rules.draw == "row" else min(rules.draw, 3),
        0 if rules.passes == "unlimited" else min(rules.passes, 3),
        *(rules.takebacks, rules.wrap, 12 * rules.stock // rules.cards, 12 * dealt.count("D") // rules.cards),
        min(len(dealt) // max(len(rules.piles), 1), 10),
        *((None, *choices).index(getattr(rules, key)) for key, choices in CHOICES.items()),
    ]
    return (count_features(rules) + _VALUES * np.arange(len(facts)) + facts).astype(np.int16)


def layers_for_game(family_layers: Mapping[str, Array], rules: Rules) -> dict[str, Array]:
    table, features = np.asarray(family_layers.get("embedding", ())), count_features(rules)
    if table.ndim != 2 or len(table) != features + count_extra_rows(rules):
        raise SolitaireError(f"the weights are not those of a value net for the {rules.family} family")
    embedding = table[:features].astype(np.float32)
    if offset := correction_offset(rules):
        embedding += table[offset : offset + features]
    embedding[:STAGE_ROWS] += table[fact_rows(rules)].sum(axis=0, dtype=np.float32)
    return {**family_layers, "embedding": embedding}
