"""Optional, for people: better words for moves and positions, and what a click or a drag means in the window."""

import functools

from solitaire_env._core.moves import Step, parse_move
from solitaire_env._core.places import KIND_OF, STOCK, WASTE, Stacks
from solitaire_env._core.rules import Rules
from solitaire_env._plumbing.errors import SolitaireError, brief
from solitaire_env._seam.board import Board
from solitaire_env._seam.dispatch import optional
from solitaire_env._seam.required import list_places


@optional
def describe_notation(rules: Rules) -> str:
    numbers = [place.number for place in list_places(rules)]
    kinds = dict.fromkeys(KIND_OF[number] for number in numbers if number != STOCK)
    names = (
        f"{kind.letter}0 for {kind.word} 0, and so on" if kind.is_numbered else f"{kind.letter} for {kind.key}"
        for kind in kinds
    )
    turns = "".join(word for place, word in ((STOCK, "draw, "), (WASTE, "redeal, ")) if place in numbers)
    return f"Moves are written {turns}or as source>target, with {'; '.join(names)}."


@optional
def why_illegal(board: Board, step: Step) -> str:
    """Why `list_moves` lacks this move, which is between places that the game has."""
    return f"the legal moves are {', '.join(map(str, board.legal_steps())) or 'none'}"


@optional
def doubt_position(rules: Rules, stacks: Stacks) -> str:
    """A warning, if a position that holds the right cards looks mistyped; else ""."""
    return ""


# This follows from those, and is the same for every family.


@functools.lru_cache(maxsize=4096)
def _parsed(text: str, rules: Rules) -> Step | None:
    return parse_move(text, rules.title, list_places(rules))


def legal_move(board: Board, text: object) -> tuple[int, Step]:
    """The move for this text, and how it is properly written. Any other text raises `SolitaireError`, saying why."""
    step = _parsed(text, board.rules) if isinstance(text, str) else None
    if step is None:
        raise SolitaireError(f"{brief(text)} is not a move. {describe_notation(board.rules)}")
    moves = board.legal_moves()
    steps = board.steps_of(moves)
    if step not in steps:
        raise SolitaireError(f"cannot play {step}: {'the game is won' if board.won else why_illegal(board, step)}")
    return moves[steps.index(step)], step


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
