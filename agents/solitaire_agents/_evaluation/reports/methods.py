"""Figures for methods: agents that stand for several runs each."""

import itertools
from collections.abc import Mapping
from typing import Any

import numpy as np

from solitaire_agents._evaluation.reports import bootstrap
from solitaire_agents._evaluation.statistics import deal_margins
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
        **bootstrap.intervals(drawn.mean(axis=1), np.clip(rates.mean() + deal_margins(wins.mean(axis=0)), 0, 1)),
        "lowest": float(rates.min()),
        "highest": float(rates.max()),
    }


def _difference(by_deal: Array, first: Array, second: Array) -> Figures:
    ends = np.clip(by_deal.mean() + deal_margins(by_deal, lowest=-1), -1, 1)
    return {"difference": float(by_deal.mean()), **bootstrap.intervals(first.mean(axis=1) - second.mean(axis=1), ends)}
