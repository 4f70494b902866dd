"""Training deals that the solver wins quickly: the shipped lists, and a search for any other game's."""

import functools
import itertools
from collections.abc import Iterable
from pathlib import Path

from solitaire_env._core.deals import TRAINING_DEALS
from solitaire_env._core.rules import Rules
from solitaire_env._game.game import Game
from solitaire_env._plumbing.errors import SolitaireError
from solitaire_env._plumbing.files import read_json
from solitaire_env._search.solver import solve

_SHIPPED = Path(__file__).parent.parent / "data" / "winnable"
_POSITIONS, _TRIED = 20_000, 1000


@functools.cache
def winnable_deals(rules: Rules) -> tuple[int, ...]:
    if rules.built_in is None:
        return first_won(rules, TRAINING_DEALS[:_TRIED], _TRIED)
    return tuple(read_json(_SHIPPED / f"{rules.built_in}.json")["deals"])


def first_won(rules: Rules, deals: Iterable[int], most: int) -> tuple[int, ...]:
    tried = list(deals)
    won = (deal for deal in tried if solve(Game(rules, deal), _POSITIONS).verdict == "won")
    if not (found := tuple(itertools.islice(won, most))):
        raise SolitaireError(f"the solver won none of {len(tried):,} deals of {rules.title} in a quick search")
    return found
