"""Turning a written move into the engine's, or saying why it is illegal.

The engine alone decides what is legal. The reasons here only explain its refusals.
"""

from solitaire_env._core.board import Board
from solitaire_env._core.cards import CARD_NAMES, SUITS
from solitaire_env._core.notation import Step, parse_move, steps_of
from solitaire_env._core.rules import Rules
from solitaire_env._families.talon.moves import FOUNDATION, RESERVE, STOCK, WASTE
from solitaire_env._game.position import Position, write_position
from solitaire_env._plumbing.errors import SolitaireError

BUILD_WORDS = {"alternate-colours": "in alternate colours", "any-suit": "in any suit", "same-suit": "in the same suit"}


def legal_move(board: Board, text: object) -> tuple[int, Step]:
    """The engine's move for this text, and how it is properly written."""
    step = parse_move(text, len(board.rules.piles))
    moves = board.legal_moves()
    steps = steps_of(board, moves)
    if step not in steps:
        raise SolitaireError(f"cannot play {step}: {_why_illegal(board, step)}")
    return moves[steps.index(step)], step


def _why_illegal(board: Board, step: Step) -> str:
    rules, position = board.rules, write_position(board)
    if board.won:
        return "the game is won"
    if step.source == STOCK:
        return "the stock is empty"
    if step.target == STOCK:
        if position["stock"]:
            return "the stock is not empty yet"
        return "no pass is left" if position["waste"] else "the waste is empty"
    if step.source == step.target:
        return "the source and the target are the same"
    if step.cards > 1 and (step.target == FOUNDATION or step.source in (WASTE, RESERVE, FOUNDATION)):
        return "several cards move together only from pile to pile"
    if step.cards > 1 and rules.moves == "one-card":
        return f"only one card moves at a time in {rules.title}"

    if step.taken_back is not None:
        card = CARD_NAMES[step.taken_back]
        if not rules.takebacks:
            return f"{rules.title} allows no take-backs"
        if step.taken_back // 4 + 1 not in position["foundations"][SUITS[step.taken_back % 4]]:
            return f"{card} is not on top of a foundation"
    elif step.source in (WASTE, RESERVE):
        place = "waste" if step.source == WASTE else "reserve"
        if not position[place]:
            return f"the {place} is empty"
        card = position[place][-1]
    else:
        pile = position["tableau"][step.source]
        if not pile:
            return f"pile {step.source} is empty"
        if step.cards > int(board.state["run"][0, step.source]).bit_count():
            return f"pile {step.source} does not end in a face-up run of {step.cards} cards"
        card = pile[-step.cards]
    return _why_refused(rules, position, card, step.target)


def _why_refused(rules: Rules, position: Position, card: str, target: int) -> str:
    if target == FOUNDATION:
        return f"no foundation is ready for {card}"
    pile = position["tableau"][target]
    if not pile:
        return f"an empty pile takes only a King, not {card}"
    return f"{card} does not build on {pile[-1]}: piles build down {BUILD_WORDS[rules.build]}"
