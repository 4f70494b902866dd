"""A report's figures, which are a function of its log."""

import collections
import heapq
import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from solitaire_agents._evaluation import statistics as stats
from solitaire_agents._evaluation.games import ENDINGS, SOLVER
from solitaire_agents._evaluation.log import (
    HANDOVERS,
    MISTAKES,
    Log,
    PuzzleNumber,
    Record,
    Tally,
    group_of,
    is_on_puzzles,
)
from solitaire_agents._evaluation.roles import runs_by_method
from solitaire_agents._evaluation.tasks import puzzles_of
from solitaire_agents._policies.agent import TOKEN_KEYS, total_tokens
from solitaire_agents._runs.curves import across_runs
from solitaire_agents._stored.schemas import Labels
from solitaire_env import load_rules
from solitaire_env._for_agents import best_blind_answer
from solitaire_env._plumbing.arrays import Array
from solitaire_env._plumbing.intervals import paired_counts, paired_interval, wilson_interval

_WORST_MISTAKES, _COSTLIEST_DECISIONS = 6, 4

Summary = dict[str, Any]  # as `SummaryFile` describes it
Figures = dict[str, Any]


def summarise(log: Log) -> Summary:
    """The settings, with the results filled in."""
    if is_on_puzzles(log.settings):
        return {**log.settings, **_on_puzzles(log)}
    games = {game: _of_game(game, log) for game in log.settings["games"]}
    handovers = log.records(HANDOVERS) if "handover" in log.settings else ()
    for (game, agent), lines in itertools.groupby(handovers, group_of):
        games[game]["agents"][agent] |= _handover(lines)
    return {**log.settings, "games": games}


def _of_game(game: str, log: Log) -> Figures:
    described = log.settings["games"][game]
    played = {name: log.tallies[game, name] for name in described["agents"]}
    agents = {name: _of_agent(described["agents"][name], played[name], played.get(SOLVER)) for name in played}
    alone = {name: agent for name, agent in agents.items() if "method" not in agent}
    wins = {name: tally.won for name, tally in played.items()}
    goal = load_rules(described["rules"]).goal
    pairs = [_pair(*names, played, goal) for names in itertools.combinations(alone, 2)]
    figures = {"rules": described["rules"], "agents": agents, "pairs": pairs, "seeds": _spread_across_seeds(alone)}
    if log.settings["mistakes"]:
        figures["mistakes"] = _mistakes(record for record in log.records(MISTAKES) if record["game"] == game)
    return figures | of_methods(agents, wins)


def _rate(won: int, played: int) -> Figures:
    return {"played": played, "won": won, "win_rate": won / played, "interval": [*wilson_interval(won, played)]}


def _of_agent(labels: Labels, tally: Tally, solver: Tally | None) -> Figures:
    sums, counts, played = tally.sums, tally.counts, tally.sums["played"]
    homes = sorted((home, count) for (key, home), count in counts.items() if key == "home")
    figures = {
        **labels,
        **_rate(int(sums["won"]), played),
        "endings": {ending: counts["ending", ending] for ending in ENDINGS},
        "mean_home": sum(home * count for home, count in homes) / played,
        "home_counts": {str(home): count for home, count in homes},
        "mean_moves": sums["moves"] / played,
        "mean_seconds": sums["microseconds"] / 1e6 / played,
        "illegal": sums["illegal"],
    }
    if tally is solver:
        figures["verdicts"] = {verdict: counts["verdict", verdict] for verdict in ("won", "lost", "unknown")}
    elif solver is not None and solver.sums["won"]:
        figures["of_solver_wins"] = _rate(int((tally.won & solver.won).sum()), int(solver.sums["won"]))
    if labels.get("plans") or sums["simulator_steps"]:
        figures |= {
            "simulator_steps": sums["simulator_steps"],
            "mean_simulator_steps": sums["simulator_steps"] / played,
        }
    if "text" in labels:
        has_tokens = sums["calls_with_tokens"] == sums["calls"] > 0  # a part of the cost would pass for the whole
        figures |= {key: sums[key] for key in ("calls", "cut_off", *(TOKEN_KEYS if has_tokens else ()))}
    if counts["stopped_by", "giving_up"]:
        figures["gave_up"] = counts["stopped_by", "giving_up"]
    if "max_bad_replies" in labels["env_options"]:
        figures["stopped_by_bad_replies"] = counts["stopped_by", "bad_replies"]
    return figures


