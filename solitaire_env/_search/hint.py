"""`hint`: the next move, from a plan that is kept for as long as play follows it."""

import bisect
import dataclasses
from typing import NamedTuple

import numpy as np

from solitaire_env._core.moves import MAX_MOVES, ends_of, relabelled
from solitaire_env._core.rules import Rules
from solitaire_env._game.game import Game, board_of
from solitaire_env._plumbing import meter
from solitaire_env._plumbing.errors import check_flag, check_integer
from solitaire_env._plumbing.interrupts import kernel_interrupts
from solitaire_env._seam.board import Board
from solitaire_env._seam.hint import split_budget
from solitaire_env._search.lookahead import SURE_OUTCOMES, plan_turn
from solitaire_env._search.net import ValueNet, record_for, reranker_for, solver_record
from solitaire_env._search.reranker.lookahead import effort_for, plan_reranked_turn
from solitaire_env._search.solver import MAX_POSITIONS, SOLVER_POSITIONS, Verdict, solve_board
from solitaire_env._search.turn import MAX_NODES, USUAL_NODES, new_turns

HINT_POSITIONS = 15_000
_Moves = dict[int, int | None]  # by position key; None where the plan finds no way on
_ENDGAME_TURNS = 20  # once every card is known, the solver gets the budget of this many turns


@dataclasses.dataclass(frozen=True)
class Advice:
    """What `hint` suggests.

    Attributes:
        move: A legal move.
        wins: Whether it starts a line that is certain to win.
        lost: Whether the game is proved lost, so that the move only makes the best of it.
    """

    move: str
    wins: bool
    lost: bool = dataclasses.field(default=False, compare=False, repr=False)


class _Settings(NamedTuple):
    peek: bool
    positions: int
    net: ValueNet | None
    every_move: bool  # or only the moves that an environment offers


class _Plan(NamedTuple):
    settings: _Settings
    moves: _Moves
    verdict: Verdict  # "won" if the plan is certain to win
    advised: Board | None = None  # where it last gave a move


@kernel_interrupts()
def hint(game: Game, peek: bool = False, positions: int | None = None, *, net: ValueNet | None = None) -> Advice | None:
    """Suggest a move.

    Following hints on one `Game` always ends, since it keeps the plan. If you build a new `Game` at each move, the
    hints may move a card to and fro for ever.

    Args:
        game: The game to advise on. No move is played.
        peek: Whether to see every card, and follow the solver's line, or failing that the best-ranked moves. A fair
            hint reads no unseen card.
        positions: The budget: `HINT_POSITIONS` for each card revealed, or with `peek`, `SOLVER_POSITIONS` in all.
        net: The network that values positions. By default the one shipped for these rules, or for their family.

    Returns:
        The advice, or None when there is no way to make progress.

    Raises:
        SolitaireError: For a budget out of range, or a net of another game.
    """
    meter.refuse_help("the hint")
    peek = check_flag("peek", peek)
    board = board_of(game, "a hint that peeks" if peek else None)
    if positions is None:
        positions = SOLVER_POSITIONS if peek else HINT_POSITIONS
    positions = check_integer("positions", positions, 1, MAX_POSITIONS)
    key = board.key(peek=peek)
    # A copy hands the plan back to the game that it came from, so that asking about throwaway copies ends too.
    origin = game._origin and game._origin()
    keepers = (game, origin) if origin and origin._board.key(peek=peek) == key else (game,)
    settings = _Settings(peek, positions, net, not any(keeper._in_environment for keeper in keepers))
    plan: _Plan | None = game._plans.get(peek)
    if plan is not None:
        plan = _by_way_of_leftmost_pile(plan, peek, key)
    if plan is None or plan.settings != settings or key not in plan.moves:
        found = _plan_whole_game(board, settings, positions) if peek else _plan_fairly(board, settings)
        plan = _Plan(settings, *found)
    move = plan.moves[key]
    for keeper in keepers:
        keeper._plans[peek] = plan._replace(advised=board.copy())
    if move is None:
        return None
    return Advice(str(board.steps_of([move])[0]), plan.verdict == "won", plan.verdict == "lost")


def usable_positions(rules: Rules, positions: int, net: ValueNet | None) -> int:
    """How much of a budget a fair turn can use. With no look-ahead, that ends where its tree is full."""
    width, lookahead = split_budget(rules, positions)
    if lookahead or width <= MAX_NODES or reranker_for(rules, net):
        return positions
    return bisect.bisect_left(range(positions), MAX_NODES, key=lambda fewer: split_budget(rules, fewer)[0])


