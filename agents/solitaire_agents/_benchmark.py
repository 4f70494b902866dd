"""Solitaire-1M, version 1. Like an environment's id it never changes: anything else is a version 2 beside it."""

import dataclasses
from typing import Any

NAME, VERSION = "Solitaire-1M", 1
TRACKS = ("learning", "open")
DEALS = 1000  # the first test deals
FEWEST_SEEDS = 3  # on the learning track
HARD_GAMES = ("double-rail", "forty-thieves", "spider")  # which the IQM drops, so reports show their mean beside it


@dataclasses.dataclass(frozen=True)
class BenchmarkTask:
    """One game of the benchmark, which `BENCHMARK` lists. It is scored on test deals 0 to 999.

    Attributes:
        game: Its name.
        env_id: For `gymnasium.make` and `make_vec`.
        solver_wins: How many of those deals the solver won when the benchmark was fixed. A score is wins over this.
        steps: The learning track's budget for each run, simulator steps included.
    """

    game: str
    env_id: str
    solver_wins: int
    steps: int = 1_000_000

    @property
    def env_options(self) -> dict[str, Any]:
        """What the learning track fixes, for an environment or a `Simulator`. Add any fair observation and reward."""
        return {"actions": "progress"}


BENCHMARK = tuple(
    BenchmarkTask(game, f"solitaire_env:Solitaire/{name}-v0", solver_wins)
    for game, name, solver_wins in (
        ("double-minerva", "DoubleMinerva", 1000),
        ("double-rail", "DoubleRail", 757),
        ("single-rail", "SingleRail", 869),
        ("forty-thieves", "FortyThieves", 524),
        ("klondike", "Klondike", 906),
        ("klondike-draw3", "KlondikeDraw3", 822),
        ("freecell", "FreeCell", 999),
        ("spider-1suit", "Spider1Suit", 1000),
        ("spider", "Spider", 992),
        ("yukon", "Yukon", 898),
    )
)
