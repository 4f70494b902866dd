"""A report's figures, from one pass over its games that keeps a byte for each."""

import collections
import dataclasses
import heapq
import itertools
import statistics
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from solitaire_agents._evaluation.folder import GAMES, MISTAKES, Record, ReportFolder
from solitaire_agents._evaluation.mistakes import SOLVER
from solitaire_agents._evaluation.playing import ENDINGS
from solitaire_agents._evaluation.statistics import exact_paired_p, paired_interval, wilson_interval

_WORST_MISTAKES = 6

Summary = dict[str, Any]


@dataclasses.dataclass
class Tally:
    """One agent's games of one kind."""

    wins: bytearray = dataclasses.field(default_factory=bytearray)
    homes: collections.Counter[int] = dataclasses.field(default_factory=collections.Counter)
    words: collections.Counter[str] = dataclasses.field(default_factory=collections.Counter)  # endings and verdicts
    moves: int = 0
    illegal: int = 0
    microseconds: int = 0

    def add(self, record: Record) -> None:
        self.wins.append(record["won"])
        self.homes[record["home"]] += 1
        self.words[record["ending"]] += 1
        self.words[f"verdict {record.get('verdict')}"] += 1
        self.moves += len(record["moves"])
        self.illegal += record["illegal"]
        self.microseconds += round(record["seconds"] * 1e6)

    @property
    def won(self) -> np.ndarray[Any, Any]:
        return np.array(self.wins, bool)


Tallies = collections.defaultdict[tuple[str, str], Tally]


def tally_games(folder: ReportFolder) -> Tallies:
    tallies: Tallies = collections.defaultdict(Tally)
    for record in folder.records(GAMES):
        tallies[record["game"], record["agent"]].add(record)
    return tallies


def summarise(settings: Mapping[str, Any], tallies: Tallies, folder: ReportFolder) -> Summary:
    """The settings, with each game's results filled in."""
    games = {}
    for game, described in settings["games"].items():
        played = {agent: tallies[game, agent] for agent in described["agents"]}
        agents = {
            name: {**described["agents"][name], **_figures(tally, played.get(SOLVER))} for name, tally in played.items()
        }
        if SOLVER in agents:
            agents[SOLVER]["verdicts"] = {v: played[SOLVER].words[f"verdict {v}"] for v in ("won", "lost", "unknown")}
        games[game] = {
            "rules": described["rules"],
            "agents": agents,
            "pairs": [_pair(*names, played) for names in itertools.combinations(played, 2)],
            "seeds": _spread_across_seeds(agents),
        }
        if settings["mistakes"]:
            games[game]["mistakes"] = _mistakes(folder.records(MISTAKES, game))
    return {**settings, "games": games}


def _rate(won: int, played: int) -> dict[str, Any]:
    return {"played": played, "won": won, "win_rate": won / played, "interval": list(wilson_interval(won, played))}


def _figures(tally: Tally, solver: Tally | None) -> dict[str, Any]:
    played = len(tally.wins)
    figures = {
        **_rate(sum(tally.wins), played),
        "endings": {ending: tally.words[ending] for ending in ENDINGS},
        "mean_home": sum(home * count for home, count in tally.homes.items()) / played,
        "home_counts": {str(home): count for home, count in sorted(tally.homes.items())},
        "mean_moves": tally.moves / played,
        "mean_seconds": tally.microseconds / 1e6 / played,
        "illegal": tally.illegal,
    }
    if solver is not None and solver is not tally and any(solver.wins):
        figures["of_solver_wins"] = _rate(int((tally.won & solver.won).sum()), sum(solver.wins))
    return figures


def _pair(first: str, second: str, played: Mapping[str, Tally]) -> dict[str, Any]:
    neither, second_only, first_only, both = np.bincount(
        played[first].won * 2 + played[second].won, minlength=4
    ).tolist()
    return {
        "first": first,
        "second": second,
        "first_only": first_only,
        "second_only": second_only,
        "difference": (first_only - second_only) / len(played[first].wins),
        "interval": list(paired_interval(both, first_only, second_only, neither)),
        "p_value": exact_paired_p(first_only, second_only),
    }


def _spread_across_seeds(agents: Mapping[str, Any]) -> list[dict[str, Any]]:
    runs: dict[str, dict[int, str]] = collections.defaultdict(dict)
    for name, agent in agents.items():
        if "recipe" in agent["training"]:
            runs[agent["training"]["recipe"]].setdefault(agent["training"]["seed"], name)
    spreads = []
    for by_seed in runs.values():
        rates = [agents[name]["win_rate"] for name in by_seed.values()]
        if len(rates) > 1:
            spread = {"mean": statistics.fmean(rates), "deviation": statistics.stdev(rates)}
            spreads.append({"agents": [*by_seed.values()], **spread, "lowest": min(rates), "highest": max(rates)})
    return spreads


def _mistakes(records: Iterable[Record]) -> dict[str, Any]:
    """Counts by agent, and the worst: proved losses first, then those that ended with fewest cards home."""
    counts: dict[str, dict[str, int]] = collections.defaultdict(lambda: {"proved": 0, "unknown": 0, "stopped": 0})
    worst: dict[str, list[Record]] = collections.defaultdict(list)
    for record in records:
        agent = record["agent"]
        counts[agent][{"lost": "proved", "unknown": "unknown", None: "stopped"}[record["after"]]] += 1
        listed = {key: value for key, value in record.items() if key not in ("format", "game", "start", "moves")}
        worst[agent] = heapq.nsmallest(
            _WORST_MISTAKES, [*worst[agent], listed], lambda m: (m["after"] != "lost", m["home"])
        )
    return {agent: {**counts[agent], "worst": worst[agent]} for agent in counts}
