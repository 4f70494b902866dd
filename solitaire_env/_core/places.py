"""The kinds of place where a card can lie. Each family says which of them its games have, and where on the table."""

from collections import defaultdict
from typing import NamedTuple

MAX_PILES = 20
LANE_PILES = 16  # the most in a family that reads all its piles at once, as lanes
MAX_CELLS = 8
MAX_OPEN = 52  # cards of an open reserve
MAX_SLOTS = 128  # whose numbers must fit the card table's int8

# A place has a number. Pile n is n, cell n is CELL + n, slot n is SLOT + n, and card n of an open reserve is OPEN + n.
# In a move, ANY_PILE leaves the choice to the family.
WASTE, RESERVE, STOCK, FOUNDATION, ANY_PILE, CELL = range(MAX_PILES, MAX_PILES + 6)
REMOVED = CELL + MAX_CELLS  # where cards go home in a game that has no foundations
SLOT = REMOVED + 1
EMPTY_PILE = SLOT + MAX_SLOTS  # as an action's target: the leftmost empty pile
OPEN = EMPTY_PILE + 1  # no move's target has a number from here on
PLACES = OPEN + MAX_OPEN
NO_SLOT = -1
HOMES = (FOUNDATION, REMOVED)

# The `place` column of the card table.
IN_TABLEAU, IN_RESERVE, IN_STOCK, IN_WASTE, AT_HOME, IN_A_CELL, IN_A_SLOT = range(7)

# The cards at each place, bottom to top, with FACE_DOWN added where they are. All foundations count as one place.
Stacks = defaultdict[int, list[int]]


class Kind(NamedTuple):
    word: str  # for people
    key: str  # in a position
    letter: str  # in a move
    code: int  # in the card table
    numbers: range
    holds_one_card: bool = False
    hides_cards: bool = False  # whether a position may mark its cards face down

    @property
    def is_numbered(self) -> bool:
        return len(self.numbers) > 1


# In the order in which a position lists them.
KINDS = (
    Kind("pile", "tableau", "t", IN_TABLEAU, range(MAX_PILES), hides_cards=True),
    Kind("slot", "slots", "s", IN_A_SLOT, range(SLOT, EMPTY_PILE), holds_one_card=True, hides_cards=True),
    Kind("cell", "cells", "c", IN_A_CELL, range(CELL, CELL + MAX_CELLS), holds_one_card=True),
    Kind("reserve", "reserve", "r", IN_RESERVE, range(RESERVE, RESERVE + 1)),
    Kind("reserve card", "reserve", "r", IN_RESERVE, range(OPEN, PLACES), holds_one_card=True),
    Kind("stock", "stock", "d", IN_STOCK, range(STOCK, STOCK + 1)),
    Kind("waste", "waste", "w", IN_WASTE, range(WASTE, WASTE + 1)),
    Kind("foundation", "foundations", "f", AT_HOME, range(FOUNDATION, FOUNDATION + 1)),
    Kind("removed", "removed", "f", AT_HOME, range(REMOVED, REMOVED + 1)),
)
KIND_OF = {place: kind for kind in KINDS for place in kind.numbers}


class Place(NamedTuple):
    """One of a game's places, as its family describes it."""

    number: int
    dealt: str = ""  # the cards that a deal puts here, bottom first: D face down, U face up. The stock gets the rest
    column: float | None = None  # on the table; None for the stock, waste, cells and home, which lie along its edges
    row: float = 0  # how far down the table, in card widths
    mark: str | None = ""  # a letter that it shows while vacant; with None, nothing shows that it is there
    pairs: bool = False  # whether its top card can be one of a pair
    covers: tuple[int, ...] = ()  # up to two places whose cards its own card lies over


def index_of(place: int) -> int:
    """Which of its kind a place is."""
    return place - KIND_OF[place].numbers.start


def symbol_of(place: int) -> str:
    """As a move names it: `t3`, `c0`, `w`."""
    kind = KIND_OF[place]
    return f"{kind.letter}{index_of(place)}" if kind.is_numbered else kind.letter


def name_of(place: int) -> str:
    """As a list of places names it: `t3`, `c0`, `waste`."""
    return symbol_of(place) if KIND_OF[place].is_numbered else KIND_OF[place].word


def words_for(place: int) -> str:
    """As a sentence names it: `pile 3`, `the waste`."""
    kind = KIND_OF[place]
    return f"{kind.word} {index_of(place)}" if kind.is_numbered else f"the {kind.word}"
