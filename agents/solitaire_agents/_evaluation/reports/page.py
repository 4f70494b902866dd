"""The report as one self-contained HTML page, from the template `page.html`, which escapes all that it is given."""

import base64
import functools
import io
import itertools
import json
import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import jinja2

from solitaire_agents._evaluation import tables
from solitaire_agents._evaluation.summary import Summary
from solitaire_env import Game, Rules, load_rules
from solitaire_env._plumbing.extras import MissingExtraError, needs_extra

_HOME_BINS = 13

_Draw = Callable[[Game, str, str | None], bytes]  # a position, with the solver's move and the one played


def figures_for(summary: Summary) -> list[str]:
    names = ["scores", "profiles"] if "benchmark" in summary else []
    names += ["win-rates"] if tables.games_shown(summary) else []
    return [*names, "curves"] if tables.curves_of(summary) else names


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
    return template_named("page.html").render(summary=summary, draw=draw, figures=figures)


@functools.cache
def template_named(name: str) -> jinja2.Template:
    loader, undefined = jinja2.FileSystemLoader(Path(__file__).parent), jinja2.StrictUndefined
    pages = jinja2.Environment(
        loader=loader, autoescape=True, undefined=undefined, trim_blocks=True, lstrip_blocks=True
    )
    pages.filters |= {"base64": lambda content: base64.b64encode(content).decode(), "thousands": "{:,}".format}
    helpers = {"load_rules": load_rules, "game_at": Game.from_position, "home_bars": _home_bars}
    return pages.get_template(name, globals={"tables": tables, "settings_table": _settings_table, **helpers})


class _Bar(NamedTuple):
    span: str
    games: int


def _home_bars(agent: Mapping[str, Any], rules: Rules) -> Iterator[_Bar]:
    """How many games ended with so many cards home. The last bar holds the wins alone."""
    bins = min(_HOME_BINS, rules.goal)
    for index in range(bins + 1):
        homes = [home for home in range(rules.goal + 1) if home * bins // rules.goal == index]
        games = sum(agent["home_counts"].get(str(home), 0) for home in homes)
        yield _Bar("won" if index == bins else f"{homes[0]} to {homes[-1]}", games)


def _settings_table(summary: Summary) -> tables.Table:
    table = [["Setting", "Value"], ["seed", str(summary["seed"])], *map(list, summary["versions"].items())]
    for game in tables.games_shown(summary) or [*summary["games"].values()][:1]:  # where one policy plays them all
        name = game["rules"]["name"]
        table.append([f"rules of {name}", json.dumps(game["rules"], ensure_ascii=False)])
        for agent, described in game["agents"].items():
            if facts := {key: described[key] for key in ("env_options", "training") if described[key]}:
                table.append([f"{agent} on {name}", json.dumps(facts)])
    return table
