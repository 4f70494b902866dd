"""Writing `observation="tokens"`, for any family, from its card table and the single moves of its actions."""

from typing import Annotated, Protocol

import numpy as np

from solitaire_env._core.card_table import CARD_COLUMNS, CARD_TABLE, card_row
from solitaire_env._core.cards import rank_of, suit_of
from solitaire_env._core.moves import DRAW, action_of, is_pair, move_of, source_of, target_of, turns_stock
from solitaire_env._core.places import ANY_PILE, AT_HOME, FOUNDATION, IN_A_CELL, IN_TABLEAU, REMOVED, STOCK, WASTE
from solitaire_env._core.state import SPELLING
from solitaire_env._core.token_table import (
    ACTION_ROW,
    ALLOWANCE_SPENT,
    BUILDS,
    CARD_ROW,
    DRAWS,
    GOES_HOME,
    MAX_FIXED_ROWS,
    MAX_TOKENS,
    MOST_VALUE,
    PAIRS,
    PARKS,
    REDEALS,
    REDEALS_LEFT,
    TAKES_BACK,
    TOKEN,
    TOKEN_COLUMNS,
    Token,
    TokenPlan,
)
from solitaire_env._envs.episode import Episode, Setup
from solitaire_env._jit.declare import kernel, record_dtype, vectorised
from solitaire_env._jit.intrinsics import copy_record, record_at, scratch, scratch_like
from solitaire_env._jit.lanes import lanes_at, rearranger, write_lanes
from solitaire_env._plumbing.arrays import Array
from solitaire_env._seam.moves import as_written, base_of, spell_progress
from solitaire_env._seam.required import list_cards, shift_cards


class _Stacks(Protocol):
    """Where the cards lie, by their rows. Moves are followed here, since a state cannot tell two like cards apart."""

    top: Annotated[Array, np.int16, MAX_FIXED_ROWS]  # of each place; its own row while it is empty
    on: Annotated[Array, np.int16, MAX_TOKENS]


_STACKS = record_dtype(_Stacks)
_as_token = rearranger([-1, 2, -1, 0, 1, 5, 4, -1])  # a card table's place, rank, suit, face_up and depth


@kernel
def observe_tokens(episode: Episode, setup: Setup, offers: Array, packed: bool, table: Array, actions: Array) -> None:
    """Write into zeros. An offer's row of `actions` is the one for its action, or if `packed`, for its place."""
    stacks = scratch(_STACKS)
    _copy_fixed_rows(setup.tokens, table)
    _token(table, ALLOWANCE_SPENT).value = min(episode.recent.spent, MOST_VALUE)
    if setup.tokens.base_row:
        _token(table, setup.tokens.base_row).value = base_of(episode.state) + 1
    _write_cards(episode, setup, table, stacks)
    for index in range(len(offers)):
        action, move = _token(actions, index if packed else action_of(offers[index])), move_of(offers[index])
        action.type, action.value = ACTION_ROW, 1
        if turns_stock(move):
            stock, waste = setup.tokens.row_of_place[STOCK], setup.tokens.row_of_place[WASTE]
            action.kind, action.source = DRAWS if move == DRAW else REDEALS, stock
            action.target = waste if move == DRAW and waste else stock
        else:
            _write_move(episode, setup, table, stacks, move, action)


@kernel
def _token(table: Array, row: int) -> Token:
    return record_at(TOKEN, table, row * TOKEN_COLUMNS)


@kernel
@vectorised
def _copy_fixed_rows(plan: TokenPlan, table: Array) -> None:
    for index in range(plan.first_card * TOKEN_COLUMNS):
        table[index] = plan.fixed_rows[index]


@kernel
def _write_cards(episode: Episode, setup: Setup, table: Array, stacks: _Stacks) -> None:
    plan, cards = setup.tokens, scratch(CARD_TABLE).values
    list_cards(episode.state, setup.rules, setup.peek, cards)
    _token(table, REDEALS_LEFT).value = card_row(cards, 0).redeals_left
    for row in range(plan.first_card):
        stacks.top[row] = row
    first_card, removed, place, count = plan.first_card, plan.row_of_place[REMOVED], 0, 0
    for index in range(setup.rules.cards - 1, -1, -1):  # each place's cards come together, and so its bottom one first
        card, row = card_row(cards, index), first_card + index
        before, place = place, plan.row_of_code[card.place] + card.pile
        is_stacked = int(place == before)  # as a number, since the CPU would often guess a branch wrong
        count, on = count * is_stacked + 1, place + (row + 1 - place) * is_stacked * int(place != removed)
        write_lanes(table, row * TOKEN_COLUMNS, _as_token(lanes_at(cards, index * CARD_COLUMNS, 8)))
        token = _token(table, row)
        token.type, token.place, token.on, stacks.on[row] = CARD_ROW, place, on, on
        _token(table, place).value, stacks.top[place] = count, row
    stacks.top[removed] = removed  # those cards are in no order


