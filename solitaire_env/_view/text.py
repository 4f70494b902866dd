"""A position, and the rules, in words."""

from solitaire_env._core.board import Board
from solitaire_env._core.cards import CARD_NAMES
from solitaire_env._core.notation import NOTATION
from solitaire_env._core.rules import Rules
from solitaire_env._families.talon.words import BUILD_WORDS
from solitaire_env._game.position import write_position
from solitaire_env._view.scene import foundation_tops


def show_board(board: Board, *, peek: bool = False) -> str:
    """All that a fair player knows, or with `peek` every card. Each row lists its cards bottom to top."""
    rules, position = board.rules, write_position(board)
    redeals = position["redeals_used"]
    passes = "unlimited" if rules.passes == "unlimited" else rules.passes - 1 - redeals
    stock = position["stock"]
    rows = {
        "foundations": [top or "--" for top in foundation_tops(position)],
        "stock": stock if peek or redeals or not stock else [f"{len(stock)} unseen"],
        "waste": position["waste"],
    }
    if rules.reserve:
        rows["reserve"] = position["reserve"]
    for index, pile in enumerate(position["tableau"]):
        rows[f"t{index}"] = [card if peek or not card.startswith("#") else "##" for card in pile]

    heading = f"{rules.title}: {board.home} of {rules.cards} cards home, redeals left: {passes}"
    lines = [heading + (" (peeking)" if peek else "")]
    lines += [f"{place + ':':<13}{' '.join(cards) or 'empty'}" for place, cards in rows.items()]
    unseen = [name for name, copies in zip(CARD_NAMES, board.unseen.tolist(), strict=True) for _ in range(copies)]
    if unseen:
        lines.append(f"{'unseen:':<13}{' '.join(unseen)}")
    return "\n".join(lines)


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
        "An empty pile takes only a King, with any cards that move with it."
        if rules.empty == "king"
        else "An empty pile takes anything that can move.",
        "A face-down card turns up as soon as it is on top." if "D" in "".join(rules.piles) else "",
        f"The reserve is dealt {rules.reserve} cards face up; only its top card plays." if rules.reserve else "",
        f"A draw turns {rules.draw} of the stock's cards onto the waste, where only the top card plays.",
        redeal,
        "A foundation's top card may be taken back onto a pile that accepts it."
        if rules.takebacks
        else "Cards on the foundations stay there.",
    ]
    cards = "A card is a rank (T is ten) and a suit, such as TH; ## is face down. Rows list cards bottom to top."
    return "\n".join([" ".join(filter(None, sentences)), cards, NOTATION])
