"""How good a position is: by the value net, or by rules of thumb where there is none.

A value is the expected `outcome`, as a logit. A chooser is a net of the same shape whose values mean something only as
differences, between positions of one turn. Kernels take `nets`: the value net, and after it any chooser.
"""

import math
from typing import Annotated, Protocol

import numpy as np

from solitaire_env._core.moves import NO_MOVE
from solitaire_env._core.state import MAX_CARDS, AnyRules, AnyState, is_won
from solitaire_env._jit.declare import Flag, kernel, record_dtype
from solitaire_env._jit.intrinsics import clear_record, scratch
from solitaire_env._jit.lanes import add_row
from solitaire_env._plumbing.arrays import Array
from solitaire_env._seam.hint import STAGE_ROWS, drawing_offset, list_features, partial_credit, rules_of_thumb
from solitaire_env._seam.moves import progress_stock_move

MAX_FEATURES = 4 * MAX_CARDS + 48
STAGES = 8
WIDTH = 32
HIDDEN = 16
WIN_SHARE = 0.7  # of an outcome; the rest is partial credit, which teaches long before the first win
WON = 30.0
_LAST = -1000.0  # added to a dead end's value, where it shares no scale with the others


class Net(Protocol):
    """A sum of embeddings, a ReLU, and a small hidden layer for each stage of the game."""

    embedding: Annotated[Array, np.float32, "feature_rows", WIDTH]
    hidden: Annotated[Array, np.float32, STAGES * WIDTH, HIDDEN]
    hidden_bias: Annotated[Array, np.float32, STAGES, HIDDEN]
    output: Annotated[Array, np.float32, STAGES, HIDDEN]
    output_bias: Annotated[Array, np.float32, STAGES]
    present: Flag
    is_chooser: Flag
    is_blended: Flag  # whether the solver adds rules of thumb to it
    plays_for_cards: Flag  # whether a win is worth no more than its cards
    padding: Annotated[Array, np.int8, 28]  # so that a second net starts on a cache line too


class Activations(Protocol):
    """Each layer's values, before its ReLU."""

    summed: Annotated[Array, np.float32, WIDTH]
    hidden: Annotated[Array, np.float32, HIDDEN]


class _Rows(Protocol):
    rows: Annotated[Array, np.int16, MAX_FEATURES]


ACTIVATIONS = record_dtype(Activations)
_ROWS = record_dtype(_Rows)


@kernel
def stage_of(rows: Array) -> int:
    return rows[0] * STAGES // STAGE_ROWS


@kernel
def forward(net: Net, rows: Array, layers: Activations) -> float:
    # Sums gather in local records, which the compiler keeps in registers.
    local = scratch(ACTIVATIONS)
    clear_record(local)
    for row in rows:
        add_row(local.summed, 0, net.embedding, row, 1.0)
    clear_record(layers)
    add_row(layers.summed, 0, local.summed, 0, 1.0)

    stage = stage_of(rows)
    add_row(local.hidden, 0, net.hidden_bias, stage, 1.0)
    for unit in range(WIDTH):
        add_row(local.hidden, 0, net.hidden, stage * WIDTH + unit, max(layers.summed[unit], np.float32(0)))
    add_row(layers.hidden, 0, local.hidden, 0, 1.0)

    logit = net.output_bias[stage]
    for unit in range(HIDDEN):
        logit += max(layers.hidden[unit], np.float32(0)) * net.output[stage, unit]
    return float(logit)


@kernel
def appraise(state: AnyState, rules: AnyRules, net: Net) -> float:
    if not net.present:
        return rules_of_thumb(state, rules)
    rows = scratch(_ROWS).rows
    return forward(net, rows[: list_features(state, rules, rows)], scratch(ACTIVATIONS))


@kernel
def appraise_both_ways(state: AnyState, rules: AnyRules, net: Net) -> tuple[float, float]:
    """As `appraise`, and also the value if a draw must come next."""
    if drawing_offset(state, rules) == 0 or not net.present:
        value = appraise(state, rules, net)
        return value, value
    room, layers = scratch(_ROWS).rows, scratch(ACTIVATIONS)
    rows = room[: list_features(state, rules, room)]
    value = forward(net, rows, layers)
    rows[0] += drawing_offset(state, rules)
    return value, forward(net, rows, layers)


@kernel
def list_stop_features(state: AnyState, rules: AnyRules, rows: Array) -> int:
    """The features of a position where a turn stops, so that a draw comes next if one can."""
    count = list_features(state, rules, rows)
    if not state.turning and progress_stock_move(state, rules) != NO_MOVE:
        rows[0] += drawing_offset(state, rules)
    return count


@kernel
def appraise_stop(state: AnyState, rules: AnyRules, net: Net) -> float:
    rows = scratch(_ROWS).rows
    return forward(net, rows[: list_stop_features(state, rules, rows)], scratch(ACTIVATIONS))


@kernel
def chooser_of(nets: Array) -> Net:
    """The net that searches a turn."""
    return nets[len(nets) - 1]


@kernel
def value_of_stop(state: AnyState, rules: AnyRules, nets: Array, chosen_at: float) -> float:
    """The value of a turn's stop, given how `chooser_of(nets)` rated it."""
    if len(nets) == 1 or chosen_at == WON:
        return chosen_at
    return dead_end_value(chosen_at) if is_dead_end(chosen_at) else appraise_stop(state, rules, nets[0])


@kernel
def is_dead_end(chosen_at: float) -> bool:
    """Whether a chooser's search found that the game ends at a stop that it rated so."""
    return chosen_at < _LAST / 2


@kernel
def dead_end_value(chosen_at: float) -> float:
    return chosen_at - _LAST


@kernel
def outcome(state: AnyState, rules: AnyRules, net: Net) -> float:
    """What a game that ends here is worth to this net, from 0 to 1."""
    win_share = 0.0 if net.plays_for_cards else WIN_SHARE
    return win_share * is_won(state, rules) + (1 - win_share) * partial_credit(state, rules)


@kernel
def appraise_dead_end(state: AnyState, rules: AnyRules, net: Net) -> float:
    share = max(outcome(state, rules, net), 1e-4)
    # Rules of thumb have no scale in common with outcomes, so under them any dead end ranks last.
    return math.log(share / (1 - share)) + (_LAST if net.is_chooser else 0 if net.present else -10)


@kernel
def expected_outcome(value: float) -> float:
    return 1 / (1 + math.exp(-value))