def _pair(first: str, second: str, played: Mapping[str, Tally], goal: int) -> Figures:
    one, other = played[first], played[second]
    in_wins, homes = _paired(one.won, other.won), one.homes - other.homes
    in_homes: Figures = {"difference": float(homes.mean()), "interval": stats.mean_interval(homes, goal)}
    for figures, differences in ((in_wins, one.won.astype(int) - other.won), (in_homes, homes)):
        if figures["interval"][0] <= 0 <= figures["interval"][1]:
            figures["deals_needed"] = stats.deals_needed(differences)
    return {"first": first, "second": second, **in_wins, "home": in_homes}


def _paired(first: Array, second: Array) -> Figures:
    """From whether each won each deal."""
    both, first_only, second_only, neither = paired_counts(first, second)
    return {
        "first_only": first_only,
        "second_only": second_only,
        "difference": (first_only - second_only) / len(first),
        "interval": list(paired_interval(both, first_only, second_only, neither)),
        "p_value": stats.exact_paired_p(first_only, second_only),
    }


def _handover(lines: Iterable[Record]) -> Figures:
    """The wins from each point, with the `fall` since the one before; and the costliest decisions that hold up."""
    wins, measures, decisions = [], collections.Counter[str](), list[Figures]()
    for line in lines:
        wins.append([takeover["won"] for takeover in line["takeovers"]])
        measures[line["by"]] += 1
        if (decision := line["decision"]) and (cost := _cost_of(*decision["wins"]))["behind_interval"][0] > 0:
            decisions.append({key: line[key] for key in ("deal", "index") if key in line} | decision | cost)
            decisions = heapq.nlargest(_COSTLIEST_DECISIONS, decisions, lambda each: each["behind"])
    columns = np.transpose(wins)
    points = [{"at": n / (len(columns) - 1), **_rate(int(won.sum()), len(won))} for n, won in enumerate(columns)]
    for point, (before, after) in zip(points[1:], itertools.pairwise(columns), strict=True):
        point["fall"] = _paired(before, after)
    return {"handover": points, "handover_by": measures.most_common(1)[0][0], "decisions": decisions}


def _cost_of(both: int, hint_only: int, played_only: int, neither: int) -> Figures:
    """A decision has a single playout where nothing is left to chance."""
    playouts = both + hint_only + played_only + neither
    behind = (hint_only - played_only) / playouts
    interval = paired_interval(both, hint_only, played_only, neither) if playouts > 1 else (behind, behind)
    return {"behind": behind, "behind_interval": [*interval]}


def _spread_across_seeds(agents: Mapping[str, Any]) -> list[Figures]:
    runs: dict[str, dict[int, str]] = collections.defaultdict(dict)
    for name, agent in agents.items():
        if {"recipe", "seed"} <= agent["training"].keys():
            runs[agent["training"]["recipe"]].setdefault(agent["training"]["seed"], name)
    spreads = []
    for by_seed in runs.values():
        rates = [agents[name]["win_rate"] for name in by_seed.values()]
        if len(rates) > 1:
            spread = {"mean": math.fsum(rates) / len(rates), "deviation": float(np.std(rates, ddof=1))}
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


