"""The users' agents that played the stored reports, and that play on when those are resumed."""

import re

from solitaire_agents import BENCHMARK
from support.user_methods import FixedOrder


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
