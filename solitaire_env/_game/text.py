"""A position, and the rules, in words."""

import itertools

import numpy as np

from solitaire_env._core.cards import CARD_NAMES, RANKS, UNSEEN, name_card
from solitaire_env._core.foundations import foundation_tops
from solitaire_env._core.places import FOUNDATION, HOMES, IN_A_SLOT, KIND_OF, STOCK, WASTE, Stacks, name_of
from solitaire_env._core.rules import Rules
from solitaire_env._seam.board import Board
from solitaire_env._seam.people import describe_notation
from solitaire_env._seam.required import describe_rules, list_places

_CARDS = "A card is a rank (T is ten) and a suit, such as TH; ## is face down. Rows list cards bottom to top."
_SLOT_WIDTH = 8


def describe_game(rules: Rules) -> str:
    return "\n".join([describe_rules(rules), _CARDS, describe_notation(rules)])


def show_board(board: Board, *, peek: bool = False) -> str:
    """All that a fair player knows, or with `peek` every card. Each row lists its cards bottom to top."""
    rules, stacks = board.rules, board.stacks(peek=peek)
    places = [place.number for place in list_places(rules)]
    unmarked = [place.number for place in list_places(rules) if place.mark is None]
    heading = f"{rules.title}: {board.home} of {rules.goal} cards home"
    if WASTE in places:
        heading += f", redeals left: {'unlimited' if rules.passes == 'unlimited' else rules.passes - 1 - board.redeals}"

    rows: dict[str, list[str]] = {}
    for place in sorted(places, key=lambda place: (place not in HOMES, place != STOCK)):
        kind, cards = KIND_OF[place], stacks[place]
        names = [*map(_name_of_card, cards)]
        if kind.code == IN_A_SLOT or (place in unmarked and not cards and not kind.is_numbered):
            continue
        if place == FOUNDATION:
            rows[kind.key] = [top or "--" for top in foundation_tops(rules, stacks, board.base)]
            rows |= {"base": [RANKS[board.base]]} if rules.start_home == "first-card" else {}
        elif place == STOCK:
            known = [name_card(card, "") for card in cards if card != UNSEEN]
            rows[kind.key] = [f"{cards.count(UNSEEN)} unseen", *known] if UNSEEN in cards else known
        elif kind.is_numbered and kind.key == "reserve":
            rows.setdefault(kind.key, []).extend(f"{name_of(place)}:{name}" for name in names)
        elif kind.holds_one_card:
            rows.setdefault(kind.key, []).extend(names or ["--"])
        else:
            rows[name_of(place)] = names
    if board.unseen.any():
        rows["unseen"] = np.repeat(CARD_NAMES, board.unseen).tolist()
    lines = [f"{label + ':':<13}{' '.join(cards) or 'empty'}" for label, cards in rows.items()]
    return "\n".join([heading + (" (peeking)" if peek else ""), *lines, *_slot_lines(rules, stacks)])


def _name_of_card(card: int) -> str:
    return "##" if card == UNSEEN else name_card(card)


def _slot_lines(rules: Rules, stacks: Stacks) -> list[str]:
    """The cards in slots as they lie, each after its slot's name. A blank line parts rows that do not overlap."""
    rows: dict[float, str] = {}
    for place in sorted(list_places(rules), key=lambda place: (place.row, place.column or 0)):
        for card in stacks[place.number] if KIND_OF[place.number].code == IN_A_SLOT else ():
            before = rows.get(place.row, "").ljust(int((place.column or 0) * _SLOT_WIDTH))
            rows[place.row] = f"{before}{name_of(place.number)}:{_name_of_card(card)} "
    lines: list[str] = []
    for above, row in itertools.pairwise([0.0, *rows]):
        lines += ["", rows[row].rstrip()] if lines and row - above > 1 else [rows[row].rstrip()]
    return lines
