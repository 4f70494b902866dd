"""A puzzle in words. Published scores depend on every word, so these are frozen, and kept apart from `TextPlay`'s."""

from solitaire_env._core.cards import RANKS
from solitaire_env._core.rules import Rules
from solitaire_env._game.position import Position
from solitaire_env._puzzles.levels import rows_of_slots

_CARDS = "A card is a rank (A, 2 to 9, T, J, Q, K) and a suit (C, D, H, S). No card is hidden."
_BUILDS = {
    "alternate-colours": "of the other colour (C and S are black, D and H red)",
    "same-suit": "of the same suit",
}
_PILES = (
    "You win by moving every card to the foundations, one at a time. Each suit's foundation goes up in rank to the "
    "King, and cards never leave it. A pile's last card can move, and so can a card in a cell. It may go to its "
    "foundation, to an empty pile, or onto a pile whose last card is one rank higher and {build}. A pile's last card "
    "may also go to an empty cell. Cards that are built in that way at the end of a pile can move together, if there "
    "are no more of them than the empty cells plus one, doubled for each empty pile other than their target.\n"
    "Moves are written t0>t1 (pile 0 to pile 1), t0>t1x2 (two cards), t0>c0 (to cell 0), c0>t1, t0>f and c0>f (to the "
    "foundation)."
)
_SEQUENCE = (
    "You win by clearing the columns. Only the last card of a column can be played. It goes onto the waste if it is "
    "one rank above or below the waste's top card, in any suit. Kings and Aces are {neighbours}.{draw}\n"
    "Each card is shown after its slot. Moves are written {moves}s7>w (the card in slot 7 to the waste)."
)
_DRAW = " At any time, you may draw the stock's next card onto the waste. There is no redeal."
_PAIRS = (
    "You win by clearing the pyramid. Remove two cards whose ranks add up to 13 (A is 1, J 11, Q 12), or a King alone. "
    "The nth card of a row is covered by the nth and the next of the row below, and can be used once both have gone. "
    "You can also use the stock's next card (d) and the waste's last card (w). A draw puts the stock's next card at "
    "the end of the waste. When the stock is empty, a redeal makes the waste the stock, in the same order.\n"
    "Each card is shown after its slot, and -- is gone. Moves are written s7+s9, s7+d, s7+w and d+w (pairs), s7>f, d>f "
    "and w>f (a King), draw and redeal."
)
_ASK_LINE = 'Find a way to win. End your reply with "Answer:" and all the moves in order, separated by commas.'
_ASK_MOVE = 'After which of them can the game still be won? End your reply with "Answer:" and one move.'


def write_prompt(rules: Rules, position: Position, choices: list[str] | None) -> str:
    """It asks for one of the choices, or without any, for a whole line."""
    words, rows = (_piles if rules.piles else _pyramid if rules.remove == "pairs" else _columns)(rules, position)
    question = _ASK_LINE if choices is None else f"The legal moves are {', '.join(choices)}.\n{_ASK_MOVE}"
    return "\n\n".join(
        [f"This is a puzzle in the solitaire {rules.title}. {_CARDS}\n{words}", "\n".join(rows), question]
    )


def _row(label: str, cards: list[str]) -> str:
    return f"{label}: {' '.join(cards) or 'empty'}"


def _piles(rules: Rules, position: Position) -> tuple[str, list[str]]:
    tops = [RANKS[height - 1] + suit for suit, (height,) in position["foundations"].items()]
    cells = (_row(f"c{cell}", [card] if card else []) for cell, card in enumerate(position["cells"]))
    piles = (_row(f"t{pile}", cards) for pile, cards in enumerate(position["tableau"]))
    return _PILES.format(build=_BUILDS[str(rules.build)]), [_row("Foundations, up to", tops), *cells, *piles]


def _columns(rules: Rules, position: Position) -> tuple[str, list[str]]:
    cards, slots = position["slots"], zip(*rows_of_slots(rules), strict=True)
    columns = (" ".join(f"s{slot}:{cards[slot]}" for slot in column if cards[slot]) for column in slots)
    stock = [_row("Stock, next card first", position["stock"][::-1])] if rules.stock else []
    neighbours, draw = "neighbours" if rules.wrap else "not neighbours", _DRAW if stock else ""
    words = _SEQUENCE.format(neighbours=neighbours, draw=draw, moves="draw and " if stock else "")
    rows = ["Columns, one to a line:", *filter(None, columns), _row("Top of the waste", position["waste"][-1:])]
    return words, rows + stock


def _pyramid(rules: Rules, position: Position) -> tuple[str, list[str]]:
    slots = [f"s{slot}:{card}" if card else "--" for slot, card in enumerate(position["slots"])]
    rows = [" ".join(slots[slot] for slot in row) for row in rows_of_slots(rules)]
    talon = [_row("Stock, next card first", position["stock"][::-1]), _row("Waste", position["waste"])]
    redeals = f"Redeals left: {int(rules.passes) - 1 - position['redeals_used']}"
    return _PAIRS, ["Pyramid:", *(row for row in rows if row.strip("- ")), *talon, redeals]
