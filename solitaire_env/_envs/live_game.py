"""The `Game` that an environment is playing."""

from typing import Any

from solitaire_env._envs.slot import NO_DEAL
from solitaire_env._game.game import Game
from solitaire_env._plumbing.arrays import Array
from solitaire_env._plumbing.errors import SolitaireError
from solitaire_env._seam.board import Board


class LiveGame(Game):
    """Follows a slot as it is stepped, through views of its board and its deal. Only the environment may change it."""

    _in_environment = True

    def __init__(self, board: Board, deals: Array) -> None:
        self._start(board, None)
        self._deals = deals

    def stop_following(self) -> None:
        self._board, self._deals = self._board.copy(), self._deals.copy()

    @property
    def deal(self) -> int | None:
        return None if self._deals[0] == NO_DEAL else int(self._deals[0])

    def play(self, move: str) -> str:
        raise SolitaireError("this game belongs to an environment: step that, or play on game.copy()")

    def undo(self) -> None:
        self.play("")

    def __reduce__(self) -> tuple[Any, ...]:
        return Game.copy, (self.copy(),)
