"""A summary's figures for papers. They need Matplotlib, which the `train` and `render` extras have."""

import io
import math
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from solitaire_agents._evaluation import tables
from solitaire_agents._evaluation.statistics import THRESHOLDS
from solitaire_agents._evaluation.summary import Summary
from solitaire_env._plumbing.errors import needs_extra

with needs_extra("render"):
    import matplotlib
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D
    from matplotlib.ticker import EngFormatter, PercentFormatter

# Names are text, not formulas; the same figure gives the same bytes; and journals want real fonts.
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,
    "text.usetex": False,
    "svg.hashsalt": "solitaire",
    "pdf.fonttype": 42,
    "font.size": 9,
    "axes.grid": True,
    "grid.alpha": 0.3,
    "axes.spines.top": False,
    "axes.spines.right": False,
}
_UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
_LONGEST_LABEL = 40


def draw_figures(summary: Summary, names: Sequence[str]) -> Iterator[tuple[str, str, bytes]]:
    """Each figure's name, and each kind of file with its contents."""
    drawers = {"scores": _scores, "profiles": _profiles, "win-rates": _win_rates, "curves": _curves}
    drawers["handover"] = _handover
    for name in names:
        with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
            warnings.simplefilter("ignore")  # a name may hold characters that the font lacks
            figure, files = drawers[name](summary), {kind: io.BytesIO() for kind in _UNDATED}
            for kind, file in files.items():
                figure.savefig(file, format=kind, metadata=_UNDATED[kind])
                figure.set_layout_engine("none")  # which is the slow part, and now done
        yield from ((name, kind, file.getvalue()) for kind, file in files.items())


def _label(name: str) -> str:
    name = "".join(sign if sign.isprintable() else " " for sign in name)
    return name if len(name) <= _LONGEST_LABEL else f"...{name[3 - _LONGEST_LABEL :]}"


