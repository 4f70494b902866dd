"""The environments' view of these games: how actions are numbered, which are on offer, and what they earn.

Both action spaces have the same numbers, and differ only in their masks.
"""

from solitaire_env._core.layout import ActionList
from solitaire_env._core.moves import (
    MOVE_LIST,
    ActionNumbers,
    is_pile,
    make_offer,
    offer_all,
    source_of,
    target_of,
)
from solitaire_env._core.places import CELL, EMPTY_PILE, FOUNDATION, STOCK, WASTE
from solitaire_env._core.rules import Rules
from solitaire_env._core.state import Recent
from solitaire_env._families.lists import GROUPS, card_at, size_of
from solitaire_env._families.piles.moves import count_of, list_moves
from solitaire_env._families.piles.progress import list_progress
from solitaire_env._families.piles.repeats import is_affordable, is_repeat
from solitaire_env._families.piles.state import PackedRules, State, pack_rules
from solitaire_env._jit.declare import kernel
from solitaire_env._jit.intrinsics import scratch
from solitaire_env._plumbing.arrays import Array


def number_actions(rules: Rules, space: str) -> ActionList:
    packed, numbered, piles = pack_rules(rules)[0], ActionList(), range(len(rules.piles))
    onto_card = into_empty = [""]
    if rules.moves == "groups":  # a pile may hold several cards that fit, which count from its top
        guests = max(int(cards).bit_count() for cards in packed["guests"]) * int(packed["copies"])
        fillers = 4 * rules.decks if rules.empty == "king" else rules.cards
        onto_card = [f"fitting card {index}" for index in range(guests)]
        into_empty = [f"fitting card {index}" for index in range(fillers)]
    elif rules.moves != "one-card" and rules.empty == "anything":
        into_empty = [f"x{cards}" for cards in range(1, 14)]

    numbered.add("draw", STOCK, WASTE)
    for source in (*piles, *range(CELL, CELL + rules.cells)):
        numbered.add("home", source, FOUNDATION)
        for target in piles:
            if target != source:
                numbered.add("build", source, target, onto_card if source in piles else [""])
        numbered.add("build", source, EMPTY_PILE, into_empty if source in piles else [""])
        if source in piles and rules.cells:
            numbered.add("park", source, CELL)
    return numbered


@kernel
def _action_for(state: State, rules: PackedRules, numbers: ActionNumbers, move: int) -> int:
    source, target, count = source_of(move), target_of(move), count_of(move)
    if not is_pile(target):
        return numbers.first[source, min(target, CELL)]
    to_empty = size_of(state, target) == 0
    action = int(numbers.first[source, EMPTY_PILE if to_empty else target])
    if rules.moves == GROUPS:
        fitting = rules.fills_empty if to_empty else rules.guests[card_at(state, target, 0)]
        for depth in range(count - 1):
            action += fitting >> card_at(state, source, depth) & 1
    elif to_empty and rules.fills_empty & 1:
        action += count - 1
    return action


@kernel
def offer_moves(state: State, rules: PackedRules, numbers: ActionNumbers, recent: Recent, offers: Array) -> int:
    moves = scratch(MOVE_LIST).moves
    count, kept = list_moves(state, rules, moves, False), 0
    for index in range(count):
        move = moves[index]
        offers[kept] = moves[index] = make_offer(_action_for(state, rules, numbers, move), move)
        kept += int(not is_repeat(state, recent, move))
    return kept or offer_all(moves[:count], offers)


@kernel
def offer_progress(state: State, rules: PackedRules, numbers: ActionNumbers, recent: Recent, offers: Array) -> int:
    kept = 0
    for move in offers[: list_progress(state, rules, offers)]:
        if is_affordable(state, rules, recent, move) and not is_repeat(state, recent, move):
            offers[kept] = make_offer(_action_for(state, rules, numbers, move), move)
            kept += 1
    return kept


@kernel
def shaped_score(state: State, rules: PackedRules) -> int:
    """Where only whole runs go home, each join in suit earns a card, and a card that goes home earns another."""
    if rules.runs_go_home:
        return 2 * state.home + state.joins - 2 * state.face_down
    return state.home - 2 * state.face_down
