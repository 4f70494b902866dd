"""Draw each built-in game, and write its picture and rules into docs/gallery.md. It needs the `render` extra."""

import io
import textwrap
from pathlib import Path

import gymnasium
from PIL import Image

from marked import replace_marked
from solitaire_env import GAMES, VALIDATION_DEALS, Game, Rules, load_rules
from solitaire_env._plumbing.files import write_atomically
from solitaire_env._seam.required import describe_rules

DOCS = Path(__file__).parent.parent / "docs"
CARD_WIDTH, COLOURS = 48, 64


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


if __name__ == "__main__":
    (DOCS / "gallery").mkdir(exist_ok=True)
    games = sorted(map(load_rules, GAMES), key=lambda rules: rules.title)
    for rules in games:
        draw(rules)
    for family in {rules.family for rules in games}:
        replace_marked(
            DOCS / "gallery.md", family, "\n".join(section(rules) for rules in games if rules.family == family)
        )
