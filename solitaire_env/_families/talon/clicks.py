"""What people's clicks and drags mean in these games."""

from solitaire_env._core.notation import Step
from solitaire_env._core.places import FOUNDATION, STOCK
from solitaire_env._seam.board import Board


def most_lifted(board: Board, place: int) -> int:
    if place == FOUNDATION:
        return int(board.rules.takebacks)
    if place < len(board.rules.piles) and board.rules.moves == "runs":
        return int(board.state["run"][0, place]).bit_count()
    return int(place != STOCK)


def finishing_move(board: Board) -> Step | None:
    """With no stock, waste or reserve, and every pile one run, the lowest top card can always go home."""
    state = board.state[0]
    if state["talon_size"] or state["reserve_size"] or state["buried"].any() or board.won:
        return None
    stacks = board.stacks()
    ranks = {pile: stacks[pile][-1] // 4 for pile in range(len(board.rules.piles)) if stacks[pile]}
    return Step(min(ranks, key=ranks.__getitem__), FOUNDATION)
