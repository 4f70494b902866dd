"""Cards written as `??`, in a game that is being played elsewhere. The board holds a guess in their places."""

from typing import NamedTuple

from solitaire_env._core.cards import UNSEEN
from solitaire_env._core.places import Stacks
from solitaire_env._plumbing.errors import SolitaireError
from solitaire_env._seam.board import Board

UNKNOWN = "??"


class Unknown(NamedTuple):
    """Each spot is a place and a height. Heights count from the bottom, and so hold while their cards stay unseen."""

    spots: tuple[tuple[int, int], ...] = ()

    def is_unseen_in(self, board: Board) -> bool:
        stacks = board.stacks(peek=False) if self.spots else {}
        return all(stacks[place][height : height + 1] == [UNSEEN] for place, height in self.spots)

    def hide(self, stacks: Stacks) -> Stacks:
        for place, height in self.spots:
            stacks[place][height] = UNSEEN
        return stacks

    def refuse(self, what: str) -> None:
        if self.spots:
            raise SolitaireError(
                f"{what} must know every card, and this position has {UNKNOWN} for {len(self.spots)}. "
                "The fair hint does without them, and `Game.resample` makes a guess at them."
            )
