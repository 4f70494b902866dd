"""Progress moves: moves that change something for good, each standing for the rearranging that it needs too.

Where runs move, the cards on top of a card move freely to any exposed peer of it, or to a spare pile if an empty pile
takes anything. So which pile holds which cards doesn't matter, apart from the anchored bases, and a card's target is
ANY_PILE. Where one card moves at a time, the target is a given pile and a run travels by way of the empty piles.

Each progress move strictly lowers this measure, compared in order:
1. cards that have yet to leave their dealt place: talon, reserve, buried cards and anchored bases;
2. draws and redeals left, or with unlimited passes, stock cards not yet seen;
3. cards not home;
4. piles in use.

`single_moves.py` plays these moves. Nothing here reads an unseen card.
"""

from solitaire_env._core.moves import NO_MOVE, make_move
from solitaire_env._core.places import ANY_PILE, FOUNDATION, RESERVE, WASTE
from solitaire_env._core.state import NO_PILE, is_won
from solitaire_env._families.talon.moves import can_surface, stock_move
from solitaire_env._families.talon.state import (
    ALL_CARDS,
    UNLIMITED,
    PackedRules,
    State,
    guests_of,
    highest,
    holds,
    is_anchored,
    is_empty,
    lowest,
    only_lowest,
    peers_of,
    reserve_card,
    stock_is_known,
    tail_from,
    takeable_cards,
    takes,
    wanted_cards,
    waste_card,
    without_lowest,
)
from solitaire_env._jit.declare import kernel
from solitaire_env._jit.intrinsics import count_bits
from solitaire_env._plumbing.arrays import Array


@kernel
def from_talon(move: int, waste_size: int) -> int:
    """A move from the waste that first draws and redeals until the waste has this size."""
    return move | waste_size << 24


@kernel
def waste_size_of(move: int) -> int:
    return move >> 24 & 0xFF


@kernel
def draws_fold(state: State, rules: PackedRules) -> bool:
    """Whether drawing has become mere rearranging, and so part of the move that plays the card drawn."""
    return rules.passes == UNLIMITED and stock_is_known(state)


@kernel
def progress_stock_move(state: State, rules: PackedRules) -> int:
    return NO_MOVE if draws_fold(state, rules) else stock_move(state, rules)


@kernel
def room_in_tableau(state: State, rules: PackedRules) -> tuple[int, int]:
    """What rearranging without take-backs allows: the cards that could be placed, and those that could be uncovered."""
    tops = 0
    loose_bases = 0
    has_empty = False
    for pile in range(rules.piles):
        run = state.run[pile]
        tops |= only_lowest(run)
        if state.buried[pile] == 0:
            if run == 0:
                has_empty = True
            else:
                loose_bases |= 1 << highest(run)
    placeable = guests_of(tops, rules)
    if rules.fills_empty == ALL_CARDS and (has_empty or (rules.runs_move and loose_bases & placeable != 0)):
        return ALL_CARDS, ALL_CARDS
    return placeable | (rules.fills_empty if has_empty else 0), peers_of(tops, rules)


@kernel
def room_with_takebacks(state: State, rules: PackedRules) -> tuple[int, int, int]:
    """The same, with what take-backs could host too where runs move; and the cards that could be taken back."""
    placeable, uncoverable = room_in_tableau(state, rules)
    taken_back = 0
    if rules.runs_move:
        takeable = takeable_cards(state, rules)
        while takeable & placeable != taken_back:
            taken_back = takeable & placeable
            placeable |= guests_of(taken_back, rules)
    return placeable, uncoverable, taken_back


@kernel
def list_progress(state: State, rules: PackedRules, moves: Array) -> int:
    """Write the progress moves and return their count."""
    if is_won(state, rules):
        return 0
    count = 0
    turn = progress_stock_move(state, rules)
    if turn != NO_MOVE:
        moves[0] = turn
        count = 1

    wanted = wanted_cards(state, rules)
    placeable, uncoverable, taken_back = room_with_takebacks(state, rules)

    if draws_fold(state, rules):
        for size in range(1, state.talon_size + 1):
            card = state.cards[size - 1]
            if holds(wanted | placeable, card) and can_surface(state, rules, size):
                move = from_talon(make_move(WASTE, 0, card), size)
                count = _add_card(state, rules, moves, count, move, 1 << card & wanted, 1 << card & placeable)
    elif state.waste_size > 0:
        card = waste_card(state, 0)
        move = from_talon(make_move(WASTE, 0, card), state.waste_size)
        count = _add_card(state, rules, moves, count, move, 1 << card & wanted, 1 << card & placeable)
    if state.reserve_size > 0:
        card = reserve_card(state, 0)
        move = make_move(RESERVE, 0, card)
        count = _add_card(state, rules, moves, count, move, 1 << card & wanted, 1 << card & placeable)

    if rules.runs_move:
        # A take-back pays for itself only in a move that frees an anchored base.
        homeward_bases = wanted & (uncoverable | peers_of(taken_back, rules))
        return _add_runs(state, rules, moves, count, placeable, homeward_bases, wanted & uncoverable)
    return _add_stacks(state, rules, moves, count, wanted, placeable)


