"""Positions as JSON, to and from a `Board`. Other programs' formats are first turned into ours."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import Any

from solitaire_env._core.cards import CARD_NAMES, SUITS, Places, parse_card
from solitaire_env._core.family import family_of
from solitaire_env._core.moves import RESERVE, STOCK, WASTE
from solitaire_env._core.rules import Rules
from solitaire_env._core.state import FACE_DOWN
from solitaire_env._game.board_text import from_board_text
from solitaire_env._game.digits import from_digits
from solitaire_env._game.disorder import warn_of_disorder
from solitaire_env._game.solvitaire import SOLVITAIRE_PILES, from_solvitaire
from solitaire_env._game.unknown import UNKNOWN, Unknown
from solitaire_env._plumbing.errors import (
    AlreadyRead,
    SolitaireError,
    brief,
    check_format,
    check_integer,
    check_keys,
    plain_name,
)
from solitaire_env._plumbing.files import blame, checked_text, parse_json, unfenced
from solitaire_env._seam.board import Board

POSITION_FORMAT = 1
_KEYS = ("format", "game", "tableau", "cells", "reserve", "stock", "waste", "foundations", "redeals_used")
_MAX_REDEALS = 10**9
_UNKNOWN = 2 * FACE_DOWN  # until the missing cards are known

Position = dict[str, Any]
PositionSource = Mapping[str, Any] | str


def write_position(board: Board) -> Position:
    def names(cards: list[int]) -> list[str]:
        return ["#" * (card // FACE_DOWN) + CARD_NAMES[card % FACE_DOWN] for card in cards]

    places = board.places()
    cells = [None if card is None else CARD_NAMES[card] for card in places.cells]
    return {
        "tableau": [names(pile) for pile in places.tableau],
        **({"cells": cells} if cells else {}),
        "reserve": names(places.reserve),
        "stock": names(places.stock),
        "waste": names(places.waste),
        "foundations": dict(zip(SUITS, places.foundations, strict=True)),
        "redeals_used": places.redeals,
    }


def board_from(rules: Rules, position: PositionSource, use: str) -> Board:
    """For a use that must know every card."""
    board, unknown = lay_out(rules, position)
    unknown.refuse(use)
    return board


def _in_our_format(rules: Rules, position: Any, *, may_be_line: bool = True) -> Any:
    if isinstance(position, str):
        text = checked_text(position, "the position").lstrip("\ufeff")
        text = unfenced(text, "the position")
        if text.lstrip().startswith(("{", "[")):
            return _in_our_format(rules, parse_json(text, "the position"), may_be_line=may_be_line)
        if "{" in text:
            raise SolitaireError(f"the position has {brief(text.partition('{')[0].strip())} before its JSON")
        if re.fullmatch(r"\s*[0-9][0-9\s]*", text):
            return from_digits("".join(text.split()), rules)
        if len(text.split()) < 2:
            raise SolitaireError(f"{brief(position)} is not a position. To read a file, use read_position(path, game)")
        return from_board_text(text, rules)
    if may_be_line and isinstance(position, Mapping) and "start" in position:
        _check_game(rules, position.get("game"))  # its other keys are notes, as in a report's games.jsonl
        return _in_our_format(rules, position["start"], may_be_line=False)
    is_solvitaires = isinstance(position, Mapping) and SOLVITAIRE_PILES in position
    return from_solvitaire(position, rules) if is_solvitaires else position


def lay_out(rules: Rules, source: PositionSource) -> tuple[Board, Unknown]:
    """Check a position in any format, reachable or not. Any place that it leaves out is empty."""
    position = _in_our_format(rules, source)
    check_keys("the position", position, _KEYS, required=["tableau"])
    check_format("the position", position, POSITION_FORMAT)
    _check_game(rules, position.get("game"))
    tableau = _read_tableau(rules, position["tableau"])
    reserve, stock, waste = (_read_cards(place, position.get(place, [])) for place in ("reserve", "stock", "waste"))
    for place, name, cards in ((RESERVE, "reserve", reserve), (STOCK, "stock", stock), (WASTE, "waste", waste)):
        if cards and place not in family_of(rules).side_places(rules):
            raise SolitaireError(f"the position has a {name}, but {rules.title} has none")
    cells = _read_cells(rules, position.get("cells", [None] * rules.cells))
    heights = _read_foundations(rules, position.get("foundations", {}))
    most_redeals = _MAX_REDEALS if rules.passes == "unlimited" else rules.passes - 1
    redeals = check_integer(f"redeals_used in {rules.title}", position.get("redeals_used", 0), 0, most_redeals)

    home = [rank * 4 + suit for suit in range(4) for height in heights[suit] for rank in range(height)]
    in_cells = [card for card in cells if card is not None]
    placed = [card for cards in (*tableau, in_cells, reserve, stock, waste, home) for card in cards]
    missing = _check_pack(rules, [card % FACE_DOWN for card in placed if card != _UNKNOWN], placed.count(_UNKNOWN))
    unknown = Unknown(
        tuple((pile, at) for pile, cards in enumerate(tableau) for at, card in enumerate(cards) if card == _UNKNOWN),
        tuple(at for at, card in enumerate(stock) if card == _UNKNOWN),
    )
    if unknown.stock and redeals:
        raise SolitaireError(f"after a redeal the whole stock has been seen, so it cannot hold {UNKNOWN}")
    for pile, height in unknown.tableau:
        tableau[pile][height] = missing.pop() + FACE_DOWN
    for height in unknown.stock:
        stock[height] = missing.pop()
    board, places = Board(rules), Places(tableau, reserve, stock, waste, heights, redeals, cells)
    if not isinstance(source, AlreadyRead):
        warn_of_disorder(rules, places)
    board.family.lay_out(board, places)
    return board, unknown


def _check_game(rules: Rules, game: Any) -> None:
    names = {plain_name(name) for name in (rules.name, rules.built_in) if name}
    if game is not None and (not isinstance(game, str) or plain_name(game) not in names):
        raise SolitaireError(f"the position is for the game {brief(game)}, not for {rules.name}")


def _read_cards(place: str, names: Any, *, may_be_face_down: bool = False) -> list[int]:
    if not isinstance(names, list | tuple):
        raise SolitaireError(f"{place} must be a list of cards, not {brief(names)}")
    cards = []
    for index, name in enumerate(names):
        if isinstance(name, str) and name.strip().removeprefix("#") == UNKNOWN:
            if not may_be_face_down and place != "stock":
                raise SolitaireError(f"{place}, card {index}: only the stock and face-down cards can be {UNKNOWN}")
            cards.append(_UNKNOWN)
            continue
        face_down = isinstance(name, str) and name.strip().startswith("#")
        if face_down and not may_be_face_down:
            raise SolitaireError(f"{place}, card {index}: only a tableau card is marked face down, not {brief(name)}")
        try:
            cards.append(parse_card(name.strip()[1:]) + FACE_DOWN if face_down else parse_card(name))
        except SolitaireError as error:
            raise SolitaireError(f"{place}, card {index}: {error}") from None
    return cards


def _read_tableau(rules: Rules, piles: Any) -> list[list[int]]:
    if not isinstance(piles, list | tuple):
        raise SolitaireError(f"tableau must be a list of piles, not {brief(piles)}")
    if len(piles) != len(rules.piles):
        raise SolitaireError(f"the tableau has {len(piles)} piles, but {rules.title} has {len(rules.piles)}")
    tableau = [_read_cards(f"tableau pile {index}", pile, may_be_face_down=True) for index, pile in enumerate(piles)]
    for index, pile in enumerate(tableau):
        if pile and pile[-1] >= FACE_DOWN:
            raise SolitaireError(f"tableau pile {index} has a face-down card on top (piles run bottom to top)")
    return tableau


def _read_cells(rules: Rules, cells: Any) -> list[int | None]:
    if not isinstance(cells, list | tuple) or len(cells) != rules.cells:
        raise SolitaireError(f"{rules.title} has {rules.cells} cells, each a card or null, not {brief(cells)}")
    with blame("cells"):
        return [None if name is None else parse_card(name) for name in cells]


def _read_foundations(rules: Rules, foundations: Any) -> list[list[int]]:
    check_keys("foundations", foundations, tuple(SUITS))
    heights = []
    for suit, copies in zip(SUITS, rules._copies, strict=True):
        listed = foundations.get(suit, [0] * copies)
        if not isinstance(listed, list | tuple) or len(listed) != copies:
            each = "deck" if rules.suits == 4 else "copy of the suit"
            raise SolitaireError(f"foundations {suit} must list one height per {each} ({copies}), not {brief(listed)}")
        checked = [check_integer(f"a height in foundations {suit}", height, 0, 13) for height in listed]
        if rules.home == "runs" and set(checked) - {0, 13}:
            raise SolitaireError(f"only whole runs go home in {rules.title}, so foundations {suit} must be 0 or 13")
        heights.append(sorted(checked, reverse=True))
    return heights


def _check_pack(rules: Rules, cards: list[int], unknown: int) -> list[int]:
    """Returns the cards that are missing, one for each that is unknown."""
    counts, copies = Counter(cards), rules._copies
    absent = [card for card in range(52) for _ in range(copies[card % 4] - counts[card])]
    missing = [CARD_NAMES[card] for card in dict.fromkeys(absent) if not unknown]
    extra = [f"{CARD_NAMES[card]} ({counts[card]} times)" for card in range(52) if counts[card] > copies[card % 4]]
    faults = [f"{fault}: {', '.join(names)}" for fault, names in (("missing", missing), ("too often", extra)) if names]
    if unknown and unknown != len(absent):
        faults.append(f"it has {UNKNOWN} for {unknown} cards, but lacks {len(absent)}")
    if faults:
        card = {4: "card", 2: "heart and spade", 1: "spade"}[rules.suits]
        raise SolitaireError(
            f"the position must hold {copies[-1]} of each {card}, foundations included; {'; '.join(faults)}"
        )
    return absent
