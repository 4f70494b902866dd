"""The kernels of self-play: fair games turned into training samples, and the net's gradient on those."""

from typing import NamedTuple, Self

import numpy as np

from solitaire_env._core.moves import NO_MOVE
from solitaire_env._core.topics import of_selfplay
from solitaire_env._jit.declare import entry, kernel
from solitaire_env._jit.intrinsics import clear_record, copy_record, scratch, scratch_like
from solitaire_env._jit.lanes import add_row
from solitaire_env._plumbing.arrays import Array
from solitaire_env._seam.hint import drawing_offset, draws_are_free, list_features
from solitaire_env._seam.moves import progress_stock_move
from solitaire_env._seam.required import deal_cards
from solitaire_env._search.rollouts import back_up
from solitaire_env._search.turn import finish_turn, goes_on, search_turn
from solitaire_env._search.value import (
    ACTIVATIONS,
    HIDDEN,
    MAX_FEATURES,
    WIDTH,
    Activations,
    Net,
    chooser_of,
    expected_outcome,
    forward,
    outcome,
    stage_of,
    value_of_stop,
)


class Samples(NamedTuple):
    """For a `Net` to learn from. Sample n has the features `rows[ends[n]:ends[n + 1]]`."""

    rows: Array
    ends: Array
    targets: Array
    filled: Array  # one number: how many there are so far

    @classmethod
    def with_room(cls, samples: int, rows_each: int) -> Self:
        rows, ends = np.empty(samples * rows_each + MAX_FEATURES, np.int16), np.zeros(samples + 1, np.int64)
        return cls(rows, ends, np.empty(samples, np.float32), np.zeros(1, np.int64))

    def trimmed(self) -> tuple[Array, Array, Array]:
        count = self.filled[0]
        return self.rows[: self.ends[count]], self.ends[: count + 1], self.targets[:count]


@kernel
def has_room(samples: Samples, count: int) -> bool:
    rows_left = len(samples.rows) - next_row(samples)
    return samples.filled[0] + count <= len(samples.targets) and rows_left >= count * MAX_FEATURES


@kernel
def next_row(samples: Samples) -> int:
    """Where the next sample's features go."""
    return samples.ends[samples.filled[0]]


@kernel
def add_sample(samples: Samples, features: int, target: float) -> None:
    """Its features have been written, and are so many."""
    count = samples.filled[0]
    samples.ends[count + 1], samples.targets[count] = samples.ends[count] + features, target
    samples.filled[0] += 1


@entry
@of_selfplay
def play_games(
    packed: Array,
    nets: Array,
    turns: Array,
    deals: Array,
    width: int,
    trace_decay: float,
    homes: Array,
    samples: Samples,
) -> int:
    """Play each deal fairly, write its cards home, and add samples with TD(lambda) targets while there is room.

    Returns how many positions it valued.
    """
    rules, turn, valued = packed[0], turns[0], 0
    state = scratch_like(turn.states[0])
    for game in range(len(deals)):
        deal_cards(state, rules, deals[game])
        first = samples.filled[0]
        playing = True
        while playing:
            stop = search_turn(state, rules, chooser_of(nets), turn, width)
            valued += turn.count
            expected = expected_outcome(value_of_stop(turn.states[stop], rules, nets, turn.stop_values[stop]))
            depth = 0
            node = stop
            while node > 0 or depth == 0:
                turn.options[depth] = node
                depth += 1
                node = max(turn.parents[node], 0)
            for index in range(depth - 1, -1, -1):
                passed = turn.states[turn.options[index]]
                can_draw = progress_stock_move(passed, rules) != NO_MOVE
                draws, offset = can_draw and index == 0 and not passed.turning, drawing_offset(passed, rules)
                # Where the net knows only the value of drawing, a position that could but didn't teaches nothing.
                teaches = (offset > 0 or index == 0 or not can_draw) and not draws_are_free(passed, rules)
                for drawing in range(int(teaches) + int(draws and offset > 0)):
                    if has_room(samples, 1):
                        features = list_features(passed, rules, samples.rows[next_row(samples) :])
                        samples.rows[next_row(samples)] += drawing * offset
                        add_sample(samples, features, expected)
            copy_record(state, turn.states[stop])
            playing = goes_on(state, rules, turn)
            finish_turn(state, rules)

        homes[game] = state.home
        target = outcome(state, rules, nets[0])
        for sample in range(samples.filled[0] - 1, first - 1, -1):
            samples.targets[sample], target = target, back_up(target, samples.targets[sample], trace_decay)
    return valued


@entry
@of_selfplay
def add_gradient(nets: Array, gradients: Array, rows: Array, ends: Array, targets: Array, batch: Array) -> float:
    """Add the gradient of the cross-entropy on these samples, and return their summed squared error."""
    layers = scratch(ACTIVATIONS)
    squared_error = 0.0
    for sample in batch:
        features = rows[ends[sample] : ends[sample + 1]]
        error = expected_outcome(forward(nets[0], features, layers)) - targets[sample]
        backward(nets[0], gradients[0], features, layers, error)
        squared_error += error**2
    return squared_error


@kernel
def backward(net: Net, gradient: Net, rows: Array, layers: Activations, error: float) -> None:
    """Add `error` times the gradient of the value that `forward` gave, with these layers."""
    slopes = scratch(ACTIVATIONS)
    stage = stage_of(rows)
    clear_record(slopes)
    gradient.output_bias[stage] += error
    for unit in range(HIDDEN):
        if layers.hidden[unit] > 0:
            gradient.output[stage, unit] += error * layers.hidden[unit]
            slopes.hidden[unit] = error * net.output[stage, unit]
    add_row(gradient.hidden_bias, stage, slopes.hidden, 0, 1.0)
    for unit in range(WIDTH):
        if layers.summed[unit] > 0:
            add_row(gradient.hidden, stage * WIDTH + unit, slopes.hidden, 0, layers.summed[unit])
            slope = np.float32(0)
            for hidden in range(HIDDEN):
                slope += slopes.hidden[hidden] * net.hidden[stage * WIDTH + unit, hidden]
            slopes.summed[unit] = slope
    for row in rows:
        add_row(gradient.embedding, row, slopes.summed, 0, 1.0)
