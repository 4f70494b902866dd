"""The `games` of a run on many. A config holds each as text: a name, a rule set, a path, or its rules as JSON."""

import hashlib
import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from solitaire_env import Rules, SolitaireError, load_rules, rule_set
from solitaire_env._for_agents import SPLITS, is_list, load_games, names_rule_set
from solitaire_env._plumbing.errors import brief
from solitaire_env._plumbing.files import parse_json


def check_games(what: str, games: Any) -> tuple[str, ...]:
    listed = list(games) if is_list(games) else [games]
    if not listed or not all(isinstance(game, str | os.PathLike | Rules | Mapping) for game in listed):
        raise SolitaireError(f'{what} must be a rule set such as "train", or a list of games, not {brief(games)}')
    texts = tuple(game if isinstance(game, str) else _as_text(load_rules(game)) for game in listed)
    for split in SPLITS if texts[0].startswith("generated-") else ():  # so that a run on one is known as such
        if texts == tuple(rules.name for rules in rule_set(split)):
            return (split,)
    return texts


def _as_text(rules: Rules) -> str:
    is_named = rules.built_in == rules.name or (rules.name.startswith("generated-") and _is_generated(rules))
    return rules.name if is_named else json.dumps(rules.to_dict())


def _is_generated(rules: Rules) -> bool:
    try:
        return not Path(rules.name).exists() and load_rules(rules.name) == rules
    except SolitaireError:
        return False


def read_games(games: Iterable[str], family: str | None = None) -> tuple[Rules, ...]:
    sources = [parse_json(game, "the rules in games") if game.lstrip().startswith("{") else game for game in games]
    return tuple(rules for rules in load_games(sources) if family in (None, rules.family))


def without_files(games: Iterable[str]) -> tuple[str, ...]:
    """With each file replaced by its rules, so that a run's record is whole."""
    return tuple(game if names_rule_set(game) else _as_text(read_games([game])[0]) for game in games)


def describe_games(games: tuple[str, ...]) -> str:
    """A rule set's name, or else words that tell one list from another."""
    if len(games) == 1 and names_rule_set(games[0]):
        return games[0]
    return f"{len(read_games(games)):,} games ({hashlib.sha256(repr(games).encode()).hexdigest()[:12]})"
