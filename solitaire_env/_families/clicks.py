"""What a click or a drag means in a game that builds on piles."""

import itertools

from solitaire_env._core.cards import FACE_DOWN
from solitaire_env._core.moves import Step
from solitaire_env._core.places import FOUNDATION, RESERVE, STOCK, WASTE
from solitaire_env._core.rules import Rules
from solitaire_env._families.tableau import builds_on
from solitaire_env._seam.board import Board


def count_movable(rules: Rules, pile: list[int]) -> int:
    """How many of its top cards could go to another pile together, given room for a supermove."""

    def moves_with(card: int, above: int) -> bool:
        if card >= FACE_DOWN or rules.moves in ("groups", "one-card"):
            return card < FACE_DOWN and rules.moves == "groups"
        return builds_on(rules, above, card) and (rules.moves != "same-suit-runs" or card % 4 == above % 4)

    return next((depth for depth in range(1, len(pile)) if not moves_with(pile[-1 - depth], pile[-depth])), len(pile))


def most_lifted(board: Board, place: int) -> int:
    if place >= len(board.rules.piles):
        return int(board.rules.takebacks if place == FOUNDATION else place != STOCK)
    is_whole_run = board.rules.home == "runs" and Step(place, FOUNDATION, 13) in board.legal_steps()
    return max(count_movable(board.rules, board.stacks()[place]), 13 * is_whole_run)


def prefers_click(board: Board, step: Step) -> bool:
    """Where suits matter, a card goes to the next of its own suit."""
    if board.rules.home != "runs" and board.rules.moves != "same-suit-runs":
        return False
    stacks = board.stacks()
    card = stacks[step.source][-step.cards] if step.taken_back is None else step.taken_back
    return stacks[step.target][-1:] == [(card + 4) % 52]


def finishing_move(board: Board) -> Step | None:
    """With no stock, waste or stacked reserve, and every pile falling in rank, the lowest card can always go home."""
    stacks = {place: cards for place, cards in sorted(board.stacks().items()) if cards and place != FOUNDATION}
    if board.unseen.any() or board.won or stacks.keys() & {STOCK, WASTE, RESERVE}:
        return None
    if board.rules.home == "runs":
        steps = [step for step in board.legal_steps() if step.target == FOUNDATION]
        return steps[0] if len(steps) * 13 == board.rules.cards - board.home else None
    ranks = {place: [(card // 4 - board.base) % 13 for card in cards] for place, cards in stacks.items()}
    if any(above > rank for own in ranks.values() for rank, above in itertools.pairwise(own)):
        return None
    return Step(min(stacks, key=lambda place: (ranks[place][-1], stacks[place][-1])), FOUNDATION)
