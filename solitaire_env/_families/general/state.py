"""The two records that this family's kernels work on, the rules and a position, and what is read straight off them."""

import functools
from typing import Annotated, Protocol

import numpy as np

from solitaire_env._core.cards import CARD_LANES, FACE_DOWN
from solitaire_env._core.places import CELL, MAX_CELLS, MAX_OPEN, OPEN, RESERVE, STOCK, WASTE
from solitaire_env._core.rules import Rules
from solitaire_env._core.state import MAX_CARDS
from solitaire_env._families.lists import AT_ONCE, ListRules, pack_list_rules, size_of
from solitaire_env._families.pile_features import (
    above_base,
)
from solitaire_env._families.tableau import check_tableau_rules
from solitaire_env._jit.declare import Flag, Int16, Int32, Int64, kernel, record_dtype
from solitaire_env._jit.lanes import bits_of, lanes_of, rearranger
from solitaire_env._plumbing.arrays import Array
from solitaire_env._plumbing.errors import SolitaireError

TALON = WASTE  # as a list: the waste from its bottom, and then the stock in the order of drawing
UNLIMITED = ROW = 0  # in place of a number of passes, and of cards in a draw
ALL_CARDS = (1 << 52) - 1
LIST_LANES = 32


class PackedRules(ListRules, Protocol):
    fills_empty: Int64  # a bit for each card that an empty pile takes, if Aces are the base
    reserve: Int16  # as dealt, if it is a list
    open_cards: Int16
    draw: Int16
    passes: Int16
    refill: Annotated[Array, np.int16, 3]  # places, and then zeros
    refills_from_talon: Flag
    hides_reserve: Flag
    takebacks: Flag
    draw_over_empty: Flag
    kings_under: Flag
    aces_home: Flag
    first_card_home: Flag
    splits_only_for_home: Flag  # whether a run need be split only to let the card beneath go home
    has_one_host: Flag  # for each card, in one deck whose runs all start from a King


class State(Protocol):
    """A position. Its lists are the piles, the TALON and the RESERVE. An unseen card has FACE_DOWN added."""

    redeals: Int32
    home: Int16
    turning: Int16  # one more than the list whose top card awaits `turn_up`, or 0
    base: Int16
    waste_size: Int16
    starts: Annotated[Array, np.int16, LIST_LANES]
    cards: Annotated[Array, np.int8, MAX_CARDS + AT_ONCE]  # with zeros after the last
    singles: Annotated[Array, np.int8, CARD_LANES]  # the cells, and then an open reserve; NO_CARD where there is none
    copies_home: Annotated[Array, np.int8, CARD_LANES]
    unseen: Annotated[Array, np.int8, 52]


PACKED_RULES, STATE = record_dtype(PackedRules), record_dtype(State)


def check_rules(rules: Rules) -> None:
    if rules.reserve_is == "open" and not 1 <= rules.reserve <= MAX_OPEN:
        raise SolitaireError(f"an open reserve needs reserve to be from 1 to {MAX_OPEN} cards, not {rules.reserve}")
    draws_rows, refills_from_reserve = rules.draw == "row", "reserve" in rules.refill
    faults = {
        'home = "runs" cannot go with takebacks': rules.home == "runs" and rules.takebacks,
        'home = "runs" cannot go with start_home': rules.home == "runs" and rules.start_home,
        'draw = "row" leaves no waste, so it cannot go with more passes than 1': draws_rows and rules.passes != 1,
        'draw = "row" leaves no waste for refill to take from': draws_rows and "waste" in rules.refill,
        'draw_over_empty goes only with draw = "row"': rules.draw_over_empty and not draws_rows,
        'reserve_is = "hidden" needs a reserve': rules.reserve_is == "hidden" and not rules.reserve,
        "refill names the reserve, but there is none": refills_from_reserve and not rules.reserve,
        'reserve_is = "open" leaves no top card for refill to take': refills_from_reserve
        and rules.reserve_is == "open",
        "kings_under needs every card of the piles to be face up": rules.kings_under and "D" in "".join(rules.piles),
    }
    for fault in filter(faults.get, faults):
        raise SolitaireError(fault)
    check_tableau_rules(rules)


