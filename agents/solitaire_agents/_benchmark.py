"""Solitaire-1M and Solitaire-Any, version 1. Like an id, neither ever changes: anything else is a version 2."""

import dataclasses
import functools
from pathlib import Path
from typing import Any

from solitaire_env._plumbing.files import read_json

VERSION = 1
TRACKS = ("learning", "open", "any")
FROM_SCRATCH = ("learning", "any")  # the tracks that limit an entry's training
FEWEST_SEEDS = 3  # on those
DEALS = 1000  # of Solitaire-1M: the first test deals
HARD_GAMES = ("double-rail", "forty-thieves", "spider")  # which its IQM drops, so reports show their mean beside it
ANY_GAMES = Path(__file__).parent / "data" / "benchmark" / f"any-games-v{VERSION}.json"


@dataclasses.dataclass(frozen=True)
class BenchmarkTask:
    """One game of Solitaire-1M, which `BENCHMARK` lists. It is scored on test deals 0 to 999.

    Solitaire-Any has a single task, whose `game` is "any". Its environment plays the training list.

    Attributes:
        game: Its name.
        env_id: For `gymnasium.make` and `make_vec`.
        solver_wins: How many of those deals the solver won when the benchmark was fixed. A score is wins over this.
        steps: The budget for each run, simulator steps included.
    """

    game: str
    env_id: str
    solver_wins: int
    steps: int = 1_000_000

    @property
    def env_options(self) -> dict[str, Any]:
        """What the track fixes, for an environment or a `Simulator`. Add any fair observation and reward."""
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


@dataclasses.dataclass(frozen=True)
class Protocol:
    name: str
    deals: int  # the first test deals of each game
    tasks: tuple[BenchmarkTask, ...]  # an entry trains a run on each, for each seed
    solver_wins: dict[str, int]  # by game, in the order of play
    lists: dict[str, list[str]]  # of Solitaire-Any: its "test", "named" and "seen" games, which are scored apart

    @property
    def steps(self) -> int:
        return self.tasks[0].steps

    def games_of(self, task: BenchmarkTask) -> list[str]:
        """Those that a run on this task plays."""
        return [*self.solver_wins] if self.lists else [task.game]


def protocol_of(track: str) -> Protocol:
    if track == "any":
        return solitaire_any()
    return Protocol("Solitaire-1M", DEALS, BENCHMARK, {task.game: task.solver_wins for task in BENCHMARK}, {})


@functools.cache
def solitaire_any() -> Protocol:
    stored = read_json(ANY_GAMES)
    lists = stored["solver_wins"]
    task = BenchmarkTask("any", "solitaire_env:Solitaire/Any-v0", sum(lists["test"].values()), 10_000_000)
    solver_wins = {game: won for games in lists.values() for game, won in games.items()}
    return Protocol("Solitaire-Any", stored["deals"], (task,), solver_wins, {name: [*lists[name]] for name in lists})
