"""Rewriting the part of a page between `<!-- NAME -->` and `<!-- end of NAME -->`."""

from pathlib import Path

from solitaire_env._plumbing.files import write_atomically


def replace_marked(page: Path, name: str, content: str) -> None:
    start, end = f"<!-- {name} -->\n", f"<!-- end of {name} -->"
    before, rest = page.read_text(encoding="utf-8").split(start)
    write_atomically(page, before + start + content + end + rest.split(end)[1])
