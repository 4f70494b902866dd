"""These rules in words. `moves.py` alone decides what is legal: the reasons here only explain its refusals."""

from solitaire_env._core.cards import CARD_NAMES, Places
from solitaire_env._core.moves import CELL, FOUNDATION, RESERVE, STOCK, WASTE
from solitaire_env._core.notation import Step
from solitaire_env._core.rules import Rules
from solitaire_env._core.state import FACE_DOWN
from solitaire_env._families.piles.clicks import most_lifted
from solitaire_env._families.tableau import BUILD_WORDS, EMPTY_WORDS, why_not_built
from solitaire_env._seam.board import Board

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
    doubling = ", doubled for each empty pile other than its target" * (rules.empty == "anything")
    sentences = [
        f"{rules.title} is played with {decks}{suits}.",
        f"You win by sending home all {4 * rules.decks} runs of one suit from King down to Ace, each as one move."
        if rules.home == "runs"
        else f"You win by building all {4 * rules.decks} foundations from Ace to King, each in one suit.",
        f"The {len(rules.piles)} tableau piles build down {BUILD_WORDS[rules.build]}, never from Ace to King.",
        _MOVE_WORDS[rules.moves].format(doubling=doubling),
        EMPTY_WORDS[rules.empty],
        "A face-down card turns up as soon as it is on top." * ("D" in "".join(rules.piles)),
        f"Each of {rules.cells} cells holds any one card from the top of a pile, which never moves to another cell."
        * bool(rules.cells),
        "A draw lays a card face up on each pile, and is refused while any pile is empty." * (rules.draw == "row"),
        "Cards on the foundations stay there.",
    ]
    return " ".join(filter(None, sentences))


def why_illegal(board: Board, step: Step) -> str:
    rules, places = board.rules, board.places()
    if step.source == STOCK:
        return f"empty pile {board.empty_piles()[0]} must be filled first" if places.stock else "the stock is empty"
    if step.target == STOCK or step.source in (WASTE, RESERVE, FOUNDATION):
        lacking = {WASTE: "waste", RESERVE: "reserve", FOUNDATION: "take-backs"}[step.source]
        return f"{rules.title} has no {lacking}"
    if step.source == step.target:
        return "the source and the target are the same"
    if step.source >= CELL:
        name, card = f"cell {step.source - CELL}", places.cells[step.source - CELL]
        cards = [] if card is None else [card]
    else:
        name, cards = f"pile {step.source}", places.tableau[step.source]
    if not cards:
        return f"{name} is empty"
    if step.cards > len(cards) or max(cards[-step.cards :]) >= FACE_DOWN:
        return f"{name} does not end in {step.cards} face-up cards"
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
    return _why_not_to_pile(board, places, step, cards[-step.cards])


def _why_not_to_pile(board: Board, places: Places, step: Step, lead: int) -> str:
    rules, pile = board.rules, places.tableau[step.target]
    if step.cards > 1 and rules.moves == "one-card":
        return f"only one card moves at a time in {rules.title}"
    if step.cards > most_lifted(board, step.source):
        suited = " of one suit" * (rules.moves == "same-suit-runs")
        return f"pile {step.source} does not end in a run of {step.cards} cards{suited}"
    if not pile and rules.empty == "king" and lead // 4 != 12:
        return f"an empty pile takes only a King, not {CARD_NAMES[lead]}"
    if pile and not board.packed["guests"][0, pile[-1]] >> lead & 1:
        return why_not_built(rules, lead, pile[-1])
    if rules.moves != "supermoves":  # a run that could go home is lifted whole, even where nothing builds that way
        return f"pile {step.source} does not end in a run of {step.cards} cards"
    return f"there are too few free cells and empty piles to carry {step.cards} cards"
