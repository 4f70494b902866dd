"""The kernels behind `Board`. Each takes a one-record array of a family's state, and one of its rules."""

from solitaire_env._core import family
from solitaire_env._core.playing import play_move
from solitaire_env._jit.declare import entry
from solitaire_env._jit.intrinsics import copy_record, scratch_like
from solitaire_env._plumbing.arrays import Array


@entry
def deal(states: Array, packed: Array, number: int) -> None:
    family.deal_cards(states[0], packed[0], number)


@entry
def resample(states: Array, packed: Array, seed: int) -> None:
    family.shuffle_unseen(states[0], packed[0], seed)


@entry
def legal_moves(states: Array, packed: Array, moves: Array) -> int:
    return family.list_moves(states[0], packed[0], moves, True)


@entry
def write_down(states: Array, packed: Array, moves: Array, in_turn: bool) -> None:
    """Replace legal moves by how they are written: as alternatives, or `in_turn` as a line."""
    state = scratch_like(states[0])
    copy_record(state, states[0])
    for index in range(len(moves)):
        move = moves[index]
        moves[index] = family.as_written(state, move)
        if in_turn:
            play_move(state, packed[0], move)


@entry
def play(states: Array, packed: Array, move: int) -> None:
    play_move(states[0], packed[0], move)


@entry
def progress_moves(states: Array, packed: Array, moves: Array) -> int:
    return family.list_progress(states[0], packed[0], moves)


@entry
def play_progress(states: Array, packed: Array, move: int, spellings: Array) -> None:
    family.spell_progress(states[0], packed[0], move, spellings[0])
    family.turn_up(states[0], packed[0])


@entry
def key(states: Array, packed: Array, peek: bool) -> int:
    return family.exact_key(states[0], packed[0], peek)


@entry
def key_ignoring_shuffles(states: Array, packed: Array) -> int:
    return family.settled_key(states[0], packed[0])


@entry
def is_stuck(states: Array, packed: Array, moves: Array) -> bool:
    return family.is_stuck(states[0], packed[0], moves)
