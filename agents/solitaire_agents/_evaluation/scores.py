"""A benchmark's scores: each entry's wins over the solver's, across games and runs, with intervals."""

import base64
import itertools
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from solitaire_agents._benchmark import HARD_GAMES, Protocol, protocol_in
from solitaire_agents._evaluation import statistics as stats
from solitaire_agents._evaluation.entries import BASELINE, check_no_search
from solitaire_agents._evaluation.log import Log
from solitaire_agents._evaluation.roles import runs_by_method
from solitaire_agents._evaluation.summary import Figures, Summary
from solitaire_env._plumbing.arrays import Array

_ACROSS_GAMES = (
    ("iqm", "interval", stats.interquartile_mean),
    ("mean", "mean_interval", stats.mean_score),
    ("profile", "profile_interval", stats.performance_profile),
)
_OF_EACH_LIST = ("iqm", "interval", "mean", "mean_interval", "games")


def with_scores(summary: Summary, log: Log) -> Summary:
    """A benchmark's summary with its scores. Any other summary is returned as it is."""
    if "benchmark" not in summary:
        return summary
    check_no_search(summary)
    benchmark, games = summary["benchmark"], summary["games"]
    wins = {pair: tally.won for pair, tally in log.tallies.items()}
    entries = {name: entry_of(name, about, games, wins) for name, about in benchmark["entries"].items()}
    references = {name: read_entry(entry) for name, entry in benchmark["references"].items()}
    scored, solver_wins = score_track([*entries.values(), *references.values()], protocol_in(summary))
    figures, names = [each.figures for each in scored], [*entries, *references]
    return summary | {
        "benchmark": {key: value for key, value in benchmark.items() if key != "references"},
        "scores": dict(zip(entries, figures, strict=False)),
        "references": dict(zip(references, figures[len(entries) :], strict=True)),
        "improvements": [
            {"first": names[first], "second": names[second], "is_reference": second >= len(entries)}
            | _improvement(scored[first], scored[second], solver_wins)
            for first, second in itertools.combinations(range(len(names)), 2)
            if first < len(entries)
        ],
    }


def entry_of(name: str, about: Figures, games: Mapping[str, Any], wins: Mapping[Any, Array]) -> Figures:
    """All that scoring needs of one method."""
    runs = {game: runs_by_method(results["agents"])[name] for game, results in games.items()}
    agents = [games[game]["agents"][run] for game in games for run in runs[game]]
    steps = [agent.get("mean_simulator_steps", 0) for agent in agents]
    cut_off = [agent["cut_off"] for agent in agents if "cut_off" in agent]
    costs = {
        f"training_{unit}": float(np.mean([agent["training"].get(f"counted_{unit}", 0) for agent in agents]))
        for unit in ("steps", "seconds")
    }
    return {
        **about,
        **({"training_peeks": True} if any(agent["training"].get("peeked") for agent in agents) else {}),
        **({"helped": True} if any(agent["training"].get("helped") for agent in agents) else {}),
        **(costs if all("counted_seconds" in agent["training"] for agent in agents) else {}),
        **({"cut_off": sum(cut_off)} if cut_off else {}),
        "made": "; or ".join(dict.fromkeys(agent["made"].split(";")[0] for agent in agents)),
        "observation": "; or ".join(dict.fromkeys(_observation_of(agent, about["training"]) for agent in agents)),
        "search": describe_budgets([agent["budget"] for agent in agents]),
        "mean_seconds": float(np.mean([agent["mean_seconds"] for agent in agents])),
        "mean_simulator_steps": float(np.mean(steps)),
        "curves": {game: results["curves"][name] for game, results in games.items() if name in results["curves"]},
        "wins": {game: np.stack([wins[game, run] for run in runs[game]]) for game in games},
    }


def describe_budgets(budgets: Sequence[str]) -> str:
    """Budgets that differ only in size, as the hint's do from game to game, read as a range."""
    distinct = list(dict.fromkeys(budgets))
    if len(distinct) > 1 and len({re.sub(r"^[\d,]+ ", "N ", budget) for budget in distinct}) == 1:
        least, *_, most = sorted(distinct, key=lambda budget: (len(budget), budget))
        return f"{least.split()[0]} to {most}"
    return "; or ".join(distinct)


def _observation_of(agent: Mapping[str, Any], label: str) -> str:
    observation = "text" if "text" in agent else agent["env_options"].get("observation", "the game")
    return "the mask" if label == BASELINE and observation == "features" else observation  # which they ignore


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


class Scored(NamedTuple):
    figures: Figures
    by_deal: Array  # (games, deals): the share of the runs that won
    scores: Array  # (games, runs)
    resampled: Array  # (RESAMPLES, games, runs)


