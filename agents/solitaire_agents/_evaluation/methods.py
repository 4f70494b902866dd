"""Figures for methods: agents that stand for several runs each, in one game or across the benchmark's."""

import base64
import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from solitaire_agents._evaluation import bootstrap
from solitaire_agents._runs.curves import across_runs
from solitaire_env._plumbing.arrays import Array

Figures = dict[str, Any]


def runs_by_method(agents: Mapping[str, Any]) -> dict[str, list[str]]:
    """An agent that is no method's run stands for itself."""
    runs: dict[str, list[str]] = {}
    for name, agent in agents.items():
        runs.setdefault(agent.get("method", name), []).append(name)
    return runs


def in_one_game(agents: Mapping[str, Any], wins: Mapping[str, Array]) -> Figures:
    """What a game's summary gains from its agents' methods and curves. `wins` has each agent's, by deal."""
    runs = runs_by_method(agents)
    curves = {name: across_runs([agents[run].get("curve", {}) for run in own]) for name, own in runs.items()}
    figures: Figures = {"curves": {name: curve for name, curve in curves.items() if curve}}
    if not any("method" in agent for agent in agents.values()):
        return figures
    stacked = {name: np.stack([wins[run] for run in own]) for name, own in runs.items()}
    drawn = dict(zip(runs, bootstrap.resampled_rates([*stacked.values()], bootstrap.new_generator()), strict=True))
    grouped = [name for name, own in runs.items() if "method" in agents[own[0]]]
    figures["methods"] = {name: {"agents": runs[name], **_spread(stacked[name], drawn[name])} for name in grouped}
    figures["method_pairs"] = [
        {
            "first": first,
            "second": second,
            "difference": float(stacked[first].mean() - stacked[second].mean()),
            "interval": bootstrap.interval_of(drawn[first].mean(axis=1) - drawn[second].mean(axis=1)),
        }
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
        "interval": bootstrap.interval_of(drawn.mean(axis=1)),
        "lowest": float(rates.min()),
        "highest": float(rates.max()),
    }


def across_games(settings: Mapping[str, Any], games: Mapping[str, Any], wins: Mapping[Any, Array]) -> Figures:
    """What a benchmark's summary gains. `wins` has each agent's by deal, under its game and its name."""
    benchmark = settings["benchmark"]
    entries = {name: entry_of(name, about, games, wins) for name, about in benchmark["entries"].items()}
    references = {name: read_entry(entry) for name, entry in benchmark["references"].items()}
    scored = score_entries([*entries.values(), *references.values()], benchmark["solver_wins"])
    figures, names = [each for each, _, _ in scored], [*entries, *references]
    return {
        "scores": dict(zip(entries, figures, strict=False)),
        "references": dict(zip(references, figures[len(entries) :], strict=True)),
        "improvements": [
            {"first": names[first], "second": names[second], "is_reference": second >= len(entries)}
            | _improvement(scored[first], scored[second])
            for first, second in itertools.combinations(range(len(names)), 2)
            if first < len(entries)
        ],
    }


def entry_of(name: str, about: Figures, games: Mapping[str, Any], wins: Mapping[Any, Array]) -> Figures:
    """All that scoring needs of one method."""
    runs = {game: runs_by_method(results["agents"])[name] for game, results in games.items()}
    agents = [games[game]["agents"][run] for game in games for run in runs[game]]
    steps = [agent.get("mean_simulator_steps", 0) for agent in agents]
    return {
        **about,
        "made": "; or ".join(dict.fromkeys(agent["made"].split(";")[0] for agent in agents)),
        "search": "; or ".join(dict.fromkeys(agent["budget"] for agent in agents)),
        "mean_seconds": float(np.mean([agent["mean_seconds"] for agent in agents])),
        "mean_simulator_steps": float(np.mean(steps)),
        "curves": {game: results["curves"][name] for game, results in games.items() if name in results["curves"]},
        "wins": {game: np.stack([wins[game, run] for run in runs[game]]) for game in games},
    }


def written_entry(entry: Figures) -> Figures:
    """As JSON, with a bit for each game played."""
    wins = {
        game: [base64.b64encode(np.packbits(run).data).decode() for run in runs] for game, runs in entry["wins"].items()
    }
    return {**entry, "deals": next(iter(entry["wins"].values())).shape[1], "wins": wins}


def read_entry(stored: Figures) -> Figures:
    def unpacked(run: str) -> Array:
        return np.unpackbits(np.frombuffer(base64.b64decode(run), np.uint8), count=stored["deals"]).astype(bool)

    wins = {game: np.stack([unpacked(run) for run in runs]) for game, runs in stored["wins"].items()}
    return {key: value for key, value in stored.items() if key != "deals"} | {"wins": wins}


def score_entries(entries: Sequence[Figures], solver_wins: Mapping[str, int]) -> list[tuple[Figures, Array, Array]]:
    """Each entry's figures, its scores, and those resampled."""
    rng = bootstrap.new_generator()
    drawn = {game: bootstrap.resampled_rates([entry["wins"][game] for entry in entries], rng) for game in solver_wins}
    scored = []
    for index, entry in enumerate(entries):
        wins = np.stack([entry["wins"][game] for game in solver_wins])
        most = np.array([*solver_wins.values()])[:, None]
        scores = wins.sum(axis=2) / most
        resampled = np.rint(np.stack([drawn[game][index] for game in solver_wins], axis=1) * wins.shape[2]) / most
        figures = {
            "iqm": float(bootstrap.interquartile_mean(scores)),
            "interval": bootstrap.interval_of(bootstrap.interquartile_mean(resampled)),
            "mean": float(bootstrap.mean_score(scores)),
            "mean_interval": bootstrap.interval_of(bootstrap.mean_score(resampled)),
            "seeds": scores.shape[1],
            "games": {
                game: {
                    "score": float(scores[row].mean()),
                    "interval": bootstrap.interval_of(resampled[:, row].mean(axis=1)),
                    "won": wins[row].sum(axis=1).tolist(),
                }
                for row, game in enumerate(solver_wins)
            },
            "profile": bootstrap.performance_profile(scores).tolist(),
            "profile_interval": bootstrap.interval_of(bootstrap.performance_profile(resampled)),
        }
        scored.append((figures | {key: value for key, value in entry.items() if key != "wins"}, scores, resampled))
    return scored


def _improvement(first: tuple[Figures, Array, Array], second: tuple[Figures, Array, Array]) -> Figures:
    return {
        "probability": float(bootstrap.probability_of_improvement(first[1], second[1])),
        "interval": bootstrap.interval_of(bootstrap.probability_of_improvement(first[2], second[2])),
    }