def of_methods(agents: Mapping[str, Any], wins: Mapping[str, Array]) -> Figures:
    """What a game's summary gains from its agents' methods and curves. `wins` has each agent's, by deal."""
    runs = runs_by_method(agents)
    curves = {name: across_runs([agents[run].get("curve", {}) for run in own]) for name, own in runs.items()}
    figures: Figures = {"curves": {name: curve for name, curve in curves.items() if curve}}
    if not any("method" in agent for agent in agents.values()):
        return figures
    stacked = {name: np.stack([wins[run] for run in own]) for name, own in runs.items()}
    drawn = dict(zip(runs, stats.resampled_rates([*stacked.values()], stats.new_generator()), strict=True))
    grouped = [name for name, own in runs.items() if "method" in agents[own[0]]]
    figures["methods"] = {name: {"agents": runs[name], **_spread(stacked[name], drawn[name])} for name in grouped}
    figures["method_pairs"] = [
        {"first": first, "second": second}
        | _difference(stacked[first].mean(axis=0) - stacked[second].mean(axis=0), drawn[first], drawn[second])
        for first, second in itertools.combinations(runs, 2)
        if first in grouped or second in grouped
    ]
    return figures


def _spread(wins: Array, drawn: Array) -> Figures:
    rates = wins.mean(axis=1)
    return {
        "won": int(wins.sum()),
        "played": wins.size,
        "win_rate": float(rates.mean()),
        **stats.intervals(drawn.mean(axis=1), np.clip(rates.mean() + stats.deal_margins(wins.mean(axis=0)), 0, 1)),
        "lowest": float(rates.min()),
        "highest": float(rates.max()),
    }


def _difference(by_deal: Array, first: Array, second: Array) -> Figures:
    ends = np.clip(by_deal.mean() + stats.deal_margins(by_deal, lowest=-1), -1, 1)
    return {"difference": float(by_deal.mean()), **stats.intervals(first.mean(axis=1) - second.mean(axis=1), ends)}


def _on_puzzles(log: Log) -> Figures:
    """Each agent's `scores` for every game, kind and level, its `totals` for each kind, and the best blind answers."""
    settings, puzzles = log.settings, puzzles_of(log.settings)
    cells = list(itertools.product(settings["games"], settings["kinds"], settings["levels"]))
    answers = collections.defaultdict(list)  # by agent and cell, and by agent and kind
    for answer in log.records():
        for key in ((answer["game"], answer["kind"], answer["level"]), answer["kind"]):
            answers[answer["agent"], key].append(answer)
    agents = {}
    for name, labels in settings["agents"].items():
        scores = [
            dict(zip(PuzzleNumber._fields, cell, strict=False)) | _of_answers(answers[name, cell]) for cell in cells
        ]
        totals = {kind: _of_answers(answers[name, kind]) for kind in settings["kinds"]}
        agents[name] = labels | {"totals": totals, "scores": scores}
    blind = []
    for game, kind, level in (cell for cell in cells if cell[1] == "move"):
        best, solved = best_blind_answer(puzzles[PuzzleNumber(game, kind, level, n)] for n in range(settings["count"]))
        blind.append({"game": game, "level": level, "answer": best, **_solved(solved, settings["count"])})
    return {"agents": agents, "blind": blind}


def _solved(solved: int, puzzles: int) -> Figures:
    return {"solved": solved, "solved_interval": list(wilson_interval(solved, puzzles))}


def _of_answers(answers: Sequence[Record]) -> Figures:
    scores, replied = (
        np.array([answer["score"] for answer in answers]),
        [one for one in answers if "gave_up" not in one],
    )
    mean = math.fsum(scores) / len(scores)
    return {
        "puzzles": len(answers),
        "score": mean,
        "interval": (mean + stats.deal_margins(scores)).clip(0, 1).tolist(),
        **_solved(int((scores == 1).sum()), len(answers)),
        "unplayed": sum(not answer["moves"] for answer in answers),
        "cut_off": sum("cut_off" in answer for answer in answers),
        "gave_up": len(answers) - len(replied),
        **total_tokens(replied),
    }
