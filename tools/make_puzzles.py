"""Make the frozen lists of test and validation puzzles: python tools/make_puzzles.py

A list that has shipped is part of every published score, so it is never made again.
"""

import gzip
import itertools
import json
from typing import Any

from solitaire_agents._commands.shell import command
from solitaire_env import Game, __version__
from solitaire_env._plumbing.files import write_atomically
from solitaire_env._puzzles.levels import KINDS, LEVELS, PUZZLE_GAMES
from solitaire_env._puzzles.lists import LISTED, LISTS, LISTS_FORMAT
from solitaire_env._puzzles.maker import make_puzzles, shape_of


def make_list(game: str, kind: str, level: int, split: str) -> list[dict[str, Any]]:
    """No two have the same shape."""
    by_shape: dict[str, dict[str, Any]] = {}
    for puzzle in make_puzzles(game, kind, level, split, seed=0):
        row = {key: value for key in ("position", "solution", "winning_moves") if (value := getattr(puzzle, key))}
        by_shape.setdefault(shape_of(Game.from_position(puzzle.rules, puzzle.position)._board), row)
        if len(by_shape) == LISTED:
            break
    print(f"Made the {split} list of {game}, {kind}, level {level}.", flush=True)
    return list(by_shape.values())


@command
def main(arguments: list[str]) -> None:
    LISTS.mkdir(exist_ok=True)
    for split in ("test", "validation"):
        if (path := LISTS / f"{split}.json.gz").exists():
            print(f"The {split} puzzles already ship, and stay as they are.")
            continue
        groups = itertools.product(PUZZLE_GAMES, KINDS, LEVELS)
        lists = {f"{game} {kind} {level}": make_list(game, kind, level, split) for game, kind, level in groups}
        stored = {"format": LISTS_FORMAT, "command": "python tools/make_puzzles.py", "version": __version__}
        text = json.dumps(stored | {"lists": lists}, separators=(",", ":"))
        write_atomically(path, gzip.compress(text.encode(), mtime=0))


if __name__ == "__main__":
    main()
