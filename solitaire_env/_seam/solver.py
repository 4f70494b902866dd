"""Optional, for the solver: what makes it quicker, and its lines shorter. The defaults search every move."""

import functools

from solitaire_env._core.moves import NO_MOVE
from solitaire_env._core.rules import Rules
from solitaire_env._core.state import AnyRules, AnyState
from solitaire_env._plumbing.arrays import Array
from solitaire_env._seam.board import Board
from solitaire_env._seam.dispatch import optional, optional_kernel
from solitaire_env._seam.required import list_moves, list_places


@optional_kernel
def progress_is_complete(state: AnyState, rules: AnyRules) -> bool:
    """Whether progress moves reach a win wherever there is one. A wrong True gives a false "lost"."""
    return False


@optional_kernel
def list_retreats(state: AnyState, rules: AnyRules, moves: Array, every: bool) -> int:
    """The moves that, with the progress moves, do reach every win. `every` is as for `list_moves`."""
    return list_moves(state, rules, moves, every)


@optional_kernel
def search_stage(state: AnyState, rules: AnyRules) -> int:
    """Which of the solver's queues a position waits in: a number, at least 0, that falls as the game goes on."""
    return rules.goal - state.home


@optional_kernel
def likeness(state: AnyState, rules: AnyRules) -> tuple[int, int]:
    """Two hashes that similar positions share, a broad one and a narrow one; or zeros.

    A solver that a net guides puts a position off, the more like it that it has met.
    """
    return 0, 0


@optional_kernel
def is_hopeless(state: AnyState, rules: AnyRules) -> bool:
    """Whether a quick test proves the game lost, so that the solver need not keep the position. It may peek."""
    return False


@optional_kernel
def could_precede_draw(state: AnyState, rules: AnyRules, move: int) -> bool:
    """Whether a move just after a draw or redeal could as well have come before it, and so needs no search here."""
    return False


@optional_kernel
def draw_again(state: AnyState, rules: AnyRules) -> int:
    """Just after a draw or redeal: the next, if every other move could as well have come before; else NO_MOVE."""
    return NO_MOVE


@optional_kernel
def lateness(state: AnyState, rules: AnyRules) -> int:
    """Where a draw only spends the stock, how much of it is spent; otherwise -1.

    Of two positions with one `search_key`, the earlier must be able to win if the later can. The solver then keeps only
    the earliest, and takes any draws together with the move that follows them. That needs `stock_move` too, and moves
    that leave their fourth byte free.
    """
    return -1


@optional_kernel
def stock_move(state: AnyState, rules: AnyRules) -> int:
    """The draw or redeal that is legal, or NO_MOVE."""
    return NO_MOVE


@optional
def search_start(board: Board) -> Board:
    """A copy for the solver, from which the same progress moves win."""
    return board.copy()


@optional
def prove_lost(board: Board, budget: int) -> tuple[bool, int]:
    """Try for a proof that is cheaper than searching. Returns whether there is one, and the positions stored."""
    return False, 0


@functools.lru_cache(maxsize=256)
@optional
def suits_net(rules: Rules) -> bool:
    """Whether a net from self-play guides the solver better than `rules_of_thumb` do.

    With nothing hidden it does not. In FreeCell it values most moves alike, since they can be undone, and in Black Hole
    it costs more time than it saves.
    """
    return rules.stock > 0 or any("D" in place.dealt for place in list_places(rules))


@optional
def reorder(board: Board, line: Array) -> Array:
    """A winning line of progress moves from `search_start`, put in an order that stands for fewer single moves."""
    return line


@optional
def drop_detours(board: Board, line: list[int]) -> list[int]:
    """A winning line of single moves, without those that it can do without."""
    return line
