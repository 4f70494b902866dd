"""The frozen lists of generated games, and what may be given as several games."""

import functools
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from solitaire_env._core.catalogue import CATALOGUE
from solitaire_env._core.deals import SPLITS
from solitaire_env._core.rules import Rules, RulesSource, generate_rules, load_rules
from solitaire_env._plumbing.errors import SolitaireError, check_choice
from solitaire_env._plumbing.files import read_json

RULE_SETS = Path(__file__).parent.parent / "data" / "rule-sets.json"
RULE_SETS_FORMAT = 1

Games = RulesSource | Iterable[RulesSource]


def rule_set(split: str) -> tuple[Rules, ...]:
    """Generated games that are worth playing: the solver often wins them, and random play seldom does.

    The lists never change. No game is in two of them, and none is a built-in game.

    Args:
        split: "train" for 1,024 games, "validation" for 32, or "test" for 64.

    Raises:
        SolitaireError: For any other split.
    """
    return _listed(check_choice("the split", split, SPLITS))


@functools.cache
def _listed(split: str) -> tuple[Rules, ...]:
    return tuple(map(generate_rules, read_json(RULE_SETS)["games"][split]))


def names_rule_set(source: Any) -> bool:
    return isinstance(source, str) and source in (*SPLITS, "catalogue")


def is_list(games: Any) -> bool:
    return isinstance(games, Iterable) and not isinstance(games, str | bytes | Mapping)


def names_many(games: Any) -> bool:
    return is_list(games) or names_rule_set(games)


def load_games(games: Any) -> tuple[Rules, ...]:
    """From the name of a rule set, "catalogue", one game, or a list of those."""
    loaded: list[Rules] = []
    for source in games if is_list(games) else [games]:
        if names_rule_set(source):
            loaded += rule_set(source) if source in SPLITS else map(load_rules, CATALOGUE)
        else:
            loaded.append(load_rules(source))
    if not loaded:
        raise SolitaireError('give at least one game, or a rule set such as "train"')
    return tuple(loaded)
