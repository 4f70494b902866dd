"""How fast PPO trains the tokens policy beside the scorer, in one run: python benchmarks/policies.py [GAME ...]

Each policy has its default recipe, on the CPU. Starting up and validating are not timed.
"""

import functools
import sys

from speed import train_for_timing
from timers import medians, print_table

ONE_DECK, TWO_DECKS = ("klondike", "freecell", "yukon", "single-rail"), ("double-minerva", "double-rail")
STEPS, ROUNDS = 100_000, 3


def steps_a_second(game: str, policy: str) -> float:
    updates = []
    train_for_timing(updates.append, game=game, steps=STEPS, device="cpu", ppo={"policy": policy})
    first, last = updates[0], updates[-2]  # the first update loads the kernels, and the very last may be cut short
    return (last.steps - first.steps) / (last.seconds - first.seconds)


def row(game: str) -> list[str]:
    rate = medians({name: functools.partial(steps_a_second, game, name) for name in ("scorer", "tokens")}, ROUNDS)
    return [game, f"{rate['scorer']:,.0f}", f"{rate['tokens']:,.0f}", f"**{rate['tokens'] / rate['scorer']:.2f}x**"]


if __name__ == "__main__":
    rows = [row(game) for game in sys.argv[1:] or (*ONE_DECK, *TWO_DECKS)]
    print_table(["Game", "`scorer`, steps/s", "`tokens`, steps/s", "`tokens` over `scorer`"], rows)
