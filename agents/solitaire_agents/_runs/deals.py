"""The `deals` that a run is limited to: training deals by number, and positions, which a config holds as text."""

import itertools
import json
import os
from collections.abc import Iterable, Mapping
from typing import Any

from solitaire_env import TRAINING_DEALS, Game, Rules, Simulator, SolitaireError
from solitaire_env._plumbing.errors import brief, check_integer
from solitaire_env._plumbing.files import blame, read_entries

_MOST_DEALS = 100_000


def check_deals(what: str, deals: Any) -> tuple[int | str, ...]:
    is_list = isinstance(deals, Iterable) and not isinstance(deals, str | bytes | Mapping)
    listed = list(itertools.islice(deals, _MOST_DEALS + 1)) if is_list else []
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
        is_text = deal.lstrip().startswith("{") or "\n" in deal
        entries = [(f"deals[{index}]", deal)] if is_text else list(read_entries(deal))
        if not entries:
            raise SolitaireError(f"{deal} holds no position")
        for where, entry in entries:
            with blame(where):
                game = Game.from_position(rules, entry)
                simulator.start([game])  # which refuses a position with unknown cards
            read.append(json.dumps(game.position()))
    return read
