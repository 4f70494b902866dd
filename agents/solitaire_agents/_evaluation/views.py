"""The views of a summary: text for a terminal, Markdown, LaTeX, CSV, and one page of HTML that stands alone."""

import base64
import contextlib
import csv
import functools
import io
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import jinja2

from solitaire_agents._evaluation import tables
from solitaire_agents._evaluation.games import ENDINGS
from solitaire_agents._evaluation.log import SUMMARY, is_on_puzzles
from solitaire_agents._evaluation.summary import Summary
from solitaire_agents._evaluation.tables import Table, describe_starts, remarks_of, sections_of
from solitaire_agents._policies.agent import TOKEN_KEYS
from solitaire_agents._stored.schemas import SummaryFile, checked
from solitaire_env import Game, Rules, load_rules
from solitaire_env._plumbing.errors import MissingExtraError, needs_extra, warn
from solitaire_env._plumbing.files import write_atomically, write_json

_FILES = ("table.csv", "table.md", "table.tex", "report.html")
_FIGURES = ("scores", "profiles", "win-rates", "curves", "handover")
_HOME_BINS = 13
_WORDY_COLUMNS = {"Budget", "Made", "Observation", "Training budget", "Training for a game", "Search"}
_WORDY_COLUMNS |= {"Which is", "Rules"}
_LATEX_WORDS = {"\\": "backslash", "~": "asciitilde", "^": "asciicircum", "<": "less", ">": "greater", "|": "bar"}
_LATEX_ESCAPES = str.maketrans(
    {sign: rf"\text{word}{{}}" for sign, word in _LATEX_WORDS.items()}
    | {sign: rf"\{sign}" for sign in "&%$#_{}"}
    | {sign: f"{{{sign}}}" for sign in "[]*"}  # at the start of a row, the `\\` before would take these as its own
)


def write_report(folder: Path, summary: Summary) -> Summary:
    write_json(folder / SUMMARY, checked(SummaryFile, summary, SUMMARY))
    figures = _figure_files(summary)
    if figures:
        (folder / "figures").mkdir(exist_ok=True)
    page = _as_html(summary, {name: content for (name, kind), content in figures.items() if kind == "svg"})
    texts = (_as_csv(summary), _as_markdown(summary), _as_latex(summary), page)
    files: dict[str, str | bytes] = dict(zip(_FILES, texts, strict=True))
    files |= {f"figures/{name}.{kind}": content for (name, kind), content in figures.items()}
    for name, content in files.items():
        try:
            write_atomically(folder / name, content)
        except OSError as error:
            warn(f"{error.strerror}, so it is missing or out of date. Close it, and run the same command again.")
    return summary


def remove_views(folder: Path) -> None:
    for name in (*_FILES, *(f"figures/{figure}.{kind}" for figure in _FIGURES for kind in ("svg", "pdf"))):
        with contextlib.suppress(OSError):
            (folder / name).unlink()


def _figure_files(summary: Summary) -> dict[tuple[str, str], bytes]:
    if is_on_puzzles(summary):
        return {}
    has_panels = tables.games_shown(summary) and not tables.has_many_games(summary)
    is_scored, has_handover = "benchmark" in summary, has_panels and "handover" in summary
    shows = (is_scored, is_scored, has_panels, tables.curves_of(summary), has_handover)
    names = [name for name, is_shown in zip(_FIGURES, shows, strict=True) if is_shown]
    try:
        from solitaire_agents._evaluation.figures import draw_figures
    except MissingExtraError as error:
        if names != ["win-rates"]:  # which only repeats the tables
            warn(f"the report has no figures: {error}")
        return {}
    return {(name, kind): content for name, kind, content in draw_figures(summary, names)}


def as_text(summary: Summary) -> str:
    parts = []
    for heading, listed in sections_of(summary, for_terminal=True):
        parts.append(_harmless(f"{heading}, {describe_starts(summary)}"))
        parts += ["\n".join(aligned(table)) for table in listed if len(table) > 1]
    return "\n\n".join([*parts, *map(_harmless, remarks_of(summary))])


def _harmless(text: str) -> str:
    """Control characters in a name would move a terminal's cursor."""
    return re.sub("[\x00-\x1f\x7f-\x9f]", lambda found: repr(found[0])[1:-1], text)


def aligned(table: Table) -> Iterator[str]:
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


def _as_markdown(summary: Summary) -> str:
    parts = []
    for title, listed in sections_of(summary):
        parts.append(f"**{_markdown_text(title)}**, {describe_starts(summary)}\n")
        parts += [markdown_table(table) for table in listed if len(table) > 1]
    return "\n".join([*parts, *(f"{_markdown_text(remark)}\n" for remark in remarks_of(summary))])


