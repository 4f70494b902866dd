"""A summary's table: for a terminal, as Markdown, and as CSV."""

import csv
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from solitaire_agents._evaluation.playing import ENDINGS
from solitaire_agents._evaluation.summary import Summary

_MOST_SPANS = 6
_WORDY_COLUMNS = ("Budget", "Made")

Table = list[list[str]]  # the first row is the heading


def describe_starts(summary: Summary) -> str:
    if "positions" in summary:
        return f"{summary['positions']['count']:,} given positions"
    spans, split = summary["deals"], summary["split"]
    if summary["format"] == 1:
        return f"{split} deals " + ", ".join(f"{start:,} to {stop - 1:,}" for start, stop in spans)
    if len(spans) > _MOST_SPANS:
        first, last = min(start for start, _ in spans), max(stop for _, stop in spans) - 1
        return f"{sum(stop - start for start, stop in spans):,} chosen {split} deals from {first:,} to {last:,}"
    words = (f"{start:,}" + f" to {stop - 1:,}" * (stop > start + 1) for start, stop in spans)
    return f"{split} deals {'; '.join(words)}"


def _with_made(table: Table, game: Mapping[str, Any]) -> Table:
    """A table of agents with a column for how each was made, which format 1 did not record."""
    made = [agent["made"] for agent in game["agents"].values() if "made" in agent]
    return [[*row, cell] for row, cell in zip(table, ["Made", *made], strict=True)] if made else table


def _interval(figures: Mapping[str, Any], sign: str = "") -> str:
    low, high = figures["interval"]
    return f"{low:{sign}.1%} to {high:{sign}.1%}"


def results_table(game: Mapping[str, Any]) -> Table:
    table = [["Agent", "Sees", "Won", "Rate", "95% interval", "Cards home", "Moves", "Seconds"]]
    for name, agent in game["agents"].items():
        wins = [f"{agent['won']:,}/{agent['played']:,}", f"{agent['win_rate']:.1%}", _interval(agent)]
        means = [f"{agent['mean_home']:.1f}", f"{agent['mean_moves']:.0f}", f"{agent['mean_seconds']:.4f}"]
        table.append([name, "peeks" if agent["peeks"] else "fair", *wins, *means])
    if any(agent.get("plans") for agent in game["agents"].values()):
        steps = (f"{one['mean_simulator_steps']:,.0f}" if one.get("plans") else "" for one in game["agents"].values())
        table = [[*row, cell] for row, cell in zip(table, ["Simulator steps", *steps], strict=True)]
    return _with_made(table, game)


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


def unproved_table(found: Mapping[str, Any]) -> Table:
    table = [["Deal", "After move", "Played", "Solver plays", "Cards home at the end", "What is known"]]
    for game in found["unproved"]:
        known = "the solver ran out of budget" if game["played"] else "the game ended while winnable"
        where = game["deal"] if "deal" in game else f"position {game['index']}"
        cells = (where, game["move_number"], game["played"] or "", game["solver_move"], game["home"], known)
        table.append(list(map(str, cells)))
    return table


def as_text(summary: Summary) -> str:
    parts = []
    for game in summary["games"].values():
        parts.append(f"{game['rules']['title']}, {describe_starts(summary)}")
        tables = (results_table(game), endings_table(game), pairs_table(game), seeds_table(game))
        parts += ["\n".join(_aligned(table)) for table in tables if len(table) > 1]
    return "\n\n".join([*parts, *(f"Note: {_harmless(note)}" for note in summary.get("notes", []))])


def _harmless(text: str) -> str:
    """Control characters in a name would move a terminal's cursor."""
    return re.sub("[\x00-\x1f\x7f-\x9f]", lambda found: repr(found[0])[1:-1], text)


def _aligned(table: Table) -> Iterator[str]:
    table = [list(map(_harmless, row)) for row in table]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for row in (table[0], ["-" * width for width in widths], *table[1:]):
        cells = (cell.ljust(widths[i]) if _is_words(table, i) else cell.rjust(widths[i]) for i, cell in enumerate(row))
        yield "  ".join(cells).rstrip()


def _is_words(table: Table, column: int) -> bool:
    return column < 2 or table[0][column] in _WORDY_COLUMNS


def as_markdown(summary: Summary) -> str:
    def plain(text: str) -> str:
        return re.sub(r"([\\`*_\[\]<>|~&#$])", r"\\\1", " ".join(text.split()))

    def line(cells: Sequence[str]) -> str:
        return f"| {' | '.join(cells)} |"

    lines = []
    for game in summary["games"].values():
        budgets = ["Budget", *(agent["budget"] for agent in game["agents"].values())]
        table = [[*row, budget] for row, budget in zip(results_table(game), budgets, strict=True)]
        rows = [line([plain(cell) for cell in row]) for row in table]
        rows.insert(1, line(["---" if _is_words(table, column) else "---:" for column in range(len(table[0]))]))
        lines += [f"**{plain(game['rules']['title'])}**, {describe_starts(summary)}", "", *rows, ""]
    return "\n".join([*lines, *(f"Note: {plain(note)}\n" for note in summary.get("notes", []))])


def as_csv(summary: Summary) -> str:
    def plain(text: str) -> str:
        """Spreadsheets would run a cell that starts like a formula."""
        return f"'{text}" if text.startswith(("=", "+", "-", "@", "\t", "\r")) else text

    def line(cells: list[Any]) -> str:
        text = io.StringIO()
        csv.writer(text).writerow(cells)  # its own line end, CRLF, makes every Python quote a cell that holds either
        return text.getvalue().removesuffix("\r\n") + "\n"

    copied = ("peeks", "played", "won", "win_rate", "mean_home", "mean_moves", "mean_seconds", "illegal")
    made = ["made"] * (summary["format"] > 1)
    plans = any(agent.get("plans") for game in summary["games"].values() for agent in game["agents"].values())
    planned = ["mean_simulator_steps"] * plans
    named = ["format", "game", "agent", "budget", *copied, "interval_low", "interval_high"]
    lines = [line([*named, *ENDINGS[1:], *made, *planned])]
    for game_name, game in summary["games"].items():
        for name, agent in game["agents"].items():
            figures = [*(agent[key] for key in copied), *agent["interval"], *(agent["endings"][e] for e in ENDINGS[1:])]
            words = map(plain, (game_name, name, agent["budget"]))
            later = [*(plain(agent[key]) for key in made), *(agent.get(key, "") for key in planned)]
            lines.append(line([summary["format"], *words, *figures, *later]))
    return "".join(lines)
