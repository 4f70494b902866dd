"""The users' agents that played the stored reports, and that play on when those are resumed."""

import re

from solitaire_agents import BENCHMARK
from support.user_methods import FixedOrder, learn_a_little

SOME_PUZZLES = {"games": ["golf", "pyramid"], "levels": [1, 3], "count": 4, "split": "validation"}


class Talker:
    """Takes the last choice, but says nothing useful at every seventh turn."""

    def __init__(self):
        self.env_options, self.calls = {"actions": "progress"}, 0

    def reply(self, messages):
        self.calls += 1
        numbers = re.findall(r"^(\d+)\. ", messages[-1]["content"], re.MULTILINE)
        return "Let me think." if len(messages) % 14 == 13 else f"The last one looks good.\nMove: {numbers[-1]}"


def benchmark_entry():
    """It plays Klondike, and stops after one step in the other games, which keeps its report small."""
    return {
        task.game: [FixedOrder(seed, step_limit=None if task.game == "klondike" else 1) for seed in range(3)]
        for task in BENCHMARK
    }


def learn_briefly(task, seed):
    """A counted method that, like `benchmark_entry`, plays only Klondike to the end."""
    learn_a_little(task, seed)
    return FixedOrder(seed, step_limit=None if task.game == "klondike" else 1)


class Puzzler:
    """Always draws, and lists a line's moves with bullets, which the third release could not read."""

    def __init__(self):
        self.calls = 0

    def reply(self, messages):
        self.calls += 1
        return "Answer: draw" if "The legal moves" in messages[0]["content"] else "Answer:\n\u2022 draw\n\u2022 draw"
