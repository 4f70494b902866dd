"""What people's clicks and drags mean in these games."""

import itertools

from solitaire_env._core.moves import CELL, FOUNDATION, STOCK
from solitaire_env._core.notation import Step
from solitaire_env._core.rules import Rules
from solitaire_env._families.piles.moves import homeward_count, liftable
from solitaire_env._jit.declare import entry
from solitaire_env._plumbing.arrays import Array
from solitaire_env._seam.board import Board


def side_places(rules: Rules) -> list[int]:
    return [*[STOCK] * (rules.draw == "row"), *range(CELL, CELL + rules.cells)]


def most_lifted(board: Board, place: int) -> int:
    if place < len(board.rules.piles):
        return _most_lifted(board.state, board.packed, place)
    return int(place >= CELL)


@entry
def _most_lifted(states: Array, packed: Array, pile: int) -> int:
    return max(liftable(states[0], packed[0], pile), homeward_count(states[0], packed[0], pile))


def click_targets(board: Board, place: int, cards: int) -> list[int]:
    """Home, else a pile that it builds on (its own suit first, where that matters), else an empty one, else a cell."""
    places, rules = board.places(), board.rules
    lead = places.tableau[place][-cards] if place < len(rules.piles) else None

    def order(pile: int) -> tuple[bool, bool]:
        top = places.tableau[pile][-1:]
        in_suit = bool(board.packed["suits_matter"][0]) and lead is not None and top == [lead + 4]
        return not top, not in_suit

    return [FOUNDATION, *sorted(range(len(rules.piles)), key=order), *range(CELL, CELL + rules.cells)]


def finishing_move(board: Board) -> Step | None:
    """With no stock, and every pile face up and falling in rank, the lowest card can always go home."""
    places = board.places()
    if places.stock or board.state["face_down"][0] or board.won:
        return None
    if board.rules.home == "runs":
        steps = [step for step in board.steps_of(board.legal_moves()) if step.target == FOUNDATION]
        return steps[0] if len(steps) * 13 == board.rules.cards - board.home else None
    if any(above // 4 > card // 4 for pile in places.tableau for card, above in itertools.pairwise(pile)):
        return None
    tops = {pile: cards[-1] for pile, cards in enumerate(places.tableau) if cards}
    tops |= {CELL + cell: card for cell, card in enumerate(places.cells) if card is not None}
    return Step(min(tops, key=tops.__getitem__), FOUNDATION)
