"""`observation="features"`: flat float32 in [0, 1], for a stock MLP."""

import numpy as np

from solitaire_env._core.cards import FACE_DOWN, rank_of
from solitaire_env._core.layout import (
    HIDDEN,
    RANK_AND_SUIT,
    Field,
    fractions,
    side_by_side,
    write_hidden_features,
    write_mask_features,
)
from solitaire_env._core.rules import Rules
from solitaire_env._core.state import MAX_DECKS
from solitaire_env._families.talon.cards import list_hidden
from solitaire_env._families.talon.state import (
    CLUBS,
    UNLIMITED,
    PackedRules,
    State,
    buried_card,
    foundation_height,
    highest,
    lowest,
    reserve_card,
    stock_is_known,
    stock_size,
    takes,
    wanted_cards,
    waste_card,
)
from solitaire_env._jit.declare import kernel, vectorised
from solitaire_env._jit.intrinsics import clear, count_bits, scratch, write_row
from solitaire_env._jit.lanes import as_float32, lanes_of, write_lanes
from solitaire_env._plumbing.arrays import Array

_CARD_COLUMNS = ("rank", "clubs", "diamonds", "hearts", "spades", "gap", "fits")
_PILE_COLUMNS = (
    *(f"top_{column}" for column in _CARD_COLUMNS),
    *("base_rank", "base_fits", "run_length", "face_down", "buried", "beneath_rank", "beneath_fits"),
)
_COUNT_COLUMNS = ("stock", "waste", "reserve", "home", "face_down", "redeals_left")
_CARD, _PILE, _COUNTS = len(_CARD_COLUMNS), len(_PILE_COLUMNS), len(_COUNT_COLUMNS)
_WASTE_SHOWN, _RESERVE_SHOWN, _STOCK_SHOWN = 4, 3, 3
_MOST_STACK_COLUMNS = (_WASTE_SHOWN + _RESERVE_SHOWN + _STOCK_SHOWN) * _CARD + 13
_EIGHTHS, _THIRTEENTHS = map(fractions, (8, 13))
_SHARES = np.array([fractions(4 * max(decks, 1))[: 4 * MAX_DECKS + 1] for decks in range(MAX_DECKS + 1)])  # of a rank
_EVEN_RANKS = 0x01010101010101
_SUIT_UP_TO = np.array([CLUBS << card % 4 & (2 << card) - 1 for card in range(52)])
# Two columns are looked up at once: by a card, which gives zeros if face down, or by 4 times a gap; and by its fit.
_RANK_AND_FIT, _GAP_AND_FIT = np.zeros((2, 2 * (FACE_DOWN + 52), 2), np.float32)
_RANK_AND_FIT[: 2 * 52] = [(_THIRTEENTHS[card // 4 + 1], fits) for card in range(52) for fits in (0, 1)]
_GAP_AND_FIT[: 2 * 52] = [(_THIRTEENTHS[distance // 4], fits) for distance in range(52) for fits in (0, 1)]


def feature_fields(rules: Rules, actions: int, peek: bool) -> dict[str, Field]:
    """`observe_features` writes these in this order."""
    shows_stock = peek or rules.passes != 1
    return side_by_side(
        [
            ("piles", (len(rules.piles), _PILE), 1, _PILE_COLUMNS, "each pile's top card, run and buried cards"),
            ("waste", (_WASTE_SHOWN, _CARD), 1, _CARD_COLUMNS, "the waste's top cards, top first"),
            ("reserve", (_RESERVE_SHOWN * bool(rules.reserve), _CARD), 1, _CARD_COLUMNS, "the reserve's top cards"),
            ("stock", (_STOCK_SHOWN * shows_stock, _CARD), 1, _CARD_COLUMNS, "the next cards to be drawn, once known"),
            ("waste_rank", (13,), 1, (), "the rank of the waste's top card, one-hot"),
            ("foundations", (4, rules.decks), 1, (), "each suit's heights, highest first"),
            ("counts", (_COUNTS,), 1, _COUNT_COLUMNS, "places' shares of the cards; the share of redeals left"),
            ("run_ranks", (13,), 1, (), "the share of each rank's cards that lie in runs"),
            ("unseen", (13, 4), 1, (), "the share of each card's copies not yet seen"),
            ("action_mask", (actions,), 1, (), "1 for each legal action"),
            ("peek", (rules.cards * peek, 3), 1, ("rank", "suit", "pile"), "the stock, then buried cards; top first"),
        ]
    )


@kernel
def observe_features(state: State, rules: PackedRules, peek: bool, mask: Array, out: Array) -> None:
    clear(out[: rules.piles * _PILE + _MOST_STACK_COLUMNS])  # the later fields are always written whole
    wanted = wanted_cards(state, rules)
    fits = 0
    for pile in range(rules.piles):
        fits |= takes(state, rules, pile)

    # A byte for each rank counts its cards in runs, the even ranks in one word and the odd in another.
    even_ranks = odd_ranks = 0
    for pile in range(rules.piles):
        run, buried, at = state.run[pile], state.buried[pile], pile * _PILE + _CARD
        if run == 0:
            continue
        _write_card(out, pile * _PILE, lowest(run), wanted, fits)
        _write_rank_and_fit(out, at, highest(run), fits)
        out[at + 2] = _THIRTEENTHS[count_bits(run)]
        if buried:
            out[at + 3], out[at + 4] = _EIGHTHS[state.buried_face_down[pile]], _EIGHTHS[buried]
            _write_rank_and_fit(out, at + 5, buried_card(state, pile, 0) & ~(FACE_DOWN * int(peek)), fits)
        as_clubs = run + 7 * CLUBS >> 3  # with one card of a rank at most, adding 7 carries it to the rank's last bit
        even_ranks += as_clubs & _EVEN_RANKS
        odd_ranks += as_clubs >> 4 & _EVEN_RANKS
    at = rules.piles * _PILE

    for depth in range(min(state.waste_size, _WASTE_SHOWN)):
        _write_card(out, at + depth * _CARD, waste_card(state, depth), wanted, fits)
    at += _WASTE_SHOWN * _CARD
    if rules.reserve:
        for depth in range(min(state.reserve_size, _RESERVE_SHOWN)):
            _write_card(out, at + depth * _CARD, reserve_card(state, depth), wanted, fits)
        at += _RESERVE_SHOWN * _CARD
    if peek or rules.passes != 1:
        if peek or stock_is_known(state):
            for depth in range(min(stock_size(state), _STOCK_SHOWN)):
                _write_card(out, at + depth * _CARD, state.cards[state.waste_size + depth], wanted, fits)
        at += _STOCK_SHOWN * _CARD
    if state.waste_size:
        out[at + rank_of(waste_card(state, 0))] = 1
    at += 13

    for deck in range(rules.decks):
        _write_heights(state, rules.decks, deck, out, at)
    at += 4 * rules.decks
    _write_counts(state, rules, out, at)
    at += _COUNTS
    _write_run_ranks(even_ranks, odd_ranks, rules.decks, out, at)
    at += 13
    write_lanes(out, at, as_float32(lanes_of(state.unseen)) / rules.decks)
    at += 52
    write_mask_features(mask, out, at)
    if peek:
        hidden = scratch(HIDDEN)
        write_hidden_features(hidden, list_hidden(state, rules, hidden), rules.piles, out[at + len(mask) :])


@kernel
def _write_card(out: Array, at: int, card: int, wanted: int, fits: int) -> None:
    write_row(out, at, RANK_AND_SUIT, card)
    write_row(out, at + 5, _GAP_AND_FIT, 2 * (card - highest(wanted & _SUIT_UP_TO[card])) + (fits >> card & 1))


@kernel
def _write_rank_and_fit(out: Array, at: int, card: int, fits: int) -> None:
    write_row(out, at, _RANK_AND_FIT, 2 * card + (fits >> (card & FACE_DOWN - 1) & 1))


@kernel
@vectorised
def _write_heights(state: State, decks: int, deck: int, out: Array, at: int) -> None:
    for suit in range(4):
        out[at + suit * decks + deck] = _THIRTEENTHS[foundation_height(state, suit, deck)]


@kernel
@vectorised
def _write_run_ranks(even_ranks: int, odd_ranks: int, decks: int, out: Array, at: int) -> None:
    for rank in range(13):
        out[at + rank] = _SHARES[decks, (odd_ranks if rank & 1 else even_ranks) >> (rank >> 1) * 8 & 0xFF]


@kernel
def _write_counts(state: State, rules: PackedRules, out: Array, at: int) -> None:
    per_card = 1 / rules.cards
    out[at] = stock_size(state) * per_card
    out[at + 1] = state.waste_size * per_card
    out[at + 2] = state.reserve_size * per_card
    out[at + 3] = state.home * per_card
    out[at + 4] = state.face_down * per_card
    out[at + 5] = 1 if rules.passes == UNLIMITED else (rules.passes - 1 - state.redeals) / max(1, rules.passes - 1)
