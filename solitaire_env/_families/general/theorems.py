"""What the rules imply, which spares the searches work. A mistake here gives a false "lost"."""

from solitaire_env._core.cards import FACE_DOWN, KING
from solitaire_env._core.moves import NO_MOVE, is_pile, make_move, source_of, turns_stock
from solitaire_env._core.places import FOUNDATION, OPEN, RESERVE, WASTE
from solitaire_env._families.general.moves import ROOM, empty_piles_of, lead_card, list_moves, measure_room
from solitaire_env._families.general.progress import progress_stock_move, run_length, useful_hosts
from solitaire_env._families.general.state import (
    ALL_CARDS,
    ROW,
    TALON,
    UNLIMITED,
    PackedRules,
    State,
    fillers,
    has_rows_left,
    held_singles,
    is_cycling,
    is_settled,
    place_of_single,
    ranks_up,
    talon_card,
    wanted_cards,
)
from solitaire_env._families.lists import GROUPS, card_at, lie_of, size_of
from solitaire_env._jit.declare import kernel
from solitaire_env._jit.intrinsics import scratch, trailing_zeros
from solitaire_env._jit.lanes import as_int64, bits_of, lanes_of, union_of
from solitaire_env._plumbing.arrays import Array


@kernel
def list_retreats(state: State, rules: PackedRules, moves: Array, every: bool) -> int:
    """While a row is still to be drawn, it matters which empty pile takes which cards.

    Where two hosts are alike, it matters which has a run only once the other is to go home (Blake and Gent, 2026).
    """
    useful, kept = useful_hosts(state, rules), 0
    skips_splits = rules.splits_only_for_home and is_settled(state, rules)
    for move in moves[: list_moves(state, rules, moves, every and has_rows_left(state, rules))]:
        moves[kept], source = move, source_of(move)
        if source == FOUNDATION:  # of several copies, another might have gone home in the place of one that waited
            kept += int(rules.copies > 1) | useful >> lead_card(state, move) & 1
        else:
            kept += int(source < OPEN and not (is_pile(source) and skips_splits))
    return kept


@kernel
def _draws_leave_table_alone(rules: PackedRules) -> bool:
    return rules.draw != ROW and not rules.refills_from_talon


@kernel
def could_precede_draw(state: State, rules: PackedRules, move: int) -> bool:
    is_for_table = source_of(move) != WASTE and not turns_stock(move)
    return is_for_table and _draws_leave_table_alone(rules) and rules.passes != UNLIMITED


@kernel
def draw_again(state: State, rules: PackedRules) -> int:
    if not _draws_leave_table_alone(rules):
        return NO_MOVE
    room = scratch(ROOM)
    measure_room(state, rules, False, room)
    can_play = state.waste_size > 0 and (room.taken | room.wanted) >> talon_card(state, state.waste_size - 1) & 1
    return NO_MOVE if can_play else progress_stock_move(state, rules)


@kernel
def draws_are_free(state: State, rules: PackedRules) -> bool:
    """With no last pass, it costs nothing to see the whole stock first, if the waste's top card will come round."""
    is_free = rules.passes == UNLIMITED and state.waste_size % rules.draw == 0 and not rules.refills_from_talon
    return is_free and not is_cycling(state, rules)


@kernel
def forced_move(state: State, rules: PackedRules) -> int:
    """A card that goes home early could bring a refill forward, leave a pile empty for a draw, or shift the draws."""
    wanted = wanted_cards(state, rules)
    only_rows_come = rules.draw_over_empty and rules.moves != GROUPS and not rules.refill[0]
    if not (only_rows_come or is_settled(state, rules)):
        return NO_MOVE
    singles = held_singles(state)
    while singles:
        single, singles = trailing_zeros(singles), singles & singles - 1
        if wanted >> state.singles[single] & 1 and is_safe(state, rules, state.singles[single]):
            return make_move(place_of_single(single), FOUNDATION, 1)
    for index in range(rules.piles + 2):
        place = index if index < rules.piles else RESERVE if index == rules.piles else WASTE
        size = size_of(state, place) if place != WASTE else state.waste_size * int(rules.draw == 1)
        card = state.cards[state.starts[place] + max(size - 1, 0)]
        if size and card < FACE_DOWN and wanted >> card & 1 and is_safe(state, rules, card):
            return make_move(place, FOUNDATION, 1)
    return _safe_build(state, rules) if rules.has_one_host and is_settled(state, rules) else NO_MOVE


