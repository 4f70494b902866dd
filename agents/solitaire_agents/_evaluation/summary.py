"""A report's figures."""

import collections
import functools
import hashlib
import heapq
import itertools
import statistics
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from solitaire_agents._evaluation.log import MISTAKES, ReportFolder
from solitaire_agents._evaluation.play.records import ENDINGS, SOLVER, Record
from solitaire_agents._evaluation.reports.ledger import Ledger, Tally
from solitaire_agents._evaluation.reports.methods import in_one_game
from solitaire_agents._evaluation.statistics import (
    exact_paired_p,
    paired_counts,
    paired_interval,
    wilson_interval,
)

_WORST_MISTAKES = 6

Summary = dict[str, Any]


def summarise(settings: Mapping[str, Any], ledger: Ledger, folder: ReportFolder) -> Summary:
    """The settings, with each game's results filled in."""
    games = {}
    for game, described in settings["games"].items():
        played = {agent: ledger.tallies[game, agent] for agent in described["agents"]}
        agents = {
            name: {**described["agents"][name], **_figures(tally, played.get(SOLVER))} for name, tally in played.items()
        }
        for name, agent in agents.items():
            if agent.get("plans") or played[name].simulator_steps:
                agent["simulator_steps"] = played[name].simulator_steps
                agent["mean_simulator_steps"] = played[name].simulator_steps / played[name].played
            if "text" in agent:
                agent |= {"calls": played[name].calls, "cut_off": played[name].cut_off, **played[name].tokens}
            if gave_up := played[name].words["stopped by giving_up"]:
                agent["gave_up"] = gave_up
            if "max_bad_replies" in agent["env_options"]:
                agent["stopped_by_bad_replies"] = played[name].words["stopped by bad_replies"]
        if SOLVER in agents:
            agents[SOLVER]["verdicts"] = {v: played[SOLVER].words[f"verdict {v}"] for v in ("won", "lost", "unknown")}
        alone = [name for name, agent in agents.items() if "method" not in agent]
        games[game] = {
            "rules": described["rules"],
            "agents": agents,
            "pairs": [_pair(*names, played) for names in itertools.combinations(alone, 2)],
            "seeds": _spread_across_seeds({name: agents[name] for name in alone}),
        }
        games[game] |= in_one_game(agents, {name: tally.won for name, tally in played.items()})
        if settings["mistakes"]:
            games[game]["mistakes"] = _mistakes(folder.records(MISTAKES, game))
    return {**settings, "looks": looks(), "games": games}


@functools.cache
def looks() -> str:
    """A stamp that changes with the code that draws pages and tables. Only a report that bears it is compared."""
    names = ("tables.py", "formats.py", "page.py", "page.html", "table.html", "page.css")
    sources = "".join(Path(__file__).with_name(name).read_text(encoding="utf-8") for name in names)
    return hashlib.sha256(sources.encode()).hexdigest()[:12]


def _rate(won: int, played: int) -> dict[str, Any]:
    return {"played": played, "won": won, "win_rate": won / played, "interval": list(wilson_interval(won, played))}


def _figures(tally: Tally, solver: Tally | None) -> dict[str, Any]:
    played = tally.played
    figures = {
        **_rate(int(tally.won.sum()), played),
        "endings": {ending: tally.words[ending] for ending in ENDINGS},
        "mean_home": sum(home * count for home, count in tally.homes.items()) / played,
        "home_counts": {str(home): count for home, count in sorted(tally.homes.items())},
        "mean_moves": tally.moves / played,
        "mean_seconds": tally.microseconds / 1e6 / played,
        "illegal": tally.illegal,
    }
    if solver is not None and solver is not tally and solver.won.any():
        figures["of_solver_wins"] = _rate(int((tally.won & solver.won).sum()), int(solver.won.sum()))
    return figures


def _pair(first: str, second: str, played: Mapping[str, Tally]) -> dict[str, Any]:
    both, first_only, second_only, neither = paired_counts(played[first].won, played[second].won)
    return {
        "first": first,
        "second": second,
        "first_only": first_only,
        "second_only": second_only,
        "difference": (first_only - second_only) / played[first].played,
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
    """Counts by agent, and the games that ended with fewest cards home."""
    found: dict[str, dict[str, Any]] = {}
    for record in records:
        agent = found.setdefault(
            record["agent"], {"proved": 0, "unknown": 0, "stopped": 0, "worst": [], "unproved": []}
        )
        agent[{"lost": "proved", "unknown": "unknown", None: "stopped"}[record["after"]]] += 1
        listed = {key: value for key, value in record.items() if key not in ("format", "game", "start", "moves")}
        kind = "worst" if record["after"] == "lost" else "unproved"
        agent[kind] = heapq.nsmallest(_WORST_MISTAKES, [*agent[kind], listed], lambda mistake: mistake["home"])
    return found
