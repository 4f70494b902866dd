"""The rules of a game that builds on piles, in words. A family alone decides what is legal: these only explain it.

Puzzles' prompts hold the built-in games' descriptions, so those must never change.
"""

from solitaire_env._core.cards import CARD_NAMES, FACE_DOWN, RANKS
from solitaire_env._core.foundations import foundation_tops
from solitaire_env._core.moves import Step
from solitaire_env._core.places import CELL, FOUNDATION, MAX_PILES, OPEN, STOCK, WASTE, Stacks, words_for
from solitaire_env._core.rules import Rules
from solitaire_env._families.clicks import count_movable
from solitaire_env._families.tableau import builds_on
from solitaire_env._seam.board import Board

_BUILD_WORDS = {
    "alternate-colours": "in alternate colours",
    "any-suit": "in any suit",
    "same-suit": "in the same suit",
    "same-colour": "in the same colour",
    "other-suit": "in any suit but the same",
}
_EMPTY_WORDS = {
    "king": "An empty pile takes only {last}, with any cards that move with it.",
    "anything": "An empty pile takes anything that can move.",
    "nothing": "You may never move a card to an empty pile.",
}
_MOVE_WORDS = {
    "one-card": "One card moves at a time.",
    "runs": "A run of face-up cards in sequence, or any top part of it, moves from pile to pile.",
    "supermoves": "A run of face-up cards in sequence moves from pile to pile if it has no more cards than {room}.",
    "same-suit-runs": "A run of face-up cards in sequence moves from pile to pile only if it is all of one suit.",
    "groups": "Any face-up card moves from pile to pile with all that lies on it, in any order; it alone must fit.",
}
_RESERVE_WORDS = {
    "stacked": "The reserve is dealt {} cards face up; only its top card plays.",
    "hidden": "The reserve is dealt {} cards; only its top card is face up, and only that plays.",
    "open": "The reserve is dealt {} cards face up; each of them plays at any time.",
}


def describe_rules(rules: Rules) -> str:
    decks = "one deck" if rules.decks == 1 else f"{rules.decks} decks"
    suits = {4: "", 2: ", all hearts and spades", 1: ", all spades"}[rules.suits]
    join = "and a King goes on an Ace" if rules.wrap else "never from Ace to King"
    doubling = ", doubled for each empty pile other than its target" if rules.empty == "anything" else ""
    room = ("the free cells plus one" if rules.cells else "one") + doubling
    last = "the rank just below the base" if rules.start_home == "first-card" else "a King"
    refill = ", or else of the ".join(rules.refill)
    cells = f"Each of {rules.cells} cells" if rules.cells > 1 else "The one cell"
    sentences = [
        f"{rules.title} is played with {decks}{suits}.",
        _describe_goal(rules),
        "The deal moves each pile's Kings to its bottom." if rules.kings_under else "",
        f"The {len(rules.piles)} tableau piles build down {_BUILD_WORDS[str(rules.build)]}, {join}.",
        _MOVE_WORDS[str(rules.moves)].format(room=room),
        "Only single cards go to a foundation." if rules.family == "talon" else "",
        f"A pile that a move empties is refilled at once with any top card of the {refill}." if refill else "",
        _EMPTY_WORDS[str(rules.empty)].format(last=last),
        "A face-down card turns up as soon as it is on top." if "D" in "".join(rules.piles) else "",
        f"{cells} holds any one card from the top of a pile, which never moves to another cell." if rules.cells else "",
        _RESERVE_WORDS[rules.reserve_is].format(rules.reserve) if rules.reserve else "",
        _describe_draws(rules) if rules.stock else "",
        "A foundation's top card may be taken back onto a pile that accepts it."
        if rules.takebacks
        else "Cards on the foundations stay there.",
    ]
    return " ".join(filter(None, sentences))


def _describe_goal(rules: Rules) -> str:
    count = 4 * rules.decks
    if rules.home == "runs":
        return f"You win by sending home all {count} runs of one suit from King down to Ace, each as one move."
    if rules.start_home == "first-card":
        return (
            "The deal sends one card home, and its rank is the base. You win by building all "
            f"{count} foundations up from the base, each with 13 cards of one suit, going on from King to Ace."
        )
    aces = " The Aces start there." if rules.start_home else ""
    return f"You win by building all {count} foundations from Ace to King, each in one suit.{aces}"


def _describe_draws(rules: Rules) -> str:
    if rules.draw == "row":
        if_empty = "even an empty one" if rules.draw_over_empty else "and is refused while any pile is empty"
        return f"A draw lays a card face up on each pile, {if_empty}."
    draw = f"A draw turns {rules.draw} of the stock's cards onto the waste, where only the top card plays."
    if rules.passes == 1:
        return f"{draw} There is no redeal."
    times = "as often as you like" if rules.passes == "unlimited" else f"for {rules.passes} passes in all"
    return f"{draw} When the stock is empty, a redeal turns the waste over in the same order, {times}."