@kernel
def _safe_build(state: State, rules: PackedRules) -> int:
    """A card with one host loses nothing by going there, if that is in a run from a King, which need never move."""
    for target in range(rules.piles):
        size = size_of(state, target)
        if size and state.cards[state.starts[target]] >> 2 == KING and run_length(state, rules, target) == size:
            for pile in range(rules.piles):
                if size_of(state, pile) and card_at(state, pile, 0) == card_at(state, target, 0) - 4:
                    return make_move(pile, target, 1)
    return NO_MOVE


@kernel
def is_safe(state: State, rules: PackedRules, card: int) -> bool:
    """Whether no win needs this card as a host.

    Every copy of it could go home at once, and so could all that might come to lie on it. With take-backs, those
    include the cards that it would cover at home, and theirs. Where groups move, a guest may be covered by anything,
    and so need its host even then: there, they must all be home.
    """
    at_home = bits_of(lanes_of(state.copies_home) == rules.copies)
    first = ranks_up(0xF, state.base)
    ready = ranks_up(at_home, 1) | first
    met = waiting = 1 << card
    while waiting:
        one = waiting & -waiting
        beneath = ranks_up(one & ~first, 12) if rules.takebacks else 0
        others = (rules.guests[trailing_zeros(one)] | beneath) & ~met & (ALL_CARDS if rules.takebacks else ~at_home)
        if one & ~ready or (rules.moves == GROUPS and others & ~at_home):
            return False
        met, waiting = met | others, waiting ^ one | others
    return not rules.runs_go_home


@kernel
def is_hopeless(state: State, rules: PackedRules) -> bool:
    """Whether some card would stay covered even if a host, once uncovered, took any number of guests. This peeks.

    That seldom proves anything where a card can go to a cell or to any empty pile.
    """
    if rules.fills_empty & 1 or rules.cells or rules.runs_go_home or not is_settled(state, rules):
        return False
    loose = union_of(1 << as_int64(lanes_of(state.singles) & 63)) & ALL_CARDS
    for card in state.cards[state.starts[TALON] : state.starts[RESERVE + 1]]:
        loose |= 1 << card % FACE_DOWN
    at_home = bits_of(lanes_of(state.copies_home) > 0) if rules.takebacks else 0
    loose, wanted = loose | at_home, wanted_cards(state, rules) | at_home
    taken = fillers(state, rules) * int(empty_piles_of(state, rules) != 0)
    uncovered, hosts, blocked, before = 0, 0, (1 << rules.piles) - 1, (-1, -1, -1)
    while blocked and before != (wanted, taken, uncovered):
        before = (wanted, taken, uncovered)
        for pile in range(rules.piles):
            if blocked >> pile & 1:
                found, is_emptied, is_cleared = _dig(state, rules, pile, wanted, taken)
                uncovered, blocked = uncovered | found, blocked & ~(int(is_cleared) << pile)
                taken |= fillers(state, rules) * int(is_emptied)
        while ranks_up(wanted & (uncovered | loose), 1) & ~wanted:
            wanted |= ranks_up(wanted & (uncovered | loose), 1)
        while (uncovered | loose & taken) & ~hosts:
            host = trailing_zeros((uncovered | loose & taken) & ~hosts)
            hosts, taken = hosts | 1 << host, taken | rules.guests[host]
    return blocked != 0


@kernel
def _dig(state: State, rules: PackedRules, pile: int, wanted: int, taken: int) -> tuple[int, bool, bool]:
    """If those cards could go home, and those to a pile: which of this pile's could be uncovered, whether its bottom
    card could leave, and whether each could leave the one beneath."""
    found, is_uncovered, all_leave, size = 0, True, True, size_of(state, pile)
    for depth in range(size):
        card = card_at(state, pile, depth) % FACE_DOWN
        found |= int(is_uncovered) << card
        is_uncovered = (taken | wanted * int(is_uncovered)) >> card & 1 != 0
        all_leave &= is_uncovered
        if (
            not is_uncovered
            and depth + 1 < size
            and lie_of(rules, card, card_at(state, pile, depth + 1)) > rules.loosest_lie
        ):
            break
    return found, is_uncovered, all_leave
