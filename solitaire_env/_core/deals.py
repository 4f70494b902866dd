"""Deal numbers, and the three ranges that keep training and testing apart."""

import datetime
from typing import Any

from solitaire_env._core.cards import CARD_NAMES
from solitaire_env._plumbing.errors import check_integer

LAST_DEAL = 2**63 - 1
TEST_DEALS = range(1_000_000)
VALIDATION_DEALS = range(1_000_000, 2_000_000)
TRAINING_DEALS = range(2_000_000, LAST_DEAL + 1)
SPLITS = {"train": TRAINING_DEALS, "validation": VALIDATION_DEALS, "test": TEST_DEALS}


def check_deal(deal: Any) -> int:
    return check_integer("a deal number", deal, 0, LAST_DEAL)


def daily_deal(now: datetime.datetime | None = None) -> int:
    """The training deal of the day, the same for everyone: the UTC date as a number, such as 20261225.

    Args:
        now: The time to give it for; by default, this moment.
    """
    return int((now or datetime.datetime.now(datetime.UTC)).astimezone(datetime.UTC).strftime("%Y%m%d"))


def microsoft_deal(number: int) -> dict[str, Any]:
    """The position of one of Microsoft's FreeCell deals, for FreeCell and any game with its layout.

    Args:
        number: As people name those deals, from 0 to 2**33 - 1. It has nothing to do with our own deal numbers.
            Those from 2**31 up are dealt as fc-solve and PySolFC deal them.

    Raises:
        SolitaireError: For a number out of range.
    """
    state = number = check_integer("a Microsoft deal number", number, 0, 2**33 - 1)
    # Each range of numbers makes its own use of the generator's output, so that no range repeats another's deals.
    span, offset = (2**15, 0) if number < 2**31 else (2**15, 2**15) if number < 2**32 else (2**16, 1)
    cards, dealt = list(CARD_NAMES), []
    while cards:
        state = (214013 * state + 2531011) % 2**32
        index = ((state >> 16) % span + offset) % len(cards)
        cards[index], cards[-1] = cards[-1], cards[index]
        dealt.append(cards.pop())
    return {"tableau": [dealt[pile::8] for pile in range(8)]}
