"""`read_position`, for files."""

import itertools
from collections.abc import Mapping

from solitaire_env._core.rules import RulesSource, load_rules
from solitaire_env._game.game import Game
from solitaire_env._game.position import Position
from solitaire_env._plumbing.errors import SolitaireError
from solitaire_env._plumbing.files import PathLike, blame, read_entries


def read_position(path: PathLike, rules: RulesSource | None = None) -> Position:
    """Read a position from a file in any format, which is told by its content.

    Args:
        path: Our JSON or Solvitaire's, the board text of PySolFC, fc-solve and black-hole-solver, ShootMe's 156
            digits, or the 52 cards of mchung94's solvers.
        rules: A game's name, the path of its rules file, or its `Rules`. Our JSON may name its own game instead.

    Returns:
        The position, checked, as `Game.position` gives it.

    Raises:
        SolitaireError: If the file cannot be read, is not of this game, or holds several positions.
    """
    entries = list(itertools.islice(read_entries(path), 2))
    if len(entries) != 1:
        raise SolitaireError(f"{path} holds {'several positions' if entries else 'no position'}, and one is needed")
    where, entry = entries[0]
    rules = entry.get("game") if rules is None and isinstance(entry, Mapping) else rules
    if rules is None:
        raise SolitaireError(f"{path} does not name its game, so give that too")
    checked = load_rules(rules)
    with blame(where):
        return Game.from_position(checked, entry).position()
