"""The report as one self-contained HTML page. Everything from the summary is escaped on its way in."""

import base64
import io
import itertools
import json
import re
from collections.abc import Callable, Mapping
from html import escape
from pathlib import Path
from typing import Any

from solitaire_agents._evaluation.benchmarks.entries import DECLARED
from solitaire_agents._evaluation.reports import tables
from solitaire_agents._evaluation.reports.summary import Summary
from solitaire_env import Game, Rules, load_rules
from solitaire_env._plumbing.errors import AlreadyRead
from solitaire_env._plumbing.extras import MissingExtraError, needs_extra

_HOME_BINS = 13
_BOOTSTRAP = "These intervals come from a bootstrap over seeds and deals, within each game."

_Draw = Callable[[Game, str, str | None], bytes]  # a position, with the solver's move and the one played


def figures_for(summary: Summary) -> list[str]:
    return [
        *["scores", "profiles"] * ("benchmark" in summary),
        "win-rates",
        *["curves"] * bool(tables.curves_of(summary)),
    ]


def as_html(summary: Summary, figures: Mapping[str, bytes]) -> str:
    """Mistakes are pictures where the `render` extra is installed, and otherwise text. `figures` are SVG, by name."""
    try:
        return _page(summary, _jpeg_of, figures)
    except MissingExtraError:
        return _page(summary, None, figures)


def _jpeg_of(game: Game, suggested: str, mistaken: str | None) -> bytes:
    with needs_extra("render"):
        from PIL import Image

    file = io.BytesIO()
    Image.fromarray(game.picture(suggested=suggested, mistaken=mistaken)).save(file, "JPEG", quality=85)
    return file.getvalue()


def is_page_of(summary: Summary, page: str, plain: Callable[[str], str]) -> bool:
    """Whether a page is this summary's, once both are made `plain`. Pictures' bytes vary between libraries."""
    without_pictures = re.sub(r'(src="data:image/(?:jpeg|svg\+xml);base64,)[A-Za-z0-9+/=]*', r"\1", page)
    ways = itertools.product((None, lambda game, good, bad: b""), ({}, dict.fromkeys(figures_for(summary), b"")))
    return any(without_pictures == plain(_page(summary, *way)) for way in ways)


def _page(summary: Summary, draw: _Draw | None, figures: Mapping[str, bytes]) -> str:
    titles = ", ".join(game["rules"]["title"] for game in summary["games"].values())
    notes = "".join(f"<p><b>Note:</b> {escape(note)}</p>\n" for note in summary.get("notes", []))
    style = Path(__file__).with_name("page.css").read_text(encoding="utf-8")
    return f"""<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>{escape(titles)}: solitaire evaluation</title><style>{style}</style></head><body>
<h1>Solitaire evaluation</h1>
<p>One attempt on each of {escape(tables.describe_starts(summary))}. A fair agent sees only what a player would;
one that peeks sees every card. Intervals are 95% Wilson intervals; cards home, moves and seconds are means a game.</p>
{notes}{_across_games(summary, figures)}{"".join(_game_section(game, draw) for game in summary["games"].values())}
{_settings_section(summary)}
</body></html>
"""


def _table(table: tables.Table) -> str:
    def row(cells: list[str], tag: str) -> str:
        return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>"

    return f'<div class="wide"><table>{row(table[0], "th")}{"".join(row(r, "td") for r in table[1:])}</table></div>'


def _across_games(summary: Summary, figures: Mapping[str, bytes]) -> str:
    def figure(name: str, heading: str, words: str) -> list[str]:
        source = f"data:image/svg+xml;base64,{base64.b64encode(figures.get(name, b'')).decode()}"
        return [f'{heading}<p>{words}</p><img style="max-width: 100%" alt="{name}" src="{source}">'] * (name in figures)

    parts = []
    if "benchmark" in summary:
        parts += [f"<h2>{escape(tables.describe_benchmark(summary))}</h2>", _table(tables.scores_table(summary))]
        parts.append(f"<p>A run's score in a game is its wins over the solver's. {_BOOTSTRAP}</p>")
        if any(entry["training"] == DECLARED for entry in summary["scores"].values()):
            parts.append(f"<p>A training budget that is <i>{DECLARED}</i> has not been checked.</p>")
        parts += figure("scores", "", "The interquartile mean (IQM) is that of the middle half of all runs' scores.")
        parts += ["<h3>Mean score in each game</h3>", _table(tables.game_scores_table(summary))]
        parts += figure("profiles", "<h3>Performance profiles</h3>", "Bands are 95% intervals at each score.")
        if summary["improvements"]:
            parts += ["<h3>Probability of improvement</h3>", _table(tables.improvements_table(summary))]
    parts += figure("curves", "<h2>Learning curves</h2>", "Means across seeds, from the lowest seed to the highest.")
    return "".join(f"{part}\n" for part in parts)


