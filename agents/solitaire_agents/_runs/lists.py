"""The lists that a run may be given, which a config holds as text: its `games`, and the `deals` that it keeps to."""

import hashlib
import itertools
import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from solitaire_env import TRAINING_DEALS, Game, Rules, Simulator, SolitaireError, load_rules, rule_set
from solitaire_env._for_agents import SPLITS, is_list, listed_name, load_games, names_rule_set
from solitaire_env._plumbing.errors import brief, check_integer
from solitaire_env._plumbing.files import blame, parse_json, read_entries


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
    is_named = listed_name(rules) == rules.name or (rules.name.startswith("generated-") and _is_generated(rules))
    return rules.name if is_named else json.dumps(rules.to_dict())


def _is_generated(rules: Rules) -> bool:
    try:
        return not Path(rules.name).exists() and load_rules(rules.name) == rules
    except SolitaireError:
        return False


def read_games(games: Iterable[str], family: str | None = None) -> tuple[Rules, ...]:
    sources = [parse_json(game, "the rules in games") if _is_json(game) else game for game in games]
    return tuple(rules for rules in load_games(sources) if family in (None, rules.family))


def without_files(games: Iterable[str]) -> tuple[str, ...]:
    """With each file replaced by its rules, so that a run's record is whole."""
    return tuple(game if names_rule_set(game) or _is_json(game) else _as_text(load_rules(game)) for game in games)


def _is_json(text: str) -> bool:
    return text.lstrip().startswith("{")


def describe_games(games: tuple[str, ...]) -> str:
    """A rule set's name, or else words that tell one list from another."""
    if len(games) == 1 and names_rule_set(games[0]):
        return games[0]
    return f"{len(read_games(games)):,} games ({hashlib.sha256(repr(games).encode()).hexdigest()[:12]})"


_MOST_DEALS = 100_000


def check_deals(what: str, deals: Any) -> tuple[int | str, ...]:
    listed = list(itertools.islice(deals, _MOST_DEALS + 1)) if is_list(deals) else []
    if not 0 < len(listed) <= _MOST_DEALS:
        raise SolitaireError(
            f"{what} must list from 1 to {_MOST_DEALS:,} deal numbers or positions, not {brief(deals)}"
        )
    return tuple(_checked(what, deal) for deal in listed)


def _checked(what: str, deal: Any) -> int | str:
    if isinstance(deal, Game | Mapping):
        return json.dumps(deal.position() if isinstance(deal, Game) else dict(deal), default=str)
    if isinstance(deal, str | os.PathLike):
        return os.fspath(deal)
    return check_integer(f"each of {what}, being a training deal,", deal, TRAINING_DEALS[0], TRAINING_DEALS[-1])


def read_positions(deals: Iterable[int | str], rules: Rules) -> list[int | str]:
    """With each position checked, and each file replaced by its positions, so that a run's record is whole."""
    simulator, read = Simulator(rules), list[int | str]()
    for index, deal in enumerate(deals):
        if isinstance(deal, int):
            read.append(deal)
            continue
        is_text = _is_json(deal) or "\n" in deal
        entries = [(f"deals[{index}]", deal)] if is_text else list(read_entries(deal))
        if not entries:
            raise SolitaireError(f"{deal} holds no position")
        for where, entry in entries:
            with blame(where):
                game = Game.from_position(rules, entry)
                simulator.start([game])  # which refuses a position with unknown cards
            read.append(json.dumps(game.position()))
    return read
