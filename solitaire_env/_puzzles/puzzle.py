"""`Puzzle`, and judging a reply to one."""

import dataclasses
import json
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple, Self

from solitaire_env._core.rules import Rules, load_rules
from solitaire_env._game.position import Position, board_from, write_position
from solitaire_env._game.unknown import Unknown
from solitaire_env._plumbing.errors import (
    AlreadyRead,
    SolitaireError,
    brief,
    check_choice,
    check_format,
    check_integer,
    check_keys,
    settle,
)
from solitaire_env._plumbing.files import blame, parse_json
from solitaire_env._puzzles.levels import KINDS, LEVELS, PUZZLE_GAMES, level_of, rules_of
from solitaire_env._puzzles.prompt import write_prompt
from solitaire_env._replies.answers import split_reply
from solitaire_env._replies.markup import check_said, text_in
from solitaire_env._replies.meaning import line_meant, move_meant, with_count
from solitaire_env._seam.board import Board
from solitaire_env._seam.people import legal_move

PUZZLE_FORMAT = 1
_MOST_WITHOUT_WIN = 0.5
_TEXTS = ("rules", "position", "solution", "winning_moves")  # in a row


@dataclasses.dataclass(frozen=True, kw_only=True)
class Puzzle:
    """A position with nothing hidden, and a question about it. Get them from `puzzles`, or from `Puzzle.from_dict`.

    Attributes:
        game: "freecell", "bakers-game", "golf", "black-hole" or "pyramid".
        kind: "line" asks for all the moves of a win, and "move" for a move after which a win is still possible.
        level: From 1 to 5.
        position: As `Game.from_position` takes it, with the puzzle's `rules`.
        solution: The moves of an answer that scores 1: a winning line, or one of the `winning_moves`.
        winning_moves: In a "move" puzzle, all that keep the win. Every other legal move is proved to lose.
    """

    game: str
    kind: Literal["line", "move"]
    level: int
    position: Position = dataclasses.field(hash=False)
    solution: list[str] = dataclasses.field(hash=False)
    winning_moves: list[str] = dataclasses.field(default_factory=list, hash=False)

    def __post_init__(self) -> None:
        settle(self, "game", check_choice, PUZZLE_GAMES)
        settle(self, "kind", check_choice, KINDS)
        settle(self, "level", check_integer, LEVELS[0], LEVELS[-1])

    @property
    def rules(self) -> Rules:
        """Those of its game. In FreeCell and Baker's Game, they have the level's own numbers of piles and cells."""
        piles = self.position.get("tableau")
        is_narrow = isinstance(piles, list) and len(piles) < level_of("freecell", 1, "move").piles  # as in edition 1
        return rules_of(self.game, self.level, "line" if is_narrow else self.kind)

    @property
    def prompt(self) -> str:
        """All that a model needs: the rules, the notation, the position and the question."""
        return write_prompt(self.rules, self.position, choices_in(self) if self.kind == "move" else None)

    def score(self, reply: Any) -> float:
        """From 0 to 1, for any text, or for a list of messages that ends with it. Text that cannot be read scores 0.

        A line is played up to its first move that is illegal or cannot be read. It scores 1 if it wins, and otherwise
        half of the share of the puzzle's cards that it sent home. A move scores 1 if it keeps the win, and otherwise 0.

        Raises:
            SolitaireError: If the reply is not text, None or a list of messages.
        """
        return judge(self, text_in(reply)).score

    def to_dict(self) -> dict[str, Any]:
        """A row for a dataset, with the prompt, and with only strings and whole numbers for values."""
        named = {"format": PUZZLE_FORMAT, "game": self.game, "kind": self.kind, "level": self.level}
        start = {
            "prompt": self.prompt,
            "rules": json.dumps(self.rules.to_dict()),
            "position": json.dumps(self.position),
        }
        return named | start | {"solution": ", ".join(self.solution), "winning_moves": ", ".join(self.winning_moves)}

    @classmethod
    def from_dict(cls, row: Mapping[str, Any]) -> Self:
        """Read what `to_dict` wrote. Other keys are ignored, and so is the prompt, which a trainer may have changed.

        Raises:
            SolitaireError: If a key is missing or wrong, or the solution does not score 1.
        """
        check_keys("the puzzle", row, None, required=("game", "kind", "level", "position", "solution"))
        check_format("the puzzle", row, PUZZLE_FORMAT)
        texts = {key: row[key] for key in _TEXTS if key in row}
        if not isinstance(texts.get("winning_moves"), str):  # a table's reader may give None or NaN for an empty cell
            texts["winning_moves"] = ""
        for key, text in texts.items():
            if not isinstance(text, str):
                raise SolitaireError(f"the puzzle's {key} must be text, as to_dict writes it, not {brief(text)}")
        answers = {key: texts[key].replace(",", " ").split() for key in ("solution", "winning_moves")}
        puzzle = cls(game=row["game"], kind=row["kind"], level=row["level"], position={}, **answers)
        with blame("the puzzle"):
            puzzle.position.update(_table_in(texts, "position"))
            if "rules" in texts and load_rules(_table_in(texts, "rules")) != puzzle.rules:
                raise SolitaireError(f"its rules are not those of {puzzle.game} at level {puzzle.level}")
            board = board_from(puzzle.rules, AlreadyRead(puzzle.position), "a puzzle")
            puzzle.position.clear()
            puzzle.position.update(write_position(board, Unknown()))
            if board.won or puzzle.score(f"Answer: {texts['solution']}") != 1:
                raise SolitaireError("its solution does not solve it")
        return puzzle


def _table_in(texts: Mapping[str, str], key: str) -> AlreadyRead:
    table = parse_json(texts[key], f"its {key}")
    check_keys(f"its {key}", table, None)
    return AlreadyRead(table)


def _start_of(puzzle: Puzzle) -> Board:
    return board_from(puzzle.rules, AlreadyRead(puzzle.position), "a puzzle")


def _moves_at(board: Board) -> list[str]:
    return [str(step) for step in board.legal_steps()]


def choices_in(puzzle: Puzzle) -> list[str]:
    """The legal moves, as the prompt of a "move" puzzle lists them."""
    return _moves_at(_start_of(puzzle))


class Judgement(NamedTuple):
    score: float
    moves: list[str]  # that were played
    reason: str  # why it scores less than 1


def judge(puzzle: Puzzle, reply: str) -> Judgement:
    board = _start_of(puzzle)
    try:
        check_said(reply)
        answer = split_reply(reply, asked_for_answer=True)
        if puzzle.kind == "line":
            return _play_line(board, line_meant(answer))
        move = str(legal_move(board, move_meant(answer, _moves_at(board)))[1])
    except SolitaireError as error:
        return Judgement(0.0, [], str(error))
    return Judgement(1.0, [move], "") if move in puzzle.winning_moves else Judgement(0.0, [move], f"{move} loses")


def _play_line(board: Board, line: list[str]) -> Judgement:
    first_home, played, reason = board.home, [], "the line ends before the game is won"
    for name in line:
        try:
            move, step = legal_move(board, with_count(name, _moves_at(board)))
        except SolitaireError as error:
            reason = str(error)
            break
        board.play(move)
        played.append(str(step))
        if board.won:
            return Judgement(1.0, played, "")
    return Judgement(_MOST_WITHOUT_WIN * (board.home - first_home) / (board.rules.goal - first_home), played, reason)
