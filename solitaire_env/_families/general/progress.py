"""Progress moves: those that are usually worth making. They can go round in circles, and can miss a win.

While the stock is cycling, a progress move plays any card that draws could bring up. Its fourth byte is then the size
that the waste must have.
"""

from solitaire_env._core.cards import FACE_DOWN, NO_CARD
from solitaire_env._core.moves import NO_MOVE, is_pile, make_move, source_of, target_of
from solitaire_env._core.places import FOUNDATION, MAX_CELLS, OPEN, RESERVE, WASTE
from solitaire_env._core.state import Spelling, is_won
from solitaire_env._families.general.moves import (
    ROOM,
    Room,
    add_card_moves,
    add_table_moves,
    count_of,
    height_left,
    lead_card,
    measure_room,
    shift_cards,
    stock_move,
)
from solitaire_env._families.general.state import (
    ALL_CARDS,
    TALON,
    PackedRules,
    State,
    can_surface,
    has_rows_left,
    is_cycling,
    is_settled,
    order_of,
    ranks_up,
    refill_source,
    talon_card,
)
from solitaire_env._families.lists import IN_CELL, JOINED, ONE_CARD, card_at, join_of, lie_of, size_of
from solitaire_env._jit.declare import kernel
from solitaire_env._jit.intrinsics import scratch, trailing_zeros
from solitaire_env._jit.lanes import bits_of, lanes_of
from solitaire_env._plumbing.arrays import Array


@kernel
def progress_stock_move(state: State, rules: PackedRules) -> int:
    return NO_MOVE if is_cycling(state, rules) else stock_move(state, rules)


@kernel
def list_progress(state: State, rules: PackedRules, moves: Array) -> int:
    if is_won(state, rules):
        return 0
    room = scratch(ROOM)
    measure_room(state, rules, False, room)
    count, kept = add_table_moves(state, rules, room, False, moves, 0), 0
    must_split = awaits_filling(state, rules)  # even if that takes splitting a run
    for move in moves[:count]:
        must_split = must_split and not (fills_pile(state, move) and not _splits_run(state, rules, move))
    useful = useful_hosts(state, rules) if rules.open_cards else ALL_CARDS
    for move in moves[:count]:
        moves[kept] = move
        if source_of(move) >= OPEN and is_pile(target_of(move)):
            kept += useful >> lead_card(state, move) & 1
        elif _splits_run(state, rules, move) and not (must_split and fills_pile(state, move)):
            kept += int(_is_worth_splitting(state, rules, room, move))
        else:
            kept += 1
    if is_cycling(state, rules):
        for size in range(1, size_of(state, TALON) + 1):
            card = talon_card(state, size - 1)
            if (room.taken | room.wanted) >> card & 1 and can_surface(state, rules, size):
                kept = add_card_moves(rules, room, make_move(WASTE, 0, 1) | size << 24, card, moves, kept)
    elif state.waste_size:
        kept = add_card_moves(rules, room, make_move(WASTE, 0, 1), talon_card(state, state.waste_size - 1), moves, kept)
    moves[kept] = progress_stock_move(state, rules)
    return kept + int(moves[kept] != NO_MOVE)


@kernel
def useful_hosts(state: State, rules: PackedRules) -> int:
    """The cards of an open reserve, or at home, that are worth bringing to a pile now.

    Those are always at hand, so one can wait until a card from elsewhere needs it as a host, or as a way to one.
    That fails where only runs go home, since every card must then come to a pile.
    """
    if size_of(state, TALON) or rules.runs_go_home or not is_settled(state, rules):
        return ALL_CARDS
    at_hand, guests = bits_of(lanes_of(state.copies_home) > 0) if rules.takebacks else 0, 0
    for single in range(MAX_CELLS + rules.open_cards):
        card = 1 << state.singles[single] if state.singles[single] != NO_CARD else 0
        guests, at_hand = (guests | card, at_hand) if single < MAX_CELLS else (guests, at_hand | card)
    for pile in range(RESERVE + 1):
        for depth in range(size_of(state, pile)):
            if depth and (
                pile == RESERVE
                or lie_of(rules, card_at(state, pile, depth - 1), card_at(state, pile, depth)) > rules.loosest_lie
            ):
                break
            guests |= 1 << card_at(state, pile, depth)
    useful = 0
    while guests:
        one = guests & -guests
        covering = ranks_up(one & useful, 1) if rules.takebacks else 0
        more = (rules.hosts[trailing_zeros(one)] | covering) & at_hand & ~useful
        useful, guests = useful | more, guests ^ one | more
    return useful


