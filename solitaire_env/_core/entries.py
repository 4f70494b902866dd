"""The engine's entry points for one position. Each takes a one-record array of `State` and one of `PackedRules`."""

from solitaire_env._families.talon.cardsets import highest, holds
from solitaire_env._families.talon.deal import deal_cards, finish_layout, shuffle_unseen
from solitaire_env._families.talon.keys import exact_key, progress_key
from solitaire_env._families.talon.moves import (
    FOUNDATION,
    as_written,
    can_surface,
    card_of,
    is_pile,
    list_moves,
    play_move,
    source_of,
    target_of,
    turn_up,
    turns_stock,
)
from solitaire_env._families.talon.progress import list_progress
from solitaire_env._families.talon.spelling import spell_progress
from solitaire_env._families.talon.state import STATE, is_empty, is_won, takes, wanted_cards
from solitaire_env._jit.declare import Array, entry
from solitaire_env._jit.intrinsics import copy_record, scratch


@entry
def deal(states: Array, packed: Array, number: int) -> None:
    deal_cards(states[0], packed[0], number)


@entry
def lay_out(states: Array, packed: Array) -> None:
    finish_layout(states[0], packed[0])


@entry
def resample(states: Array, packed: Array, seed: int) -> None:
    shuffle_unseen(states[0], packed[0], seed)


@entry
def legal_moves(states: Array, packed: Array, moves: Array) -> int:
    return list_moves(states[0], packed[0], moves, True)


@entry
def write_down(states: Array, packed: Array, moves: Array, in_turn: bool) -> None:
    """Replace legal moves by how they are written: as alternatives, or `in_turn` as a line."""
    state = scratch(STATE)
    copy_record(state, states[0])
    for index in range(len(moves)):
        move = moves[index]
        moves[index] = as_written(state, move)
        if in_turn:
            play_move(state, packed[0], move)


@entry
def play(states: Array, packed: Array, move: int) -> None:
    play_move(states[0], packed[0], move)


@entry
def progress_moves(states: Array, packed: Array, moves: Array) -> int:
    return list_progress(states[0], packed[0], moves)


@entry
def play_progress(states: Array, packed: Array, move: int, spellings: Array) -> None:
    spell_progress(states[0], packed[0], move, spellings[0])
    turn_up(states[0], packed[0])


@entry
def key(states: Array, packed: Array, peek: bool) -> int:
    return exact_key(states[0], packed[0], peek)


@entry
def key_ignoring_shuffles(states: Array, packed: Array) -> int:
    return progress_key(states[0], packed[0], states[0].waste_size)


@entry
def is_stuck(states: Array, packed: Array, moves: Array) -> bool:
    """No card can move, now or after any draws. Shifting a whole pile to an empty one doesn't count."""
    state, rules = states[0], packed[0]
    for index in range(list_moves(state, rules, moves, True)):
        source, target = source_of(moves[index]), target_of(moves[index])
        whole_pile = (
            is_pile(source) and state.buried[source] == 0 and card_of(moves[index]) == highest(state.run[source])
        )
        if not turns_stock(moves[index]) and not (whole_pile and target != FOUNDATION and is_empty(state, target)):
            return False
    playable = wanted_cards(state, rules)
    for pile in range(rules.piles):
        playable |= rules.fills_empty if is_empty(state, pile) else takes(state, rules, pile)
    for size in range(1, state.talon_size + 1):
        if holds(playable, state.cards[size - 1]) and can_surface(state, rules, size):
            return False
    return not is_won(state, rules)
