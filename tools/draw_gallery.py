"""Draw each built-in game into the manual's gallery, and some generated ones into its page on those.

It needs the `render` extra.
"""

import io
import json
import textwrap
from pathlib import Path

import gymnasium
from PIL import Image

from marked import replace_marked
from solitaire_env import GAMES, VALIDATION_DEALS, Game, Rules, load_rules, rule_set
from solitaire_env._plumbing.files import write_atomically
from solitaire_env._seam.required import describe_rules

DOCS = Path(__file__).parent.parent / "docs" / "reference"
CARD_WIDTH, COLOURS = 48, 64
GENERATED_OF_EACH_FAMILY = 4


def draw(rules: Rules) -> None:
    pixels = Game(rules, VALIDATION_DEALS[0]).picture(card_width=CARD_WIDTH)
    last_row = (pixels != pixels[-1, -1]).any(axis=(1, 2)).nonzero()[0].max()  # below it is room for piles to grow
    file = io.BytesIO()
    Image.fromarray(pixels[: last_row + 8]).quantize(COLOURS, Image.Quantize.FASTOCTREE).save(
        file, "png", optimize=True
    )
    write_atomically(DOCS / "gallery" / f"{rules.name}.png", file.getvalue())


def section(rules: Rules) -> str:
    (env_id,) = (name for name, spec in gymnasium.registry.items() if spec.kwargs.get("rules") == rules.name)
    picture = f"![A deal of {rules.title}](gallery/{rules.name}.png)"
    names = f"Its name is `{rules.name}`, and its environment is `{env_id}`."
    words = textwrap.fill(describe_rules(rules), 120, break_on_hyphens=False)
    return f"### {rules.title}\n\n{picture}\n\n{words}\n\n{names}\n"


def generated_gallery() -> str:
    """The first games of each family in the training list, side by side."""
    rows = []
    for family in ("talon", "piles", "slots"):
        games = [rules for rules in rule_set("train") if rules.family == family][:GENERATED_OF_EACH_FAMILY]
        for rules in games:
            draw(rules)
        for pair in zip(games[::2], games[1::2], strict=True):
            rows.append([f"![A deal of {rules.title}](gallery/{rules.name}.png)" for rules in pair])
            rows.append([f"`{rules.name}`: {keys_of(rules)}" for rules in pair])
    return "".join(f"| {left} | {right} |\n" for left, right in [("", ""), ("---", "---"), *rows])


def keys_of(rules: Rules) -> str:
    """Those that a picture does not show."""
    keys = {key: getattr(rules, key) for key in rules._keys_set()}
    shown = ("name", "title", "piles", "layout", "cells_dealt")
    return ", ".join(f"{key} = {json.dumps(value)}" for key, value in keys.items() if key not in shown)


if __name__ == "__main__":
    (DOCS / "gallery").mkdir(exist_ok=True)
    games = sorted(map(load_rules, GAMES), key=lambda rules: rules.title)
    for rules in games:
        draw(rules)
    for family in {rules.family for rules in games}:
        replace_marked(
            DOCS / "gallery.md", family, "\n".join(section(rules) for rules in games if rules.family == family)
        )
    replace_marked(DOCS / "generated-games.md", "gallery", generated_gallery())
