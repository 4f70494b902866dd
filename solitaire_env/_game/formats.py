"""Telling a position's format by its content, and turning other programs' formats into ours.

ShootMe's solvers write a Klondike deal as three digits for each card, in the order of dealing. The other formats
have modules of their own.
"""

import re
from collections.abc import Mapping
from typing import Any

from solitaire_env._core.cards import RANKS, SUITS
from solitaire_env._core.catalogue import game_called
from solitaire_env._core.rules import Rules, listed_name
from solitaire_env._game.board_text import from_board_text, from_pack, is_pack
from solitaire_env._game.solvitaire import SOLVITAIRE_PILES, from_solvitaire
from solitaire_env._plumbing.errors import SolitaireError, brief, plain_name
from solitaire_env._plumbing.files import checked_text, parse_json, unfenced

_PILES = 7


def from_digits(digits: str, rules: Rules) -> dict[str, Any]:
    """The same position in our format, for `read_board` to check."""
    if len(digits) != 3 * 52:
        raise SolitaireError(f"a deal in ShootMe's format has 156 digits, and this has {len(digits):,}")
    if [len(pile) for pile in rules.piles] != [*range(1, _PILES + 1)] or rules.stock != 24:
        raise SolitaireError(f"ShootMe's digits are a deal of Klondike, which does not fit {rules.title}")
    cards = []
    for start in range(0, len(digits), 3):
        rank, suit = int(digits[start : start + 2]), int(digits[start + 2])
        if not (1 <= rank <= 13 and 1 <= suit <= 4):
            raise SolitaireError(
                f"card {start // 3}, {digits[start : start + 3]}, must be a rank from 01 to 13 and a suit from 1 to 4"
            )
        cards.append(RANKS[rank - 1] + SUITS[suit - 1])
    tableau: list[list[str]] = [[] for _ in range(_PILES)]
    for row in range(_PILES):
        for pile in range(row, _PILES):
            tableau[pile].append(("#" if rules.piles[pile][row] == "D" else "") + cards.pop(0))
    return {"tableau": tableau, "stock": cards[::-1]}


def in_our_format(rules: Rules, position: Any, *, may_be_line: bool = True) -> Any:
    if isinstance(position, str):
        text = checked_text(position, "the position").lstrip("\ufeff")
        text = unfenced(text, "the position")
        if text.lstrip().startswith(("{", "[")):
            return in_our_format(rules, parse_json(text, "the position"), may_be_line=may_be_line)
        if "{" in text:
            raise SolitaireError(f"the position has {brief(text.partition('{')[0].strip())} before its JSON")
        if re.fullmatch(r"\s*[0-9][0-9\s]*", text):
            return from_digits("".join(text.split()), rules)
        if is_pack(text, rules):
            return from_pack(text, rules)
        if len(text.split()) < 2:
            raise SolitaireError(f"{brief(position)} is not a position. To read a file, use read_position(path, game)")
        return from_board_text(text, rules)
    if may_be_line and isinstance(position, Mapping) and "start" in position:
        check_game(rules, position.get("game"))  # its other keys are notes, as in a report's games.jsonl
        return in_our_format(rules, position["start"], may_be_line=False)
    is_solvitaires = isinstance(position, Mapping) and SOLVITAIRE_PILES in position
    return from_solvitaire(position, rules) if is_solvitaires else position


def check_game(rules: Rules, game: Any) -> None:
    is_its_own = isinstance(game, str) and plain_name(game) == plain_name(rules.name)
    is_listed = isinstance(game, str) and not is_its_own and (game_called(game) or "") == listed_name(rules)
    if game is not None and not (is_its_own or is_listed):
        raise SolitaireError(f"the position is for the game {brief(game)}, not for {rules.name}")
