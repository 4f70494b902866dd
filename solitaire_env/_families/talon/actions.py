"""The environments' view of these games: how actions are numbered, which are on offer, and what they earn."""

from solitaire_env._core.cards import SUITS, suit_of
from solitaire_env._core.layout import ActionList
from solitaire_env._core.moves import (
    MOVE_LIST,
    ActionNumbers,
    is_pile,
    make_offer,
    offer_all,
    source_of,
    target_of,
    turns_stock,
)
from solitaire_env._core.places import ANY_PILE, EMPTY_PILE, FOUNDATION, LANE_PILES, RESERVE, STOCK, WASTE
from solitaire_env._core.rules import Rules
from solitaire_env._core.state import Recent
from solitaire_env._families.talon.keys import is_shift_a_repeat, is_turn_a_repeat
from solitaire_env._families.talon.moves import card_of, list_moves
from solitaire_env._families.talon.progress import list_progress, waste_size_of
from solitaire_env._families.talon.state import ALL_CARDS, UNLIMITED, PackedRules, State, copies_home, lowest, tail_from
from solitaire_env._jit.declare import kernel
from solitaire_env._jit.intrinsics import count_bits, scratch
from solitaire_env._jit.lanes import bits_of, lanes_of
from solitaire_env._plumbing.arrays import Array


def number_actions(rules: Rules, space: str) -> ActionList:
    numbered = ActionList()
    piles = range(len(rules.piles))
    foundations = [f"{suit}{deck}" for suit in SUITS for deck in range(rules.decks)]
    anything_fills = rules.empty == "anything"
    progress_targets = [ANY_PILE] if rules.moves == "runs" else [*piles]
    targets = [*piles, EMPTY_PILE] if space == "moves" else progress_targets

    numbered.add("draw", STOCK, WASTE)
    numbered.add("redeal", WASTE, STOCK)
    for source in (WASTE, *([RESERVE] if rules.reserve else []), *piles):
        for target in (FOUNDATION, *targets):
            details = [""]
            if space == "progress" and source == WASTE and rules.passes == "unlimited":
                details = [f"talon card {index}" for index in range(rules.cards)]
            elif source in piles and target == EMPTY_PILE and anything_fills and rules.moves == "runs":
                details = [f"x{cards}" for cards in range(1, 14)]
            if source != target:
                numbered.add("home" if target == FOUNDATION else "build", source, target, details)
    if space == "progress":
        numbered.add("home", ANY_PILE, FOUNDATION, foundations)
    elif rules.takebacks:
        for target in targets:
            numbered.add(
                "takeback", FOUNDATION, target, foundations if target == EMPTY_PILE and anything_fills else [*SUITS]
            )
    return numbered


def step_limit(rules: Rules) -> int:
    # Without a limit on passes, a winning line may go through the stock once for each of its cards.
    passes = rules.stock if rules.passes == "unlimited" else rules.passes
    return 20 * rules.cards + passes * (rules.stock // int(rules.draw) + 1)


@kernel
def offer_moves(state: State, rules: PackedRules, numbers: ActionNumbers, recent: Recent, offers: Array) -> int:
    moves = scratch(MOVE_LIST).moves
    count = list_moves(state, rules, moves, False)
    empty = lowest(bits_of(lanes_of(state.run) == 0) & (1 << rules.piles) - 1)  # the only one that is a target
    is_detailed = rules.fills_empty == ALL_CARDS and empty < LANE_PILES
    kept = turns = int(count > 0 and turns_stock(moves[0]))
    if turns:
        kept -= int(is_turn_a_repeat(state, rules, recent, moves[0]))
        offers[0] = moves[0] = make_offer(numbers.first[source_of(moves[0]), target_of(moves[0])], moves[0])
    for index in range(turns, count):
        move = moves[index]
        source, target = source_of(move), target_of(move)
        action = numbers.first[source, EMPTY_PILE if target == empty else target]
        if is_detailed and target == empty:
            action += _detail_of(state, rules, move)
        else:
            action += suit_of(card_of(move)) * int(source == FOUNDATION)
        offers[kept] = moves[index] = make_offer(action, move)
        kept += int(not is_shift_a_repeat(state, recent, move))
    return kept or offer_all(moves[:count], offers)


@kernel
def _detail_of(state: State, rules: PackedRules, move: int) -> int:
    """Which of its source's actions a move to an empty pile is, where that takes anything."""
    source, card = source_of(move), card_of(move)
    if source == FOUNDATION:
        return suit_of(card) * rules.decks + copies_home(state, rules, card) - 1
    return count_bits(tail_from(state.run[source], card)) - 1 if is_pile(source) else 0


@kernel
def offer_progress(state: State, rules: PackedRules, numbers: ActionNumbers, recent: Recent, offers: Array) -> int:
    count = list_progress(state, rules, offers)
    for index in range(count):
        move = offers[index]
        source, card = source_of(move), card_of(move)
        action = numbers.first[source, target_of(move)]
        if source == ANY_PILE:
            action += suit_of(card) * rules.decks + copies_home(state, rules, card)
        elif waste_size_of(move) and rules.passes == UNLIMITED:
            action += waste_size_of(move) - 1
        offers[index] = make_offer(action, move)
    return count


@kernel
def remember_progress(state: State, rules: PackedRules, recent: Recent, move: int) -> None:
    """Here no progress move can be undone, so there is nothing to remember."""


@kernel
def shaped_score(state: State, rules: PackedRules) -> int:
    return state.home - 2 * (state.face_down + state.reserve_size)
