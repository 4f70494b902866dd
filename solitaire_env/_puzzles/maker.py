"""Making puzzles: dealing a level's cards until the solver proves a deal winnable and random play finds it hard."""

import functools
import itertools
import random
import zlib
from collections import Counter
from collections.abc import Iterator

from solitaire_env._core.cards import RANKS
from solitaire_env._core.moves import MOVE_LIST
from solitaire_env._core.places import SLOT
from solitaire_env._core.rules import Rules
from solitaire_env._core.state import is_won
from solitaire_env._game.position import Position, write_position
from solitaire_env._game.unknown import Unknown
from solitaire_env._jit.declare import entry
from solitaire_env._jit.hashes import random_below
from solitaire_env._jit.intrinsics import copy_record, scratch, scratch_like
from solitaire_env._plumbing.arrays import Array
from solitaire_env._puzzles.blind import blind_answers
from solitaire_env._puzzles.levels import deal_level, rows_of_slots
from solitaire_env._puzzles.puzzle import Puzzle
from solitaire_env._seam.board import Board
from solitaire_env._seam.moves import play_move
from solitaire_env._seam.required import list_moves
from solitaire_env._search.net import RulesOfThumb, solver_record
from solitaire_env._search.solver import solve_board

_LONGEST_TRY = 1000  # moves


def is_won_by_luck(board: Board, tries: int, wins: int) -> bool:
    """Whether legal moves drawn at random win more than `wins` times in so many tries."""
    return _count_wins(board.state, board.packed, board.key(peek=True), tries, wins + 1) > wins


@entry
def _count_wins(states: Array, packed: Array, seed: int, tries: int, enough: int) -> int:
    rules, state, moves = packed[0], scratch_like(states[0]), scratch(MOVE_LIST).moves
    wins = 0
    for attempt in range(tries):
        copy_record(state, states[0])
        for turn in range(_LONGEST_TRY):
            count = list_moves(state, rules, moves, True)
            if count == 0:
                break
            play_move(state, rules, moves[random_below(seed, attempt * _LONGEST_TRY + turn, count)])
        wins += int(is_won(state, rules))
        if wins == enough:
            break
    return wins


_LINE_POSITIONS, _PROOF_POSITIONS = 3_000, 20_000  # a deal that needs more is passed over, since the next is quicker
_LUCK = {1: (100, 20), 2: (100, 10), 3: (100, 5), 4: (100, 2), 5: (200, 0)}  # random tries, and the most that may win
_SHORTEST = {5: 50}  # moves in the solver's line
_FIRST_FEW, _DEALS_FOR_A_PLACE = 5, 1000  # in some levels, a move in some place of the list hardly ever wins
_BLIND_SHARE, _BLIND_SLACK = 0.38, 2  # no answer that ignores the cards solves more than this share, plus so many
_PATIENCE = 2  # searches that find nothing, before that grows by one


def make_puzzles(game: str, kind: str, level: int, split: str, seed: int) -> Iterator[Puzzle]:
    rng = random.Random(f"{game} {kind} {level} {split} {seed}")
    return (_line_puzzles if kind == "line" else _move_puzzles)(game, level, split, rng)


def _line_puzzles(game: str, level: int, split: str, rng: random.Random) -> Iterator[Puzzle]:
    while True:
        board = deal_level(game, level, "line", rng)
        if split_of(board) != split:
            continue
        verdict, line = _solve(board, _LINE_POSITIONS)
        if verdict == "won" and len(line) >= _SHORTEST.get(level, 0) and not is_won_by_luck(board, *_LUCK[level]):
            yield Puzzle(game=game, kind="line", level=level, position=_written(board), solution=board.write_line(line))


def _move_puzzles(game: str, level: int, split: str, rng: random.Random) -> Iterator[Puzzle]:
    """The winning move is often easy to guess, as a draw is in Pyramid, and two things make up for that.

    A puzzle is passed over if an answer that ignores the cards would solve it, and has solved its share so far.
    Those answers can come to cover every puzzle between them, so the share gives way a little when none is found.
    It cannot balance the first few. For each of those, the place of the solver's move in the list is drawn first.
    """
    solved, shapes = Counter[str](), set[str]()
    searches = 0  # for the next puzzle
    while True:
        place, most = rng.random(), _BLIND_SHARE * len(shapes) + _BLIND_SLACK + searches // _PATIENCE
        searches += len(shapes) >= _FIRST_FEW
        for start, board, move in _early_positions(game, level, rng):
            moves = board.legal_moves()
            is_misplaced = len(shapes) < _FIRST_FEW and moves[int(place * len(moves))] != move
            if len(moves) < 3 or is_misplaced or split_of(board) != split:
                continue
            names = dict(zip(moves, map(str, board.steps_of(moves)), strict=True))
            is_spent = functools.partial(_is_easy_to_guess, board.rules, [*names.values()], solved, most)
            if shape_of(board) in shapes or is_spent([names[move]]):
                continue
            winning = [names[each] for each in _few_winning_moves(board, move)]
            if winning and not is_spent(winning) and not is_won_by_luck(start, *_LUCK[level]):
                solved.update(blind_answers(board.rules, [*names.values()], winning))
                shapes.add(shape_of(board))
                searches = 0
                answers = {"solution": winning[:1], "winning_moves": winning}
                yield Puzzle(game=game, kind="move", level=level, position=_written(board), **answers)
                break


def _early_positions(game: str, level: int, rng: random.Random) -> Iterator[tuple[Board, Board, int]]:
    """For many deals, each position in the first two thirds of the solver's line, with its deal and its move."""
    for _ in range(_DEALS_FOR_A_PLACE):
        start = deal_level(game, level, "move", rng)
        line = _solve(start, _LINE_POSITIONS)[1]
        line = line[: 2 * len(line) // 3]
        early = list(zip(line, itertools.accumulate(line, Board.after, initial=start), strict=False))
        yield from ((start, board, move) for move, board in rng.sample(early, len(early)))


def _is_easy_to_guess(rules: Rules, moves: list[str], solved: Counter[str], most: float, winning: list[str]) -> bool:
    return any(solved[answer] >= most for answer in blind_answers(rules, moves, winning))


def _solve(board: Board, positions: int) -> tuple[str, list[int]]:
    """Small tables need no family's net, and their puzzles should not change when one is trained again."""
    net = None if board.rules.built_in else RulesOfThumb(board.rules)
    return solve_board(board, solver_record(board.rules, net), positions)[:2]


def _written(board: Board) -> Position:
    return write_position(board, Unknown())


def _few_winning_moves(board: Board, known: int) -> list[int]:
    """Those that keep the win, if all the others are proved to lose and are at least twice as many. Otherwise none."""
    moves, winning = board.legal_moves(), {known}
    for move in moves:
        verdict = "won" if move == known else _solve(board.after(move), _PROOF_POSITIONS)[0]
        winning |= {move} if verdict == "won" else set()
        if verdict == "unknown" or 3 * len(winning) > len(moves):
            return []
    return [move for move in moves if move in winning]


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
