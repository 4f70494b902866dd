"""The `Game` that an environment is playing."""

from typing import Any

from solitaire_env._envs.batch import Batch
from solitaire_env._envs.slot import NO_DEAL
from solitaire_env._game.game import Game
from solitaire_env._plumbing.errors import SolitaireError


class LiveGame(Game):
    """Follows a slot as it is stepped. Only the environment may change it."""

    _in_environment = True

    def __init__(self, batch: Batch, index: int) -> None:
        self._start(batch.board(index), None)
        self._deals = batch.slots["deal"][index : index + 1]

    @property
    def deal(self) -> int | None:
        return None if self._deals[0] == NO_DEAL else int(self._deals[0])

    def play(self, move: str) -> str:
        raise SolitaireError("this game belongs to an environment: step that, or play on game.copy()")

    def undo(self) -> None:
        self.play("")

    def __reduce__(self) -> tuple[Any, ...]:
        return Game.copy, (self.copy(),)