def _game_section(game: Mapping[str, Any], draw: _Draw | None) -> str:
    rules = load_rules(game["rules"])
    parts = [f"<h2>{escape(rules.title)}</h2>", _table(tables.results_table(game))]
    if game.get("methods"):
        parts += ["<h3>Methods</h3>", f"<p>{_BOOTSTRAP}</p>", _table(tables.methods_table(game))]
        parts += [_table(tables.method_pairs_table(game))] * bool(game["method_pairs"])
    parts += ["<h3>Win rate, with its 95% interval</h3>", _interval_plot(game["agents"])]
    parts += ["<h3>Cards home at the end</h3>", _home_charts(game["agents"], rules.cards)]
    parts += ["<h3>How lost games ended</h3>", _table(tables.endings_table(game))]
    if game["pairs"]:
        method = "Differences on the same deals, with Newcombe's interval and McNemar's exact test, not adjusted"
        parts += ["<h3>Pairs</h3>", f"<p>{method} for the number of pairs.</p>", _table(tables.pairs_table(game))]
    if game["seeds"]:
        parts += ["<h3>Spread across seeds</h3>", _table(tables.seeds_table(game))]
    for agent, found in game.get("mistakes", {}).items():
        parts.append(f"<h3>{'Worst mistakes' if found['worst'] else 'No proved mistakes'} of {escape(agent)}</h3>")
        parts.append(
            f"<p>Of the lost games that the solver won, {found['proved']:,} were provably thrown away by one move, "
            f"{found['unknown']:,} passed beyond the solver's budget, "
            f"and {found['stopped']:,} ended while winnable.</p>"
        )
        parts.append(f'<div class="mistakes">{"".join(_mistake(rules, each, draw) for each in found["worst"])}</div>')
        if found.get("unproved"):
            parts.append(f"<h3>Lost games of {escape(agent)} with no proved mistake</h3>")
            parts.append("<p>The solver won these deals, but proved no move of the agent's to be a loss.</p>")
            parts.append(_table(tables.unproved_table(found)))
    return "\n".join(parts)


def _interval_plot(agents: Mapping[str, Any]) -> str:
    def at(share: float) -> str:
        return f"{share * 100:.2f}%"

    rows = []
    for name, agent in agents.items():
        (low, high), rate = agent["interval"], agent["win_rate"]
        rows.append(
            f"<div>{escape(name)}{' (peeks)' * agent['peeks']}</div>"
            + f'<svg class="{"peeks" * agent["peeks"]}" height="26">'
            + "".join(f'<line class="grid" x1="{at(x / 10)}" x2="{at(x / 10)}" y2="26"/>' for x in range(11))
            + f'<line class="span" x1="{at(low)}" x2="{at(high)}" y1="13" y2="13"/>'
            + f'<circle cx="{at(rate)}" cy="13" r="5"/></svg>'
        )
    ticks = "".join(f'<text x="{at(x / 5)}" y="15">{x * 20}%</text>' for x in range(6))
    return f'<div class="intervals">{"".join(rows)}<div></div><svg height="20">{ticks}</svg></div>'


def _home_charts(agents: Mapping[str, Any], cards: int) -> str:
    charts = []
    for name, agent in agents.items():
        bins = [0] * (_HOME_BINS + 1)  # the last holds the wins alone
        for home, count in agent["home_counts"].items():
            bins[int(home) * _HOME_BINS // cards] += count
        bars = []
        for index, count in enumerate(bins):
            height, won = 80 * count / agent["played"], index == _HOME_BINS
            span = "won" if won else f"{index * cards // _HOME_BINS} to {(index + 1) * cards // _HOME_BINS - 1}"
            bars.append(
                f'<rect class="{"won" * won}" x="{30 + index * 12}" y="{88 - height:.1f}" width="11" '
                f'height="{height:.1f}"><title>{span}: {count:,} games</title></rect>'
            )
        axes = (
            '<line class="grid" x1="30" x2="198" y1="8" y2="8"/><line class="grid" x1="30" x2="198" y1="88" y2="88"/>'
            '<text x="14" y="11">100%</text><text x="18" y="91">0%</text><text x="32" y="101">0</text>'
            f'<text x="108" y="101">{cards // 2}</text><text x="191" y="101">won</text>'
        )
        chart = f'<svg viewBox="0 0 204 105">{axes}{"".join(bars)}</svg>'
        charts.append(f"<figure><figcaption>{escape(name)}</figcaption>{chart}</figure>")
    return f'<div class="homes">{"".join(charts)}</div>'


def _mistake(rules: Rules, mistake: Mapping[str, Any], draw: _Draw | None) -> str:
    where = f"Deal {mistake['deal']}" if "deal" in mistake else f"Position {mistake['index']}"
    played = f"it played {mistake['played']} (red)" if mistake["played"] else "the game ended"
    after = {"lost": "It is proved lost from then on.", "unknown": "From then on the verdict is unknown.", None: ""}
    caption = (
        f"{where}, after {mistake['move_number']} moves: {played} where the solver, peeking, plays "
        f"{mistake['solver_move']} (yellow). {after[mistake['after']]}"
    )
    game = Game.from_position(rules, AlreadyRead(mistake["position"]))
    if draw is None:
        shown = f"<pre>{escape(str(game))}</pre>"
        caption = caption.replace(" (red)", "").replace(" (yellow)", "")
    else:
        picture = draw(game, mistake["solver_move"], mistake["played"])
        shown = f'<img alt="{escape(where)}" src="data:image/jpeg;base64,{base64.b64encode(picture).decode()}">'
    return f"<figure>{shown}<figcaption>{escape(caption)}</figcaption></figure>"


def _settings_section(summary: Summary) -> str:
    table = [["Setting", "Value"], ["seed", str(summary["seed"])], *map(list, summary["versions"].items())]
    for name, game in summary["games"].items():
        table.append([f"rules of {name}", json.dumps(game["rules"], ensure_ascii=False)])
        for agent, described in game["agents"].items():
            if facts := {key: described[key] for key in ("env_options", "training") if described[key]}:
                table.append([f"{agent} on {name}", json.dumps(facts)])
    return f'<h2>Settings and versions</h2><div class="settings">{_table(table)}</div>'
