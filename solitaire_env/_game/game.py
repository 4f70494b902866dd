"""`Game`: one game of solitaire, played with move strings."""

import secrets
from collections.abc import Mapping
from typing import Any

import numpy as np

from solitaire_env._core.board import Board
from solitaire_env._core.deals import TRAINING_DEALS, check_deal
from solitaire_env._core.notation import steps_of
from solitaire_env._core.rules import Rules, RulesSource, load_rules
from solitaire_env._families.talon.words import legal_move
from solitaire_env._game.position import Position, read_position, write_position
from solitaire_env._plumbing.errors import SolitaireError, brief, check_integer
from solitaire_env._plumbing.extras import MissingExtraError


class Game:
    """A game in progress. `position()` and `stuck` peek at unseen cards, and `deal` gives them away."""

    def __init__(self, rules: RulesSource, deal: int | None = None) -> None:
        """Deal a game, by its name or the path of its rules file. Without a number, pick a training deal at random."""
        if deal is None:
            deal = TRAINING_DEALS.start + secrets.randbelow(TRAINING_DEALS.stop - TRAINING_DEALS.start)
        deal = check_deal(deal)
        self._start(Board.dealt(load_rules(rules), deal), deal)

    def _start(self, board: Board, deal: int | None) -> None:
        self._board = board
        self._deal = deal
        self._earlier: list[Board] = []
        # What `hint` remembers, fair and peeking apart. A plan is replaced, never changed, so copies can share it.
        self._fair_plan: Any = None
        self._peeking_plan: Any = None

    @staticmethod
    def _of(board: Board, deal: int | None = None) -> "Game":
        game = Game.__new__(Game)
        game._start(board, deal)
        return game

    @staticmethod
    def from_position(rules: RulesSource, position: Mapping[str, Any]) -> "Game":
        """Start from any position with the right cards and shape, reachable or not."""
        return Game._of(read_position(load_rules(rules), position))

    @property
    def rules(self) -> Rules:
        return self._board.rules

    @property
    def deal(self) -> int | None:
        """The deal number, or None for a game that began from a position or was resampled."""
        return self._deal

    @property
    def home(self) -> int:
        """How many cards are on the foundations."""
        return self._board.home

    @property
    def won(self) -> bool:
        return self._board.won

    @property
    def stuck(self) -> bool:
        """Whether no card can move, now or after any draws and redeals. This peeks."""
        return self._board.stuck

    def position(self) -> Position:
        """The position as JSON data. This peeks."""
        return write_position(self._board)

    def legal_moves(self) -> list[str]:
        """Every move that the rules allow; none once the game is won."""
        return [str(step) for step in steps_of(self._board, self._board.legal_moves())]

    def play(self, move: str) -> None:
        """Play a move. An illegal one raises a ValueError that says why, and changes nothing."""
        engine_move, _ = legal_move(self._board, move)
        self._earlier.append(self._board)
        self._board = self._board.copy()
        self._board.play(engine_move)

    def undo(self) -> None:
        """Take back the last move, turning face down again any card that it turned up."""
        if not self._earlier:
            raise SolitaireError("there is no move to undo")
        self._board = self._earlier.pop()

    def copy(self) -> "Game":
        """An independent game with the same position and moves to undo."""
        game = Game._of(self._board.copy(), self.deal)
        game._earlier = self._earlier.copy()
        game._fair_plan, game._peeking_plan = self._fair_plan, self._peeking_plan
        return game

    def resample(self, seed: int | None = None) -> "Game":
        """A copy with the unseen cards shuffled among their places, no deal number and nothing to undo."""
        entropy = np.random.SeedSequence(None if seed is None else check_integer("the seed", seed, 0))
        game = Game._of(self._board.resampled(int(entropy.generate_state(1, np.uint64).view(np.int64)[0])))
        game._fair_plan = self._fair_plan
        return game

    def describe(self) -> str:
        """The rules and the move notation, in words."""
        from solitaire_env._view.text import describe_rules

        return describe_rules(self.rules)

    def __str__(self) -> str:
        """All that a fair player knows, and no more."""
        from solitaire_env._view.text import show_board

        return show_board(self._board)

    def _repr_png_(self) -> bytes | None:
        """A picture for notebooks, where the `render` extra is installed."""
        try:
            from solitaire_env._view.picture import image_file
        except MissingExtraError:
            return None
        return image_file(self._board, "png")

    def __repr__(self) -> str:
        return f"<Game {self.rules.name}: {self.home} of {self.rules.cards} cards home>"

    def __copy__(self) -> "Game":
        return self.copy()


def board_of(game: Game) -> Board:
    if not isinstance(game, Game):
        raise SolitaireError(f"expected a Game, such as Game('double-rail', deal=7), not {brief(game)}")
    return game._board
