"""The solver's share of wins on test deals, beside the published share. Give games' names to run only those.

A game of `GAMES` gets 10,000 deals, and any other 1,000. It takes about an hour on two cores.
"""

import os
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from solitaire_env import GAMES, TEST_DEALS, Game, load_rules, solve
from solitaire_env._plumbing.intervals import wilson_interval
from timers import print_table

# A share is from Blake and Gent, JAIR 85 (2026). A count is of random decks, from mchung94/solitaire-player.
PUBLISHED: dict[str, float | tuple[int, int]] = {
    "golf": 0.45109,
    "black-hole": 0.86944,
    "pyramid": (998, 1500),
    "tripeaks": (1457, 1500),
    "klondike": 0.90480,
    "klondike-draw3": 0.81945,
    "bakers-game": 0.75053,
    "alpha-star": 0.47794,
    "american-canister": 0.05606,
    "beleaguered-castle": 0.6817,
    "british-canister": 1.29e-06,
    "delta-star": 0.34413,
    "easthaven": 0.82844,
    "eight-off": 0.998805,
    "fan": 0.48776,
    "fore-cell": 0.85617,
    "fore-cell-same-suit": 0.10564,
    "fortunes-favor": 0.999999879,
    "freecell-0-cells": 0.002137,
    "freecell-1-cell": 0.19348,
    "freecell-2-cells": 0.79544,
    "freecell-3-cells": 0.993583,
    "freecell-4-piles": 8.66e-05,
    "freecell-5-piles": 0.03859,
    "freecell-6-piles": 0.61421,
    "freecell-7-piles": 0.98857,
    "king-albert": 0.68542,
    "northwest-territory": 0.68369,
    "raglan": 0.81226,
    "seahaven-towers": 0.89332,
    "siegecraft": 0.99136,
    "somerset": 0.53725,
    "spanish-patience": 0.99863,
    "streets-and-alleys": 0.51187,
    "stronghold": 0.97379,
    "thirty-six": 0.94674,
    "trigon": 0.15996,
}


def row(game: str) -> list[str]:
    deals = TEST_DEALS[: 10_000 if game in GAMES else 1000]
    with ThreadPoolExecutor(os.cpu_count()) as threads:
        verdicts = Counter(threads.map(lambda deal: solve(Game(game, deal)).verdict, deals))
    # Any unknown deal might be won, so they widen the interval upwards.
    low = wilson_interval(verdicts["won"], len(deals))[0]
    high = wilson_interval(verdicts["won"] + verdicts["unknown"], len(deals))[1]
    counts = [f"{verdicts[verdict]:,}" for verdict in ("won", "lost", "unknown")]
    return [load_rules(game).title, *counts, f"{low:.1%} to {high:.1%}", described(PUBLISHED[game])]


def described(share: float | tuple[int, int]) -> str:
    if isinstance(share, float):
        return f"{share:.9%}".removesuffix("%").rstrip("0") + "%"
    low, high = wilson_interval(*share)
    return f"{share[0]:,} of {share[1]:,} ({low:.1%} to {high:.1%})"


if __name__ == "__main__":
    print_table(
        ["Game", "Won", "Lost", "Unknown", "Winnable (95% interval)", "Published"],
        [*map(row, sys.argv[1:] or PUBLISHED)],
    )
