"""The legal moves, and playing them."""

from solitaire_env._core.card_table import NO_LIMIT
from solitaire_env._core.cards import FACE_DOWN, KING, NO_CARD
from solitaire_env._core.moves import DRAW, MOVE_LIST, NO_MOVE, PAIR, REDEAL, is_pair, make_move, source_of, target_of
from solitaire_env._core.places import NO_SLOT, REMOVED, SLOT, STOCK, WASTE
from solitaire_env._core.state import MAX_CARDS, is_won
from solitaire_env._families.slots.state import PackedRules, State, next_open, set_slot, talon_card, top_rank
from solitaire_env._jit.declare import kernel
from solitaire_env._jit.intrinsics import scratch, slide, trailing_zeros
from solitaire_env._plumbing.arrays import Array


@kernel
def stock_move(state: State, rules: PackedRules) -> int:
    has_pass = rules.passes == NO_LIMIT or state.redeals + 1 < rules.passes
    return DRAW if state.stock_size else REDEAL if state.waste_size and has_pass else NO_MOVE


@kernel
def list_moves(state: State, rules: PackedRules, moves: Array, every: bool) -> int:
    if is_won(state, rules):
        return 0
    moves[0] = stock_move(state, rules)
    count = int(moves[0] != NO_MOVE)
    if rules.pairs:
        return _list_pairs(state, moves, count)
    wanted = rules.partner_bits[top_rank(state, WASTE)] if state.waste_size else 0
    for word, bits in enumerate(state.open_slots):  # as `next_open` would, but this loop is the hottest
        while bits:
            place, bits = SLOT + 64 * word + trailing_zeros(bits), bits & bits - 1
            moves[count] = make_move(place, WASTE, 1)
            count += wanted >> top_rank(state, place) & 1
    return count


@kernel
def _list_pairs(state: State, moves: Array, count: int) -> int:
    places, size, slot = scratch(MOVE_LIST).moves, 0, next_open(state, NO_SLOT)
    while slot != NO_SLOT:
        places[size], size, slot = SLOT + slot, size + 1, next_open(state, slot)
    places[size], size = STOCK, size + int(state.stock_size > 0)
    places[size], size = WASTE, size + int(state.waste_size > 0)
    ranks_met = 0
    for index in range(size):
        rank = top_rank(state, places[index])
        moves[count] = make_move(places[index], REMOVED, 1)
        count += int(rank == KING)
        for earlier in places[: index if rank < KING and ranks_met >> 11 - rank & 1 else 0]:
            moves[count] = make_move(earlier, places[index], PAIR)
            count += int(top_rank(state, earlier) + rank == 11)
        ranks_met |= 1 << rank
    return count


@kernel
def shift_cards(state: State, rules: PackedRules, move: int) -> None:
    if move == REDEAL:
        slide(state.talon, 0, state.waste_size, MAX_CARDS - state.waste_size)
        state.stock_size, state.waste_size, state.redeals = state.waste_size, 0, state.redeals + 1
    elif target_of(move) == WASTE and not is_pair(move):
        state.talon[state.waste_size] = _take(state, rules, source_of(move))
        state.waste_size += 1
        if move == DRAW:
            _reveal(state, state.talon, state.waste_size - 1)
            turn_up(state, rules)
    else:
        for place in (source_of(move), target_of(move)):
            if place != REMOVED:
                state.removed[_take(state, rules, place)] += 1
                state.home += int(rules.clears_all and place < SLOT)


@kernel
def _take(state: State, rules: PackedRules, place: int) -> int:
    if place == WASTE:
        state.waste_size -= 1
        return state.talon[state.waste_size]
    if place == STOCK:
        card, state.stock_size = talon_card(state, 0), state.stock_size - 1
        state.turning |= rules.pairs and state.stock_size > 0 and talon_card(state, 0) >= FACE_DOWN
        return card
    card = state.slots[place - SLOT]
    set_slot(state, rules, place - SLOT, NO_CARD)
    state.home += 1
    for beneath in rules.covers[place - SLOT]:
        state.turning |= beneath != NO_SLOT and state.slots[beneath] >= FACE_DOWN and state.covering[beneath] == 0
    return card


@kernel
def turn_up(state: State, rules: PackedRules) -> None:
    slot = next_open(state, NO_SLOT) if state.turning else NO_SLOT
    while slot != NO_SLOT:
        _reveal(state, state.slots, slot)
        slot = next_open(state, slot)
    if rules.pairs and state.stock_size:
        _reveal(state, state.talon, MAX_CARDS - state.stock_size)
    state.turning = 0


@kernel
def _reveal(state: State, cards: Array, index: int) -> None:
    if cards[index] >= FACE_DOWN:
        cards[index] -= FACE_DOWN
        state.unseen[cards[index]] -= 1
