"""Positions as JSON data, to and from a `Board`. A position has a key for each kind of place that its game has."""

import contextlib
import functools
from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any

from solitaire_env._core.cards import (
    CARD_NAMES,
    CARD_NUMBERS,
    FACE_DOWN,
    RANKS,
    SUITS,
    UNSEEN,
    name_card,
    parse_card,
    parse_rank,
)
from solitaire_env._core.foundations import foundation_heights
from solitaire_env._core.places import (
    FOUNDATION,
    KIND_OF,
    KINDS,
    OPEN,
    REMOVED,
    RESERVE,
    STOCK,
    Kind,
    Stacks,
    words_for,
)
from solitaire_env._core.rules import Rules
from solitaire_env._game.formats import check_game, in_our_format
from solitaire_env._game.unknown import UNKNOWN, Unknown
from solitaire_env._plumbing.errors import (
    AlreadyRead,
    SolitaireError,
    brief,
    check_format,
    check_integer,
    check_keys,
    warn,
)
from solitaire_env._seam.board import Board
from solitaire_env._seam.people import doubt_position
from solitaire_env._seam.required import lay_out, list_places

POSITION_FORMAT = 1
_MAX_REDEALS = 10**9
Position = dict[str, Any]
PositionSource = Mapping[str, Any] | str


@functools.lru_cache(maxsize=256)
def _places_by_kind(rules: Rules) -> dict[Kind, list[int]]:
    """It has only the kind of reserve that the rules have, so no two kinds share a key."""
    numbers, unused = [place.number for place in list_places(rules)], RESERVE if rules.reserve_is == "open" else OPEN
    hidden = {KIND_OF[RESERVE]: KIND_OF[RESERVE]._replace(hides_cards=rules.reserve_is == "hidden")}
    kinds = (hidden.get(kind, kind) for kind in KINDS if unused not in kind.numbers)
    return {kind: [number for number in numbers if number in kind.numbers] for kind in kinds}


def write_position(board: Board, unknown: Unknown) -> Position:
    stacks, places = unknown.hide(board.stacks()), _places_by_kind(board.rules)
    always = ("stock", "waste", *(["reserve"] if board.rules.piles else []))

    def names(place: int) -> list[str]:
        down = "" if place == STOCK else "#"
        cards = sorted(stacks[place]) if place == REMOVED else stacks[place]
        return [UNKNOWN if card == UNSEEN else name_card(card, down) for card in cards]

    def written(kind: Kind) -> Any:
        if FOUNDATION in kind.numbers:
            return dict(zip(SUITS, foundation_heights(board.rules, stacks), strict=True))
        if kind.holds_one_card:
            return [next(iter(names(place)), None) for place in places[kind]]
        return [names(place) for place in places[kind]] if kind.is_numbered else names(kind.numbers[0])

    position = {kind.key: written(kind) for kind in places if places[kind] or kind.key in always}
    position |= {"base": RANKS[board.base]} if board.rules.start_home == "first-card" else {}
    return position | {"redeals_used": board.redeals}


def board_from(rules: Rules, position: PositionSource, use: str) -> Board:
    """For a use that must know every card."""
    board, unknown = read_board(rules, position)
    unknown.refuse(use)
    return board


def read_board(rules: Rules, source: PositionSource) -> tuple[Board, Unknown]:
    """Check a position in any format, reachable or not. Any place that it leaves out is empty."""
    position, places = in_our_format(rules, source), _places_by_kind(rules)
    keys = ("format", "game", *(kind.key for kind in places), "base", "redeals_used")
    check_keys("the position", position, keys, required=[next(kind.key for kind in places if places[kind])])
    check_format("the position", position, POSITION_FORMAT)
    check_game(rules, position.get("game"))
    stacks: Stacks = defaultdict(list)
    base = _read_base(rules, position)
    for kind in places:
        if kind.key in position:
            stacks.update(_read_places(rules, kind, places[kind], position[kind.key]))
    stacks[FOUNDATION] = [(card + 4 * base) % 52 for card in stacks[FOUNDATION]]
    if places[KIND_OF[REMOVED]] and "removed" not in position:
        missing, unknown_count = _missing_cards(rules, stacks), _count_unknown(stacks)
        if 0 < unknown_count < len(missing):
            raise SolitaireError(
                f"the position must list its removed cards, or it is unclear which cards are {UNKNOWN}"
            )
        stacks[REMOVED] = [] if unknown_count else missing
    absent = _check_pack(rules, stacks)

    unknown = Unknown(tuple((place, at) for place in stacks for at, card in enumerate(stacks[place]) if card == UNSEEN))
    for (place, height), guess in zip(unknown.spots, reversed(absent), strict=True):
        stacks[place][height] = guess if place == STOCK else guess + FACE_DOWN
    board = Board(rules)
    most_redeals = _MAX_REDEALS if rules.passes == "unlimited" else rules.passes - 1
    redeals = position.get("redeals_used", 0)
    board.state["redeals"] = check_integer(f"redeals_used in {rules.title}", redeals, 0, most_redeals)
    if base:
        board.state["base"] = base
    lay_out(rules, stacks, board.state)
    if not unknown.is_unseen_in(board):
        seen = "after a redeal the whole stock has been seen" if redeals else "the stock's top card is face up"
        raise SolitaireError(f"{seen}, so it cannot hold {UNKNOWN}")
    if not isinstance(source, AlreadyRead) and (doubt := doubt_position(rules, stacks)):
        warn(doubt)
    return board, unknown


