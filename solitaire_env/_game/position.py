"""Positions as JSON, to and from the engine."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from solitaire_env._core import entries
from solitaire_env._core.board import Board
from solitaire_env._core.cards import CARD_NAMES, SUITS, parse_card
from solitaire_env._core.rules import Rules, built_in_name
from solitaire_env._families.talon.cardsets import CLUBS
from solitaire_env._families.talon.state import FACE_DOWN
from solitaire_env._game.solvitaire import SOLVITAIRE_PILES, from_solvitaire
from solitaire_env._plumbing.errors import SolitaireError, brief, check_format, check_integer, check_keys, plain_name

POSITION_FORMAT = 1
_KEYS = ("format", "game", "tableau", "reserve", "stock", "waste", "foundations", "redeals_used")
_MAX_REDEALS = 10**9

Position = dict[str, Any]


def cards_of_run(run: int) -> list[int]:
    """A set of cards in the order of a run, base first."""
    cards = []
    while run:
        cards.append(run.bit_length() - 1)
        run ^= 1 << cards[-1]
    return cards


def write_position(board: Board) -> Position:
    state, rules = board.state[0], board.rules
    cards = state["cards"].tolist()

    def names(start: int, size: int) -> list[str]:
        return ["#" * (card // FACE_DOWN) + CARD_NAMES[card % FACE_DOWN] for card in cards[start : start + size]]

    piles = zip(state["buried_start"].tolist(), state["buried"].tolist(), state["run"].tolist(), strict=True)
    tableau = [names(start, size) + [CARD_NAMES[card] for card in cards_of_run(run)] for start, size, run in piles]
    layers = state["foundation"][: rules.decks].tolist()
    return {
        "tableau": tableau[: len(rules.piles)],
        "reserve": names(state["reserve_start"], state["reserve_size"]),
        "stock": names(state["waste_size"], state["talon_size"] - state["waste_size"])[::-1],
        "waste": names(0, state["waste_size"]),
        "foundations": {
            suit: [(layer >> index & CLUBS).bit_count() for layer in layers] for index, suit in enumerate(SUITS)
        },
        "redeals_used": int(state["redeals"]),
    }


def read_position(rules: Rules, position: Mapping[str, Any]) -> Board:
    """Check a position, reachable or not, and lay it out. A missing reserve, stock, waste or foundation is empty."""
    if isinstance(position, Mapping) and SOLVITAIRE_PILES in position:
        position = from_solvitaire(position, rules.decks)
    check_keys("the position", position, _KEYS, required=["tableau"])
    check_format("the position", position, POSITION_FORMAT)
    check_game(rules, position.get("game"))
    tableau = _read_tableau(rules, position["tableau"])
    reserve, stock, waste = (_read_cards(place, position.get(place, [])) for place in ("reserve", "stock", "waste"))
    if reserve and not rules.reserve:
        raise SolitaireError(f"the position has a reserve, but {rules.title} has none")
    heights = _read_foundations(rules, position.get("foundations", {}))
    most_redeals = _MAX_REDEALS if rules.passes == "unlimited" else rules.passes - 1
    redeals = check_integer(f"redeals_used in {rules.title}", position.get("redeals_used", 0), 0, most_redeals)

    in_play = waste + stock[::-1] + reserve + [card for pile in tableau for card in pile]
    layers = [
        [rank * 4 + suit for suit in range(4) for rank in range(heights[suit][deck])] for deck in range(rules.decks)
    ]
    _check_pack(rules, [card % FACE_DOWN for card in in_play] + [card for layer in layers for card in layer])

    board = Board(rules)
    state = board.state[0]
    state["cards"][: len(in_play)] = in_play
    state["buried"][: len(tableau)] = [len(pile) for pile in tableau]
    state["foundation"][: rules.decks] = [sum(1 << card for card in layer) for layer in layers]
    state["home"] = rules.cards - len(in_play)
    state["talon_size"] = len(waste) + len(stock)
    state["waste_size"] = len(waste)
    state["reserve_size"] = len(reserve)
    state["redeals"] = redeals
    entries.lay_out(board.state, board.packed)
    return board


def check_game(rules: Rules, game: Any) -> None:
    names = {plain_name(name) for name in (rules.name, built_in_name(rules)) if name}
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
