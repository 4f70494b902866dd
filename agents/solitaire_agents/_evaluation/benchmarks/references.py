"""The reference entries that ship with the benchmark. A release may add entries or facts, but changes none."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from solitaire_agents._benchmark import VERSION
from solitaire_agents._evaluation.reports.settings import first_difference
from solitaire_env import SolitaireError
from solitaire_env._plumbing.errors import check_format
from solitaire_env._plumbing.files import read_json

REFERENCES = Path(__file__).parents[2] / "data" / "benchmark" / f"references-v{VERSION}.json"
REFERENCES_FORMAT = 1
_FIRST_RELEASED = {"learning": 6, "open": 6, "any": 4}  # each track began with so many, which every report has


def read_references(track: str) -> dict[str, Any]:
    stored = read_json(REFERENCES)
    check_format(str(REFERENCES), stored, REFERENCES_FORMAT)
    return stored[track]


def check_references(benchmark: Mapping[str, Any]) -> list[str]:
    """Refuse a report's references unless they are the shipped ones. Returns a caveat if it lacks later ones."""
    stored, shipped = benchmark["references"], read_references(benchmark["track"])
    for name in dict.fromkeys([*list(shipped)[: _FIRST_RELEASED[benchmark["track"]]], *stored]):
        if name not in shipped:
            raise SolitaireError(f"its reference entry {name} is none that this release ships")
        if name not in stored:
            raise SolitaireError(f"it lacks the reference entry {name}")
        if difference := first_difference(stored[name], {key: shipped[name].get(key) for key in stored[name]}):
            raise SolitaireError(f"its reference entry {name} is not the shipped one: {difference}")
    later = ", ".join(name for name in shipped if name not in stored)
    return [f"It does not show the reference entries that were added later: {later}."] if later else []
