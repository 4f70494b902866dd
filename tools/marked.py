"""Rewriting the part of a page between `<!-- NAME -->` and `<!-- end of NAME -->`."""

from pathlib import Path

from solitaire_env._plumbing.files import write_atomically


def _parts(page: Path, name: str) -> tuple[str, str, str]:
    start, end = f"<!-- {name} -->\n", f"<!-- end of {name} -->"
    before, rest = page.read_text(encoding="utf-8").split(start)
    content, after = rest.split(end)
    return before + start, content, end + after


def replace_marked(page: Path, name: str, content: str) -> None:
    before, _, after = _parts(page, name)
    write_atomically(page, before + content + after)


def replace_rows(page: Path, name: str, rows: list[list[str]]) -> None:
    """Put rows into a marked table, in place of any with the same first cell, and sort them by that cell."""
    heading, rule, *lines = _parts(page, name)[1].splitlines()
    lines += [f"| {' | '.join(row)} |" for row in rows]
    latest = {line.split("|")[1].strip(): line for line in lines}
    replace_marked(page, name, "\n".join([heading, rule, *(latest[key] for key in sorted(latest)), ""]))
