"""These rules in words. `moves.py` alone decides what is legal: the reasons here only explain its refusals."""

from solitaire_env._core.cards import CARD_NAMES
from solitaire_env._core.moves import TURNS, Step
from solitaire_env._core.places import REMOVED, SLOT, STOCK, WASTE, words_for
from solitaire_env._core.rules import Rules
from solitaire_env._families.slots.state import slots_of
from solitaire_env._seam.board import Board


def describe_rules(rules: Rules) -> str:
    sentences = [
        f"{rules.title} is played with {'one deck' if rules.decks == 1 else f'{rules.decks} decks'}.",
        "You win by removing every card." if rules.clear == "all" else "You win by clearing every card from the slots.",
        "A slot is covered by the cards that overlap it from the next row down, and is open once they have gone.",
        "A face-down card turns up when its slot is open." if "D" in "".join(rules.layout) else "",
    ]
    if rules.remove == "sequence":
        sentences += [
            "An open card plays onto the waste if it is one rank above or below the waste's top card, in any suit.",
            f"Kings and Aces are {'' if rules.wrap else 'not '}neighbours.",
            "A draw turns the stock's top card onto the waste, and there is one pass." if rules.stock else "",
        ]
    else:
        sentences += [
            "Two cards whose ranks add up to 13 are removed together, and a King alone (A is 1, J 11 and Q 12).",
            "Open cards play, and so do the waste's top card and the stock's, which is face up.",
            f"A draw moves the stock's top card onto the waste. The number of passes through it is {rules.passes}.",
            "Once the stock is empty, a redeal turns the waste back over." if rules.passes != 1 else "",
        ]
    return " ".join(filter(None, sentences))


def describe_notation(rules: Rules) -> str:
    if rules.remove == "sequence":
        return f"Moves are written {'draw and ' if rules.stock else ''}s27>w (slot 27's card to the waste)."
    return (
        "Moves are written draw, redeal, s21+s27 (the pair in slots 21 and 27), s21+d, s21+w and d+w (d is the stock's "
        "top card, and w the waste's), and s21>f, d>f or w>f (remove a King)."
    )


def why_illegal(board: Board, step: Step) -> str:
    rules, stacks = board.rules, board.stacks()
    if step in TURNS:
        if step.source == STOCK or not stacks[WASTE]:
            return f"{words_for(step.source)} is empty"
        return "the stock is not empty yet" if stacks[STOCK] and rules.passes != 1 else "no pass is left"
    if step.taken_back is not None or step.cards > 1:
        return "cards never come back, and move one at a time"
    if rules.remove == "sequence" and (step.source < SLOT or step.target != WASTE):
        return "cards go only from a slot to the waste"
    if rules.remove == "pairs" and not step.is_pair and step.target != REMOVED:
        return "cards are only removed: two at a time, as in s21+w, or a King alone, as in s21>f"
    if step.source == step.target:
        return "a pair takes two different cards"
    places = [step.source] if step.target == REMOVED else [step.source, step.target]
    if why := next(filter(None, (_why_not_playable(board, place) for place in places)), ""):
        return why
    names = " and ".join(CARD_NAMES[stacks[place][-1]] for place in places)
    if step.target == REMOVED:
        return f"only a King is removed alone, not {names}"
    return f"{names} do not add up to 13" if step.is_pair else f"{names} are not neighbours in rank"


def _why_not_playable(board: Board, place: int) -> str:
    stacks = board.stacks(peek=False)
    covered_by = slots_of(board.rules.layout)[place - SLOT].covered_by if place >= SLOT else []
    if not stacks[place]:
        return f"{words_for(place)} is empty"
    covering = [words_for(SLOT + slot) for slot in covered_by if stacks[SLOT + slot]]
    return f"{words_for(place)} is covered by {' and '.join(covering)}" if covering else ""


def most_lifted(board: Board, place: int) -> int:
    plays = place >= SLOT or (board.rules.remove == "pairs" and place != REMOVED)
    return int(plays and not _why_not_playable(board, place))
