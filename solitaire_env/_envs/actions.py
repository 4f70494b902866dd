"""The two action spaces: how actions are numbered, which are on offer, and what they do.

An offer is a move with its action number in the upper half.
"""

import dataclasses

import numpy as np

from solitaire_env._cards import SUITS
from solitaire_env._engine.cardsets import ALL_CARDS, highest, suit_of, tail_from
from solitaire_env._engine.hashing import random_bits
from solitaire_env._engine.intrinsics import count_bits
from solitaire_env._engine.jit import Array, kernel
from solitaire_env._engine.moves import (
    ANY_PILE,
    DRAW,
    FOUNDATION,
    PLACES,
    REDEAL,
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
    turns_stock,
)
from solitaire_env._engine.progress import list_progress, waste_size_of
from solitaire_env._engine.spelling import shift_progress
from solitaire_env._engine.state import UNLIMITED, PackedRules, State, copies_home, is_empty
from solitaire_env._envs.slot import EMPTY_PILE, RECENT_POSITIONS, Setup, Slot
from solitaire_env._rules import Rules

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
    state, rules = slot.state, setup.rules
    count = list_moves(state, rules, offers, False)
    if slot.recent_count > 0:
        count = _without_repeats(slot, rules, offers, count)
    for index in range(count):
        move = offers[index]
        source, target, card = source_of(move), target_of(move), card_of(move)
        if is_pile(target) and is_empty(state, target):
            target = EMPTY_PILE
        any_card = target == EMPTY_PILE and rules.fills_empty == ALL_CARDS
        action = setup.first_action[source, target]
        if source == FOUNDATION:
            action += suit_of(card) * rules.decks + copies_home(state, rules, card) - 1 if any_card else suit_of(card)
        elif any_card and is_pile(source):
            action += count_bits(tail_from(state.run[source], card)) - 1
        offers[index] = move | action << 32
    return count


@kernel
def take_move(slot: Slot, setup: Setup, move: int) -> None:
    if setup.repeats or not _can_reverse(slot.state, setup.rules, move):
        slot.recent_count = 0
    else:
        slot.recent[slot.recent_count % RECENT_POSITIONS] = _recent_key(slot.state, setup.rules)
        slot.recent_count += 1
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


@kernel
def _can_reverse(state: State, rules: PackedRules, move: int) -> bool:
    """False where no position before this move can ever come again."""
    source = source_of(move)
    if is_pile(source):
        return state.buried[source] == 0 or card_of(move) != highest(state.run[source])
    if turns_stock(move):
        return rules.passes == UNLIMITED and state.redeals > 0
    return source == FOUNDATION


@kernel
def _recent_key(state: State, rules: PackedRules) -> int:
    """Between moves that cannot be reversed, the runs and the waste's size settle the position."""
    key = int(state.waste_size)
    for pile in range(rules.piles):
        key ^= random_bits(state.run[pile], pile)
    return key


@kernel
def _key_change(state: State, rules: PackedRules, move: int) -> int:
    if move == DRAW:
        return state.waste_size ^ min(state.waste_size + rules.draw, state.talon_size)
    if move == REDEAL:
        return state.waste_size
    source, target = source_of(move), target_of(move)
    carried = 1 << card_of(move)
    change = 0
    if is_pile(source):
        carried = tail_from(state.run[source], card_of(move))
        change ^= random_bits(state.run[source] ^ carried, source) ^ random_bits(state.run[source], source)
    if is_pile(target):
        change ^= random_bits(state.run[target] | carried, target) ^ random_bits(state.run[target], target)
    return change


@kernel
def _without_repeats(slot: Slot, rules: PackedRules, moves: Array, count: int) -> int:
    """Drop the moves that recreate a recent position, unless that would leave none."""
    state = slot.state
    key = _recent_key(state, rules)
    kept = 0
    for index in range(count):
        move = moves[index]
        repeats = False
        if _can_reverse(state, rules, move):
            after = key ^ _key_change(state, rules, move)
            for earlier in range(min(slot.recent_count, RECENT_POSITIONS)):
                repeats |= slot.recent[earlier] == after
        if not repeats:
            moves[kept] = move
            kept += 1
    return kept or count
