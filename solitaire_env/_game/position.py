"""Positions as JSON, to and from a `Board`."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from solitaire_env._core.board import Board
from solitaire_env._core.cards import CARD_NAMES, SUITS, Places, parse_card
from solitaire_env._core.rules import Rules
from solitaire_env._core.state import FACE_DOWN
from solitaire_env._game.solvitaire import SOLVITAIRE_PILES, from_solvitaire
from solitaire_env._plumbing.errors import SolitaireError, brief, check_format, check_integer, check_keys, plain_name

POSITION_FORMAT = 1
_KEYS = ("format", "game", "tableau", "reserve", "stock", "waste", "foundations", "redeals_used")
_MAX_REDEALS = 10**9

Position = dict[str, Any]


def write_position(board: Board) -> Position:
    def names(cards: list[int]) -> list[str]:
        return ["#" * (card // FACE_DOWN) + CARD_NAMES[card % FACE_DOWN] for card in cards]

    places = board.places()
    return {
        "tableau": [names(pile) for pile in places.tableau],
        "reserve": names(places.reserve),
        "stock": names(places.stock),
        "waste": names(places.waste),
        "foundations": dict(zip(SUITS, places.foundations, strict=True)),
        "redeals_used": places.redeals,
    }


def read_position(rules: Rules, position: Mapping[str, Any]) -> Board:
    """Check a position, reachable or not, and lay it out. A missing reserve, stock, waste or foundation is empty."""
    if isinstance(position, Mapping) and SOLVITAIRE_PILES in position:
        position = from_solvitaire(position, rules.decks)
    check_keys("the position", position, _KEYS, required=["tableau"])
    check_format("the position", position, POSITION_FORMAT)
    _check_game(rules, position.get("game"))
    tableau = _read_tableau(rules, position["tableau"])
    reserve, stock, waste = (_read_cards(place, position.get(place, [])) for place in ("reserve", "stock", "waste"))
    if reserve and not rules.reserve:
        raise SolitaireError(f"the position has a reserve, but {rules.title} has none")
    heights = _read_foundations(rules, position.get("foundations", {}))
    most_redeals = _MAX_REDEALS if rules.passes == "unlimited" else rules.passes - 1
    redeals = check_integer(f"redeals_used in {rules.title}", position.get("redeals_used", 0), 0, most_redeals)

    home = [rank * 4 + suit for suit in range(4) for height in heights[suit] for rank in range(height)]
    _check_pack(rules, [card % FACE_DOWN for cards in (*tableau, reserve, stock, waste, home) for card in cards])
    board = Board(rules)
    board.family.lay_out(board, Places(tableau, reserve, stock, waste, heights, redeals))
    return board


def _check_game(rules: Rules, game: Any) -> None:
    names = {plain_name(name) for name in (rules.name, rules.built_in) if name}
    if game is not None and (not isinstance(game, str) or plain_name(game) not in names):
        raise SolitaireError(f"the position is for the game {brief(game)}, not for {rules.name}")


def _read_cards(place: str, names: Any, *, may_be_face_down: bool = False) -> list[int]:
    if not isinstance(names, list | tuple):
        raise SolitaireError(f"{place} must be a list of cards, not {brief(names)}")
    cards = []
    for index, name in enumerate(names):
        face_down = isinstance(name, str) and name.strip().startswith("#")
        if face_down and not may_be_face_down:
            raise SolitaireError(f"{place}, card {index}: only a tableau card is marked face down, not {brief(name)}")
        try:
            cards.append(parse_card(name.strip()[1:]) + FACE_DOWN if face_down else parse_card(name))
        except SolitaireError as error:
            raise SolitaireError(f"{place}, card {index}: {error}") from None
    return cards


def _read_tableau(rules: Rules, piles: Any) -> list[list[int]]:
    if not isinstance(piles, list | tuple):
        raise SolitaireError(f"tableau must be a list of piles, not {brief(piles)}")
    if len(piles) != len(rules.piles):
        raise SolitaireError(f"the tableau has {len(piles)} piles, but {rules.title} has {len(rules.piles)}")
    tableau = [_read_cards(f"tableau pile {index}", pile, may_be_face_down=True) for index, pile in enumerate(piles)]
    for index, pile in enumerate(tableau):
        if pile and pile[-1] >= FACE_DOWN:
            raise SolitaireError(f"tableau pile {index} has a face-down card on top (piles run bottom to top)")
    return tableau


def _read_foundations(rules: Rules, foundations: Any) -> list[list[int]]:
    check_keys("foundations", foundations, tuple(SUITS))
    heights = []
    for suit in SUITS:
        listed = foundations.get(suit, [0] * rules.decks)
        if not isinstance(listed, list | tuple) or len(listed) != rules.decks:
            raise SolitaireError(
                f"foundations {suit} must list one height per deck ({rules.decks}), not {brief(listed)}"
            )
        checked = (check_integer(f"a height in foundations {suit}", height, 0, 13) for height in listed)
        heights.append(sorted(checked, reverse=True))
    return heights


def _check_pack(rules: Rules, cards: list[int]) -> None:
    counts = Counter(cards)
    missing = [name for card, name in enumerate(CARD_NAMES) if counts[card] < rules.decks]
    extra = [f"{name} ({counts[card]} times)" for card, name in enumerate(CARD_NAMES) if counts[card] > rules.decks]
    faults = [f"{fault}: {', '.join(names)}" for fault, names in (("missing", missing), ("too often", extra)) if names]
    if faults:
        raise SolitaireError(
            f"the position must hold {rules.decks} of each card, foundations included; {'; '.join(faults)}"
        )
