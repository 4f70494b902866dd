"""Playing a batch of games to their ends, for evaluation and for validation."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from solitaire_env import Simulator
from solitaire_env._plumbing import meter
from solitaire_env._plumbing.arrays import Array

# From the games' indices, their states and masks, and the steps taken so far, to an int64 action for each.
Choose = Callable[[Array, Array, Array, int], Array]


class Episodes(NamedTuple):
    last_states: Array
    actions: Array  # a row for each game, with -1 for an illegal action and after the end
    steps: Array
    stopped: Array  # which games ended on too many illegal actions in a row


def play_out(
    simulator: Simulator, starts: Array, choose: Choose, most_illegal: int | None = None, *, validating: bool
) -> Episodes:
    """Games that have ended are dropped from what `choose` is asked. Validation is no part of a counted budget."""
    last_states, steps = starts.copy(), np.zeros(len(starts), np.int64)
    history: list[Array] = []
    stopped = np.zeros(len(starts), bool)
    games, states = np.arange(len(starts)), starts
    while True:
        ended = simulator.ended(states)
        if most_illegal is not None and len(history) >= most_illegal:
            stopped[games] = (np.array(history[-most_illegal:])[:, games] < 0).all(axis=0)
            ended |= stopped[games]
        if ended.any():
            last_states[games[ended]], steps[games[ended]] = states[ended], len(history)
            games, states = games[~ended], states[~ended]
        if len(games) == 0:
            actions = np.array(history, np.int16).reshape(len(history), len(starts)).T
            return Episodes(last_states, actions, steps, stopped)
        masks = simulator.masks(states)
        chosen = choose(games, states, masks, len(history))
        if chosen.view(np.uint64).max() >= masks.shape[1]:  # as unsigned, negative numbers are huge
            # An action outside the space is as illegal as a masked one, which stands in for it.
            chosen = np.where((chosen >= 0) & (chosen < masks.shape[1]), chosen, masks.argmin(axis=1))
        history.append(np.full(len(starts), -1, np.int16))
        history[-1][games] = np.where(masks[np.arange(len(games)), chosen], chosen, -1)
        with meter.uncounted(validating):
            states, _ = simulator.step(states, chosen)
