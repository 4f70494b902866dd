"""Cards written as `??`, in a game that is being played elsewhere. The board holds a guess in their places."""

from typing import Any, NamedTuple

from solitaire_env._core.state import FACE_DOWN
from solitaire_env._plumbing.errors import SolitaireError
from solitaire_env._seam.board import Board

UNKNOWN = "??"


class Unknown(NamedTuple):
    """Places count from the bottom, and so hold for as long as their cards stay unseen."""

    tableau: tuple[tuple[int, int], ...] = ()  # as pile and height
    stock: tuple[int, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.tableau or self.stock)

    def is_unseen_in(self, board: Board) -> bool:
        places = board.places()
        is_in_stock = all(height < len(places.stock) for height in self.stock)
        return is_in_stock and all(places.tableau[pile][height] >= FACE_DOWN for pile, height in self.tableau)

    def mask(self, position: dict[str, Any]) -> dict[str, Any]:
        for pile, height in self.tableau:
            position["tableau"][pile][height] = UNKNOWN
        for height in self.stock:
            position["stock"][height] = UNKNOWN
        return position

    def refuse(self, what: str) -> None:
        if self:
            raise SolitaireError(
                f"{what} must know every card, and this position has {UNKNOWN} for {len(self.tableau + self.stock)}. "
                "The fair hint does without them, and `Game.resample` makes a guess at them."
            )
