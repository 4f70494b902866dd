"""The solver on Microsoft's FreeCell deals: its verdicts on 1 to 32,000, and its time on 1 to 500 beside fc-solve's.

It needs fc-solve, which Debian has as `freecell-solver-bin`.
"""

import resource
import subprocess
import time
from collections import defaultdict

from solitaire_env import Game, Solution, microsoft_deal, solve
from timers import medians, print_table

TIMED, ALL = range(1, 501), range(1, 32_001)


def solved(number: int) -> Solution:
    return solve(Game.from_position("freecell", microsoft_deal(number)))


def our_seconds() -> float:
    began = time.process_time()
    assert all(solved(number).verdict == "won" for number in TIMED)
    return time.process_time() - began


def peers_seconds() -> float:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    command = ["freecell-solver-range-parallel-solve", str(TIMED[0]), str(TIMED[-1]), "1000", "-l", "lg"]
    subprocess.run(command, check=True, capture_output=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


if __name__ == "__main__":
    solved(1)  # loads the kernels
    seconds = medians({"ours": our_seconds, "peer": peers_seconds}, 5)
    verdicts = defaultdict(list)
    for number in ALL:
        verdicts[solved(number).verdict].append(number)
    times = f"{seconds['ours']:.2f} s, {seconds['ours'] / seconds['peer']:.1f}x fc-solve's {seconds['peer']:.2f} s"
    rows = [
        ["Won, of deals 1 to 32,000", f"{len(verdicts['won']):,}"],
        *([f"{name.capitalize()}", ", ".join(map(str, verdicts[name])) or "none"] for name in ("lost", "unknown")),
        ["CPU time for deals 1 to 500", times],
    ]
    print_table(["Measure", "FreeCell"], rows)
