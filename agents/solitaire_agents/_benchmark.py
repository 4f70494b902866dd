"""Solitaire-1M and Solitaire-Any, version 1. Like an id, neither ever changes: anything else is a version 2."""

import dataclasses
import functools
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from solitaire_env._for_agents import SPLITS
from solitaire_env._plumbing.errors import check_choice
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
        steps: The budget for each run, simulator steps included. The open track has no limit.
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
    track: str
    deals: int  # the split's first, in each game
    tasks: tuple[BenchmarkTask, ...]  # an entry trains a run on each, for each seed
    solver_wins: dict[str, int]  # by game, in the order of play
    lists: dict[str, list[str]]  # of Solitaire-Any: its "test", "named" and "seen" games, which are scored apart
    split: str = "test"
    is_trial: bool = False

    @property
    def steps(self) -> int:
        return self.tasks[0].steps

    @property
    def deal_numbers(self) -> range:
        return SPLITS[self.split][: self.deals]

    @property
    def fewest_seeds(self) -> int:
        return FEWEST_SEEDS if self.track in FROM_SCRATCH and not self.is_trial else 1

    def games_of(self, task: BenchmarkTask) -> list[str]:
        """Those that a run on this task plays."""
        return [*self.solver_wins] if self.track == "any" else [task.game]

    def as_trial(self, split: str, solver_wins: dict[str, int]) -> "Protocol":
        """With the same rules for training, but other deals or games."""
        tasks = tuple(task for task in self.tasks if self.track == "any" or task.game in solver_wins)
        return Protocol(self.name, self.track, self.deals, tasks, solver_wins, {}, split, is_trial=True)


def protocol_of(track: str) -> Protocol:
    if track == "any":
        return solitaire_any()
    return Protocol("Solitaire-1M", track, DEALS, BENCHMARK, {task.game: task.solver_wins for task in BENCHMARK}, {})


def protocol_in(settings: Mapping[str, Any]) -> Protocol:
    """A report's, from its settings or its summary."""
    benchmark = settings["benchmark"]
    protocol = protocol_of(benchmark["track"])
    split = check_choice("split", settings.get("split"), SPLITS)
    return protocol.as_trial(split, benchmark["solver_wins"]) if "trial" in benchmark else protocol


@functools.cache
def solitaire_any() -> Protocol:
    stored = read_json(ANY_GAMES)
    lists = stored["solver_wins"]
    task = BenchmarkTask("any", "solitaire_env:Solitaire/Any-v0", sum(lists["test"].values()), 10_000_000)
    solver_wins = {game: won for games in lists.values() for game, won in games.items()}
    names = {name: [*games] for name, games in lists.items()}
    return Protocol("Solitaire-Any", "any", stored["deals"], (task,), solver_wins, names)
