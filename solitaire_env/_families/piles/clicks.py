"""What people's clicks and drags mean in these games."""

import itertools

from solitaire_env._core.notation import Step
from solitaire_env._core.places import CELL, FOUNDATION
from solitaire_env._families.piles.moves import homeward_count
from solitaire_env._jit.declare import entry
from solitaire_env._plumbing.arrays import Array
from solitaire_env._seam.board import Board


def most_lifted(board: Board, place: int) -> int:
    if place < len(board.rules.piles):
        return _most_lifted(board.state, board.packed, place)
    return int(place >= CELL)


@entry
def _most_lifted(states: Array, packed: Array, pile: int) -> int:
    return max(states[0].liftable[pile], homeward_count(states[0], packed[0], pile))


def prefers_click(board: Board, step: Step) -> bool:
    """Where suits matter, a card goes to the next of its own suit."""
    stacks = board.stacks()
    return bool(board.packed["suits_matter"][0]) and stacks[step.target][-1:] == [stacks[step.source][-step.cards] + 4]


def finishing_move(board: Board) -> Step | None:
    """With no stock, and every pile face up and falling in rank, the lowest card can always go home."""
    if board.unseen.any() or board.won:
        return None
    if board.rules.home == "runs":
        steps = [step for step in board.legal_steps() if step.target == FOUNDATION]
        return steps[0] if len(steps) * 13 == board.rules.cards - board.home else None
    stacks = {place: cards for place, cards in sorted(board.stacks().items()) if place != FOUNDATION}
    if any(above // 4 > card // 4 for cards in stacks.values() for card, above in itertools.pairwise(cards)):
        return None
    return Step(min(stacks, key=lambda place: stacks[place][-1]), FOUNDATION)
