"""The solver's share of wins on 10,000 test deals, beside the published share. Give games' names to run only those.

It takes about half an hour on two cores.
"""

import os
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from solitaire_agents._evaluation.statistics import wilson_interval
from solitaire_env import TEST_DEALS, Game, load_rules, solve
from timers import print_table

DEALS = TEST_DEALS[:10_000]
# A share is from Blake and Gent, JAIR 85 (2026). A count is of random decks, from mchung94/solitaire-player.
PUBLISHED: dict[str, float | tuple[int, int]] = {
    "golf": 0.45109,
    "black-hole": 0.86944,
    "pyramid": (998, 1500),
    "tripeaks": (1457, 1500),
    "klondike": 0.90480,
    "klondike-draw3": 0.81945,
    "bakers-game": 0.75053,
}


def row(game: str) -> list[str]:
    with ThreadPoolExecutor(os.cpu_count()) as threads:
        verdicts = Counter(threads.map(lambda deal: solve(Game(game, deal)).verdict, DEALS))
    # Any unknown deal might be won, so they widen the interval upwards.
    low = wilson_interval(verdicts["won"], len(DEALS))[0]
    high = wilson_interval(verdicts["won"] + verdicts["unknown"], len(DEALS))[1]
    counts = [f"{verdicts[verdict]:,}" for verdict in ("won", "lost", "unknown")]
    return [load_rules(game).title, *counts, f"{low:.1%} to {high:.1%}", described(PUBLISHED[game])]


def described(share: float | tuple[int, int]) -> str:
    if isinstance(share, float):
        return f"{share:.3%}"
    low, high = wilson_interval(*share)
    return f"{share[0]:,} of {share[1]:,} ({low:.1%} to {high:.1%})"


if __name__ == "__main__":
    print_table(
        ["Game", "Won", "Lost", "Unknown", "Winnable (95% interval)", "Published"],
        [*map(row, sys.argv[1:] or PUBLISHED)],
    )
