"""A position, and the rules, in words."""

from solitaire_env._core.cards import CARD_NAMES
from solitaire_env._core.family import family_of
from solitaire_env._core.moves import CELL, RESERVE, STOCK, WASTE
from solitaire_env._core.notation import notation_of
from solitaire_env._core.rules import Rules
from solitaire_env._game.position import write_position
from solitaire_env._pictures.scene import foundation_tops
from solitaire_env._seam.board import Board


def show_board(board: Board, *, peek: bool = False) -> str:
    """All that a fair player knows, or with `peek` every card. Each row lists its cards bottom to top."""
    rules, position = board.rules, write_position(board)
    redeals = position["redeals_used"]
    passes = "unlimited" if rules.passes == "unlimited" else rules.passes - 1 - redeals
    stock = position["stock"]
    shown = board.family.side_places(rules)
    rows = {"foundations": [top or "--" for top in foundation_tops(position)]}
    if STOCK in shown:
        rows["stock"] = stock if peek or redeals or not stock else [f"{len(stock)} unseen"]
    rows |= {name: position[name] for place, name in ((WASTE, "waste"), (RESERVE, "reserve")) if place in shown}
    if CELL in shown:
        rows["cells"] = [card or "--" for card in position["cells"]]
    for index, pile in enumerate(position["tableau"]):
        rows[f"t{index}"] = [card if peek or not card.startswith("#") else "##" for card in pile]

    heading = f"{rules.title}: {board.home} of {rules.cards} cards home"
    heading += f", redeals left: {passes}" * (WASTE in shown)
    lines = [heading + (" (peeking)" if peek else "")]
    lines += [f"{place + ':':<13}{' '.join(cards) or 'empty'}" for place, cards in rows.items()]
    unseen = [name for name, copies in zip(CARD_NAMES, board.unseen.tolist(), strict=True) for _ in range(copies)]
    if unseen:
        lines.append(f"{'unseen:':<13}{' '.join(unseen)}")
    return "\n".join(lines)


def describe_rules(rules: Rules) -> str:
    cards = "A card is a rank (T is ten) and a suit, such as TH; ## is face down. Rows list cards bottom to top."
    return "\n".join([family_of(rules).describe_rules(rules), cards, notation_of(rules)])
