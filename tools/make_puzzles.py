"""Make the frozen lists of test and validation puzzles: python tools/make_puzzles.py

A list that has shipped is part of every published score. So an edition is never made again, and a new one replaces only
the lists in which an answer that ignores the cards scores too well.
"""

import gzip
import itertools
import json
from typing import Any

from solitaire_agents._commands.shell import command
from solitaire_agents._workers import open_workers
from solitaire_env import Game, __version__
from solitaire_env._plumbing.files import write_atomically
from solitaire_env._puzzles.blind import best_blind_answer
from solitaire_env._puzzles.levels import KINDS, LEVELS, PUZZLE_GAMES
from solitaire_env._puzzles.lists import EDITION, LISTED, LISTS_FORMAT, listed_puzzles, path_of
from solitaire_env._puzzles.maker import make_puzzles, shape_of

MOST_SOLVED_BLINDLY = 45


def make_list(split: str, cell: tuple[str, str, int]) -> list[dict[str, Any]]:
    """No two have the same shape."""
    by_shape: dict[str, dict[str, Any]] = {}
    for puzzle in make_puzzles(*cell, split, seed=0):
        row = {key: value for key in ("position", "solution", "winning_moves") if (value := getattr(puzzle, key))}
        by_shape.setdefault(shape_of(Game.from_position(puzzle.rules, puzzle.position)._board), row)
        if len(by_shape) == LISTED:
            break
    print(f"Made the {split} list of {cell[0]}, {cell[1]}, level {cell[2]}.", flush=True)
    return list(by_shape.values())


def is_wanted(game: str, kind: str, level: int, split: str) -> bool:
    if EDITION == 1:
        return True
    earlier = listed_puzzles(game, kind, level, split, EDITION - 1)
    return kind == "move" and best_blind_answer(earlier)[1] > MOST_SOLVED_BLINDLY


@command
def main(arguments: list[str]) -> None:
    for split in ("test", "validation"):
        if (path := path_of(split, EDITION)).exists():
            print(f"The {split} puzzles already ship, and stay as they are.")
            continue
        cells = [cell for cell in itertools.product(PUZZLE_GAMES, KINDS, LEVELS) if is_wanted(*cell, split)]
        with open_workers(None) as workers:
            made = list(workers.map(make_list, split, cells))
        lists = {" ".join(map(str, cell)): rows for cell, rows in zip(cells, made, strict=True)}
        stored = {"format": LISTS_FORMAT, "command": "python tools/make_puzzles.py", "version": __version__}
        text = json.dumps(stored | {"lists": lists}, separators=(",", ":"))
        write_atomically(path, gzip.compress(text.encode(), mtime=0))


if __name__ == "__main__":
    main()
