"""`puzzles`: the frozen lists for testing and validation, and new ones for training."""

import functools
import gzip
import itertools
import json
from pathlib import Path

from solitaire_env._core.deals import SPLITS
from solitaire_env._plumbing import meter
from solitaire_env._plumbing.errors import MOST_LISTED, SolitaireError, check_choice, check_integer
from solitaire_env._puzzles.levels import KINDS, LEVELS, PUZZLE_GAMES
from solitaire_env._puzzles.maker import make_puzzles
from solitaire_env._puzzles.puzzle import Puzzle

LISTS = Path(__file__).parent.parent / "data" / "puzzles"
LISTS_FORMAT = 1
EDITION = 2  # which replaced the lists where an answer that ignores the cards scored well
LISTED = 100  # for each game, kind and level


def puzzles(
    game: str, level: int = 1, count: int = LISTED, split: str = "train", kind: str = "line", seed: int = 0
) -> list[Puzzle]:
    """Puzzles for a language model, each proved by the solver.

    Args:
        game: "freecell", "bakers-game", "golf", "black-hole" or "pyramid".
        level: From 1, where a win takes about 10 moves, to 5, where it takes 50 or more.
        count: How many. A larger count begins with the same puzzles.
        split: "test" and "validation" are frozen lists of 100. "train" makes any number, and never one of those.
        kind: "line" asks for all the moves of a win, and "move" for a move after which a win is still possible.
        seed: For training puzzles. Each seed gives others, and the same ones each time within a release.

    Raises:
        SolitaireError: For an argument out of range.
    """
    meter.refuse_help("puzzles, which the solver has solved")
    game, kind = check_choice("a puzzle's game", game, PUZZLE_GAMES), check_choice("kind", kind, KINDS)
    level, split = check_integer("level", level, LEVELS[0], LEVELS[-1]), check_choice("split", split, SPLITS)
    seed = check_integer("seed", seed, 0)
    if split == "train":
        count = check_integer("count", count, 0, MOST_LISTED)
        return list(itertools.islice(make_puzzles(game, kind, level, split, seed), count))
    if seed:
        raise SolitaireError(f"the {split} puzzles are one frozen list, so leave out the seed")
    count = check_integer(f"the count of {split} puzzles", count, 0, LISTED)
    return listed_puzzles(game, kind, level, split, EDITION)[:count]


def listed_puzzles(game: str, kind: str, level: int, split: str, edition: int) -> list[Puzzle]:
    """A list as it stood in an edition."""
    rows = json.loads(_stored(split, edition_of(game, kind, level, split, edition))[f"{game} {kind} {level}"])
    return [Puzzle(game=game, kind=kind, level=level, **row) for row in rows]  # type: ignore[arg-type]


def edition_of(game: str, kind: str, level: int, split: str, latest: int = EDITION) -> int:
    """The one that last replaced a list. Each edition's file holds only those that it replaced."""
    return next(edition for edition in range(latest, 0, -1) if f"{game} {kind} {level}" in _stored(split, edition))


def path_of(split: str, edition: int) -> Path:
    return LISTS / f"{split}-{edition}.json.gz"


@functools.cache
def _stored(split: str, edition: int) -> dict[str, str]:
    """Each list stays as text, so that every call gets puzzles of its own."""
    stored = json.loads(gzip.decompress(path_of(split, edition).read_bytes()))
    return {name: json.dumps(rows) for name, rows in stored["lists"].items()}