@functools.lru_cache(maxsize=256)
def pack_rules(rules: Rules) -> Array:
    """A one-record array of `PackedRules`, shared between callers."""
    records = np.zeros(1, PACKED_RULES)
    pack_list_rules(rules, packed := records[0])
    packed["fills_empty"] = {"anything": ALL_CARDS, "king": 0xF << 48, "nothing": 0}[str(rules.empty)]
    packed["open_cards" if rules.reserve_is == "open" else "reserve"] = rules.reserve
    packed["draw"] = ROW if rules.draw == "row" else rules.draw
    packed["passes"] = UNLIMITED if rules.passes == "unlimited" else rules.passes
    places = {"reserve": RESERVE, "waste": WASTE, "stock": STOCK}
    packed["refill"][: len(rules.refill)] = [places[source] for source in rules.refill]
    packed["refills_from_talon"] = bool({"waste", "stock"} & {*rules.refill})
    packed["hides_reserve"], packed["takebacks"] = rules.reserve_is == "hidden", rules.takebacks
    packed["draw_over_empty"], packed["kings_under"] = rules.draw_over_empty, rules.kings_under
    packed["aces_home"], packed["first_card_home"] = rules.start_home == "aces", rules.start_home == "first-card"
    has_twins = rules.build != "other-suit" and not rules.wrap and not packed["suits_matter"]  # hosts that are alike
    packed["splits_only_for_home"] = rules.moves == "runs" and has_twins
    is_one_of_a_kind = (rules.decks, rules.suits, rules.build, rules.wrap) == (1, 4, "same-suit", False)
    packed["has_one_host"] = is_one_of_a_kind and rules.start_home != "first-card"
    return records


@kernel
def base_of(state: State) -> int:
    return state.base


@kernel
def single_of(place: int) -> int:
    """Where a cell or a card of an open reserve is in `singles`."""
    return place - CELL if place < OPEN else place - OPEN + MAX_CELLS


@kernel
def place_of_single(single: int) -> int:
    return CELL + single if single < MAX_CELLS else OPEN + single - MAX_CELLS


@kernel
def held_singles(state: State) -> int:
    """A bit for each of `singles` that has a card."""
    return bits_of(lanes_of(state.singles) >= 0)


@kernel
def stock_size(state: State) -> int:
    return size_of(state, TALON) - state.waste_size


@kernel
def talon_card(state: State, index: int) -> int:
    return state.cards[state.starts[TALON] + index]


@kernel
def has_rows_left(state: State, rules: PackedRules) -> bool:
    return rules.draw == ROW and size_of(state, TALON) > 0


@kernel
def is_cycling(state: State, rules: PackedRules) -> bool:
    """Whether the stock has all been seen and has no last pass, so that draws and redeals cost nothing."""
    return rules.passes == UNLIMITED and (stock_size(state) == 0 or talon_card(state, state.waste_size) < FACE_DOWN)


@kernel
def draws_left(state: State, rules: PackedRules) -> int:
    """The cards that are still to be drawn, in this pass and in up to two more. A pass that is free counts for none."""
    if rules.passes == UNLIMITED:
        return 0 if is_cycling(state, rules) else stock_size(state)
    return stock_size(state) + min(rules.passes - 1 - state.redeals, 2) * size_of(state, TALON)


@kernel
def can_surface(state: State, rules: PackedRules, waste_size: int) -> bool:
    """Whether cycling through the stock can leave the waste at this size."""
    ahead = waste_size - state.waste_size
    return waste_size == size_of(state, TALON) or waste_size % rules.draw == 0 or (ahead >= 0 == ahead % rules.draw)


@kernel
def refill_source(state: State, rules: PackedRules) -> int:
    """The place that would refill a pile, or 0."""
    for place in rules.refill:
        size = stock_size(state) if place == STOCK else state.waste_size if place == WASTE else size_of(state, RESERVE)
        if place and size:
            return place
    return 0


@kernel
def is_settled(state: State, rules: PackedRules) -> bool:
    """Whether no row and no refill is to come, so that piles change only by the cards that are moved to them."""
    may_refill = refill_source(state, rules) != 0 or (rules.refills_from_talon and size_of(state, TALON) > 0)
    return not may_refill and not has_rows_left(state, rules)


@kernel
def order_of(state: State, card: int) -> int:
    return above_base(card, state.base)


@kernel
def ranks_up(cards: int, ranks: int) -> int:
    """A set of cards, with a bit for each, moved so many ranks higher: from 0 to 13, going on from King to Ace."""
    return (cards & ALL_CARDS >> 4 * ranks) << 4 * ranks | cards >> 52 - 4 * ranks


@kernel
def fillers(state: State, rules: PackedRules) -> int:
    """The cards that an empty pile takes."""
    return ranks_up(rules.fills_empty, state.base)


_of_rank_below, _of_rank_above = (
    rearranger([(card + shift) % 52 if card < 52 else -1 for card in range(CARD_LANES)]) for shift in (-4, 4)
)


@kernel
def wanted_cards(state: State, rules: PackedRules) -> int:
    """Those that a foundation would take by themselves."""
    home, first = lanes_of(state.copies_home), ranks_up(0xF, state.base)
    wanted = bits_of(home < _of_rank_below(home)) & ~first | bits_of(home < rules.copies) & first
    return 0 if rules.runs_go_home else wanted & rules.in_pack


@kernel
def takeable_cards(state: State, rules: PackedRules) -> int:
    """The foundations' top cards, if they may be taken back."""
    home, last = lanes_of(state.copies_home), ranks_up(0xF << 48, state.base)
    return bits_of(home > _of_rank_above(home)) & ~last | bits_of(home > 0) & last if rules.takebacks else 0
