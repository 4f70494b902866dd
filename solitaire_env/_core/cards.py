"""Cards as numbers, 0 to 51: four times the rank (Ace is 0) plus the suit."""

from solitaire_env._jit.declare import kernel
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


def name_card(card: int, if_face_down: str = "#") -> str:
    return if_face_down + CARD_NAMES[card - FACE_DOWN] if card >= FACE_DOWN else CARD_NAMES[card]


@kernel
def rank_of(card: int) -> int:
    return card >> 2


@kernel
def suit_of(card: int) -> int:
    return card & 3
