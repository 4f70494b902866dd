"""A summary's tables as text: for a terminal, and as Markdown, LaTeX and CSV."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from solitaire_agents._evaluation import tables
from solitaire_agents._evaluation.play.records import ENDINGS
from solitaire_agents._evaluation.summary import Summary
from solitaire_agents._evaluation.tables import Table, describe_starts, results_table

_WORDY_COLUMNS = ("Budget", "Made", "Observation", "Training budget", "Search", "Which is")
_FEW_AGENTS = 4
_LATEX_WORDS = {"\\": "backslash", "~": "asciitilde", "^": "asciicircum", "<": "less", ">": "greater", "|": "bar"}
_LATEX_ESCAPES = str.maketrans(
    {sign: rf"\text{word}{{}}" for sign, word in _LATEX_WORDS.items()}
    | {sign: rf"\{sign}" for sign in "&%$#_{}"}
    | {sign: f"{{{sign}}}" for sign in "[]*"}  # at the start of a row, the `\\` before would take these as its own
)

Section = tuple[str, list[Table]]  # under a heading


def as_text(summary: Summary) -> str:
    """With many agents, only the main tables and the pairs that matter."""
    sections = _benchmark_sections(summary) or [_for_terminal(summary, game) for game in summary["games"]]
    return sections_as_text(sections, summary.get("notes", []))


def sections_as_text(sections: Iterable[Section], notes: Iterable[str]) -> str:
    parts = []
    for heading, listed in sections:
        parts += [_harmless(heading), *("\n".join(_aligned(table)) for table in listed if len(table) > 1)]
    return "\n\n".join([*parts, *(f"Note: {_harmless(note)}" for note in notes)])


def _for_terminal(summary: Summary, name: str) -> Section:
    game = summary["games"][name]
    is_crowded = len(game["agents"]) > _FEW_AGENTS
    listed = [results_table(game), tables.methods_table(game)]
    if not is_crowded:
        listed.append(tables.endings_table(game))
    compared = tables.with_neighbours_only(game) if is_crowded else game
    listed += [tables.pairs_table(compared), tables.method_pairs_table(compared), tables.seeds_table(game)]
    return f"{game['rules']['title']}, {describe_starts(summary)}", listed


def _benchmark_sections(summary: Summary) -> list[Section]:
    if "benchmark" not in summary:
        return []
    by_game = tables.game_scores_table(summary, "named" if tables.is_any_track(summary) else None)
    listed = [*tables.scores_tables(summary), by_game, tables.improvements_table(summary)]
    return [(tables.describe_benchmark(summary), listed)]


def _printed_sections(summary: Summary) -> Iterator[Section]:
    yield from _benchmark_sections(summary)
    for game in tables.games_shown(summary):
        budgets = ["Budget", *(agent["budget"] for agent in game["agents"].values())]
        table = [[*row, budget] for row, budget in zip(results_table(game), budgets, strict=True)]
        yield game["rules"]["title"], [table, tables.methods_table(game)]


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


def _markdown_text(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|~&#$])", r"\\\1", " ".join(text.split()))


def markdown_table(table: Table) -> str:
    rows = [list(map(_markdown_text, row)) for row in table]
    rows.insert(1, ["---" if _is_words(table, column) else "---:" for column in range(len(table[0]))])
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def as_markdown(summary: Summary) -> str:
    return sections_as_markdown(_printed_sections(summary), describe_starts(summary), summary.get("notes", []))


def sections_as_markdown(sections: Iterable[Section], scope: str, notes: Iterable[str]) -> str:
    parts = []
    for title, listed in sections:
        parts.append(f"**{_markdown_text(title)}**, {scope}\n")
        parts += [markdown_table(table) for table in listed if len(table) > 1]
    return "\n".join([*parts, *(f"Note: {_markdown_text(note)}\n" for note in notes)])


def as_latex(summary: Summary) -> str:
    return sections_as_latex(_printed_sections(summary), describe_starts(summary), summary.get("notes", []))


def sections_as_latex(sections: Iterable[Section], scope: str, notes: Iterable[str]) -> str:
    """A `tabular` for each table, in the style of the booktabs package."""

    def line(cells: Sequence[str]) -> str:
        return " & ".join(_harmless(cell).translate(_LATEX_ESCAPES) for cell in cells) + r" \\"

    lines = [r"% These tables need \usepackage{booktabs}."]
    for title, listed in sections:
        for table in (table for table in listed if len(table) > 1):
            columns = "".join("l" if _is_words(table, column) else "r" for column in range(len(table[0])))
            lines += ["", f"% {_harmless(title)}, {scope}", rf"\begin{{tabular}}{{{columns}}}"]
            lines += [r"\toprule", line(table[0]), r"\midrule", *map(line, table[1:]), r"\bottomrule", r"\end{tabular}"]
    return "\n".join([*lines, *(f"% Note: {_harmless(note)}" for note in notes), ""])


def no_formula(text: str) -> str:
    """Spreadsheets would run a cell that starts like a formula."""
    return f"'{text}" if text.startswith(("=", "+", "-", "@", "\t", "\r")) else text


def csv_line(cells: Sequence[Any]) -> str:
    text = io.StringIO()
    csv.writer(text).writerow(cells)  # its own line end, CRLF, makes every Python quote a cell that holds either
    return text.getvalue().removesuffix("\r\n") + "\n"


def as_csv(summary: Summary) -> str:
    copied = ("peeks", "played", "won", "win_rate", "mean_home", "mean_moves", "mean_seconds", "illegal")
    stated = {key for game in summary["games"].values() for agent in game["agents"].values() for key in agent}
    made = [key for key in ("made", "method") if key in stated]
    costs = [key for key in ("mean_simulator_steps", "input_tokens", "output_tokens", "cut_off") if key in stated]
    named = ["format", "game", "agent", "budget", *copied, "interval_low", "interval_high"]
    lines = [csv_line([*named, *ENDINGS[1:], *made, *costs])]
    for game_name, game in summary["games"].items():
        for name, agent in game["agents"].items():
            figures = [*(agent[key] for key in copied), *agent["interval"], *(agent["endings"][e] for e in ENDINGS[1:])]
            words = map(no_formula, (game_name, name, agent["budget"]))
            later = [*(no_formula(agent.get(key, "")) for key in made), *(agent.get(key, "") for key in costs)]
            lines.append(csv_line([summary["format"], *words, *figures, *later]))
    return "".join(lines)
