"""Training a value net's records: playing games into samples, and fitting the net to those."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from solitaire_env._core.counting import count_steps
from solitaire_env._core.deals import check_deal
from solitaire_env._core.rules import Rules
from solitaire_env._plumbing import meter
from solitaire_env._plumbing.arrays import Array
from solitaire_env._plumbing.errors import SolitaireError, check_integer, check_length, check_number
from solitaire_env._seam.required import pack_rules
from solitaire_env._search.chooser import NetPlayer, add_pair_gradient, compare_stops
from solitaire_env._search.net_records import LAYERS, blank_records
from solitaire_env._search.optimisers import adam_step
from solitaire_env._search.rollouts import new_trajectories
from solitaire_env._search.selfplay_kernels import Samples, add_gradient, play_games
from solitaire_env._search.turn import USUAL_NODES, spare_turn


@dataclasses.dataclass(frozen=True)
class Experience:
    """Games from `ValueNet.play` or `compare`, for a net of the same rules to `learn` from.

    Attributes:
        rules: The game that was played.
        homes: int64 (deals,). The cards home at the end of each game.
    """

    rules: Rules
    homes: Array
    _rows: Array = dataclasses.field(repr=False)  # sample n's features are `_rows[_ends[n]:_ends[n + 1]]`
    _ends: Array = dataclasses.field(repr=False)
    _targets: Array = dataclasses.field(repr=False)
    _paired: bool = dataclasses.field(default=False, repr=False)

    @property
    def turns(self) -> int:
        """How many samples it holds: positions if it came from `play`, and pairs of them if from `compare`."""
        return len(self._targets) // (1 + self._paired)


def gather_experience(
    rules: Rules, record: Array, deals: Sequence[int] | Array, positions: int, td_lambda: float, ahead: int = 0
) -> Experience:
    """Samples for the value net, or with turns to look `ahead`, pairs of them for the chooser."""
    meter.refuse_help("the hint's search", is_counted=True)
    numbers = np.array([check_deal(deal) for deal in check_length("deals", deals)], np.int64)
    width, decay = check_integer("positions", positions, 1, USUAL_NODES), check_number("td_lambda", td_lambda, 0, 1)
    room = len(numbers) * rules.cards * 8  # a game seldom has even half this many samples
    homes, samples = np.empty(len(numbers), np.int64), Samples.with_room(room, rules.cards * 3)
    if ahead:
        player = NetPlayer.new(rules, record, width)
        compare_stops(pack_rules(rules), player, new_trajectories(rules), numbers, ahead, decay, homes, samples)
        valued = player.spent[0]
    else:
        valued = play_games(pack_rules(rules), record, spare_turn(rules), numbers, width, decay, homes, samples)
    count_steps(valued, [rules], numbers)
    return Experience(rules, homes, *samples.trimmed(), ahead > 0)


def shuffled_batches(samples: int, size: int, seed: int | np.random.Generator) -> list[Array]:
    return np.array_split(np.random.default_rng(seed).permutation(samples), max(1, samples // size))


def fit(
    record: Array, experience: Sequence[Experience], optimiser: dict[str, Array], rate: float, batches: list[Array]
) -> float:
    """Take a step of Adam for each batch of sample numbers, and return the summed squared error."""
    paired, gradient = experience[0]._paired, blank_records(record.dtype)
    weights, slopes = _flat_weights(record[-1:] if paired else record), _flat_weights(gradient)
    mean, square, step = _adam_state(optimiser, len(weights))
    rows, targets = (np.concatenate([getattr(one, name) for one in experience]) for name in ("_rows", "_targets"))
    ends = np.cumsum(np.concatenate([[0], *(np.diff(one._ends) for one in experience)]))
    add = add_pair_gradient if paired else add_gradient
    squared_error = 0.0
    for batch in batches:
        squared_error += add(record, gradient, rows, ends, targets, batch)
        step += 1
        adam_step(weights, slopes, mean, square, rate, int(step[0]))
    return squared_error


def _flat_weights(record: Array) -> Array:
    """All the layers of the first `Net` record, as one writable float32 array."""
    return record.view(np.uint8)[: sum(record.dtype[layer].itemsize for layer in LAYERS)].view(np.float32)


def _adam_state(optimiser: dict[str, Any], size: int) -> list[Array]:
    for name, length, dtype in (("mean", size, np.float32), ("square", size, np.float32), ("step", 1, np.int64)):
        optimiser[name] = np.require(optimiser.get(name, np.zeros(length, dtype)), dtype, ["C", "A", "W"])
        if optimiser[name].shape != (length,):
            raise SolitaireError("the optimiser's state is not that of this net")
    return [optimiser[name] for name in ("mean", "square", "step")]
