"""The rules as a family's value net sees them.

Such a net has a game's features, and after those a row of embeddings for each value of each fact about the rules. A
game's facts never change, so their sum can be added beforehand to the rows of which every position has exactly one.
That leaves an ordinary net for the game, which costs no more to run. A trained net depends on every number here.
"""

from collections.abc import Mapping

import numpy as np

from solitaire_env._core.rules import CHOICES, Rules
from solitaire_env._plumbing.arrays import Array
from solitaire_env._plumbing.errors import SolitaireError
from solitaire_env._seam.hint import STAGE_ROWS, count_features
from solitaire_env._seam.required import list_places

_VALUES = 16
RULE_ROWS = 18 * _VALUES


def rule_rows(rules: Rules) -> Array:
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
    table, features = np.asarray(family_layers.get("embedding", ()), np.float32), count_features(rules)
    if table.ndim != 2 or len(table) != features + RULE_ROWS:
        raise SolitaireError(f"the weights are not those of a value net for the {rules.family} family")
    embedding = table[:features].copy()
    embedding[:STAGE_ROWS] += table[rule_rows(rules)].sum(axis=0)
    return {**family_layers, "embedding": embedding}
