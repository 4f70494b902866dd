"""`observation="features"`: flat float32 in [0, 1], for a stock MLP."""

from solitaire_env._core.cards import rank_of, suit_of
from solitaire_env._core.layout import Field, side_by_side
from solitaire_env._core.observing import HIDDEN, write_hidden_features
from solitaire_env._core.rules import Rules
from solitaire_env._core.state import FACE_DOWN
from solitaire_env._families.piles.hidden import list_hidden
from solitaire_env._families.piles.state import NO_CARD, PackedRules, State, card_at, size_of
from solitaire_env._families.piles.survey import SURVEY, Survey, fit_among, take_survey
from solitaire_env._jit.declare import kernel
from solitaire_env._jit.intrinsics import scratch
from solitaire_env._plumbing.arrays import Array

_CARD_COLUMNS = ("rank", "clubs", "diamonds", "hearts", "spades", "gap", "fits")
_PILE_COLUMNS = (
    *(f"{card}_{column}" for card in ("top", "base", "beneath") for column in _CARD_COLUMNS),
    *("run_length", "face_down", "size", "breaks", "off_suit"),
)
_COUNT_COLUMNS = ("stock", "home", "face_down", "empty_piles", "free_cells")
_CARD, _PILE, _COUNTS = len(_CARD_COLUMNS), len(_PILE_COLUMNS), len(_COUNT_COLUMNS)


def feature_fields(rules: Rules, actions: int, peek: bool) -> dict[str, Field]:
    """`observe_features` writes these in this order."""
    piles = "each pile's top card, the base of its top run, the card beneath that, and its counts"
    return side_by_side(
        [
            ("piles", (len(rules.piles), _PILE), 1, _PILE_COLUMNS, piles),
            ("cells", (rules.cells, _CARD), 1, _CARD_COLUMNS, "each cell's card"),
            (
                "counts",
                (_COUNTS,),
                1,
                _COUNT_COLUMNS,
                "places' shares of the cards, and the shares that are free",
            ),
            ("home", (13, 4), 1, (), "the share of each card's copies that are home"),
            ("nearness", (13, 4), 1, (), "for each card's nearest copy in sight: 1 on top, and 1/16 less a card on it"),
            ("unseen", (13, 4), 1, (), "the share of each card's copies not yet seen"),
            ("action_mask", (actions,), 1, (), "1 for each legal action"),
            ("peek", (rules.cards * peek, 3), 1, ("rank", "suit", "pile"), "the stock, then face-down cards, top down"),
        ]
    )


@kernel
def observe_features(state: State, rules: PackedRules, peek: bool, mask: Array, out: Array) -> None:
    survey = scratch(SURVEY)
    take_survey(state, rules, survey)
    for pile in range(rules.piles):
        at, size, run = pile * _PILE, size_of(state, pile), survey.run[pile]
        if size:
            _write_card(rules, survey, card_at(state, pile, 0), out, at)
            _write_card(rules, survey, card_at(state, pile, run - 1), out, at + _CARD)
            if run < size and (peek or card_at(state, pile, run) < FACE_DOWN):
                _write_card(rules, survey, card_at(state, pile, run) % FACE_DOWN, out, at + 2 * _CARD)
            flaws = (survey.breaks[pile] / 8, survey.off_suit[pile] / 8)
            counts = (run / 13, survey.face_down[pile] / 8, size / 32, flaws[0], flaws[1])
            for index in range(len(counts)):
                out[at + 3 * _CARD + index] = min(counts[index], 1)
    at = rules.piles * _PILE
    for cell in range(rules.cells):
        if state.cells[cell] != NO_CARD:
            _write_card(rules, survey, state.cells[cell], out, at + cell * _CARD)
    at += rules.cells * _CARD

    out[at], out[at + 1] = state.stock_size / rules.cards, state.home / rules.cards
    out[at + 2] = state.face_down / rules.cards
    out[at + 3], out[at + 4] = survey.empty_piles / rules.piles, survey.free_cells / max(rules.cells, 1)
    at += _COUNTS
    for card in range(52):
        out[at + card] = state.copies_home[card] / rules.copies
        out[at + 52 + card] = max(16 - survey.depth[card], 0) / 16
        out[at + 104 + card] = state.unseen[card] / rules.copies
    at += 3 * 52
    for action in range(len(mask)):
        out[at + action] = mask[action]
    if peek:
        hidden = scratch(HIDDEN)
        write_hidden_features(hidden, list_hidden(state, rules, hidden), rules.piles, out[at + len(mask) :])


@kernel
def _write_card(rules: PackedRules, survey: Survey, card: int, out: Array, at: int) -> None:
    out[at] = (rank_of(card) + 1) / 13
    out[at + 1 + suit_of(card)] = 1
    out[at + 5] = survey.gap[card] / 13
    out[at + 6] = fit_among(rules, card, survey.tops) / 2
