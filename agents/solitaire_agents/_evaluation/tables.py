"""A summary's table: for a terminal, as Markdown, and as CSV."""

import csv
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from solitaire_agents._evaluation.playing import ENDINGS
from solitaire_agents._evaluation.summary import Summary

Table = list[list[str]]  # the first row is the heading


def describe_starts(summary: Summary) -> str:
    if "positions" in summary:
        return f"{summary['positions']['count']:,} given positions"
    ranges = ", ".join(f"{start:,} to {stop - 1:,}" for start, stop in summary["deals"])
    return f"{summary['split']} deals {ranges}"


def _interval(figures: Mapping[str, Any], sign: str = "") -> str:
    low, high = figures["interval"]
    return f"{low:{sign}.1%} to {high:{sign}.1%}"


def results_table(game: Mapping[str, Any]) -> Table:
    table = [["Agent", "Sees", "Won", "Rate", "95% interval", "Cards home", "Moves", "Seconds"]]
    for name, agent in game["agents"].items():
        wins = [f"{agent['won']:,}/{agent['played']:,}", f"{agent['win_rate']:.1%}", _interval(agent)]
        means = [f"{agent['mean_home']:.1f}", f"{agent['mean_moves']:.0f}", f"{agent['mean_seconds']:.4f}"]
        table.append([name, "peeks" if agent["peeks"] else "fair", *wins, *means])
    return table


def endings_table(game: Mapping[str, Any]) -> Table:
    table = [["Agent", "Budget", "Stuck", "Out of actions", "Out of steps", "Illegal actions", "Of solver's wins"]]
    for name, agent in game["agents"].items():
        counts = [f"{count:,}" for count in (*(agent["endings"][ending] for ending in ENDINGS[1:]), agent["illegal"])]
        share = agent.get("of_solver_wins")
        of_solver = (
            f"{share['won']:,}/{share['played']:,}, {share['win_rate']:.1%} ({_interval(share)})" if share else ""
        )
        table.append([name, agent["budget"], *counts, of_solver])
    return table


def pairs_table(game: Mapping[str, Any]) -> Table:
    table = [["First", "Second", "Only first won", "Only second won", "Difference", "95% interval", "Exact p"]]
    for pair in game["pairs"]:
        counts = [f"{pair['first_only']:,}", f"{pair['second_only']:,}", f"{pair['difference']:+.1%}"]
        p_value = "< 0.0001" if pair["p_value"] < 1e-4 else f"{pair['p_value']:.4f}"
        table.append([pair["first"], pair["second"], *counts, _interval(pair, "+"), p_value])
    return table


def seeds_table(game: Mapping[str, Any]) -> Table:
    table = [["Runs of one recipe", "Mean rate", "Standard deviation", "Lowest", "Highest"]]
    for spread in game["seeds"]:
        table.append(
            [", ".join(spread["agents"]), *(f"{spread[k]:.1%}" for k in ("mean", "deviation", "lowest", "highest"))]
        )
    return table


def as_text(summary: Summary) -> str:
    parts = []
    for game in summary["games"].values():
        parts.append(f"{game['rules']['title']}, {describe_starts(summary)}")
        tables = (results_table(game), endings_table(game), pairs_table(game), seeds_table(game))
        parts += ["\n".join(_aligned(table)) for table in tables if len(table) > 1]
    return "\n\n".join(parts)


def _aligned(table: Table) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for row in (table[0], ["-" * width for width in widths], *table[1:]):
        cells = (cell.ljust(widths[i]) if i < 2 else cell.rjust(widths[i]) for i, cell in enumerate(row))
        yield "  ".join(cells).rstrip()


def as_markdown(summary: Summary) -> str:
    def plain(text: str) -> str:
        return re.sub(r"([\\`*_\[\]<>|~&#$])", r"\\\1", " ".join(text.split()))

    def line(cells: Sequence[str]) -> str:
        return f"| {' | '.join(cells)} |"

    lines = []
    for game in summary["games"].values():
        table = results_table(game)
        budgets = ["Budget", *(agent["budget"] for agent in game["agents"].values())]
        rows = [line([plain(cell) for cell in (*row, budget)]) for row, budget in zip(table, budgets, strict=True)]
        rows.insert(1, line(["---"] * 2 + ["---:"] * (len(table[0]) - 2) + ["---"]))
        lines += [f"**{plain(game['rules']['title'])}**, {describe_starts(summary)}", "", *rows, ""]
    return "\n".join(lines)


def as_csv(summary: Summary) -> str:
    def plain(text: str) -> str:
        """Spreadsheets would run a cell that starts like a formula."""
        return f"'{text}" if text.startswith(("=", "+", "-", "@", "\t", "\r")) else text

    copied = ("peeks", "played", "won", "win_rate", "mean_home", "mean_moves", "mean_seconds", "illegal")
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["format", "game", "agent", "budget", *copied, "interval_low", "interval_high", *ENDINGS[1:]])
    for game_name, game in summary["games"].items():
        for name, agent in game["agents"].items():
            figures = [*(agent[key] for key in copied), *agent["interval"], *(agent["endings"][e] for e in ENDINGS[1:])]
            writer.writerow([summary["format"], *map(plain, (game_name, name, agent["budget"])), *figures])
    return text.getvalue()
