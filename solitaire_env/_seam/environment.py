"""Optional, for environments and the simulator: action numbers, masks, rewards, and two of the observations."""

import itertools

import numpy as np

from solitaire_env._core.card_table import CARD_COLUMNS, CARD_TABLE, card_fields, card_row
from solitaire_env._core.layout import (
    HIDDEN,
    ActionList,
    Field,
    Hidden,
    side_by_side,
    write_hidden_features,
    write_mask_features,
)
from solitaire_env._core.moves import DRAW, ActionNumbers, make_offer, source_of, target_of
from solitaire_env._core.places import HOMES, IN_RESERVE, IN_STOCK, STOCK, WASTE
from solitaire_env._core.rules import Rules
from solitaire_env._core.state import NO_PILE, RECENT_POSITIONS, AnyRules, AnyState, Recent, was_recent
from solitaire_env._jit.declare import kernel
from solitaire_env._jit.intrinsics import copy_record, scratch, scratch_like
from solitaire_env._plumbing.arrays import Array
from solitaire_env._plumbing.errors import SolitaireError
from solitaire_env._seam.dispatch import optional, optional_kernel, required_kernel
from solitaire_env._seam.moves import exact_key, list_progress, play_progress
from solitaire_env._seam.required import list_cards, list_moves, list_places

_CARD_SCALES = np.array([13, 4, 8, 127, 127, 1, 127], np.float32)  # at least each column's highest value


@optional
def number_actions(rules: Rules, space: str) -> ActionList:
    """Every action of "moves" or "progress". The default offers take the first to be the draw.

    The default has one for each source and target, so a family that can have two legal moves between the same places
    needs its own, and its own offers.
    """
    numbered, places = ActionList(), [place.number for place in list_places(rules)]
    numbered.add("draw", STOCK, WASTE)
    numbered.add("redeal", WASTE, STOCK)
    for source, target in itertools.permutations((place for place in places if place != STOCK), 2):
        numbered.add("home" if target in HOMES else "build", source, target)
    return numbered


@optional_kernel
def offer_moves(state: AnyState, rules: AnyRules, numbers: ActionNumbers, recent: Recent, offers: Array) -> int:
    """The offers of `actions="moves"`, without those that recreate a recent position, unless that would leave none."""
    return _offer(state, rules, numbers, recent, offers[: list_moves(state, rules, offers, False)])


@optional_kernel
def offer_progress(state: AnyState, rules: AnyRules, numbers: ActionNumbers, recent: Recent, offers: Array) -> int:
    """The offers of `actions="progress"`. A built-in family sees to it that any sequence of them ends."""
    return _offer(state, rules, numbers, recent, offers[: list_progress(state, rules, offers)])


@kernel
def _offer(state: AnyState, rules: AnyRules, numbers: ActionNumbers, recent: Recent, moves: Array) -> int:
    """Turn moves into offers. Repeats gather behind the others, in case nothing else is legal."""
    kept = 0
    for index in range(len(moves)):
        move = moves[index]
        moves[index] = moves[kept]
        moves[kept] = make_offer(0 if move == DRAW else numbers.first[source_of(move), target_of(move)], move)
        kept += int(recent.count == 0 or not is_repeat(state, rules, recent, move))
    return kept or len(moves)


@kernel
def is_repeat(state: AnyState, rules: AnyRules, recent: Recent, move: int) -> bool:
    """This does not peek, since a move that reveals a card is no repeat, whichever card that is."""
    after = scratch_like(state)
    copy_record(after, state)
    play_progress(after, rules, move)
    return was_recent(recent, exact_key(after, rules, False))


@optional_kernel
def remember_position(state: AnyState, rules: AnyRules, recent: Recent, move: int) -> None:
    """Note the position that this single move is about to leave. A family whose moves cannot be undone need not."""
    remember_exactly(state, rules, recent)


@kernel
def remember_exactly(state: AnyState, rules: AnyRules, recent: Recent) -> None:
    recent.keys[recent.count % RECENT_POSITIONS] = exact_key(state, rules, False)
    recent.count += 1


@optional_kernel
def remember_progress(state: AnyState, rules: AnyRules, recent: Recent, move: int) -> None:
    """Note whatever `offer_progress` needs to know of a move that is about to be played."""
    remember_position(state, rules, recent, move)


@optional_kernel
def shaped_score(state: AnyState, rules: AnyRules) -> int:
    """In cards. The shaped reward is the change in this, so no cycle of moves earns anything."""
    return state.home


@optional
def step_limit(rules: Rules) -> int:
    """Enough steps for any sensible win."""
    return 30 * rules.cards


@optional
def feature_fields(rules: Rules, actions: int, peek: bool) -> dict[str, Field]:
    """What `observe_features` writes, in order."""
    columns = tuple(card_fields(list_places(rules)))
    return side_by_side(
        [
            ("cards", (rules.cards, CARD_COLUMNS), 1, columns, 'the "cards" observation, scaled'),
            ("action_mask", (actions,), 1, (), "1 for each legal action"),
        ]
    )


@optional_kernel
def observe_features(state: AnyState, rules: AnyRules, peek: bool, mask: Array, out: Array) -> None:
    """Write all of `observation="features"`."""
    table, size = scratch(CARD_TABLE).values, rules.cards * CARD_COLUMNS
    list_cards(state, rules, peek, table)
    for index in range(size):
        out[index] = table[index] / _CARD_SCALES[index % CARD_COLUMNS]
    write_mask_features(mask, out, size)


@optional
def action_fields(rules: Rules, actions: int, peek: bool) -> dict[str, Field]:
    """What `observe_actions` writes, in order: a summary, a field "actions" with a row for each, and any "peek"."""
    raise SolitaireError(f'{rules.title} has no observation="actions": use "cards" or "features"')


@required_kernel
def observe_actions(
    state: AnyState,
    rules: AnyRules,
    peek: bool,
    offers: Array,
    packed: bool,
    summary: Array,
    rows: Array,
    hidden: Array,
) -> None:
    """Write `observation="actions"`, in a family that has `action_fields`. `actions_observer` makes such a kernel."""


# These follow from the required names, and are the same for every family.


@kernel
def list_hidden(state: AnyState, rules: AnyRules, hidden: Hidden) -> int:
    """The cards that peeking adds to an observation, in the order of the card table. Returns their count."""
    fair, whole, count = scratch(CARD_TABLE).values, scratch(CARD_TABLE).values, 0
    list_cards(state, rules, False, fair)
    list_cards(state, rules, True, whole)
    for row in range(rules.cards):
        card = card_row(whole, row)
        if card_row(fair, row).rank == 0:
            hidden.cards[count] = 4 * (card.rank - 1) + card.suit - 1
            hidden.piles[count] = NO_PILE if card.place == IN_STOCK or card.place == IN_RESERVE else card.pile
            count += 1
    return count


@kernel
def write_peek_features(state: AnyState, rules: AnyRules, piles: int, out: Array) -> None:
    hidden = scratch(HIDDEN)
    write_hidden_features(hidden, list_hidden(state, rules, hidden), piles, out)
