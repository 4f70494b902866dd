"""Does learning from the hint first help PPO? Each recipe gets a million steps. Name games to run those instead."""

import sys
import tempfile
from typing import Any

from solitaire_agents import train
from solitaire_agents._evaluation.statistics import describe_rate
from timers import print_table

GAMES = ("double-rail", "forty-thieves", "klondike-draw3")
RECIPES: dict[str, dict[str, Any]] = {
    "PPO alone": {},
    "The hint first": {"imitation": 0.5, "learning_rate": 0.0005, "gae_lambda": 0.95, "entropy": 0.001},
}


def validation_result(game: str, recipe: dict[str, Any]) -> str:
    with tempfile.TemporaryDirectory() as folder:
        budget = {"steps": 1_000_000, "validations": 1, "validation_deals": 2000}
        result = train({"game": game, "out": folder, "ppo": recipe, **budget})
    return describe_rate(result.best_won or 0, result.best_played or 1)


if __name__ == "__main__":
    rows = [[game, *(validation_result(game, recipe) for recipe in RECIPES.values())] for game in sys.argv[1:] or GAMES]
    print_table(["Game", *RECIPES], rows)
