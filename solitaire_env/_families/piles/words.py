"""These rules for people: in words, and as clicks and drags.

`moves.py` alone decides what is legal: the reasons here only explain its refusals.
"""

import itertools

from solitaire_env._core.cards import CARD_NAMES, FACE_DOWN
from solitaire_env._core.moves import Step
from solitaire_env._core.places import CELL, FOUNDATION, STOCK, WASTE, Stacks, words_for
from solitaire_env._core.rules import Rules
from solitaire_env._families.piles.moves import homeward_count
from solitaire_env._families.tableau import BUILD_WORDS, EMPTY_WORDS, why_not_built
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


_MOVE_WORDS = {
    "one-card": "One card moves at a time.",
    "runs": "A run of face-up cards in sequence, or any top part of it, moves from pile to pile.",
    "supermoves": "A run of face-up cards in sequence moves from pile to pile if it has no more cards than the free "
    "cells plus one{doubling}.",
    "same-suit-runs": "A run of face-up cards in sequence moves from pile to pile only if it is all of one suit.",
    "groups": "Any face-up card moves from pile to pile with all that lies on it, in any order; it alone must fit.",
}


def describe_rules(rules: Rules) -> str:
    decks = "one deck" if rules.decks == 1 else f"{rules.decks} decks"
    suits = {4: "", 2: ", all hearts and spades", 1: ", all spades"}[rules.suits]
    doubling = ", doubled for each empty pile other than its target" if rules.empty == "anything" else ""
    sentences = [
        f"{rules.title} is played with {decks}{suits}.",
        f"You win by sending home all {4 * rules.decks} runs of one suit from King down to Ace, each as one move."
        if rules.home == "runs"
        else f"You win by building all {4 * rules.decks} foundations from Ace to King, each in one suit.",
        f"The {len(rules.piles)} tableau piles build down {BUILD_WORDS[str(rules.build)]}, never from Ace to King.",
        _MOVE_WORDS[str(rules.moves)].format(doubling=doubling),
        EMPTY_WORDS[str(rules.empty)],
        "A face-down card turns up as soon as it is on top." if "D" in "".join(rules.piles) else "",
        f"Each of {rules.cells} cells holds any one card from the top of a pile, which never moves to another cell."
        if rules.cells
        else "",
        "A draw lays a card face up on each pile, and is refused while any pile is empty."
        if rules.draw == "row"
        else "",
        "Cards on the foundations stay there.",
    ]
    return " ".join(filter(None, sentences))


def describe_notation(rules: Rules) -> str:
    moves = ["draw"] if rules.draw == "row" else []
    moves += ["t3>t5 (pile 3 to pile 5; piles count from 0)", "t3>t5x4 (four cards)"]
    if rules.cells:
        moves += ["t3>c0 (to cell 0)", "c0>t3", *(["c0>f"] if rules.home == "cards" else [])]
    home = "t3>fx13 (a whole run home)" if rules.home == "runs" else "t3>f (to a foundation)"
    return f"Moves are written {', '.join(moves)} and {home}."


def why_illegal(board: Board, step: Step) -> str:
    rules, stacks = board.rules, board.stacks()
    if step.source == STOCK:
        empty = (pile for pile in range(len(rules.piles)) if not stacks[pile])
        return f"empty pile {next(empty)} must be filled first" if stacks[STOCK] else "the stock is empty"
    if step.source in (WASTE, FOUNDATION):
        return f"{rules.title} has no {'waste' if step.source == WASTE else 'take-backs'}"
    if step.source == step.target:
        return "the source and the target are the same"
    cards = stacks[step.source]
    if not cards:
        return f"{words_for(step.source)} is empty"
    if step.cards > len(cards) or max(cards[-step.cards :]) >= FACE_DOWN:
        return f"{words_for(step.source)} does not end in {step.cards} face-up cards"
    if step.target == FOUNDATION:
        if rules.home == "runs":
            return "only a whole run of one suit, King to Ace, goes home, as in t3>fx13"
        if step.cards > 1:
            return "cards go home one at a time"
        return f"no foundation is ready for {CARD_NAMES[cards[-1]]}"
    if step.target >= CELL:
        if step.source >= CELL:
            return "a card never moves from cell to cell"
        return "a cell holds only one card" if step.cards > 1 else f"cell {step.target - CELL} is full"
    return _why_not_to_pile(board, stacks, step)


def _why_not_to_pile(board: Board, stacks: Stacks, step: Step) -> str:
    rules = board.rules
    if step.cards > 1 and rules.moves == "one-card":
        return f"only one card moves at a time in {rules.title}"
    if step.cards > most_lifted(board, step.source):
        suited = " of one suit" if rules.moves == "same-suit-runs" else ""
        return f"pile {step.source} does not end in a run of {step.cards} cards{suited}"
    if why := why_not_built(rules, stacks[step.source][-step.cards], stacks[step.target]):
        return why
    if rules.moves != "supermoves":  # a run that could go home is lifted whole, even where nothing builds that way
        return f"pile {step.source} does not end in a run of {step.cards} cards"
    return f"there are too few free cells and empty piles to carry {step.cards} cards"