@kernel
def _add_card(state: State, rules: PackedRules, moves: Array, count: int, move: int, home: int, placed: int) -> int:
    """Add a waste or reserve card's moves. `move` lacks its target; `home` and `placed` hold the card or nothing."""
    if home:
        moves[count] = move | make_move(0, FOUNDATION, 0)
        count += 1
    if placed and rules.runs_move:
        moves[count] = move | make_move(0, ANY_PILE, 0)
        count += 1
    elif placed:
        empty = first_empty(state, rules, NO_PILE) if placed & rules.fills_empty else NO_PILE
        for target in range(rules.piles):
            if target == empty or placed & takes(state, rules, target):
                moves[count] = move | make_move(0, target, 0)
                count += 1
    return count


@kernel
def _add_runs(
    state: State, rules: PackedRules, moves: Array, count: int, placeable: int, homeward_bases: int, homeward: int
) -> int:
    free_cards = 0
    for pile in range(rules.piles):
        run = state.run[pile]
        if run != 0 and is_anchored(state, rules, pile):
            base = highest(run)
            run ^= 1 << base
            if holds(homeward_bases, base):
                moves[count] = make_move(pile, FOUNDATION, base)
                count += 1
            if holds(placeable, base):
                moves[count] = make_move(pile, ANY_PILE, base)
                count += 1
        free_cards |= run
    return _add_homeward(moves, count, free_cards & homeward)


@kernel
def _add_stacks(state: State, rules: PackedRules, moves: Array, count: int, wanted: int, placeable: int) -> int:
    """The tableau's moves where one card moves at a time."""
    empty = first_empty(state, rules, NO_PILE)
    capacity = carrying_capacity(state, rules)
    covered = 0
    for pile in range(rules.piles):
        run = state.run[pile]
        if run == 0:
            continue
        if holds(wanted, lowest(run)):
            moves[count] = make_move(pile, FOUNDATION, lowest(run))
            count += 1
        base, length = highest(run), count_bits(run)
        if holds(placeable, base) and length <= capacity:
            to_empty = is_anchored(state, rules, pile) and holds(rules.fills_empty, base)
            to_empty = to_empty and length <= max(1, capacity // 2)
            for target in range(rules.piles):
                if (to_empty and target == empty) or holds(takes(state, rules, target), base):
                    moves[count] = make_move(pile, target, base)
                    count += 1
        candidates = without_lowest(run) & wanted
        while candidates:
            if refuge_for_cover(state, rules, pile, lowest(candidates)) != NO_PILE:
                covered |= only_lowest(candidates)
            candidates = without_lowest(candidates)
    return _add_homeward(moves, count, covered)


@kernel
def _add_homeward(moves: Array, count: int, cards: int) -> int:
    while cards:
        moves[count] = make_move(ANY_PILE, FOUNDATION, lowest(cards))
        count += 1
        cards = without_lowest(cards)
    return count


@kernel
def first_empty(state: State, rules: PackedRules, other_than: int) -> int:
    for pile in range(rules.piles):
        if pile != other_than and is_empty(state, pile):
            return pile
    return NO_PILE


@kernel
def first_taking(state: State, rules: PackedRules, card: int) -> int:
    for pile in range(rules.piles):
        if holds(takes(state, rules, pile), card):
            return pile
    return NO_PILE


@kernel
def carrying_capacity(state: State, rules: PackedRules) -> int:
    """The longest run that single-card moves can carry onto a card: each empty pile that takes anything doubles it."""
    capacity = 1
    if rules.fills_empty == ALL_CARDS:
        for pile in range(rules.piles):
            if is_empty(state, pile):
                capacity *= 2
    return capacity


@kernel
def refuge_for_cover(state: State, rules: PackedRules, pile: int, card: int) -> int:
    """Where single-card moves can carry the cards that cover this one, or NO_PILE."""
    cover = tail_from(state.run[pile], card) ^ 1 << card
    capacity = carrying_capacity(state, rules)
    target = first_taking(state, rules, highest(cover))
    if target != NO_PILE and count_bits(cover) <= capacity:
        return target
    return first_empty(state, rules, NO_PILE) if count_bits(cover) <= capacity // 2 else NO_PILE
