"""The two action spaces: how actions are numbered, which are on offer, and what they do.

An offer is a move with its action number in the upper half.
"""

import dataclasses

import numpy as np

from solitaire_env._core.cards import SUITS
from solitaire_env._core.rules import MAX_PILES, Rules
from solitaire_env._envs.slot import EMPTY_PILE, Setup, Slot
from solitaire_env._families.talon.cardsets import ALL_CARDS, suit_of, tail_from
from solitaire_env._families.talon.moves import (
    ANY_PILE,
    FOUNDATION,
    PLACES,
    RESERVE,
    STOCK,
    WASTE,
    card_of,
    is_pile,
    list_moves,
    play_move,
    source_of,
    target_of,
    turn_up,
)
from solitaire_env._families.talon.progress import list_progress, waste_size_of
from solitaire_env._families.talon.repeats import is_repeat, remember_position
from solitaire_env._families.talon.spelling import shift_progress
from solitaire_env._families.talon.state import UNLIMITED, copies_home
from solitaire_env._jit.declare import Array, kernel
from solitaire_env._jit.intrinsics import count_bits

MOVE_BITS = 0xFFFF_FFFF
_PLACE_NAMES = {
    WASTE: "waste",
    RESERVE: "reserve",
    STOCK: "stock",
    FOUNDATION: "foundation",
    ANY_PILE: "tableau",
    EMPTY_PILE: "empty",
}


@dataclasses.dataclass(frozen=True)
class Action:
    """What an action number means. A pile is named `t0`, `t1` and so on."""

    kind: str  # "draw", "redeal", "home", "build" or "takeback"
    source: str  # a pile, "stock", "waste", "reserve", "foundation", or "tableau" for whichever pile has the card
    target: str  # a pile, "waste", "stock", "foundation", "empty" for the leftmost empty pile, or "tableau" for any
    detail: str = ""  # what tells apart actions with one source and target


def number_actions(rules: Rules, space: str) -> tuple[tuple[Action, ...], Array]:
    """Every action in order, and the first number for each source and target."""
    actions: list[Action] = []
    first_action = np.zeros((PLACES, PLACES + 1), np.int16)

    def add(kind: str, source: int, target: int, details: list[str]) -> None:
        first_action[source, target] = len(actions)
        names = [_PLACE_NAMES.get(place, f"t{place}") for place in (source, target)]
        actions.extend(Action(kind, names[0], names[1], detail) for detail in details)

    piles = range(len(rules.piles))
    foundations = [f"{suit}{deck}" for suit in SUITS for deck in range(rules.decks)]
    anything_fills = rules.empty == "anything"
    progress_targets = [ANY_PILE] if rules.moves == "runs" else [*piles]
    targets = [*piles, EMPTY_PILE] if space == "moves" else progress_targets

    add("draw", STOCK, WASTE, [""])
    add("redeal", WASTE, STOCK, [""])
    for source in (WASTE, *([RESERVE] if rules.reserve else []), *piles):
        for target in (FOUNDATION, *targets):
            details = [""]
            if space == "progress" and source == WASTE and rules.passes == "unlimited":
                details = [f"talon card {index}" for index in range(rules.cards)]
            elif source in piles and target == EMPTY_PILE and anything_fills and rules.moves == "runs":
                details = [f"x{cards}" for cards in range(1, 14)]
            if source != target:
                add("home" if target == FOUNDATION else "build", source, target, details)
    if space == "progress":
        add("home", ANY_PILE, FOUNDATION, foundations)
    elif rules.takebacks:
        for target in targets:
            add("takeback", FOUNDATION, target, foundations if target == EMPTY_PILE and anything_fills else [*SUITS])
    return tuple(actions), first_action


@kernel
def action_of(offer: int) -> int:
    return offer >> 32


@kernel
def offer_moves(slot: Slot, setup: Setup, offers: Array) -> int:
    """Moves that recreate a recent position are left out, unless that would leave none."""
    state, rules = slot.state, setup.rules
    allow_repeats = slot.recent_count == 0
    while True:
        kept = 0
        for index in range(list_moves(state, rules, offers, False)):
            move = offers[index]
            source, target, card = source_of(move), target_of(move), card_of(move)
            to_empty = is_pile(target) & (state.run[target % MAX_PILES] == 0)
            action = setup.first_action[source, EMPTY_PILE if to_empty else target]
            if not (rules.fills_empty == ALL_CARDS and to_empty):
                action += suit_of(card) * int(source == FOUNDATION)
            elif source == FOUNDATION:
                action += suit_of(card) * rules.decks + copies_home(state, rules, card) - 1
            elif is_pile(source):
                action += count_bits(tail_from(state.run[source], card)) - 1
            offers[kept] = move | action << 32
            kept += int(allow_repeats or not is_repeat(slot, rules, move))
        if kept or allow_repeats:
            return kept
        allow_repeats = True


@kernel
def take_move(slot: Slot, setup: Setup, move: int) -> None:
    if not setup.repeats:
        remember_position(slot, setup.rules, move)
    play_move(slot.state, setup.rules, move)


@kernel
def offer_progress(slot: Slot, setup: Setup, offers: Array) -> int:
    state, rules = slot.state, setup.rules
    count = list_progress(state, rules, offers)
    for index in range(count):
        move = offers[index]
        source, card = source_of(move), card_of(move)
        action = setup.first_action[source, target_of(move)]
        if source == ANY_PILE:
            action += suit_of(card) * rules.decks + copies_home(state, rules, card)
        elif waste_size_of(move) and rules.passes == UNLIMITED:
            action += waste_size_of(move) - 1
        offers[index] = move | action << 32
    return count


@kernel
def take_progress(slot: Slot, setup: Setup, move: int) -> None:
    shift_progress(slot.state, setup.rules, move)
    turn_up(slot.state, setup.rules)