@kernel
def spell_progress(state: State, rules: PackedRules, move: int, spelling: Spelling) -> None:
    length = 0
    while move >> 24 and state.waste_size != move >> 24:
        spelling.moves[length] = stock_move(state, rules)
        shift_cards(state, rules, spelling.moves[length])
        length += 1
    spelling.moves[length], spelling.length = move & 0xFF_FFFF, length + 1
    shift_cards(state, rules, move & 0xFF_FFFF)


@kernel
def awaits_filling(state: State, rules: PackedRules) -> bool:
    """Whether an empty pile would hold up a draw."""
    return has_rows_left(state, rules) and not rules.draw_over_empty


@kernel
def fills_pile(state: State, move: int) -> bool:
    return is_pile(target_of(move)) and size_of(state, target_of(move)) == 0


@kernel
def _splits_run(state: State, rules: PackedRules, move: int) -> bool:
    """Whether a move between piles takes cards off one that they are joined to."""
    is_between_piles = is_pile(source_of(move)) and is_pile(target_of(move))
    return is_between_piles and height_left(state, move) > 0 and flaw_left(state, rules, move) == JOINED


@kernel
def _is_worth_splitting(state: State, rules: PackedRules, room: Room, move: int) -> bool:
    """It lets a card go home, or makes a longer run of one suit, or the run is too long to move whole."""
    source, target, count = source_of(move), target_of(move), count_of(move)
    length = run_length(state, rules, source)
    joins_in_suit = rules.suits_matter and size_of(state, target) > 0 and flaw_made(state, rules, move) == JOINED
    if room.wanted >> card_at(state, source, count) & 1:
        return True
    if joins_in_suit and count + run_length(state, rules, target) > length:
        return True
    return length > (1 if rules.moves == ONE_CARD else room.most_into_empty)


@kernel
def run_length(state: State, rules: PackedRules, pile: int) -> int:
    """How many of a pile's top cards are joined. It must have some."""
    for depth in range(1, size_of(state, pile)):
        if join_of(rules, card_at(state, pile, depth - 1), card_at(state, pile, depth)) != JOINED:
            return depth
    return size_of(state, pile)


@kernel
def flaw_at(state: State, rules: PackedRules, card: int, pile: int, height: int) -> int:
    """How much is wrong with a card lying so high in a pile. At the bottom, any but the last rank lacks its host."""
    if height == 0:
        return int(order_of(state, card) != 12)
    return join_of(rules, card, state.cards[state.starts[pile] + height - 1])


@kernel
def flaw_left(state: State, rules: PackedRules, move: int) -> int:
    """How much was wrong with where a move's lead card lay."""
    if is_pile(source_of(move)):
        return flaw_at(state, rules, lead_card(state, move), source_of(move), height_left(state, move))
    return JOINED if source_of(move) == FOUNDATION else IN_CELL


@kernel
def flaw_made(state: State, rules: PackedRules, move: int) -> int:
    """How much is wrong with where it lands."""
    target = target_of(move)
    if is_pile(target):
        return flaw_at(state, rules, lead_card(state, move), target, size_of(state, target))
    return JOINED if target == FOUNDATION else IN_CELL


@kernel
def refills(state: State, rules: PackedRules, move: int) -> bool:
    return is_pile(source_of(move)) and height_left(state, move) == 0 and refill_source(state, rules) != 0


@kernel
def turns_up(state: State, move: int) -> bool:
    """Whether it uncovers a face-down card."""
    height = height_left(state, move)
    return height > 0 and state.cards[state.starts[source_of(move)] + height - 1] >= FACE_DOWN
