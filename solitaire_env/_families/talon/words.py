"""These rules in words. `moves.py` alone decides what is legal: the reasons here only explain its refusals."""

from solitaire_env._core.cards import CARD_NAMES, Places
from solitaire_env._core.moves import FOUNDATION, RESERVE, STOCK, WASTE
from solitaire_env._core.notation import Step
from solitaire_env._core.rules import Rules
from solitaire_env._families.tableau import BUILD_WORDS, EMPTY_WORDS, why_not_built
from solitaire_env._seam.board import Board


def why_illegal(board: Board, step: Step) -> str:
    rules, places = board.rules, board.places()
    if step.source == STOCK:
        return "the stock is empty"
    if step.target == STOCK:
        if places.stock:
            return "the stock is not empty yet"
        return "no pass is left" if places.waste else "the waste is empty"
    if step.source == step.target:
        return "the source and the target are the same"
    if step.cards > 1 and (step.target == FOUNDATION or step.source in (WASTE, RESERVE, FOUNDATION)):
        return "several cards move together only from pile to pile"
    if step.cards > 1 and rules.moves == "one-card":
        return f"only one card moves at a time in {rules.title}"

    if step.taken_back is not None:
        card = step.taken_back
        if not rules.takebacks:
            return f"{rules.title} allows no take-backs"
        if step.taken_back // 4 + 1 not in places.foundations[step.taken_back % 4]:
            return f"{CARD_NAMES[card]} is not on top of a foundation"
    elif step.source in (WASTE, RESERVE):
        name, cards = ("waste", places.waste) if step.source == WASTE else ("reserve", places.reserve)
        if not cards:
            return f"the {name} is empty"
        card = cards[-1]
    else:
        pile = places.tableau[step.source]
        if not pile:
            return f"pile {step.source} is empty"
        if step.cards > int(board.state["run"][0, step.source]).bit_count():
            return f"pile {step.source} does not end in a face-up run of {step.cards} cards"
        card = pile[-step.cards]
    return _why_refused(rules, places, card, step.target)


def _why_refused(rules: Rules, places: Places, card: int, target: int) -> str:
    if target == FOUNDATION:
        return f"no foundation is ready for {CARD_NAMES[card]}"
    pile = places.tableau[target]
    if not pile:
        return f"an empty pile takes only a King, not {CARD_NAMES[card]}"
    return why_not_built(rules, card, pile[-1])


def describe_rules(rules: Rules) -> str:
    decks = "one deck" if rules.decks == 1 else f"{rules.decks} decks"
    if rules.passes == 1:
        redeal = "There is no redeal."
    else:
        times = "as often as you like" if rules.passes == "unlimited" else f"for {rules.passes} passes in all"
        redeal = f"When the stock is empty, a redeal turns the waste over in the same order, {times}."
    sentences = [
        f"{rules.title} is played with {decks}.",
        f"You win by building all {4 * rules.decks} foundations from Ace to King, each in one suit.",
        f"The {len(rules.piles)} tableau piles build down {BUILD_WORDS[rules.build]}, never from Ace to King.",
        "A run of face-up cards in sequence, or any top part of it, moves from pile to pile."
        if rules.moves == "runs"
        else "One card moves at a time.",
        "Only single cards go to a foundation.",
        EMPTY_WORDS[rules.empty],
        "A face-down card turns up as soon as it is on top." if "D" in "".join(rules.piles) else "",
        f"The reserve is dealt {rules.reserve} cards face up; only its top card plays." if rules.reserve else "",
        f"A draw turns {rules.draw} of the stock's cards onto the waste, where only the top card plays.",
        redeal,
        "A foundation's top card may be taken back onto a pile that accepts it."
        if rules.takebacks
        else "Cards on the foundations stay there.",
    ]
    return " ".join(filter(None, sentences))
