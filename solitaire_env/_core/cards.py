"""Cards as numbers, 0 to 51: four times the rank (Ace is 0) plus the suit.

Lanes with a number for each card of the pack have spares from 52 up.
"""

from solitaire_env._jit.declare import kernel
from solitaire_env._jit.lanes import Lanes, most, rearranger
from solitaire_env._plumbing.errors import SolitaireError, brief

RANKS = "A23456789TJQK"
SUITS = "CDHS"
CARD_NAMES = tuple(rank + suit for rank in RANKS for suit in SUITS)

KING = 12  # as a rank
NO_CARD = -1  # in an empty cell or slot
FACE_DOWN = 64  # added to a card
UNSEEN = 2 * FACE_DOWN  # in place of a card that a fair player has not seen

CARD_NUMBERS = {name: card for card, name in enumerate(CARD_NAMES)}
_SUIT_SYMBOLS = str.maketrans("♣♦♥♠♧♢♡♤", SUITS * 2, "\ufe0e\ufe0f")  # phones add a variation selector


def parse_card(text: object) -> int:
    """Read `TH`, `10h` or `10♥`."""
    if isinstance(text, str):
        name = text.strip().upper().translate(_SUIT_SYMBOLS).replace("10", "T")
        if name in CARD_NUMBERS:
            return CARD_NUMBERS[name]
    raise SolitaireError(f"{brief(text)} is not a card: write a rank of {RANKS} and a suit of {SUITS}, such as 'TH'")


def parse_rank(text: object, what: str) -> int:
    """Read `7`, `10`, `T` or `q`, as a number from 0 for an Ace."""
    name = str(text).strip().upper().replace("10", "T") if type(text) in (str, int) else ""
    if len(name) != 1 or name not in RANKS:
        raise SolitaireError(f"{what} must be a rank of {RANKS}, not {brief(text)}")
    return RANKS.index(name)


def name_card(card: int, if_face_down: str = "#") -> str:
    return if_face_down + CARD_NAMES[card - FACE_DOWN] if card >= FACE_DOWN else CARD_NAMES[card]


@kernel
def rank_of(card: int) -> int:
    return card >> 2


@kernel
def suit_of(card: int) -> int:
    return card & 3


CARD_LANES = 64

with_spare_lanes = rearranger([*range(52), *[-1] * (CARD_LANES - 52)])
# For each card, the lane of the card so many ranks lower in its suit.
one_rank_down, two_ranks_down, four_ranks_down, eight_ranks_down = (
    rearranger(range(-4 * ranks, CARD_LANES - 4 * ranks)) for ranks in (1, 2, 4, 8)
)
# For each card, the lane of another of its rank.
of_same_colour, of_other_colour = (rearranger([card ^ suits for card in range(CARD_LANES)]) for suits in (3, 1))
_of_clubs = rearranger(range(0, 52, 4))


@kernel
def sum_by_rank(counts: Lanes) -> Lanes:
    counts += of_same_colour(counts)
    return _of_clubs(counts + of_other_colour(counts))


@kernel
def most_by_rank(counts: Lanes) -> Lanes:
    counts = most(counts, of_same_colour(counts))
    return _of_clubs(most(counts, of_other_colour(counts)))
