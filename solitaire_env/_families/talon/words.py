"""These rules for people: in words, and as clicks and drags.

`moves.py` alone decides what is legal: the reasons here only explain its refusals.
"""

from solitaire_env._core.cards import CARD_NAMES
from solitaire_env._core.moves import Step
from solitaire_env._core.places import FOUNDATION, RESERVE, STOCK, WASTE, words_for
from solitaire_env._core.rules import Rules
from solitaire_env._families.tableau import BUILD_WORDS, EMPTY_WORDS, why_not_built
from solitaire_env._seam.board import Board


def most_lifted(board: Board, place: int) -> int:
    if place == FOUNDATION:
        return int(board.rules.takebacks)
    if place < len(board.rules.piles) and board.rules.moves == "runs":
        return int(board.state["run"][0, place]).bit_count()
    return int(place != STOCK)


def finishing_move(board: Board) -> Step | None:
    """With no stock, waste or reserve, and every pile one run, the lowest top card can always go home."""
    state = board.state[0]
    if state["talon_size"] or state["reserve_size"] or state["buried"].any() or board.won:
        return None
    stacks = board.stacks()
    ranks = {pile: stacks[pile][-1] // 4 for pile in range(len(board.rules.piles)) if stacks[pile]}
    return Step(min(ranks, key=ranks.__getitem__), FOUNDATION)


def why_illegal(board: Board, step: Step) -> str:
    rules, stacks = board.rules, board.stacks()
    if step.source == STOCK:
        return "the stock is empty"
    if step.target == STOCK:
        if stacks[STOCK]:
            return "the stock is not empty yet"
        return "no pass is left" if stacks[WASTE] else "the waste is empty"
    if step.target == WASTE:
        return "only a draw puts cards on the waste"
    if step.source == step.target:
        return "the source and the target are the same"
    if step.cards > 1 and (step.target == FOUNDATION or step.source in (WASTE, RESERVE, FOUNDATION)):
        return "several cards move together only from pile to pile"
    if step.cards > 1 and rules.moves == "one-card":
        return f"only one card moves at a time in {rules.title}"

    cards = stacks[step.source]
    if step.taken_back is not None:
        if not rules.takebacks:
            return f"{rules.title} allows no take-backs"
        if cards.count(step.taken_back) == cards.count(step.taken_back + 4):
            return f"{CARD_NAMES[step.taken_back]} is not on top of a foundation"
        cards = [step.taken_back]
    elif not cards:
        return f"{words_for(step.source)} is empty"
    elif step.cards > most_lifted(board, step.source):
        return f"pile {step.source} does not end in a face-up run of {step.cards} cards"
    if step.target == FOUNDATION:
        return f"no foundation is ready for {CARD_NAMES[cards[-1]]}"
    return why_not_built(rules, cards[-step.cards], stacks[step.target])


def describe_notation(rules: Rules) -> str:
    return (
        "Moves are written draw, redeal, w>f (waste to foundation), w>t3 (waste to pile 3; piles count from 0), "
        "r>f, r>t0 (from the reserve), t3>f, t3>t5, t3>t5x4 (four cards) and f5H>t2 (a take-back)."
    )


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
        f"The {len(rules.piles)} tableau piles build down {BUILD_WORDS[str(rules.build)]}, never from Ace to King.",
        "A run of face-up cards in sequence, or any top part of it, moves from pile to pile."
        if rules.moves == "runs"
        else "One card moves at a time.",
        "Only single cards go to a foundation.",
        EMPTY_WORDS[str(rules.empty)],
        "A face-down card turns up as soon as it is on top." if "D" in "".join(rules.piles) else "",
        f"The reserve is dealt {rules.reserve} cards face up; only its top card plays." if rules.reserve else "",
        f"A draw turns {rules.draw} of the stock's cards onto the waste, where only the top card plays.",
        redeal,
        "A foundation's top card may be taken back onto a pile that accepts it."
        if rules.takebacks
        else "Cards on the foundations stay there.",
    ]
    return " ".join(filter(None, sentences))
