"""How fast PPO trains the tokens policy beside the scorer, in one run: python benchmarks/policies.py [GAME ...]

Each policy has its default recipe, on the CPU, with one worker and with two. Starting up and validating are not timed.
"""

import functools
import sys

from speed import train_for_timing
from timers import medians, print_table

ONE_DECK, TWO_DECKS = ("klondike", "freecell", "yukon", "single-rail"), ("double-minerva", "double-rail")
STEPS, ROUNDS = {"scorer": 400_000, "tokens": 100_000}, 3


def steps_a_second(game: str, policy: str, workers: int) -> float:
    updates = []
    train_for_timing(
        updates.append, game=game, steps=STEPS[policy], workers=workers, device="cpu", ppo={"policy": policy}
    )
    first, last = updates[0], updates[-2]  # the first update loads the kernels, and the very last may be cut short
    return (last.steps - first.steps) / (last.seconds - first.seconds)


def row(game: str) -> list[str]:
    runs = {(name, count): functools.partial(steps_a_second, game, name, count) for name in STEPS for count in (1, 2)}
    rate = medians(runs, ROUNDS)
    cells = [f"{rate[name, 1]:,.0f} ({rate[name, 2] / rate[name, 1]:.2f}x)" for name in STEPS]
    return [game, *cells, f"**{rate['tokens', 1] / rate['scorer', 1]:.2f}x**"]


if __name__ == "__main__":
    rows = [row(game) for game in sys.argv[1:] or (*ONE_DECK, *TWO_DECKS)]
    print_table(["Game", "`scorer`, steps/s (with two workers)", "`tokens`, the same", "`tokens` over `scorer`"], rows)
