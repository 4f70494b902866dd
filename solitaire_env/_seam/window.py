"""Optional, for the window. By default, clicks and drags follow from the legal moves."""

from solitaire_env._core.notation import Step
from solitaire_env._core.places import STOCK
from solitaire_env._seam.board import Board
from solitaire_env._seam.dispatch import optional


@optional
def most_lifted(board: Board, place: int) -> int:
    """How many of a place's top cards a person can pick up together."""
    return max((step.cards for step in board.legal_steps() if step.source == place != STOCK), default=0)


@optional
def prefers_click(board: Board, step: Step) -> bool:
    """Whether a click should make this move rather than one to a place further left."""
    return False


@optional
def finishing_move(board: Board) -> Step | None:
    """The next move home, if all that is left is to send every card there."""
    return None
