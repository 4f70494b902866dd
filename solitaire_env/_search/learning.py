"""The kernels of self-play: fair games turned into training samples, and the net's gradient on those."""

import math

import numpy as np

from solitaire_env._families.talon.deal import deal_cards
from solitaire_env._families.talon.features import MAX_FEATURES, list_features, stage_of
from solitaire_env._families.talon.forced import advance, forced_move
from solitaire_env._families.talon.moves import FOUNDATION, NO_MOVE, WASTE, card_of, source_of, target_of, turns_stock
from solitaire_env._families.talon.progress import list_progress, progress_stock_move
from solitaire_env._families.talon.state import NO_PILE, STATE
from solitaire_env._jit.declare import Array, entry, kernel
from solitaire_env._jit.intrinsics import clear_record, copy_record, scratch
from solitaire_env._jit.lanes import add_row
from solitaire_env._search.turn import NEVER, draws_are_free, finish_turn, search_turn
from solitaire_env._search.value import (
    ACTIVATIONS,
    HIDDEN,
    WIDTH,
    WON,
    Net,
    appraise,
    expected_outcome,
    forward,
    outcome,
)


@entry
def play_games(
    packed: Array,
    nets: Array,
    turns: Array,
    deals: Array,
    width: int,
    trace_decay: float,
    homes: Array,
    rows: Array,
    ends: Array,
    targets: Array,
) -> int:
    """Play each deal fairly, write its cards home, and return how many samples the games gave.

    Sample n has the features `rows[ends[n]:ends[n + 1]]` and a TD(lambda) target. Samples beyond the room are dropped.
    """
    rules, net, turn = packed[0], nets[0], turns[0]
    state = scratch(STATE)
    samples = 0
    ends[0] = 0
    for game in range(len(deals)):
        deal_cards(state, rules, deals[game])
        first = samples
        playing = True
        while playing:
            stop = search_turn(state, rules, net, turn, width)
            depth = 0
            node = stop
            while node > 0 or depth == 0:
                turn.options[depth] = node
                depth += 1
                node = max(turn.parents[node], 0)
            for index in range(depth - 1, -1, -1):
                passed = turn.states[turn.options[index]]
                # A position where the turn could have drawn, and didn't, says nothing about the value of drawing.
                teaches = index == 0 or progress_stock_move(passed, rules) == NO_MOVE
                has_room = samples < len(targets) and ends[samples] + MAX_FEATURES <= len(rows)
                if teaches and has_room and not draws_are_free(passed, rules):
                    ends[samples + 1] = ends[samples] + list_features(passed, rules, rows[ends[samples] :])
                    targets[samples] = expected_outcome(turn.stop_values[stop])
                    samples += 1
            copy_record(state, turn.states[stop])
            playing = finish_turn(state, rules, turn.options)

        homes[game] = state.home
        target = outcome(state, rules)
        for sample in range(samples - 1, first - 1, -1):
            value = targets[sample]
            targets[sample] = target
            target = trace_decay * target + (1 - trace_decay) * value
    return samples


@entry
def add_gradient(nets: Array, gradients: Array, rows: Array, ends: Array, targets: Array, batch: Array) -> float:
    """Add the gradient of the cross-entropy on these samples, and return their summed squared error."""
    squared_error = 0.0
    for sample in batch:
        squared_error += _backward(nets[0], gradients[0], rows[ends[sample] : ends[sample + 1]], targets[sample]) ** 2
    return squared_error


@kernel
def _backward(net: Net, gradient: Net, rows: Array, target: float) -> float:
    layers, slopes = scratch(ACTIVATIONS), scratch(ACTIVATIONS)
    error = expected_outcome(forward(net, rows, layers)) - target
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
    return error


@entry
def adam_step(weights: Array, gradient: Array, mean: Array, square: Array, rate: float, step: int) -> None:
    """One step of Adam on flat float32 arrays. It clears the gradient."""
    size = np.float32(rate * math.sqrt(1 - 0.999**step) / (1 - 0.9**step))
    tiny = np.float32(1e-20)  # keeps unused rows' averages from decaying into slow subnormal numbers
    for index in range(len(weights)):
        slope = gradient[index]
        gradient[index] = 0
        mean[index] += np.float32(0.1) * (slope - mean[index]) + tiny
        square[index] += np.float32(0.001) * (slope * slope - square[index]) + tiny
        weights[index] -= size * mean[index] / (np.sqrt(square[index]) + np.float32(1e-3))


@entry
def rate_moves(
    states: Array, packed: Array, nets: Array, turns: Array, width: int, moves: Array, values: Array
) -> None:
    """Write how the fair hint's search values each state's progress moves, in the order that the engine lists them.

    Where the hint would not search (a safe card goes home, or the stock is seen for free), only such moves get a value.
    """
    rules, net, turn = packed[0], nets[0], turns[0]
    child = scratch(STATE)
    for index in range(len(states)):
        state = states[index]
        count = list_progress(state, rules, moves)
        forced = forced_move(state, rules)
        for option in range(count):
            move = moves[option]
            if forced != NO_MOVE:
                same_card = card_of(move) == card_of(forced) and (source_of(move) == WASTE) == (
                    source_of(forced) == WASTE
                )
                value = WON if same_card and target_of(move) == FOUNDATION else NEVER
            elif draws_are_free(state, rules) or count == 1:
                value = WON if option == 0 else NEVER
            elif turns_stock(move):
                value = appraise(state, rules, net)
            else:
                copy_record(child, state)
                advance(child, rules, move, False, moves[:0])
                if child.turning == NO_PILE:
                    value = turn.stop_values[search_turn(child, rules, net, turn, width)]
                else:
                    value = appraise(child, rules, net)
            values[index, option] = value