def describe_notation(rules: Rules) -> str:
    if rules.family == "talon" and rules.built_in:
        return (
            "Moves are written draw, redeal, w>f (waste to foundation), w>t3 (waste to pile 3; piles count from 0), "
            "r>f, r>t0 (from the reserve), t3>f, t3>t5, t3>t5x4 (four cards) and f5H>t2 (a take-back)."
        )
    singly = rules.home == "cards"
    examples = {
        "draw": rules.stock,
        "redeal": rules.stock and rules.passes != 1,
        "t3>t5 (pile 3 to pile 5; piles count from 0)": True,
        "t3>t5x4 (four cards)": rules.moves != "one-card",
        "t3>c0 (to cell 0), c0>t3" + ", c0>f" * singly: rules.cells,
        "w>t3 (from the waste)" + ", w>f" * singly: rules.stock and rules.draw != "row",
        "r>t3 (from the reserve)" + ", r>f" * singly: rules.reserve and rules.reserve_is != "open",
        "r1>t3 (card 1 of the reserve)" + ", r1>f" * singly: rules.reserve_is == "open",
        "f5H>t2 (a take-back)": rules.takebacks,
    }
    home = "t3>f (to a foundation)" if singly else "t3>fx13 (a whole run home)"
    return f"Moves are written {', '.join(example for example, applies in examples.items() if applies)} and {home}."


def why_illegal(board: Board, step: Step) -> str:
    rules, stacks = board.rules, board.stacks()
    if STOCK in (step.source, step.target):
        return _why_not_turned(rules, stacks, step)
    if step.target == WASTE:
        return "only a draw puts cards on the waste"
    if step.source == step.target:
        return "the source and the target are the same"
    if step.cards > 1 and step.source >= MAX_PILES:
        return "several cards move together only from pile to pile"
    cards = stacks[step.source] if step.taken_back is None else [step.taken_back]
    if step.taken_back is not None and not rules.takebacks:
        return f"{rules.title} allows no take-backs"
    if step.taken_back is not None and CARD_NAMES[step.taken_back] not in foundation_tops(rules, stacks, board.base):
        return f"{CARD_NAMES[step.taken_back]} is not on top of a foundation"
    if not cards:
        return f"{words_for(step.source)} {'has gone' if step.source >= OPEN else 'is empty'}"
    if step.target == FOUNDATION:
        if rules.home == "runs":
            return "only a whole run of one suit, King to Ace, goes home, as in t3>fx13"
        return (
            "cards go home one at a time" if step.cards > 1 else f"no foundation is ready for {CARD_NAMES[cards[-1]]}"
        )
    if step.target >= CELL:
        if step.source >= MAX_PILES:
            is_cell = CELL <= step.source < OPEN
            return "a card never moves from cell to cell" if is_cell else "only a pile's top card goes to a cell"
        return "a cell holds only one card" if step.cards > 1 else f"cell {step.target - CELL} is full"
    if step.cards > 1 and step.cards > count_movable(rules, cards):
        return _why_not_lifted(rules, cards, step)
    too_many = f"there are too few free cells and empty piles to carry {step.cards} cards"
    return _why_not_built(board, cards[-step.cards], stacks[step.target]) or too_many


def _why_not_turned(rules: Rules, stacks: Stacks, step: Step) -> str:
    if step.source == STOCK:
        empty = (pile for pile in range(len(rules.piles)) if not stacks[pile])
        return f"empty pile {next(empty)} must be filled first" if stacks[STOCK] else "the stock is empty"
    if rules.draw == "row" or not (rules.stock or rules.family == "talon"):
        return f"{rules.title} has no waste"
    return (
        "the stock is not empty yet" if stacks[STOCK] else "no pass is left" if stacks[WASTE] else "the waste is empty"
    )


def _why_not_lifted(rules: Rules, cards: list[int], step: Step) -> str:
    if rules.moves == "one-card":
        return f"only one card moves at a time in {rules.title}"
    if step.cards > len(cards) or max(cards[-step.cards :]) >= FACE_DOWN:
        return f"pile {step.source} does not end in {step.cards} face-up cards"
    suited = " of one suit" if rules.moves == "same-suit-runs" else ""
    return f"pile {step.source} does not end in a run of {step.cards} cards{suited}"


def _why_not_built(board: Board, card: int, pile: list[int]) -> str:
    """Why a pile does not take a card, or "" if it does."""
    rules, name, last = board.rules, CARD_NAMES[card], RANKS[board.base - 1]
    if pile:
        why = f"{name} does not build on {CARD_NAMES[pile[-1]]}: piles build down {_BUILD_WORDS[str(rules.build)]}"
        return "" if builds_on(rules, card, pile[-1]) else why
    if rules.empty == "king" and name[0] != last:
        return f"an empty pile takes only {'a King' if last == 'K' else f'the rank {last}'}, not {name}"
    return f"no card moves to an empty pile in {rules.title}" if rules.empty == "nothing" else ""
