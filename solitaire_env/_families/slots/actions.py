"""The actions, which are one for each move in both action spaces, and `observation="actions"`, which describes them."""

import itertools

from solitaire_env._core.card_table import NO_LIMIT
from solitaire_env._core.cards import FACE_DOWN
from solitaire_env._core.layout import ActionList, Field, actions_observer, columns_dtype, side_by_side
from solitaire_env._core.moves import DRAW, REDEAL, is_pair, source_of, target_of, turns_stock
from solitaire_env._core.places import NO_SLOT, REMOVED, SLOT, STOCK, WASTE
from solitaire_env._core.rules import Rules
from solitaire_env._core.state import Recent
from solitaire_env._families.slots.moves import shift_cards
from solitaire_env._families.slots.state import PackedRules, State, next_open, redeals_left, slots_of, top_rank
from solitaire_env._families.slots.survey import RANK, RANK_HIGHS, SURVEY, Survey, partners_buried, run_of, take_survey
from solitaire_env._jit.declare import kernel
from solitaire_env._jit.intrinsics import copy_record, count_bits, record_at, scratch_like
from solitaire_env._plumbing.arrays import Array
from solitaire_env._seam.environment import list_hidden, remember_exactly

# Each group maps its columns, in order, to their highest values.
_COUNTS = {"left": 52, "stock": 24, "waste": 24, "redeals_left": 2}
_MOVE = dict.fromkeys(["legal", "draw", "redeal", "from_stock", "from_waste"], 1)
_MOVE |= {"slots_cleared": 2, "turns_up": 4, "opens": 4, "run": RANK_HIGHS["run"], "open_ranks": 13, "useful_spare": 32}
_CARD = {"rank": 13, "buries": 12, "partners_buried": 3} | RANK_HIGHS
_CARDS = ("source", "target", "opened", "also_opened")
_ROW = _MOVE | {f"{card}_{name}": high for card in _CARDS for name, high in _CARD.items()}
_MOVE_COLUMNS, _MOVE_SIZE, _CARD_SIZE, _RANK_SIZE = columns_dtype(_MOVE), len(_MOVE), len(_CARD), len(RANK_HIGHS)


def number_actions(rules: Rules, space: str) -> ActionList:
    numbered, slots = ActionList(), range(SLOT, SLOT + len(slots_of(rules.layout)))
    numbered.add("draw", STOCK, WASTE)
    places, home = ([*slots, STOCK, WASTE], REMOVED) if rules.remove == "pairs" else ([*slots], WASTE)
    for place in places:
        numbered.add("home", place, home)
    if rules.remove == "pairs":
        numbered.add("redeal", WASTE, STOCK)
        for source, target in itertools.combinations(places, 2):
            numbered.add("pair", source, target)
    return numbered


@kernel
def remember_position(state: State, rules: PackedRules, recent: Recent, move: int) -> None:
    if rules.passes == NO_LIMIT:  # or else no position can come again
        remember_exactly(state, rules, recent)


def action_fields(rules: Rules, actions: int, peek: bool) -> dict[str, Field]:
    return side_by_side(
        [
            ("counts", (4,), (*_COUNTS.values(),), (*_COUNTS,), "the cards in each place, and the redeals left"),
            ("ranks", (13, _RANK_SIZE), (*RANK_HIGHS.values(),), (*RANK_HIGHS,), "where each rank's cards are"),
            ("actions", (actions, len(_ROW)), (*_ROW.values(),), (*_ROW,), "a row for each action; zeros if illegal"),
            ("peek", (rules.cards * peek, 2), (13, 4), ("rank", "suit"), "face-down cards, then the unseen stock"),
        ]
    )


@kernel
def _write_summary(state: State, rules: PackedRules, survey: Survey, out: Array) -> None:
    take_survey(state, rules, survey, True)
    out[0], out[1], out[2] = min(survey.left, 127), min(state.stock_size, 127), min(state.waste_size, 127)
    out[3] = redeals_left(state, rules)
    for rank in range(13):
        copy_record(record_at(RANK, out, 4 + rank * _RANK_SIZE), survey.ranks[rank])


@kernel
def _write_row(state: State, rules: PackedRules, peek: bool, survey: Survey, move: int, out: Array) -> None:
    row, after, cards = record_at(_MOVE_COLUMNS, out, 0), scratch_like(state), out[_MOVE_SIZE:]
    row.legal, row.draw, row.redeal = 1, move == DRAW, move == REDEAL
    copy_record(after, state)
    if not turns_stock(move):
        for index in range(2 if is_pair(move) else 1):
            place = target_of(move) if index else source_of(move)
            row.from_stock, row.from_waste = row.from_stock | (place == STOCK), row.from_waste | (place == WASTE)
            row.slots_cleared += int(place >= SLOT)
            _write_card(state, rules, survey, place, cards[index * _CARD_SIZE :])
        row.run = run_of(state, rules, source_of(move) - SLOT)
        shift_cards(after, rules, move)  # which leaves unseen whatever it uncovers
    open_ranks, wanted, slot = 0, 0, next_open(after, NO_SLOT)
    while slot != NO_SLOT:
        if state.slots[slot] >= FACE_DOWN:
            row.turns_up += 1
        else:
            rank = top_rank(state, SLOT + slot)
            open_ranks, wanted = open_ranks | 1 << rank, wanted | rules.partner_bits[rank]
            if state.covering[slot]:
                _write_card(state, rules, survey, SLOT + slot, cards[(2 + min(row.opens, 1)) * _CARD_SIZE :])
                row.opens += 1
        slot = next_open(after, slot)
    row.open_ranks = count_bits(open_ranks)
    for rank in range(13):  # the spare cards that would let an open one play
        row.useful_spare = min(row.useful_spare + survey.ranks[rank].spare * (wanted >> rank & 1), 127)


@kernel
def _write_card(state: State, rules: PackedRules, survey: Survey, place: int, out: Array) -> None:
    rank, slot = top_rank(state, place), place - SLOT
    out[0] = rank + 1
    out[1] = count_bits(rules.buries[slot, 0]) + count_bits(rules.buries[slot, 1]) if place >= SLOT else 0
    out[2] = partners_buried(survey, rules, slot, rank) if place >= SLOT else 0
    copy_record(record_at(RANK, out, 3), survey.ranks[rank])


_HIGHS = [*_COUNTS.values(), *[*RANK_HIGHS.values()] * 13]
observe_actions = actions_observer(SURVEY, _write_summary, _write_row, list_hidden, _HIGHS, [*_ROW.values()])