def _read_base(rules: Rules, position: Position) -> int:
    if rules.start_home == "first-card" and "base" not in position:
        raise SolitaireError(f'a position of {rules.title} needs the rank that starts a foundation, as in "base": "7"')
    base = parse_rank(position.get("base", "A"), "base")
    if base and rules.start_home != "first-card":
        raise SolitaireError(f"the position has the base {RANKS[base]}, but {rules.title} builds up from Aces")
    return base


def _read_places(rules: Rules, kind: Kind, places: list[int], given: Any) -> dict[int, list[int]]:
    if FOUNDATION in places:
        return {FOUNDATION: _read_foundations(rules, given)}
    if not isinstance(given, list | tuple):
        listed = f"{kind.word}s" if kind.is_numbered else "cards"
        raise SolitaireError(f"{kind.key} must be a list of {listed}, not {brief(given)}")
    if not kind.is_numbered:
        if given and not places:
            raise SolitaireError(f"the position has a {kind.word}, but {rules.title} has none")
        return {place: _read_stack(kind.key, kind, given) for place in places}
    if OPEN in places and len(given) < len(places) and not any(given):  # other formats leave out one that is spent
        return {}
    if len(given) != len(places):
        plural = "" if len(given) == 1 else "s"
        raise SolitaireError(f"the position has {len(given)} {kind.word}{plural}, but {rules.title} has {len(places)}")
    stacks = {}
    for place, cards in zip(places, given, strict=True):
        if kind.holds_one_card:
            stacks[place] = _read_cards(words_for(place), kind, [] if cards is None else [cards])
        else:
            stacks[place] = _read_stack(f"{kind.key} {words_for(place)}", kind, cards)
    return stacks


def _read_stack(where: str, kind: Kind, names: Any) -> list[int]:
    cards = _read_cards(where, kind, names)
    if cards and kind.hides_cards and cards[-1] >= FACE_DOWN:
        raise SolitaireError(f"{where} has a face-down card on top (piles run bottom to top)")
    return cards


def _read_cards(where: str, kind: Kind, names: Any) -> list[int]:
    if not isinstance(names, list | tuple):
        raise SolitaireError(f"{where} must be a list of cards, not {brief(names)}")
    with contextlib.suppress(KeyError, TypeError):  # plain names are the usual case, and are read much faster
        return [CARD_NUMBERS[name] for name in names]
    cards = []
    for index, name in enumerate(names):
        try:
            cards.append(_read_card(kind, name))
        except SolitaireError as error:
            raise SolitaireError(f"{where}, card {index}: {error}") from None
    return cards


def _read_card(kind: Kind, name: Any) -> int:
    text = name.strip() if isinstance(name, str) else ""
    if text.removeprefix("#") == UNKNOWN:
        if not kind.hides_cards and STOCK not in kind.numbers:
            raise SolitaireError(f"only the stock and face-down cards can be {UNKNOWN}")
        return UNSEEN
    if text.startswith("#") and not kind.hides_cards:
        raise SolitaireError(
            f"only a card in a pile, a slot or a hidden reserve is marked face down, not {brief(name)}"
        )
    return parse_card(text[1:]) + FACE_DOWN if text.startswith("#") else parse_card(name)


def _read_foundations(rules: Rules, foundations: Any) -> list[int]:
    check_keys("foundations", foundations, tuple(SUITS))
    cards: list[int] = []
    for number, (suit, copies) in enumerate(zip(SUITS, rules._copies, strict=True)):
        heights = foundations.get(suit, [0] * copies)
        if not isinstance(heights, list | tuple) or len(heights) != copies:
            each = "deck" if rules.suits == 4 else "copy of the suit"
            raise SolitaireError(f"foundations {suit} must list one height per {each} ({copies}), not {brief(heights)}")
        for height in heights:
            cards += range(number, 4 * check_integer(f"a height in foundations {suit}", height, 0, 13), 4)
        if rules.home == "runs" and set(heights) - {0, 13}:
            raise SolitaireError(f"only whole runs go home in {rules.title}, so foundations {suit} must be 0 or 13")
    return cards


def _count_unknown(stacks: Stacks) -> int:
    return sum(cards.count(UNSEEN) for cards in stacks.values())


def _known_cards(stacks: Stacks) -> list[int]:
    return [card % FACE_DOWN for cards in stacks.values() for card in cards if card != UNSEEN]


@functools.lru_cache(maxsize=256)
def _pack_of(rules: Rules) -> list[int]:
    return [card for card in range(52) for _ in range(rules._copies[card % 4])]


def _missing_cards(rules: Rules, stacks: Stacks) -> list[int]:
    return list((Counter(_pack_of(rules)) - Counter(_known_cards(stacks))).elements())


def _check_pack(rules: Rules, stacks: Stacks) -> list[int]:
    """Returns the cards that are unknown."""
    known, unknown = _known_cards(stacks), _count_unknown(stacks)
    if not unknown and sorted(known) == _pack_of(rules):
        return []
    counts, copies, absent = Counter(known), rules._copies, _missing_cards(rules, stacks)
    missing = [CARD_NAMES[card] for card in dict.fromkeys(absent) if not unknown]
    extra = [f"{CARD_NAMES[card]} ({counts[card]} times)" for card in range(52) if counts[card] > copies[card % 4]]
    faults = [f"{fault}: {', '.join(names)}" for fault, names in (("missing", missing), ("too often", extra)) if names]
    if unknown and unknown != len(absent):
        faults.append(f"it has {UNKNOWN} for {unknown} cards, but lacks {len(absent)}")
    if faults:
        card = {4: "card", 2: "heart and spade", 1: "spade"}[rules.suits]
        raise SolitaireError(
            f"the position must hold {copies[-1]} of each {card}, those at home included; {'; '.join(faults)}"
        )
    return absent
