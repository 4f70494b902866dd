"""`observation="features"`: flat float32 in [0, 1], for a stock MLP."""

import numpy as np

from solitaire_env._engine.cardsets import CLUBS, highest, lowest, rank_of, suit_of
from solitaire_env._engine.intrinsics import clear, count_bits
from solitaire_env._engine.jit import Array, kernel
from solitaire_env._engine.state import (
    FACE_DOWN,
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
from solitaire_env._envs.actions import action_of
from solitaire_env._envs.fields import Field, side_by_side
from solitaire_env._envs.slot import Setup
from solitaire_env._rules import Rules

_CARD_COLUMNS = ("rank", "clubs", "diamonds", "hearts", "spades", "gap", "fits")
_PILE_COLUMNS = (
    *(f"top_{column}" for column in _CARD_COLUMNS),
    *("base_rank", "base_fits", "run_length", "face_down", "buried", "beneath_rank", "beneath_fits"),
)
_COUNT_COLUMNS = ("stock", "waste", "reserve", "home", "face_down", "redeals_left")
_CARD, _PILE, _COUNTS = len(_CARD_COLUMNS), len(_PILE_COLUMNS), len(_COUNT_COLUMNS)
_WASTE_SHOWN, _RESERVE_SHOWN, _STOCK_SHOWN = 4, 3, 3
_THIRTEENTH = np.float32(1 / 13 - 1e-8)  # so that 13 of them never round above 1
_EIGHTH = np.float32(1 / 8)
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
def observe_features(state: State, setup: Setup, offers: Array, actions: int, out: Array) -> None:
    rules = setup.rules
    clear(out)
    wanted = wanted_cards(state, rules)
    fits = 0
    for pile in range(rules.piles):
        fits |= takes(state, rules, pile)

    # A byte for each rank counts its cards in runs, the even ranks in one word and the odd in another.
    even_ranks = odd_ranks = 0
    for pile in range(rules.piles):
        run = state.run[pile]
        if run == 0:
            continue
        row = out[pile * _PILE :]
        _write_card(row, lowest(run), wanted, fits)
        row[_CARD] = (rank_of(highest(run)) + 1) * _THIRTEENTH
        row[_CARD + 1] = fits >> highest(run) & 1
        row[_CARD + 2] = count_bits(run) * _THIRTEENTH
        if state.buried[pile]:
            row[_CARD + 3] = min(state.buried_face_down[pile], 8) * _EIGHTH
            row[_CARD + 4] = min(state.buried[pile], 8) * _EIGHTH
            beneath = buried_card(state, pile, 0)
            shown = int(beneath < FACE_DOWN or setup.peek)
            row[_CARD + 5] = shown * (rank_of(beneath % FACE_DOWN) + 1) * _THIRTEENTH
            row[_CARD + 6] = shown & fits >> beneath % FACE_DOWN
        ranks = (run | run >> 1 | run >> 2 | run >> 3) & CLUBS
        even_ranks += ranks & _EVEN_RANKS
        odd_ranks += ranks >> 4 & _EVEN_RANKS
    out = out[rules.piles * _PILE :]

    for depth in range(min(state.waste_size, _WASTE_SHOWN)):
        _write_card(out[depth * _CARD :], waste_card(state, depth), wanted, fits)
    out = out[_WASTE_SHOWN * _CARD :]
    if rules.reserve:
        for depth in range(min(state.reserve_size, _RESERVE_SHOWN)):
            _write_card(out[depth * _CARD :], reserve_card(state, depth), wanted, fits)
        out = out[_RESERVE_SHOWN * _CARD :]
    if setup.peek or rules.passes != 1:
        if setup.peek or stock_is_known(state):
            for depth in range(min(stock_size(state), _STOCK_SHOWN)):
                _write_card(out[depth * _CARD :], state.cards[state.waste_size + depth], wanted, fits)
        out = out[_STOCK_SHOWN * _CARD :]
    if state.waste_size:
        out[rank_of(waste_card(state, 0))] = 1
    out = out[13:]

    for suit in range(4):
        for deck in range(rules.decks):
            out[suit * rules.decks + deck] = foundation_height(state, suit, deck) * _THIRTEENTH
    out = out[4 * rules.decks :]
    _write_counts(state, rules, out)
    out = out[_COUNTS:]

    per_copy = np.float32(1) / np.float32(rules.decks)
    for rank in range(13):
        out[rank] = np.float32((odd_ranks if rank & 1 else even_ranks) >> (rank >> 1) * 8 & 0xFF) * per_copy / 4
    out = out[13:]
    for card in range(52):
        out[card] = np.float32(state.unseen[card]) * per_copy
    out = out[52:]
    for offer in offers:
        out[action_of(offer)] = 1
    if setup.peek:
        _write_hidden(state, rules, out[actions:])


@kernel
def _write_card(out: Array, card: int, wanted: int, fits: int) -> None:
    out[0] = (rank_of(card) + 1) * _THIRTEENTH
    out[1 + suit_of(card)] = 1
    out[5] = gap_of(wanted, card) * _THIRTEENTH
    out[6] = fits >> card & 1


@kernel
def _write_counts(state: State, rules: PackedRules, out: Array) -> None:
    per_card = 1 / (52 * rules.decks)
    out[0] = stock_size(state) * per_card
    out[1] = state.waste_size * per_card
    out[2] = state.reserve_size * per_card
    out[3] = state.home * per_card
    out[4] = state.face_down * per_card
    out[5] = 1 if rules.passes == UNLIMITED else (rules.passes - 1 - state.redeals) / max(1, rules.passes - 1)


@kernel
def _write_hidden(state: State, rules: PackedRules, out: Array) -> None:
    for pile in range(-1, rules.piles):  # -1 is the stock
        for depth in range(stock_size(state) if pile < 0 else state.buried[pile]):
            card = state.cards[state.waste_size + depth] if pile < 0 else buried_card(state, pile, depth) % FACE_DOWN
            out[0] = (rank_of(card) + 1) * _THIRTEENTH
            out[1] = (suit_of(card) + 1) / 4
            out[2] = (pile + 1) / rules.piles
            out = out[3:]