def _styles(summary: Summary, names: Iterable[str]) -> dict[str, dict[str, Any]]:
    """An entry of a benchmark has the same one in every figure."""
    shown = dict.fromkeys(names)
    ranked = tables.ranked_entries(summary) if "scores" in summary else {}
    return {
        name: {"color": f"C{n % 10}", "linestyle": ("-", "--", ":")[n // 10 % 3]}
        for n, name in enumerate(ranked | shown)
        if name in shown
    }


def _add_legend(figure: Figure, styles: Mapping[str, dict[str, Any]], place: str, columns: int) -> None:
    handles = [Line2D([], [], **style) for style in styles.values()]
    figure.legend(handles, [f" {_label(name)}" for name in styles], loc=place, ncols=columns, frameon=False)  # type: ignore[call-overload]


def _intervals(axes: Axes, rows: Mapping[str, tuple[float, Sequence[float]]], styles: Mapping[str, Any]) -> None:
    for place, (name, (value, (low, high))) in enumerate(rows.items()):
        axes.plot(
            [low, high], [place, place], color=styles[name]["color"], linewidth=5, alpha=0.45, solid_capstyle="butt"
        )
        axes.plot(value, place, "o", color=styles[name]["color"], markersize=4, clip_on=False)
    axes.set_yticks(range(len(rows)), map(_label, rows))
    axes.set(ylim=(len(rows) - 0.5, -0.5), xlim=(0, max(1, *(high for _, (_, high) in rows.values()))))


def _panels(count: int, height: float) -> tuple[Figure, list[Axes]]:
    columns = min(count, 2 if count < 5 else 3)
    rows = math.ceil(count / columns)
    figure = Figure(figsize=(max(6, 3.6 * columns), height * rows + 0.4), layout="constrained")
    return figure, [figure.add_subplot(rows, columns, index + 1) for index in range(count)]


def _scores(summary: Summary) -> Figure:
    entries = tables.ranked_entries(summary)
    trusted = sum(entry["training"] != tables.DECLARED for entry in entries.values())
    figure = Figure(figsize=(9, 1.1 + 0.3 * len(entries)), layout="constrained")
    scores = {name: tables.headline_scores(entry) for name, entry in entries.items()}
    headings = next(iter(scores.values()))
    for axes, heading in zip(figure.subplots(1, len(headings), sharey=True), headings, strict=True):
        _intervals(axes, {name: own[heading] for name, own in scores.items()}, _styles(summary, entries))
        title = "Interquartile mean" if heading == "IQM" else heading
        axes.set(title=title, xlabel="Wins over the solver's wins")
        if trusted < len(entries):
            axes.axhspan(trusted - 0.5, len(entries) - 0.5, color="0.93", zorder=0)
    if trusted < len(entries):
        figure.supxlabel("Shaded entries are unchecked: their training budget is as declared.", fontsize="small")
    return figure


def _profiles(summary: Summary) -> Figure:
    entries, figure = tables.ranked_entries(summary), Figure(figsize=(8, 3.4), layout="constrained")
    axes, styles = figure.subplots(), _styles(summary, entries)
    for name, entry in entries.items():
        axes.plot(THRESHOLDS, entry["profile"], **styles[name])
        axes.fill_between(THRESHOLDS, *entry["profile_interval"], color=styles[name]["color"], alpha=0.15, linewidth=0)
    axes.set(xlabel="Score", ylabel="Share of runs that score more", xlim=(0, 1), ylim=(0, 1.01))
    _add_legend(figure, styles, "outside right upper", 1)
    return figure


def _win_rates(summary: Summary) -> Figure:
    shown = {}
    for name, game in summary["games"].items():
        agents = {name: one for name, one in game["agents"].items() if "method" not in one}
        alone = {f"{name} (peeks)" if one["peeks"] else name: one for name, one in agents.items()}
        shown[name] = {
            name: (one["win_rate"], one["interval"]) for name, one in (game.get("methods", {}) | alone).items()
        }
    styles = _styles(summary, (name for rows in shown.values() for name in rows))
    figure, panels = _panels(len(shown), 0.7 + 0.22 * len(styles))
    for axes, (name, rows) in zip(panels, shown.items(), strict=True):
        _intervals(axes, rows, styles)
        axes.set_title(_label(summary["games"][name]["rules"]["title"]))
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    figure.supxlabel(f"Won, with 95% intervals: {tables.describe_starts(summary)}", fontsize=9)
    return figure


def _curves(summary: Summary) -> Figure:
    shown = tables.curves_of(summary)
    styles = _styles(summary, (name for curves in shown.values() for name in curves))
    figure, panels = _panels(len(shown), 2.2)
    for axes, (game, curves) in zip(panels, shown.items(), strict=True):
        for name, curve in curves.items():
            if "train" in curve:
                steps, mean, lowest, highest = np.transpose(curve["train"])
                axes.plot(steps, mean, **styles[name])
                axes.fill_between(steps, lowest, highest, color=styles[name]["color"], alpha=0.2, linewidth=0)
            if "validation" in curve:
                steps, mean, lowest, highest = np.transpose(curve["validation"])
                spread = np.abs([mean - lowest, highest - mean])
                axes.errorbar(steps, mean, spread, fmt="o", markersize=3, color=styles[name]["color"])
        title = "The training list, and the validation list" if tables.is_any_track(summary) else None
        axes.set(title=title or _label(summary["games"][game]["rules"]["title"]), xlim=(0, None), xlabel="Steps")
        axes.set_ylim(0, max(0.05, axes.get_ylim()[1]))
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.locator_params(axis="y", nbins=5, steps=[1, 2, 5, 10])  # a tick at 2.5% would be labelled 2%
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    figure.supylabel("Won: training (lines), validation (dots)", fontsize=9)
    _add_legend(figure, styles, "outside upper center", min(len(styles), 3))
    return figure


def _handover(summary: Summary) -> Figure:
    games = summary["games"].values()
    styles = _styles(summary, (name for game in games for name in game["agents"]))
    figure = Figure(figsize=(9, 0.5 + 2.8 * len(games)), layout="constrained")
    for (left, right), game in zip(figure.subplots(len(games), 2, squeeze=False), games, strict=True):
        for place, (name, agent) in enumerate(game["agents"].items()):
            points, colour = agent["handover"], styles[name]["color"]
            at, falls = np.array([point["at"] for point in points]), [point["fall"] for point in points[1:]]
            left.plot(at, [point["win_rate"] for point in points], marker="o", markersize=3, **styles[name])
            middles = at[:-1] + at[1] * (0.2 + 0.6 * (place + 0.5) / len(game["agents"]))
            low, high = 100 * np.transpose([fall["interval"] for fall in falls])
            right.vlines(middles, low, high, color=colour, linewidth=4, alpha=0.45)
            right.plot(middles, [100 * fall["difference"] for fall in falls], "o", markersize=3, color=colour)
        measure = "hidden cards revealed" if agent["handover_by"] == "reveals" else "cards home"
        left.set(title=_label(game["rules"]["title"]), xlabel=f"The hint takes over: {measure}", ylabel="Won")
        left.set_ylim(bottom=0)
        left.locator_params(axis="y", nbins=5, steps=[1, 2, 5, 10])
        left.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        right.set(title="With paired 95% intervals", xlabel=f"Part of the game: {measure}", ylabel="Points lost")
        right.axhline(0, color="0.4", linewidth=0.8)
        for axes in (left, right):
            axes.set_xticks(at, [f"{each:.0%}" for each in at])
    _add_legend(figure, styles, "outside upper center", min(len(styles), 4))
    return figure
