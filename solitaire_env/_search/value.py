"""How good a position is: by the value net, or by rules of thumb where there is none.

A value is the expected `outcome`, as a logit. Where a draw is possible it assumes that the draw comes next.
"""

import math
from typing import Annotated, Protocol

import numpy as np

from solitaire_env._families.talon.features import FEATURE_ROWS, MAX_FEATURES, STAGES, list_features, stage_of
from solitaire_env._families.talon.state import PackedRules, State, is_anchored, is_won
from solitaire_env._families.talon.survey import SURVEY, take_survey
from solitaire_env._jit.declare import Array, Flag, kernel, record_dtype
from solitaire_env._jit.intrinsics import clear_record, scratch
from solitaire_env._jit.lanes import add_row

WIDTH = 32
HIDDEN = 16
WIN_SHARE = 0.7  # of an outcome; the rest is for cards home, which teach long before the first win
WON = 30.0


class Net(Protocol):
    """A sum of embeddings, a ReLU, and a small hidden layer for each stage of the game."""

    embedding: Annotated[Array, np.float32, FEATURE_ROWS, WIDTH]
    hidden: Annotated[Array, np.float32, STAGES * WIDTH, HIDDEN]
    hidden_bias: Annotated[Array, np.float32, STAGES, HIDDEN]
    output: Annotated[Array, np.float32, STAGES, HIDDEN]
    output_bias: Annotated[Array, np.float32, STAGES]
    present: Flag


class Activations(Protocol):
    """Each layer's values, before its ReLU."""

    summed: Annotated[Array, np.float32, WIDTH]
    hidden: Annotated[Array, np.float32, HIDDEN]


class _Rows(Protocol):
    rows: Annotated[Array, np.int16, MAX_FEATURES]


NET = record_dtype(Net)
ACTIVATIONS = record_dtype(Activations)
_ROWS = record_dtype(_Rows)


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
def appraise(state: State, rules: PackedRules, net: Net) -> float:
    if not net.present:
        return _rules_of_thumb(state, rules)
    rows = scratch(_ROWS).rows
    return forward(net, rows[: list_features(state, rules, rows)], scratch(ACTIVATIONS))


@kernel
def _rules_of_thumb(state: State, rules: PackedRules) -> float:
    survey = scratch(SURVEY)
    take_survey(state, rules, survey)
    burden = 2 * state.talon_size + 5 * state.reserve_size + 2 * state.face_down
    for pile in range(rules.piles):
        burden += 3 * state.buried[pile] + 2 * int(is_anchored(state, rules, pile))
    return (state.home + 3 * survey.spare_piles - burden) / (52.0 * rules.decks)


@kernel
def outcome(state: State, rules: PackedRules) -> float:
    """What a game that ends here is worth, from 0 to 1."""
    return WIN_SHARE * is_won(state, rules) + (1 - WIN_SHARE) * state.home / (52 * rules.decks)


@kernel
def appraise_dead_end(state: State, rules: PackedRules, net: Net) -> float:
    share = max(outcome(state, rules), 1e-4)
    # Rules of thumb have no scale in common with outcomes, so under them any dead end ranks last.
    return math.log(share / (1 - share)) - (0 if net.present else 10)


@kernel
def expected_outcome(value: float) -> float:
    return 1 / (1 + math.exp(-value))
