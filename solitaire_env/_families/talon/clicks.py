"""What people's clicks and drags mean in these games."""

from solitaire_env._core.moves import FOUNDATION, RESERVE, STOCK, WASTE
from solitaire_env._core.notation import Step
from solitaire_env._core.rules import Rules
from solitaire_env._seam.board import Board


def side_places(rules: Rules) -> list[int]:
    return [STOCK, WASTE, *[RESERVE] * bool(rules.reserve)]


def most_lifted(board: Board, place: int) -> int:
    if place == FOUNDATION:
        return int(board.rules.takebacks)
    if place < len(board.rules.piles) and board.rules.moves == "runs":
        return int(board.state["run"][0, place]).bit_count()
    return int(place != STOCK)


def click_targets(board: Board, place: int, cards: int) -> list[int]:
    """Home, else the first pile that it builds on, else an empty one."""
    return [FOUNDATION, *sorted(range(len(board.rules.piles)), key=board.empty_piles().__contains__)]


def finishing_move(board: Board) -> Step | None:
    """With no stock, waste or reserve, and every pile one run, the lowest top card can always go home."""
    state = board.state[0]
    if state["talon_size"] or state["reserve_size"] or state["buried"].any() or board.won:
        return None
    ranks = {pile: cards[-1] // 4 for pile, cards in enumerate(board.places().tableau) if cards}
    return Step(min(ranks, key=ranks.__getitem__), FOUNDATION)
