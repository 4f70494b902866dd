"""Rewriting the part of a page between `<!-- NAME -->` and `<!-- end of NAME -->`."""

from collections.abc import Mapping
from pathlib import Path

from solitaire_env import SolitaireError
from solitaire_env._plumbing.files import write_atomically


def _parts(page: Path, name: str) -> tuple[str, str, str]:
    start, end = f"<!-- {name} -->\n", f"<!-- end of {name} -->"
    before, rest = page.read_text(encoding="utf-8").split(start)
    content, after = rest.split(end)
    return before + start, content, end + after


def replace_marked(page: Path, name: str, content: str) -> None:
    before, _, after = _parts(page, name)
    write_atomically(page, before + content + after)


def replace_cells(page: Path, name: str, title: str, cells: Mapping[int, str]) -> None:
    """Change the row of a marked table that has this title, or add it in order. Column 0 follows the titles."""
    heading, rule, *lines = _parts(page, name)[1].splitlines()
    rows = {first: rest for first, *rest in (line.strip("| ").split(" | ") for line in lines)}
    row = dict(enumerate(rows.get(title, []))) | dict(cells)
    if len(row) != heading.count(" | "):
        raise SolitaireError(f"{title} is new to the table {name!r} of {page.name}, and so needs every column")
    rows[title] = [row[column] for column in sorted(row)]
    lines = [f"| {' | '.join([first, *rows[first]])} |" for first in sorted(rows)]
    replace_marked(page, name, "\n".join([heading, rule, *lines, ""]))