def score_track(entries: Sequence[Figures], protocol: Protocol) -> tuple[list[Scored], dict[str, int]]:
    """The headline scores, and the solver's wins in their games. Solitaire-Any's hold those of its other lists."""
    if not protocol.lists:
        return score_entries(entries, protocol.solver_wins), protocol.solver_wins
    rng = stats.new_generator()
    picks = stats.resampled_runs((len(next(iter(entry["wins"].values()))) for entry in entries), rng)
    solver_wins = {name: {game: protocol.solver_wins[game] for game in own} for name, own in protocol.lists.items()}
    test, named, seen = (score_entries(entries, solver_wins[name], rng, picks) for name in ("test", "named", "seen"))
    # Each seen game was chosen to match a test game. The gap is a claim about all games, so those pairs are redrawn.
    count = len(protocol.lists["test"])
    pairs = rng.randint(count, size=(stats.RESAMPLES, count, 1), dtype=np.int64)
    for unseen, on_named, on_seen in zip(test, named, seen, strict=True):
        for name, own in (("named", on_named), ("seen", on_seen)):
            unseen.figures[name] = {key: own.figures[key] for key in _OF_EACH_LIST}
        drawn = [stats.interquartile_mean(np.take_along_axis(own.resampled, pairs, 1)) for own in (on_seen, unseen)]
        unseen.figures["gap"] = on_seen.figures["iqm"] - unseen.figures["iqm"]
        unseen.figures["gap_interval"] = np.percentile(drawn[0] - drawn[1], [2.5, 97.5]).tolist()
    return test, solver_wins["test"]


def score_entries(
    entries: Sequence[Figures],
    solver_wins: Mapping[str, int],
    rng: np.random.RandomState | None = None,
    picks: Sequence[Array] | None = None,
) -> list[Scored]:
    rng = rng or stats.new_generator()
    drawn = {
        game: stats.resampled_rates([entry["wins"][game] for entry in entries], rng, picks) for game in solver_wins
    }
    return [
        _scored(entry, np.stack([rates[index] for rates in drawn.values()], axis=1), solver_wins)
        for index, entry in enumerate(entries)
    ]


def _scored(entry: Figures, drawn: Array, solver_wins: Mapping[str, int]) -> Scored:
    wins = np.stack([entry["wins"][game] for game in solver_wins])
    most, deals, by_deal = np.array([*solver_wins.values()])[:, None], wins.shape[2], wins.mean(axis=1)
    scores, resampled = wins.sum(axis=2) / most, np.rint(drawn * deals) / most
    margins = _score_margins(by_deal, 0, solver_wins)
    ends = np.clip(scores + margins / np.sqrt(len(wins)), 0, deals / most)
    figures: Figures = {"seeds": scores.shape[1], "games": {}}
    for key, interval, statistic in _ACROSS_GAMES:
        figures[key] = statistic(scores).tolist()
        figures |= stats.intervals(statistic(resampled), statistic(ends), interval)
    if picked := [row for row, game in enumerate(solver_wins) if game in HARD_GAMES]:
        hard_ends = np.clip(scores + margins / np.sqrt(len(picked)), 0, deals / most)
        drawn_mean, ends, mean = (stats.mean_score(each[..., picked, :]) for each in (resampled, hard_ends, scores))
        figures |= {"hard_mean": float(mean), **stats.intervals(drawn_mean, ends, "hard_mean_interval")}
    for row, game in enumerate(solver_wins):
        score = float(scores[row].mean())
        intervals = stats.intervals(resampled[:, row].mean(axis=1), np.maximum(score + margins[:, row, 0], 0))
        figures["games"][game] = {"score": score, **intervals, "won": wins[row].sum(axis=1).tolist()}
    return Scored(figures | {key: value for key, value in entry.items() if key != "wins"}, by_deal, scores, resampled)


def _score_margins(by_deal: Array, lowest: float, solver_wins: Mapping[str, int]) -> Array:
    """Each game's `deal_margins`, as scores of shape (2, games, 1).

    The games' errors are independent, so a figure across them moves each by its margin over the root of their number.
    """
    margins = [
        stats.deal_margins(own, lowest) * len(own) / most
        for own, most in zip(by_deal, solver_wins.values(), strict=True)
    ]
    return np.transpose(margins)[..., None]


def _improvement(first: Scored, second: Scored, solver_wins: Mapping[str, int]) -> Figures:
    improvement = stats.probability_of_improvement
    margins = _score_margins(first.by_deal - second.by_deal, -1, solver_wins) / np.sqrt(len(solver_wins))
    ends = improvement(first.scores + margins, second.scores)
    intervals = stats.intervals(improvement(first.resampled, second.resampled), ends)
    return {"probability": float(improvement(first.scores, second.scores)), **intervals}
