"""`Game`: one game of solitaire, played with move strings, and `read_position` for those in files."""

import itertools
import secrets
import weakref
from collections.abc import Mapping
from typing import Any

import numpy as np

from solitaire_env._core.counting import check_deals_played, count_steps
from solitaire_env._core.deals import TRAINING_DEALS, check_deal
from solitaire_env._core.rules import Rules, RulesSource, load_rules
from solitaire_env._game.board_text import to_board_text
from solitaire_env._game.position import Position, read_board, write_position
from solitaire_env._game.text import describe_game, show_board
from solitaire_env._game.unknown import UNKNOWN, Unknown
from solitaire_env._plumbing import meter
from solitaire_env._plumbing.arrays import Array
from solitaire_env._plumbing.errors import MissingExtraError, SolitaireError, brief, check_flag, check_integer
from solitaire_env._plumbing.files import PathLike, blame, read_entries
from solitaire_env._seam.board import Board
from solitaire_env._seam.people import legal_move


class Game:
    """A game in progress, played with moves such as "draw", "w>f" and "t3>t5x4".

    `print` shows what a fair player knows. `position()` and `stuck` peek at unseen cards, and `deal` gives them away.

    Args:
        rules: A game's name, the path of its rules file, or its `Rules`.
        deal: A deal number, from 0 to 2**63 - 1. By default, a training deal at random.

    Raises:
        SolitaireError: For unknown or invalid rules, or a deal number out of range.
    """

    _unknown = Unknown()
    _in_environment = False

    def __init__(self, rules: RulesSource, deal: int | None = None) -> None:
        if deal is None:
            deal = TRAINING_DEALS.start + secrets.randbelow(TRAINING_DEALS.stop - TRAINING_DEALS.start)
        deal = check_deal(deal)
        check_deals_played([deal])
        self._start(Board.dealt(load_rules(rules), deal), deal)

    def _start(self, board: Board, deal: int | None) -> None:
        self._board = board
        self._deal = deal
        self._earlier: list[Board] = []
        # What `hint` remembers, by whether it peeked. A plan is replaced, never changed, so copies can share it.
        self._plans: dict[bool, Any] = {}
        self._origin: weakref.ref[Game] | None = None  # the game that this is a copy of

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_origin": None}

    @staticmethod
    def _of(board: Board, deal: int | None = None) -> "Game":
        game = Game.__new__(Game)
        game._start(board, deal)
        return game

    @staticmethod
    def from_position(rules: RulesSource, position: Mapping[str, Any] | str) -> "Game":
        """Start from a position, which need not be reachable. One with the wrong cards raises `SolitaireError`.

        It may be in any format that `read_position` reads, as data or as text. With "??" for unseen cards, the fair
        hint still answers, but whatever would peek at those or reveal one raises. A position with more face-up cards
        out of order than play could leave gives a warning, since it was probably typed wrongly or is of another game.
        """
        board, unknown = read_board(load_rules(rules), position)
        game = Game._of(board)
        game._unknown = unknown
        return game

    @property
    def rules(self) -> Rules:
        """The rules that it is played by."""
        return self._board.rules

    @property
    def deal(self) -> int | None:
        """The deal number, or None for a game that began from a position or was resampled."""
        return self._deal

    @property
    def home(self) -> int:
        """How many cards have gone home. It takes `rules.goal` of them to win."""
        return self._board.home

    @property
    def won(self) -> bool:
        """Whether the game is won."""
        return self._board.won

    @property
    def stuck(self) -> bool:
        """Whether no card can move, now or after any draws and redeals. This peeks."""
        self._unknown.refuse("`stuck`")
        self._note_peek()
        return self._board.stuck

    def position(self) -> Position:
        """The position as JSON data. This peeks."""
        self._note_peek()
        return write_position(self._board, self._unknown)

    def _note_peek(self) -> None:
        if self.deal is not None or self._in_environment:  # any other game's cards were given by the user, or guessed
            meter.note_peek()

    def board_text(self) -> str:
        """The position as the board text of PySolFC and fc-solve. This peeks."""
        return to_board_text(self.position())

    def legal_moves(self) -> list[str]:
        """Every move that the rules allow; none once the game is won."""
        return [str(step) for step in self._board.legal_steps()]

    def play(self, move: str) -> str:
        """Play a move, and return it as `legal_moves` writes it. An illegal one raises `SolitaireError`, saying why."""
        engine_move, step = legal_move(self._board, move)
        count_steps(1, [self.rules], [] if self.deal is None else [self.deal])
        after = self._board.after(engine_move)
        if not self._unknown.is_unseen_in(after):
            raise SolitaireError(
                f"{step} shows a card that is {UNKNOWN}: play it where the game is, and give what you see"
            )
        self._earlier.append(self._board)
        self._board = after
        return str(step)

    def undo(self) -> None:
        """Take back the last move, turning face down again any card that it turned up. With none, it raises."""
        if not self._earlier:
            raise SolitaireError("there is no move to undo")
        self._board = self._earlier.pop()

    def copy(self) -> "Game":
        """An independent game with the same position and moves to undo."""
        game = Game._of(self._board.copy(), self.deal)
        game._earlier, game._unknown = self._earlier.copy(), self._unknown
        game._plans, game._origin = self._plans.copy(), weakref.ref(self)
        return game

    def resample(self, seed: int | None = None) -> "Game":
        """A copy with the unseen cards shuffled among their places, no deal number and nothing to undo.

        The shuffle depends on `seed` alone, and is random if that is None.
        """
        entropy = np.random.SeedSequence(None if seed is None else check_integer("the seed", seed, 0))
        game = Game._of(self._board.resampled(int(entropy.generate_state(1, np.uint64).view(np.int64)[0])))
        game._plans, game._origin = {False: self._plans.get(False)}, weakref.ref(self)
        return game

    def describe(self) -> str:
        """The rules and the move notation, in words."""
        return describe_game(self.rules)

    def __str__(self) -> str:
        """All that a fair player knows, and no more."""
        return show_board(self._board)

    def picture(
        self, *, card_width: int = 64, peek: bool = False, suggested: str | None = None, mistaken: str | None = None
    ) -> Array:
        """The table, as uint8 (height, width, 3). It needs the `render` extra, and no display.

        Args:
            card_width: In pixels, from 16 to 300.
            peek: Whether to show hidden cards, tinted.
            suggested: A legal move to mark in yellow.
            mistaken: One to mark in red.
        """
        from solitaire_env._pictures.picture import pixels_of  # which loads pygame

        marks = [None if move is None else legal_move(self._board, move)[1] for move in (suggested, mistaken)]
        width = check_integer("card_width", card_width, 16, 300)
        board = board_of(self, "a picture that peeks" if check_flag("peek", peek) else None)
        if peek:
            self._note_peek()
        return pixels_of(board, bool(peek), width, *marks)

    def _repr_png_(self) -> bytes | None:
        """A picture for notebooks, where the `render` extra is installed."""
        try:
            from solitaire_env._pictures.picture import png_of
        except MissingExtraError:
            return None
        return png_of(self._board)

    def __repr__(self) -> str:
        return f"<Game {self.rules.name}: {self.home} of {self.rules.goal} cards home>"

    def __copy__(self) -> "Game":
        return self.copy()


