"""What the searches know of these rules, beyond their moves. A mistake here would give a false "lost"."""

from solitaire_env._core.card_table import NO_LIMIT
from solitaire_env._core.cards import FACE_DOWN, KING, NO_CARD, rank_of
from solitaire_env._core.moves import MOVE_LIST, NO_MOVE, is_pair, source_of, target_of
from solitaire_env._core.places import REMOVED, STOCK, WASTE
from solitaire_env._families.slots.moves import list_moves
from solitaire_env._families.slots.state import NO_RANK, PackedRules, State, talon_card, top_rank
from solitaire_env._families.slots.survey import SURVEY, Survey, partners_buried, take_survey
from solitaire_env._jit.declare import kernel
from solitaire_env._jit.hashes import extend, scramble
from solitaire_env._jit.intrinsics import scratch


@kernel
def search_key(state: State, rules: PackedRules) -> int:
    """In one game the open slots tell which are empty. Suits never matter, nor in a sequence does the buried waste."""
    key = extend(extend(0, state.open_slots[0]), state.open_slots[1])
    if not rules.pairs:
        return scramble(extend(key, top_rank(state, WASTE) if state.waste_size else NO_RANK))
    for depth in range(-state.waste_size, state.stock_size):
        key = extend(key, rank_of(talon_card(state, depth) % FACE_DOWN))
    return scramble(key)


@kernel
def lateness(state: State, rules: PackedRules) -> int:
    turns = state.redeals * (state.stock_size + state.waste_size + 1) + state.waste_size
    return rules.cards - state.stock_size if not rules.pairs else 0 if rules.passes == NO_LIMIT else turns


@kernel
def forced_move(state: State, rules: PackedRules) -> int:
    """A King is never of use, and only stands in the way."""
    moves = scratch(MOVE_LIST).moves
    for move in moves[: list_moves(state, rules, moves, False) if rules.pairs else 0]:
        if target_of(move) == REMOVED:
            return move
    return NO_MOVE


@kernel
def could_precede_draw(state: State, rules: PackedRules, move: int) -> bool:
    """The waste's top card could have made its pair a move ago, from the stock."""
    return is_pair(move) and source_of(move) != STOCK and target_of(move) != STOCK


@kernel
def is_hopeless(state: State, rules: PackedRules) -> bool:
    """A card needs a partner that does not lie beneath it, and in a sequence, one of its own. This does not peek."""
    survey, top = scratch(SURVEY), top_rank(state, WASTE) if state.waste_size and not rules.pairs else NO_RANK
    take_survey(state, rules, survey, False)
    is_buried = has_gap = False  # only a typed position has a card over an empty slot, and it buries nothing below that
    for slot in range(rules.slots):
        rank = rank_of(state.slots[slot])
        has_gap |= state.slots[slot] == NO_CARD and state.covering[slot] > 0
        if 0 <= rank < NO_RANK and rules.partner_bits[rank] and not rules.partner_bits[rank] >> top & 1:
            own = survey.ranks[rank]
            partners = own.partners_in_sight + own.partners_spare
            is_buried |= partners == partners_buried(survey, rules, slot, rank)
    if is_buried and not has_gap:
        return True
    # Going up the ranks, each uses what is left of the rank below, which no later rank can use, and then the one above.
    # Where Kings and Aces are neighbours, they are counted afresh at the far end, which errs on the safe side.
    below, own_left = _hosts(survey, top, KING if rules.wraps else NO_RANK), _hosts(survey, top, 0)
    for rank in range(0 if rules.pairs else 13):
        above = _hosts(survey, top, rank + 1 if rank < KING or not rules.wraps else 0)
        below, own_left = own_left, above - max(survey.ranks[rank].in_sight - below, 0)
        if own_left < 0:
            return True
    return False


@kernel
def _hosts(survey: Survey, top: int, rank: int) -> int:
    return survey.ranks[rank].in_sight + survey.ranks[rank].spare + int(rank == top != NO_RANK)
