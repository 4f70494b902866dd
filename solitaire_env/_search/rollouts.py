"""Comparing the places where a turn could stop, by playing each on with the same cards.

Luck then falls alike on all, and so mostly cancels. Rollouts that meet are the same from there on, and are played once.
The hint does this on guesses at the unseen cards, in a race. Training does it on the real ones, in whole games.

A player is a named tuple of nets and working space, which provides the hooks below. It counts the positions that it
values in its `spent[0]`.
"""

from typing import Annotated, Any, Protocol

import numpy as np

from solitaire_env._core.moves import NO_MOVE
from solitaire_env._core.rules import Rules
from solitaire_env._core.state import AnyRules, AnyState
from solitaire_env._jit.declare import Int64, kernel, record_dtype
from solitaire_env._jit.hooks import hook
from solitaire_env._jit.intrinsics import copy_record, scratch_like
from solitaire_env._plumbing.arrays import Array
from solitaire_env._seam.hint import draws_are_free
from solitaire_env._seam.moves import progress_stock_move
from solitaire_env._seam.required import deal_cards, state_dtype
from solitaire_env._search.turn import finish_turn, stop_key

MAX_TURNS_AHEAD = 100
MAX_TURNS = 1024  # of a game; any more are played, but teach nothing
RECORDED_RIVALS = 2  # to the stop that is played

Player = Any


class Step(Protocol):
    """A turn. A rollout is an array of these, in which the last turn of the game is repeated to the end."""

    key: Int64  # of its stop
    outcome: Annotated[float, np.float64]  # as expected there
    luck: Annotated[float, np.float64]  # of the cards that were revealed before it, where that is measured


STEP = record_dtype(Step)


class Trajectory(Protocol):
    """A game as it was played, with some of the stops that it passed over."""

    deal: Int64
    rolls: Int64  # how many random numbers it has used
    home: Int64
    steps: Annotated[Array, STEP, MAX_TURNS + MAX_TURNS_AHEAD + 1]
    stops: Annotated[Array, "state", MAX_TURNS]
    rival_counts: Annotated[Array, np.int8, MAX_TURNS]
    rivals: Annotated[Array, "state", MAX_TURNS, RECORDED_RIVALS]
    rival_outcomes: Annotated[Array, np.float64, MAX_TURNS, RECORDED_RIVALS]  # as the player expected them
    rollout: Annotated[Array, STEP, MAX_TURNS_AHEAD]


def new_trajectories(rules: Rules) -> Array:
    return np.empty(1, record_dtype(Trajectory, state=state_dtype(rules)))


@hook
def take_turn(player: Player, state: AnyState, rules: AnyRules) -> tuple[float, bool]:
    """Move to the best stop. Returns its expected outcome, and whether the game goes on."""
    raise NotImplementedError


@hook
def reveal(player: Player, state: AnyState, rules: AnyRules) -> float:
    """Finish a turn, and return its luck."""
    raise NotImplementedError


@hook
def record_rivals(player: Player, rules: AnyRules, trajectory: Trajectory, number: int) -> int:
    """Of the turn just taken, which has this number. Returns how many it recorded."""
    raise NotImplementedError


@kernel
def roll_out(player: Player, state: AnyState, rules: AnyRules, steps: Array, other: Array) -> None:
    """Fill `steps` with the turns after a stop. `other` was played with the same cards, or is empty."""
    for ahead in range(len(steps)):
        step, luck = steps[ahead], reveal(player, state, rules)
        step.outcome, is_playing = take_turn(player, state, rules)
        step.key, step.luck = stop_key(state, rules), luck
        if len(other) and other[ahead].key == step.key:
            for later in range(ahead, len(steps)):
                copy_record(steps[later], other[later])
            step.luck = luck
            break
        if not is_playing:
            _repeat_to_end(steps[ahead:])
            break


@kernel
def record_trajectory(player: Player, rules: AnyRules, trajectory: Trajectory, deal: int) -> int:
    """Play a deal, and return how many turns were recorded."""
    state, played, luck, is_playing = scratch_like(trajectory.stops[0]), 0, 0.0, True
    trajectory.deal, trajectory.rolls = deal, 0
    deal_cards(state, rules, deal)
    while draws_are_free(state, rules) and progress_stock_move(state, rules) != NO_MOVE:  # which teach nothing
        finish_turn(state, rules)
    while is_playing:
        step = trajectory.steps[played]
        step.outcome, is_playing = take_turn(player, state, rules)
        step.key, step.luck = stop_key(state, rules), luck
        if not is_playing:
            _repeat_to_end(trajectory.steps[played : played + 1 + MAX_TURNS_AHEAD])
        if played < MAX_TURNS:
            copy_record(trajectory.stops[played], state)
            trajectory.rival_counts[played] = record_rivals(player, rules, trajectory, played)
            played += 1
        luck = reveal(player, state, rules) if is_playing else 0.0
    trajectory.home = state.home
    return played


@kernel
def gain_of_rival(
    player: Player,
    rules: AnyRules,
    trajectory: Trajectory,
    number: int,
    rival: int,
    turns_ahead: int,
    trace_decay: float,
) -> float:
    """How much better a recorded rival turns out than the stop that was played."""
    state, rollout = scratch_like(trajectory.stops[0]), trajectory.rollout[:turns_ahead]
    played = trajectory.steps[number + 1 : number + 1 + turns_ahead]
    copy_record(state, trajectory.rivals[number, rival])
    roll_out(player, state, rules, rollout, played)
    return lambda_return(rollout, trace_decay) - lambda_return(played, trace_decay)


@kernel
def lambda_return(steps: Array, trace_decay: float) -> float:
    """Less any luck. Nearer turns have less luck in them, and later ones less of the net's error."""
    worth = steps[len(steps) - 1].outcome - steps[len(steps) - 1].luck
    for ahead in range(len(steps) - 2, -1, -1):
        worth = back_up(worth, steps[ahead].outcome, trace_decay) - steps[ahead].luck
    return worth


@kernel
def back_up(later_return: float, outcome: float, trace_decay: float) -> float:
    """The lambda-return from one turn earlier, where this outcome was expected."""
    return trace_decay * later_return + (1 - trace_decay) * outcome


@kernel
def _repeat_to_end(steps: Array) -> None:
    for later in range(1, len(steps)):
        copy_record(steps[later], steps[0])
        steps[later].luck = 0
