"""The solver on test deals, at a million positions each, on one core. Name games to run only those."""

import sys
import time
import tracemalloc
from collections import Counter

from solitaire_env import TEST_DEALS, Game, solve
from timers import print_table

DEALS = {"double-rail": 101, "double-minerva": 101, "forty-thieves": 101, "klondike-draw3": 1000}
DEALS |= dict.fromkeys(("bakers-game", "spider-1suit", "spider-2suits", "spider", "yukon"), 100)
POSITIONS = 1_000_000


def row(name: str) -> list[str]:
    solve(Game(name, 0), 20_000)  # loads the kernels
    verdicts: Counter[str] = Counter()
    timings = []
    for deal in TEST_DEALS[: DEALS[name]]:
        began = time.perf_counter()
        solution = solve(Game(name, deal), POSITIONS)
        timings.append((solution.positions, time.perf_counter() - began, deal))
        verdicts[solution.verdict] += 1

    counts = [f"{count:,}" for count in (DEALS[name], *(verdicts[verdict] for verdict in ("won", "lost", "unknown")))]
    mean = f"{sum(seconds for _, seconds, _ in timings) / len(timings):.2f} s"
    exhausted = [(seconds, deal) for positions, seconds, deal in timings if positions == POSITIONS]
    if not exhausted:
        return [name, *counts, mean, "never needed", ""]
    tracemalloc.start()  # NumPy tells it of every array, and the kernels allocate nothing
    solve(Game(name, max(exhausted)[1]), POSITIONS)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    full_budget = sum(seconds for seconds, _ in exhausted) / len(exhausted)
    return [name, *counts, mean, f"{full_budget:.2f} s", f"{peak / 1e6:.0f} MB"]


if __name__ == "__main__":
    heading = ["Game", "Deals", "Won", "Lost", "Unknown", "Time a deal", "Time for 1M positions", "Memory for 1M"]
    print_table(heading, [row(name) for name in sys.argv[1:] or DEALS])
