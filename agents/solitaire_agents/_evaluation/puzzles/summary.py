"""The figures of a report on puzzles, and the files that show them."""

import functools
import hashlib
import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from solitaire_agents._evaluation import formats
from solitaire_agents._evaluation.log import CSV, LATEX, MARKDOWN, PAGE
from solitaire_agents._evaluation.play.records import Record
from solitaire_agents._evaluation.puzzles.answers import Number
from solitaire_agents._evaluation.puzzles.folder import Answers
from solitaire_agents._evaluation.reports.page import template_named
from solitaire_agents._evaluation.statistics import deal_margins, wilson_interval
from solitaire_agents._evaluation.summary import Summary, looks
from solitaire_agents._evaluation.tables import Table
from solitaire_agents._policies.messages import TOKEN_KEYS, total_tokens
from solitaire_env import Puzzle, load_rules
from solitaire_env._for_agents import best_blind_answer, reading_stamp

_COUNTS = {"unplayed": "No move played", "cut_off": "Cut off", "gave_up": "Gave up"}
_COUNTS |= {"input_tokens": "Input tokens", "output_tokens": "Output tokens"}


def summarise(settings: Mapping[str, Any], asked: Mapping[Number, Puzzle], answers: Answers) -> Summary:
    """The settings, with each agent's `scores` for every game, kind and level, and its `totals` for each kind."""
    agents = {}
    for name, described in settings["agents"].items():
        groups = {
            group: [answers[name, Number(*group, number)] for number in range(settings["count"])]
            for group in itertools.product(settings["games"], settings["kinds"], settings["levels"])
        }
        scores = [dict(zip(Number._fields, group, strict=False)) | _figures(own) for group, own in groups.items()]
        by_kind = {
            kind: [a for group in groups if group[1] == kind for a in groups[group]] for kind in settings["kinds"]
        }
        agents[name] = described | {"totals": {kind: _figures(own) for kind, own in by_kind.items()}, "scores": scores}
    blind = []
    for game, level in itertools.product(settings["games"], settings["levels"]) if "move" in settings["kinds"] else ():
        answer, solved = best_blind_answer(asked[Number(game, "move", level, n)] for n in range(settings["count"]))
        interval = list(wilson_interval(solved, settings["count"]))
        blind.append({"game": game, "level": level, "answer": answer, "solved": solved, "solved_interval": interval})
    return {**settings, "looks": puzzle_looks(), "agents": agents, "blind": blind}


def _figures(answers: Sequence[Record]) -> dict[str, Any]:
    scores = np.array([answer["score"] for answer in answers])
    mean, solved = math.fsum(scores) / len(scores), int((scores == 1).sum())
    figures = {"puzzles": len(answers), "score": mean, "interval": (mean + deal_margins(scores)).clip(0, 1).tolist()}
    figures |= {"solved": solved, "solved_interval": list(wilson_interval(solved, len(answers)))}
    figures |= {"unplayed": sum(not answer["moves"] for answer in answers)}
    figures |= {"cut_off": sum("cut_off" in answer for answer in answers)}
    replied = [answer for answer in answers if "gave_up" not in answer]
    return figures | {"gave_up": len(answers) - len(replied)} | total_tokens(replied)


@functools.cache
def puzzle_looks() -> str:
    """A stamp that changes with the code that reads replies and shows figures."""
    sources = (Path(__file__), Path(__file__).parent.parent / "reports" / "puzzles.html")
    texts = [looks(), reading_stamp(), *(path.read_text(encoding="utf-8") for path in sources)]
    return hashlib.sha256("".join(texts).encode()).hexdigest()[:12]


def _score(figures: Mapping[str, Any]) -> str:
    return "{:.3f} ({:.3f} to {:.3f})".format(figures["score"], *figures["interval"])


def _solved(figures: Mapping[str, Any]) -> str:
    low, high = figures["solved_interval"]
    return f"{figures['solved']:,} ({100 * low:.1f} to {high:.1%})"


def _totals_table(summary: Summary) -> Table:
    rows = [(name, kind, each) for name, agent in summary["agents"].items() for kind, each in agent["totals"].items()]
    counts = [key for key in _COUNTS if any(each.get(key) for _, _, each in rows)]
    table = [["Agent", "Kind", "Puzzles", "Mean score", "Solved", *map(_COUNTS.__getitem__, counts), "Budget", "Made"]]
    for name, kind, each in rows:
        counted, agent = (f"{each[key]:,}" if key in each else "" for key in counts), summary["agents"][name]
        scored = (f"{each['puzzles']:,}", _score(each), _solved(each))
        table.append([name, kind, *scored, *counted, agent["budget"], agent["made"]])
    return table


def sections_of(summary: Summary) -> Iterator[formats.Section]:
    agents = summary["agents"]
    for kind, heading, cell in (
        ("line", "Whole lines, mean score", _score),
        ("line", "Whole lines, solved", _solved),
        ("move", "Single moves, solved", _solved),
    ):
        rows = [row for row in zip(*(a["scores"] for a in agents.values()), strict=True) if row[0]["kind"] == kind]
        cells = [[load_rules(row[0]["game"]).title, str(row[0]["level"]), *map(cell, row)] for row in rows]
        headings = ["Game", "Level", *agents]
        if kind == "move":
            headings += ["Best blind answer", "Which is"]
            cells = [[*row, _solved(best), best["answer"]] for row, best in zip(cells, summary["blind"], strict=True)]
        if cells:
            yield heading, [[headings, *cells]]
    yield "All games and levels", [_totals_table(summary)]


def describe_puzzles(summary: Summary) -> str:
    return f"{summary['split']} puzzles, {summary['count']} for each game, kind and level, with 95% intervals"


def as_text(summary: Summary) -> str:
    return (
        f"The first {describe_puzzles(summary)}\n\n{formats.sections_as_text(sections_of(summary), summary['notes'])}"
    )


def _as_csv(summary: Summary) -> str:
    copied = ("game", "kind", "level", "puzzles", "score", "solved", "unplayed", "gave_up", *TOKEN_KEYS)
    rows = [["format", "agent", *copied, "score_low", "score_high", "solved_low", "solved_high", "cut_off"]]
    for name, agent in summary["agents"].items():
        for each in agent["scores"]:
            figures = [*(each.get(key, "") for key in copied), *each["interval"], *each["solved_interval"]]
            rows.append([summary["format"], formats.no_formula(name), *figures, each["cut_off"]])
    return "".join(map(formats.csv_line, rows))


def views_of(summary: Summary) -> dict[str, str]:
    """The text of each file that shows a summary."""
    shown = (list(sections_of(summary)), describe_puzzles(summary), summary["notes"])
    page = template_named("puzzles.html").render(summary=summary, sections=shown[0], scope=shown[1])
    tables = {MARKDOWN: formats.sections_as_markdown(*shown), LATEX: formats.sections_as_latex(*shown)}
    return {CSV: _as_csv(summary), PAGE: page, **tables}