def board_of(game: Game, peeker: str | None) -> Board:
    """`peeker` names whatever is to read its unseen cards, if anything is."""
    if not isinstance(game, Game):
        raise SolitaireError(f"expected a Game, such as Game('double-rail', deal=7), not {brief(game)}")
    if peeker is not None:
        game._unknown.refuse(peeker)
    return game._board


def count_unseen(game: Game) -> int:
    return int(game._board.unseen.sum())


def read_position(path: PathLike, rules: RulesSource | None = None) -> Position:
    """Read a position from a file in any format, which is told by its content.

    Args:
        path: Our JSON or Solvitaire's, the board text of PySolFC, fc-solve and black-hole-solver, ShootMe's 156
            digits, or the 52 cards of mchung94's solvers.
        rules: A game's name, the path of its rules file, or its `Rules`. Our JSON may name its own game instead.

    Returns:
        The position, checked, as `Game.position` gives it.

    Raises:
        SolitaireError: If the file cannot be read, is not of this game, or holds several positions.
    """
    entries = list(itertools.islice(read_entries(path), 2))
    if len(entries) != 1:
        raise SolitaireError(f"{path} holds {'several positions' if entries else 'no position'}, and one is needed")
    where, entry = entries[0]
    rules = entry.get("game") if rules is None and isinstance(entry, Mapping) else rules
    if rules is None:
        raise SolitaireError(f"{path} does not name its game, so give that too")
    checked = load_rules(rules)
    with blame(where):
        return Game.from_position(checked, entry).position()
