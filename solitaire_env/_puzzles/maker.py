"""Making puzzles: dealing a level's cards until the solver proves a deal winnable and random play finds it hard."""

import itertools
import random
import zlib
from collections.abc import Iterator

from solitaire_env._core.cards import RANKS
from solitaire_env._core.places import SLOT
from solitaire_env._game.position import Position, write_position
from solitaire_env._game.unknown import Unknown
from solitaire_env._puzzles.levels import deal_level, rows_of_slots
from solitaire_env._puzzles.luck import is_won_by_luck
from solitaire_env._puzzles.puzzle import Puzzle
from solitaire_env._seam.board import Board
from solitaire_env._search.net import RulesOfThumb, has_own_net, solver_record
from solitaire_env._search.solver import solve_board

_LINE_POSITIONS, _PROOF_POSITIONS = 3_000, 20_000  # a deal that needs more is passed over, since the next is quicker
_LUCK = {1: (100, 20), 2: (100, 10), 3: (100, 5), 4: (100, 2), 5: (200, 0)}  # random tries, and the most that may win
_SHORTEST = {5: 50}  # moves in the solver's line


def make_puzzles(game: str, kind: str, level: int, split: str, seed: int) -> Iterator[Puzzle]:
    rng = random.Random(f"{game} {kind} {level} {split} {seed}")
    while True:
        board = deal_level(game, level, rng)
        if kind == "line" and split_of(board) != split:
            continue
        verdict, line = _solve(board, _LINE_POSITIONS)
        is_short = kind == "line" and len(line) < _SHORTEST.get(level, 0)
        if verdict != "won" or is_short or is_won_by_luck(board, *_LUCK[level]):
            continue
        if kind == "line":
            yield Puzzle(game=game, kind="line", level=level, position=_written(board), solution=board.write_line(line))
            continue
        early = list(itertools.accumulate(line[: len(line) // 3], Board.after, initial=board))
        for board in rng.sample(early, len(early)):
            if split_of(board) == split and (winning := _few_winning_moves(board)):
                answers = {"solution": winning[:1], "winning_moves": winning}
                yield Puzzle(game=game, kind="move", level=level, position=_written(board), **answers)
                break


def _solve(board: Board, positions: int) -> tuple[str, list[int]]:
    """Small tables need no family's net, and their puzzles should not change when one is trained again."""
    net = None if has_own_net(board.rules) else RulesOfThumb(board.rules)
    return solve_board(board, solver_record(board.rules, net), positions)[:2]


def _written(board: Board) -> Position:
    return write_position(board, Unknown())


def _few_winning_moves(board: Board) -> list[str]:
    """Those that keep the win, if all the others are proved to lose and are at least twice as many. Otherwise none."""
    moves, winning = board.legal_moves(), list[int]()
    for move in moves:
        if 3 * max(len(winning), 1) > len(moves):
            return []
        verdict, _ = _solve(board.after(move), _PROOF_POSITIONS)
        if verdict == "unknown":
            return []
        winning += [move] if verdict == "won" else []
    return [str(step) for step in board.steps_of(winning)] if 3 * len(winning) <= len(moves) else []


def split_of(board: Board) -> str:
    """A tenth of all shapes are for testing, and a tenth for validation, whatever the game, the kind or the level."""
    return ("test", "validation", "train")[min(zlib.crc32(shape_of(board).encode()) % 10, 2)]


def shape_of(board: Board) -> str:
    """The ranks in the piles or slots. Changing suits, reordering piles or mirroring a pyramid leaves it the same."""
    rules, stacks = board.rules, board.stacks()
    if rules.piles:
        return " ".join(sorted(_ranks(stacks[pile]) for pile in range(len(rules.piles))))
    rows = [[_ranks(stacks[SLOT + slot]) for slot in row] for row in rows_of_slots(rules)]
    if rules.remove == "pairs":
        return min(" ".join("".join(row[::way]) for row in rows) for way in (1, -1))
    return " ".join(sorted(map("".join, zip(*rows, strict=True))))


def _ranks(cards: list[int]) -> str:
    return "".join(RANKS[card // 4] for card in cards) or "-"