@kernel
def _write_move(episode: Episode, setup: Setup, table: Array, start: _Stacks, move: int, action: Token) -> None:
    """Follow the single moves of a progress move as far as the one that it is named for."""
    plan, state, spelling = setup.tokens, scratch_like(episode.state), scratch(SPELLING)
    if not plan.moves_are_single:
        copy_record(state, episode.state)
        spell_progress(state, setup.rules, move, spelling)
        action.value, move = min(spelling.length, MOST_VALUE), spelling.moves[0] if spelling.length == 1 else move
    if action.value == 1:
        _write_single(plan, table, start, as_written(episode.state, move), action)
        return
    stacks, main = scratch(_STACKS), 0
    copy_record(stacks, start)
    copy_record(state, episode.state)
    while main < spelling.length - 1 and not _is_named_by(spelling.moves[main], move):
        _follow(plan, table, stacks, as_written(state, spelling.moves[main]))
        shift_cards(state, setup.rules, spelling.moves[main])
        main += 1
    _write_single(plan, table, stacks, as_written(state, spelling.moves[main]), action)


@kernel
def _write_single(plan: TokenPlan, table: Array, stacks: _Stacks, written: int, action: Token) -> None:
    source, lead, target = _ends_of(plan, table, stacks, written)
    action.source, action.target, landing = lead, stacks.top[target], _token(table, target).kind
    if is_pair(written):
        action.kind = PAIRS
    elif _token(table, source).kind == AT_HOME:
        action.kind = TAKES_BACK
    else:
        action.kind = BUILDS if landing == IN_TABLEAU else PARKS if landing == IN_A_CELL else GOES_HOME


@kernel
def _is_named_by(single: int, move: int) -> bool:
    same_source = source_of(move) == ANY_PILE or source_of(move) == source_of(single)
    same_target = target_of(move) == ANY_PILE or target_of(move) == target_of(single)
    return same_source and same_target and (single ^ move) >> 16 & 0xFF == 0 and not turns_stock(single)


@kernel
def _ends_of(plan: TokenPlan, table: Array, stacks: _Stacks, written: int) -> tuple[int, int, int]:
    """The rows of the place that a move leaves, of the card that leads it, and of the place that it goes to."""
    source, target, cards = plan.row_of_place[source_of(written)], plan.row_of_place[target_of(written)], written >> 16
    if source_of(written) == FOUNDATION:
        source = _foundation_at(plan, table, stacks, rank_of(cards) + 1, suit_of(cards) + 1)
    lead = stacks.top[source]
    for _ in range(0 if source_of(written) == FOUNDATION or is_pair(written) else cards - 1):
        lead = stacks.on[lead]
    if target_of(written) == FOUNDATION:
        card, base = _token(table, lead), _token(table, plan.base_row).value if plan.base_row else 1
        beneath = 0 if cards > 1 or card.rank == base else (card.rank + 11) % 13 + 1
        target = _foundation_at(plan, table, stacks, beneath, card.suit)
    return source, lead, target


@kernel
def _foundation_at(plan: TokenPlan, table: Array, stacks: _Stacks, rank: int, suit: int) -> int:
    """The row of the first foundation of this suit whose top card has this rank, or with 0, that has none."""
    first = plan.row_of_place[FOUNDATION]
    for row in range(first, first + plan.foundations):
        if _token(table, row).suit == suit and _token(table, stacks.top[row]).rank == rank:
            return row
    return first


@kernel
def _follow(plan: TokenPlan, table: Array, stacks: _Stacks, written: int) -> None:
    source, target = plan.row_of_place[source_of(written)], plan.row_of_place[target_of(written)]
    if turns_stock(written & 0xFFFF):
        for _ in range(plan.draw if source_of(written) == STOCK else MAX_TOKENS):
            if stacks.top[source] == source:
                return
            _relink(stacks, source, stacks.top[source], target)
    else:
        source, lead, target = _ends_of(plan, table, stacks, written)
        _relink(stacks, source, lead, target)


@kernel
def _relink(stacks: _Stacks, source: int, lead: int, target: int) -> None:
    """Move a card, with all that lies on it."""
    top = stacks.top[source]
    stacks.top[source], stacks.on[lead] = stacks.on[lead], stacks.top[target]
    stacks.top[target] = top
