"""How long each level's lines are, how often luck solves them, and how fast training puzzles are made on one core."""

import itertools
import statistics
import time

from solitaire_agents import evaluate_puzzles
from solitaire_env import load_rules, puzzles
from solitaire_env._puzzles.levels import LEVELS, PUZZLE_GAMES
from timers import print_table

SECONDS = 2


def made_a_second(game: str, level: int, kind: str) -> float:
    puzzles(game, 1, 1)  # which compiles
    began, made = time.process_time(), 0
    while time.process_time() - began < SECONDS:
        made += len(puzzles(game, level, 10 if kind == "line" else 1, kind=kind, seed=made))
    return made / (time.process_time() - began)


if __name__ == "__main__":
    solved = {
        (agent, each["game"], each["kind"], each["level"]): each["solved"]
        for agent, figures in evaluate_puzzles()["agents"].items()
        for each in figures["scores"]
    }
    rows = []
    for game, level in itertools.product(PUZZLE_GAMES, LEVELS):
        moves = statistics.mean(len(puzzle.solution) for puzzle in puzzles(game, level, split="test"))
        counts = (f"{solved['random', game, k, level]}, {solved['greedy', game, k, level]}" for k in ("line", "move"))
        rates = f"{made_a_second(game, level, 'line'):,.0f}", f"{made_a_second(game, level, 'move'):.1f}"
        rows.append([load_rules(game).title, str(level), f"{moves:.0f}", *counts, *rates])
    heading = ["Game", "Level", "Moves in a line", "Lines solved", "Single moves solved"]
    print_table([*heading, "`line` puzzles made a second", "`move` puzzles made a second"], rows)
