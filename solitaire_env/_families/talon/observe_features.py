"""`observation="features"`: flat float32 in [0, 1], for a stock MLP."""

import numpy as np

from solitaire_env._core.cards import rank_of, suit_of
from solitaire_env._core.layout import Field, side_by_side
from solitaire_env._core.observing import HIDDEN, fractions, write_hidden_features, write_mask_features
from solitaire_env._core.rules import Rules
from solitaire_env._core.state import FACE_DOWN, MAX_DECKS
from solitaire_env._families.talon.cardsets import CLUBS, highest, lowest
from solitaire_env._families.talon.hidden import list_hidden
from solitaire_env._families.talon.state import (
    UNLIMITED,
    PackedRules,
    State,
    buried_card,
    foundation_height,
    gap_of,
    reserve_card,
    stock_is_known,
    stock_size,
    takes,
    wanted_cards,
    waste_card,
)
from solitaire_env._jit.declare import kernel
from solitaire_env._jit.intrinsics import count_bits, scratch
from solitaire_env._jit.lanes import write_shares
from solitaire_env._plumbing.arrays import Array

_CARD_COLUMNS = ("rank", "clubs", "diamonds", "hearts", "spades", "gap", "fits")
_PILE_COLUMNS = (
    *(f"top_{column}" for column in _CARD_COLUMNS),
    *("base_rank", "base_fits", "run_length", "face_down", "buried", "beneath_rank", "beneath_fits"),
)
_COUNT_COLUMNS = ("stock", "waste", "reserve", "home", "face_down", "redeals_left")
_CARD, _PILE, _COUNTS = len(_CARD_COLUMNS), len(_PILE_COLUMNS), len(_COUNT_COLUMNS)
_WASTE_SHOWN, _RESERVE_SHOWN, _STOCK_SHOWN = 4, 3, 3
_BITS, _EIGHTHS, _THIRTEENTHS = map(fractions, (1, 8, 13))
_SHARES = np.array([fractions(4 * max(decks, 1))[: 4 * MAX_DECKS + 1] for decks in range(MAX_DECKS + 1)])  # of a rank
_EVEN_RANKS = 0x01010101010101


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
    wanted = wanted_cards(state, rules)
    fits = 0
    for pile in range(rules.piles):
        fits |= takes(state, rules, pile)

    # A byte for each rank counts its cards in runs, the even ranks in one word and the odd in another.
    even_ranks = odd_ranks = 0
    for pile in range(rules.piles):
        run, at = state.run[pile], pile * _PILE + _CARD
        if run == 0:
            continue
        _write_card(out, pile * _PILE, lowest(run), wanted, fits)
        out[at] = _THIRTEENTHS[rank_of(highest(run)) + 1]
        out[at + 1] = _BITS[fits >> highest(run) & 1]
        out[at + 2] = _THIRTEENTHS[count_bits(run)]
        if state.buried[pile]:
            out[at + 3] = _EIGHTHS[state.buried_face_down[pile]]
            out[at + 4] = _EIGHTHS[state.buried[pile]]
            beneath = buried_card(state, pile, 0)
            shown = int(beneath < FACE_DOWN) | int(peek)
            beneath &= FACE_DOWN - 1
            out[at + 5] = _THIRTEENTHS[shown * (rank_of(beneath) + 1)]
            out[at + 6] = _BITS[shown & fits >> beneath]
        ranks = (run | run >> 1 | run >> 2 | run >> 3) & CLUBS
        even_ranks += ranks & _EVEN_RANKS
        odd_ranks += ranks >> 4 & _EVEN_RANKS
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
        for suit in range(4):
            out[at + suit * rules.decks + deck] = _THIRTEENTHS[foundation_height(state, suit, deck)]
    at += 4 * rules.decks
    _write_counts(state, rules, out, at)
    at += _COUNTS

    for rank in range(13):
        out[at + rank] = _SHARES[rules.decks, (odd_ranks if rank & 1 else even_ranks) >> (rank >> 1) * 8 & 0xFF]
    at += 13
    write_shares(out, at, state.unseen, rules.decks)
    at += 52
    write_mask_features(mask, out, at)
    if peek:
        hidden = scratch(HIDDEN)
        write_hidden_features(hidden, list_hidden(state, rules, hidden), rules.piles, out[at + len(mask) :])


@kernel
def _write_card(out: Array, at: int, card: int, wanted: int, fits: int) -> None:
    out[at] = _THIRTEENTHS[rank_of(card) + 1]
    out[at + 1 + suit_of(card)] = 1
    out[at + 5] = _THIRTEENTHS[gap_of(wanted, card)]
    out[at + 6] = _BITS[fits >> card & 1]


@kernel
def _write_counts(state: State, rules: PackedRules, out: Array, at: int) -> None:
    per_card = 1 / rules.cards
    out[at] = stock_size(state) * per_card
    out[at + 1] = state.waste_size * per_card
    out[at + 2] = state.reserve_size * per_card
    out[at + 3] = state.home * per_card
    out[at + 4] = state.face_down * per_card
    out[at + 5] = 1 if rules.passes == UNLIMITED else (rules.passes - 1 - state.redeals) / max(1, rules.passes - 1)
