"""What the searches need to know of these rules beyond their moves and keys, such as which cards go home safely."""

from solitaire_env._core.cards import CARD_NAMES, FACE_DOWN, rank_of
from solitaire_env._core.moves import NO_MOVE, make_move
from solitaire_env._core.places import CELL, FOUNDATION, LANE_PILES
from solitaire_env._core.state import MAX_CARDS
from solitaire_env._families.lists import GROUPS, card_at
from solitaire_env._families.piles.moves import list_moves
from solitaire_env._families.piles.progress import total_flaws
from solitaire_env._families.piles.state import PackedRules, State, as_sets, count_empty_piles, count_free_cells
from solitaire_env._jit.declare import kernel
from solitaire_env._jit.hashes import extend
from solitaire_env._jit.intrinsics import trailing_zeros
from solitaire_env._jit.lanes import bits_of, lanes_at, lanes_of, sum_of
from solitaire_env._plumbing.arrays import Array

_DECK = len(CARD_NAMES)
_BREAK_STAGES = 80  # how many queues share each count of rows left to draw
_DEPTH_STAGES = 8  # and each count of blockers
_NONE_WANTED = 13 << 8


@kernel
def list_retreats(state: State, rules: PackedRules, moves: Array, every: bool) -> int:
    """Every move. While a row is still to be drawn, it matters which empty pile takes which cards."""
    return list_moves(state, rules, moves, every and state.stock_size > 0)


@kernel
def has_advanced(state: State, rules: PackedRules, earlier: State) -> bool:
    return state.home > earlier.home or total_flaws(state, rules) < total_flaws(earlier, rules)


@kernel
def rows_left(state: State, rules: PackedRules) -> int:
    return (state.stock_size + rules.piles - 1) // rules.piles


@kernel
def search_stage(state: State, rules: PackedRules) -> int:
    """Positions share a queue when as many rows are left to draw, and as many cards are not joined to their hosts."""
    if rules.is_like_freecell:
        return _digging_stage(state, rules)
    loose = rules.cards - state.home - state.stock_size - state.joins
    return rows_left(state, rules) * _BREAK_STAGES + min(loose, _BREAK_STAGES - 1)


@kernel
def _digging_stage(state: State, rules: PackedRules) -> int:
    """By how many cards lie above a lower one, and how deep the lowest card that is wanted home lies.

    Digging a card out breaks runs and fills cells, so it looks worse than countless ways to shuffle runs about, and in
    one queue with those it would never get a turn. Shuffling seldom changes these two counts.
    """
    nearest, places = _NONE_WANTED, _places_of_wanted(state, rules, 0)  # by rank, and then by depth
    while places:
        place = trailing_zeros(places)
        places &= places - 1
        nearest = min(nearest, rank_of(state.cards[place]) << 8 | _depth_of(state, place))
    return sum_of(lanes_of(state.blockers)) * _DEPTH_STAGES + min((nearest & 0xFF) // 2, _DEPTH_STAGES - 1)


@kernel
def _places_of_wanted(state: State, rules: PackedRules, first: int) -> int:
    """A bit for each of the 64 places of `state.cards` from `first` on that has a face-up card which could go home."""
    places, wanted, start = 0, state.wanted, min(first, MAX_CARDS - 64)
    while wanted:
        places |= bits_of(lanes_at(state.cards, start, 64) == trailing_zeros(wanted))
        wanted &= wanted - 1
    in_piles = state.starts[rules.piles] - first
    return places >> first - start & ((1 << in_piles) - 1 if in_piles < 64 else -1)


@kernel
def _depth_of(state: State, place: int) -> int:
    """How many face-up cards lie above this place of `state.cards`."""
    pile = trailing_zeros(bits_of(lanes_at(state.starts, 1, LANE_PILES) > place))
    depth = state.starts[pile + 1] - 1 - place
    for above in range(depth if state.hidden[pile] else 0):
        depth -= int(card_at(state, pile, above) >= FACE_DOWN)
    return depth


@kernel
def likeness(state: State, rules: PackedRules) -> tuple[int, int]:
    """By each pile's face-down cards, and by its height. It wins more in Spiderette, but only slows Spider."""
    if not rules.runs_go_home or rules.cards > _DECK:
        return 0, 0
    by_face_down, by_height = extend(1, state.stock_size), extend(2, state.stock_size)
    for pile in range(rules.piles):
        by_face_down, by_height = extend(by_face_down, state.hidden[pile]), extend(by_height, state.starts[pile + 1])
    return by_face_down, by_height


@kernel
def partial_credit(state: State, rules: PackedRules) -> float:
    """Where only whole runs go home, joins count too, so that there is something to learn before the first does."""
    return (state.home + (state.joins * 3 // 4 if rules.runs_go_home else 0)) / rules.cards


@kernel
def rules_of_thumb(state: State, rules: PackedRules) -> float:
    face_down = state.face_down - int(state.turning != 0)
    burden = 3 * total_flaws(state, rules) + 10 * face_down + 6 * state.stock_size + 2 * (rules.cards - state.home)
    burden -= 4 * count_empty_piles(state, rules) * (rules.fills_empty & 1) + 3 * count_free_cells(state, rules)
    burden -= 6 * int(state.turning != 0)  # as the card that turns up will add a flaw or none
    if not rules.runs_go_home:
        burden += _count_blockers(state, rules)
    return 4 - 1.0 * burden / rules.cards


@kernel
def _count_blockers(state: State, rules: PackedRules) -> int:
    """Face-up cards that lie above a lower one count double, and any above a card that is wanted home count once."""
    count = 2 * sum_of(lanes_of(state.blockers))
    for first in range(0, state.starts[rules.piles], 64):
        places = _places_of_wanted(state, rules, first)
        while places:
            count += _depth_of(state, first + trailing_zeros(places))
            places &= places - 1
    return count


@kernel
def forced_move(state: State, rules: PackedRules) -> int:
    if state.stock_size > 0:
        return NO_MOVE
    cells = bits_of(as_sets(lanes_of(state.cells)) & state.wanted != 0)
    while cells:
        if is_safe(state, rules, state.cells[trailing_zeros(cells)]):
            return make_move(CELL + trailing_zeros(cells), FOUNDATION, 1)
        cells &= cells - 1
    piles = bits_of(as_sets(lanes_of(state.top)) & state.wanted != 0)
    while piles:
        if is_safe(state, rules, state.top[trailing_zeros(piles)]):
            return make_move(trailing_zeros(piles), FOUNDATION, 1)
        piles &= piles - 1
    return NO_MOVE


@kernel
def is_safe(state: State, rules: PackedRules, card: int) -> bool:
    """Whether no win needs this card on the table, as a host or to fill a pile for a draw.

    Every copy of it could go home at once, and so could all that might come to lie on it. Where groups move, a guest
    may be covered by anything, and so need its host even then: there, every guest must be home.
    """
    if rules.runs_go_home or state.stock_size > 0 or not _is_ready(state, rules, card):
        return False
    guests = rules.guests[card]
    while guests:
        guest = trailing_zeros(guests)
        guests &= guests - 1
        if state.copies_home[guest] < rules.copies:
            if rules.moves == GROUPS or not _is_ready(state, rules, guest):
                return False
            theirs = rules.guests[guest]  # which, once ready too, have no guests left that are not
            while theirs:
                if not _is_ready(state, rules, trailing_zeros(theirs)):
                    return False
                theirs &= theirs - 1
    return True


@kernel
def _is_ready(state: State, rules: PackedRules, card: int) -> bool:
    return card < 4 or state.copies_home[card - 4] == rules.copies