def _as_latex(summary: Summary) -> str:
    """A `tabular` for each table, in the style of the booktabs package."""

    def line(cells: Sequence[str]) -> str:
        return " & ".join(_harmless(cell).translate(_LATEX_ESCAPES) for cell in cells) + r" \\"

    lines = [r"% These tables need \usepackage{booktabs}."]
    for title, listed in sections_of(summary):
        for table in (table for table in listed if len(table) > 1):
            columns = "".join("l" if _is_words(table, column) else "r" for column in range(len(table[0])))
            lines += ["", f"% {_harmless(title)}, {describe_starts(summary)}", rf"\begin{{tabular}}{{{columns}}}"]
            lines += [r"\toprule", line(table[0]), r"\midrule", *map(line, table[1:]), r"\bottomrule", r"\end{tabular}"]
    return "\n".join([*lines, *(f"% {_harmless(remark)}" for remark in remarks_of(summary)), ""])


def _as_csv(summary: Summary) -> str:
    lines = []
    for row in _puzzle_rows(summary) if is_on_puzzles(summary) else _game_rows(summary):
        # Spreadsheets would run a cell that starts like a formula.
        cells = [f"'{cell}" if isinstance(cell, str) and cell.startswith(tuple("=+-@\t\r")) else cell for cell in row]
        csv.writer(line := io.StringIO()).writerow(cells)  # its own line end makes it quote any cell that holds one
        lines.append(line.getvalue().removesuffix("\r\n") + "\n")
    return "".join(lines)


def _game_rows(summary: Summary) -> Iterator[list[Any]]:
    first = ("budget", "peeks", "played", "won", "win_rate", "mean_home", "mean_moves", "mean_seconds", "illegal")
    stated = {key for game in summary["games"].values() for agent in game["agents"].values() for key in agent}
    last = [key for key in ("made", "method", "mean_simulator_steps", *TOKEN_KEYS, "cut_off") if key in stated]
    yield ["format", "game", "agent", *first, "interval_low", "interval_high", *ENDINGS[1:], *last]
    for game_name, game in summary["games"].items():
        for name, agent in game["agents"].items():
            figures = [*map(agent.get, first), *agent["interval"], *map(agent["endings"].get, ENDINGS[1:])]
            yield [summary["format"], game_name, name, *figures, *map(agent.get, last)]


def _puzzle_rows(summary: Summary) -> Iterator[list[Any]]:
    copied = ("game", "kind", "level", "puzzles", "score", "solved", "unplayed", "gave_up", *TOKEN_KEYS)
    yield ["format", "agent", *copied, "score_low", "score_high", "solved_low", "solved_high", "cut_off"]
    for name, agent in summary["agents"].items():
        for each in agent["scores"]:
            intervals = (*each["interval"], *each["solved_interval"])
            yield [summary["format"], name, *map(each.get, copied), *intervals, each["cut_off"]]


def _as_html(summary: Summary, figures: Mapping[str, bytes]) -> str:
    """Mistakes are pictures where the `render` extra is installed, and otherwise text. `figures` are SVG, by name."""
    template = _templates().get_template("puzzles.html" if is_on_puzzles(summary) else "page.html")
    try:
        return template.render(summary=summary, draw=_jpeg_of, figures=figures)
    except MissingExtraError:
        return template.render(summary=summary, draw=None, figures=figures)


@functools.cache
def _templates() -> jinja2.Environment:
    """They escape all that they are given."""
    loader, undefined = jinja2.FileSystemLoader(Path(__file__).with_name("templates")), jinja2.StrictUndefined
    pages = jinja2.Environment(
        loader=loader, autoescape=True, undefined=undefined, trim_blocks=True, lstrip_blocks=True
    )
    pages.filters |= {"base64": lambda content: base64.b64encode(content).decode(), "thousands": "{:,}".format}
    pages.globals |= {"tables": tables, "settings_table": _settings_table, "home_bars": _home_bars}
    pages.globals |= {"load_rules": load_rules, "game_at": Game.from_position}
    return pages


def _jpeg_of(game: Game, suggested: str, mistaken: str | None) -> bytes:
    with needs_extra("render"):
        from PIL import Image

    file = io.BytesIO()
    Image.fromarray(game.picture(suggested=suggested, mistaken=mistaken)).save(file, "JPEG", quality=85)
    return file.getvalue()


def _home_bars(agent: Mapping[str, Any], rules: Rules) -> Iterator[dict[str, Any]]:
    """How many games ended with so many cards home. The last bar holds the wins alone."""
    bins = min(_HOME_BINS, rules.goal)
    for index in range(bins + 1):
        homes = [home for home in range(rules.goal + 1) if home * bins // rules.goal == index]
        games = sum(agent["home_counts"].get(str(home), 0) for home in homes)
        yield {"span": "won" if index == bins else f"{homes[0]} to {homes[-1]}", "games": games}


def _settings_table(summary: Summary) -> Table:
    table = [["Setting", "Value"], ["seed", str(summary["seed"])], *map(list, summary["versions"].items())]
    for game in tables.games_shown(summary) or [*summary["games"].values()][:1]:  # where one policy plays them all
        name = game["rules"]["name"]
        table.append([f"rules of {name}", json.dumps(game["rules"], ensure_ascii=False)])
        for agent, described in game["agents"].items():
            if facts := {key: described[key] for key in ("env_options", "training") if described[key]}:
                table.append([f"{agent} on {name}", json.dumps(facts)])
    return table