def _by_way_of_leftmost_pile(plan: _Plan, peek: bool, key: int) -> _Plan:
    """The plan as it goes on if its last move went to the leftmost empty pile, which is all that environments offer.

    That position, which has this key, may be one that the plan passed earlier: going on from there would never end.
    """
    planned = plan.advised
    assert planned is not None
    move = plan.moves[planned.key(peek=peek)]
    if move is None or key in (planned.key(peek=peek), planned.after(move).key(peek=peek)):
        return plan
    stacks, target = planned.stacks(), ends_of(move)[1]
    vacant = [pile for pile in range(len(planned.rules.piles)) if not stacks[pile]]
    if target not in vacant[1:]:
        return plan
    swapped = {target: vacant[0], vacant[0]: target}
    if relabelled(move, swapped) not in planned.legal_moves():
        return plan
    moved = planned.after(relabelled(move, swapped))
    if moved.key(peek=peek) != key or moved.settled_key() != planned.after(move).settled_key():
        return plan  # play went elsewhere, or the order of the piles matters
    planned, actual = planned.copy(), planned.copy()
    moves: _Moves = {}
    while move is not None:
        moves[actual.key(peek=peek)] = relabelled(move, swapped)
        planned.play(move)
        actual.play(relabelled(move, swapped))
        move = plan.moves.get(planned.key(peek=peek))
    if planned.key(peek=peek) in plan.moves:
        moves[actual.key(peek=peek)] = None
    return plan._replace(moves=moves)


def _plan_fairly(board: Board, settings: _Settings) -> tuple[_Moves, Verdict]:
    # The search gets a guess at the unseen cards that owes nothing to their real places, so it cannot peek.
    guess = board.resampled(0)
    if np.count_nonzero(guess.unseen) <= 1:
        return _plan_whole_game(guess, settings, min(settings.positions * _ENDGAME_TURNS, MAX_POSITIONS))
    unseen = guess.unseen.sum()
    line = _play_reranked_turn(guess.copy(), settings.net, settings.positions)
    moves: _Moves = {} if line else {guess.key(peek=False): None}
    for move in line:
        moves[guess.key(peek=False)] = move
        guess.play(move)
        if guess.unseen.sum() < unseen:
            break
    return moves, "unknown"


def _plan_whole_game(board: Board, settings: _Settings, positions: int) -> tuple[_Moves, Verdict]:
    """A win if the solver finds one, or else the best-ranked turns to the end, so that one solve serves the game."""
    peek, net, guide = settings.peek, settings.net, solver_record(board.rules, settings.net)
    verdict, line, _ = solve_board(board, guide, positions, every_move=settings.every_move)
    if verdict == "lost" and not settings.every_move and solve_board(board, guide, positions)[0] != "lost":
        verdict = "unknown"
    if verdict != "won":
        ranked = board.copy()
        while turn := _play_turn(ranked, net, min(positions, USUAL_NODES)):
            line += turn
    board = board.copy()
    moves: _Moves = {}
    for move in line:
        moves[board.key(peek=peek)] = move
        board.play(move)
    moves[board.key(peek=peek)] = None
    return moves, "won" if board.won else verdict


def _play_reranked_turn(board: Board, net: ValueNet | None, positions: int) -> list[int]:
    """As `_play_turn`, with the net's reranker if it has one."""
    if (reranker := reranker_for(board.rules, net)) is None:
        return _play_turn(board, net, positions)
    line = np.empty(MAX_MOVES, np.int64)
    kits, effort = (reranker.kit(), reranker.kit()), effort_for(board.rules, positions)
    return board.play_progress(line[: plan_reranked_turn(board.state, board.packed, *kits, effort, line)])


def _play_turn(board: Board, net: ValueNet | None, positions: int) -> list[int]:
    """Play the best turn, and return its single moves."""
    line, turns = np.empty(MAX_MOVES, np.int64), new_turns(board.rules, 2)
    nets = record_for(board.rules, net)
    width, budget = split_budget(board.rules, positions)
    sure = SURE_OUTCOMES.get(board.rules.built_in, 1.0) if net is None else 1.0
    count = plan_turn(board.state, board.packed, nets, turns, min(width, MAX_NODES), budget, sure, line)
    return board.play_progress(line[:count])
