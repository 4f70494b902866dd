"""Deal numbers, and the three ranges that keep training and testing apart."""

import datetime
from typing import Any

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
