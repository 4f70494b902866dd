"""What handover and `analyse` cost in Double Rail, over a game of the default hint: python benchmarks/explaining.py"""

import time

from solitaire_agents import evaluate
from solitaire_env import VALIDATION_DEALS, Game, analyse, hint
from timers import print_table

GAME, DEALS, POSITIONS = "double-rail", 300, 12


def seconds(work, *arguments, **options):
    began = time.process_time()
    work(*arguments, **options)
    return time.process_time() - began


def position(number):
    """They are spread over the first 240 moves of the hint's games."""
    game = Game(GAME, VALIDATION_DEALS[number])
    for _ in range(number * 240 // POSITIONS):
        if advice := hint(game, positions=512):
            game.play(advice.move)
    return game


if __name__ == "__main__":
    evaluate(GAME, ["hint", "ppo"], 2, split="validation", handover=True)  # compiles
    a_game = seconds(evaluate, GAME, "hint", DEALS // 3, split="validation") / (DEALS // 3)
    taken = {
        "A game of the hint": a_game,
        "Handover, for a deal of ppo": seconds(evaluate, GAME, "ppo", DEALS, split="validation", handover=True) / DEALS,
        "analyse": sum(seconds(analyse, game) for game in map(position, range(POSITIONS))) / POSITIONS,
    }
    rows = [[work, f"{each:.3f}", f"{each / a_game:.1f}"] for work, each in taken.items()]
    print_table(["Work", "Seconds", "Games of the hint"], rows)
