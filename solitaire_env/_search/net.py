"""Value nets as objects and files."""

import dataclasses
import functools
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np

from solitaire_env._core.deals import check_deal
from solitaire_env._core.family import family_of
from solitaire_env._core.rules import Rules, RulesSource, load_rules
from solitaire_env._core.weights import read_weights
from solitaire_env._jit.declare import record_dtype
from solitaire_env._plumbing.arrays import Array
from solitaire_env._plumbing.errors import SolitaireError, check_integer, check_number
from solitaire_env._plumbing.files import PathLike, blame
from solitaire_env._search.adam import adam_step
from solitaire_env._search.chooser_kernels import MAX_TURNS_AHEAD, add_pair_gradient, compare_stops, new_record
from solitaire_env._search.selfplay_kernels import add_gradient, play_games
from solitaire_env._search.turn import USUAL_NODES, new_turns
from solitaire_env._search.value import WIDTH, Net

_LAYERS = ("embedding", "hidden", "hidden_bias", "output", "output_bias")
CHOOSER = "chooser."  # before the names of its layers
SHIPPED_NETS = Path(__file__).parent.parent / "data" / "nets"
SHIPPED_CHOOSERS = SHIPPED_NETS.parent / "choosers"
_CACHE_LINE = 64
_HEADROOM = 6  # keeps a sum of rules of thumb above zero, where a ReLU lets it pass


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
        """How many positions, or from `compare` pairs of them, it holds to learn from."""
        return len(self._targets) // (1 + self._paired)


class ValueNet:
    """A net that values positions of one game, for `hint` and `solve`. It runs inside the kernels, on their features.

    It may have a *chooser*: a second net, taught only to compare the places where a turn could stop, which the fair
    hint then chooses by.

    To search with a net of your own, on an environment's observations, use `solitaire_agents.Lookahead`.

    Args:
        rules: The game that it is for.
        layers: Its weights, with the names and shapes that `layers` has, a chooser's or not. They are copied.

    Attributes:
        rules: The same.

    Raises:
        SolitaireError: If a layer is missing or of the wrong shape.
    """

    def __init__(self, rules: Rules, layers: Mapping[str, Array]) -> None:
        self.rules = load_rules(rules)
        self._record = blank_record(self.rules, 1 + any(name.startswith(CHOOSER) for name in layers))
        self._record["present"], self._record["is_chooser"][1:] = True, True
        for name, weights in self.layers.items():
            if name not in layers or np.shape(layers[name]) != weights.shape:
                raise SolitaireError(f"a value net needs a layer {name!r} of shape {weights.shape}")
            weights[:] = layers[name]

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.rules, self.layers)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Read the safetensors file of a self-play run. Any other file raises `SolitaireError`."""
        weights = read_weights(path, agent="selfplay")
        with blame(path):
            return cls(weights.rules, weights.tensors)

    @classmethod
    def shipped(cls, rules: RulesSource) -> Self:
        """A copy of the net that `hint` and `solve` use for a built-in game. Others raise `SolitaireError`."""
        rules = load_rules(rules)
        if rules.built_in is None:
            raise SolitaireError(f"no value net ships for {rules.name}: train one by self-play")
        layers = dict(read_weights(SHIPPED_NETS / f"{rules.built_in}.safetensors").tensors)
        if (path := SHIPPED_CHOOSERS / f"{rules.built_in}.safetensors").exists():
            # A chooser starts as the value net, and ships without the rows that its game never uses.
            chooser = dict(read_weights(path).tensors)
            embedding = layers["embedding"].copy()
            embedding[chooser.pop("rows")] = chooser["embedding"]
            layers |= {CHOOSER + name: weights for name, weights in (chooser | {"embedding": embedding}).items()}
        return cls(rules, layers)

    @classmethod
    def untrained(cls, rules: RulesSource, seed: int = 0) -> Self:
        """A net for this game, with small weights drawn from this seed."""
        rules, rng = load_rules(rules), np.random.default_rng(check_integer("seed", seed, 0))
        shapes = {name: blank_record(rules).dtype[name].shape for name in _LAYERS}
        layers = {
            "embedding": rng.normal(0, 0.02, shapes["embedding"]),
            "hidden": rng.normal(0, 0.15, shapes["hidden"]),
            "hidden_bias": np.full(shapes["hidden_bias"], 0.1),
            "output": rng.normal(0, 0.1, shapes["output"]),
            "output_bias": np.full(shapes["output_bias"], -2.0),
        }
        if (weights := family_of(rules).first_weights()) is not None:
            _pass_through(layers, weights)
        return cls(rules, layers)

    @property
    def layers(self) -> dict[str, Array]:
        """Its float32 weights by name. They are views, which `learn` changes."""
        prefixes = enumerate(("", CHOOSER)[: len(self._record)])
        return {prefix + name: self._record[name][index] for index, prefix in prefixes for name in _LAYERS}

    def with_new_chooser(self) -> Self:
        """A copy whose chooser starts as the value net, for `compare` and `learn` to improve."""
        return type(self)(self.rules, {key + name: self.layers[name] for key in ("", CHOOSER) for name in _LAYERS})

    def play(self, deals: Sequence[int] | Array, *, positions: int = 128, td_lambda: float = 0.85) -> Experience:
        """Play deals as the fair hint would with this net, without its look-ahead. Threads may do so at once.

        Args:
            deals: Deal numbers. Ctrl-C waits until all are played.
            positions: The most to value in a turn, from 1 to 512.
            td_lambda: How far each position's target leans on the game's outcome, rather than on the next value.
        """
        return self._experience(deals, positions, td_lambda)

    def compare(
        self, deals: Sequence[int] | Array, *, positions: int = 128, turns_ahead: int = 12, td_lambda: float = 0.9
    ) -> Experience:
        """As `play`, but for the chooser to learn from: some stops that each turn passes over are played on too.

        Args:
            deals: Deal numbers. Ctrl-C waits until all are played.
            positions: The most to value in a turn, from 1 to 512.
            turns_ahead: How far each is played on, from 1 to 100.
            td_lambda: How far its worth leans on the later of those turns.

        Raises:
            SolitaireError: If this net has no chooser.
        """
        self._check_chooser()
        ahead = check_integer("turns_ahead", turns_ahead, 1, MAX_TURNS_AHEAD)
        return self._experience(deals, positions, td_lambda, ahead)

    def _check_chooser(self) -> None:
        if len(self._record) == 1:
            raise SolitaireError("this net has no chooser to teach: use net.with_new_chooser()")

    def _experience(self, deals: Sequence[int] | Array, positions: int, td_lambda: float, ahead: int = 0) -> Experience:
        numbers = np.array([check_deal(deal) for deal in deals], np.int64)
        width, decay = check_integer("positions", positions, 1, USUAL_NODES), check_number("td_lambda", td_lambda, 0, 1)
        room = len(numbers) * self.rules.cards * 8  # a game seldom has even half this many samples
        homes, rows = np.empty(len(numbers), np.int64), np.empty(room * self.rules.cards * 3, np.int16)
        ends, targets = np.empty(room + 1, np.int64), np.empty(room, np.float32)
        searching = (family_of(self.rules).pack_rules(self.rules), self._record, new_turns(self.rules, 1))
        out = (homes, rows, ends, targets)
        if ahead:
            count = compare_stops(*searching, new_record(self.rules), numbers, width, ahead, decay, *out)
        else:
            count = play_games(*searching, numbers, width, decay, *out)
        return Experience(self.rules, homes, rows[: ends[count]], ends[: count + 1], targets[:count], ahead > 0)

    def learn(
        self,
        experience: Sequence[Experience],
        optimiser: dict[str, Array],
        *,
        learning_rate: float = 0.002,
        batch_size: int = 1024,
        turns: int | None = None,
        seed: int | np.random.Generator = 0,
    ) -> float:
        """Fit the net to some games, with one pass of Adam, and return its mean squared error on them.

        Args:
            experience: What `play` returned, once or more, for the value net; or what `compare` did, for the chooser.
            optimiser: Adam's state. Give an empty dict at first, and the same one after that, but one for each net.
            learning_rate: From 0 to 1.
            batch_size: Positions for each step of Adam.
            turns: Learn from only this many of the first positions.
            seed: For the order of the positions.

        Raises:
            SolitaireError: If the experience or the optimiser's state is of another game.
        """
        if not experience or any(not isinstance(one, Experience) or one.rules != self.rules for one in experience):
            raise SolitaireError(f"learn takes a list of what `play` returned for {self.rules.name}")
        paired = experience[0]._paired
        if any(one._paired != paired for one in experience):
            raise SolitaireError("learn takes what `play` returned or what `compare` did, but not both at once")
        if paired:
            self._check_chooser()
        rate, size = check_number("learning_rate", learning_rate, 0, 1), check_integer("batch_size", batch_size, 1)
        gradient = blank_record(self.rules)
        weights, slopes = _flat_weights(self._record[int(paired) :]), _flat_weights(gradient)
        mean, square, step = _adam_state(optimiser, len(weights))

        rows, targets = (np.concatenate([getattr(one, name) for one in experience]) for name in ("_rows", "_targets"))
        ends = np.cumsum(np.concatenate([[0], *(np.diff(one._ends) for one in experience)]))
        count = sum(one.turns for one in experience)
        count = count if turns is None else min(count, check_integer("turns", turns, 0))
        add = add_pair_gradient if paired else add_gradient
        squared_error = 0.0
        for batch in np.array_split(np.random.default_rng(seed).permutation(count), max(1, count // size)):
            squared_error += add(self._record, gradient, rows, ends, targets, batch)
            step += 1
            adam_step(weights, slopes, mean, square, rate, int(step[0]))
        return squared_error / max(count, 1)


def _pass_through(layers: dict[str, Array], weights: Array) -> None:
    """Have the first unit of each layer carry the sum of these weights to the output, and the others start quiet."""
    layers["embedding"][:, 0] = weights
    layers["embedding"][:32, 0] += _HEADROOM  # every position has one of these rows
    layers["hidden"][:, 0] = layers["hidden"][::WIDTH] = 0
    layers["hidden"][::WIDTH, 0] = 1
    layers["output"] /= 10
    layers["output"][:, 0] = 1
    layers["output_bias"][:] = -_HEADROOM


def _adam_state(optimiser: dict[str, Any], size: int) -> list[Array]:
    for name, length, dtype in (("mean", size, np.float32), ("square", size, np.float32), ("step", 1, np.int64)):
        optimiser[name] = np.require(optimiser.get(name, np.zeros(length, dtype)), dtype, ["C", "A", "W"])
        if optimiser[name].shape != (length,):
            raise SolitaireError("the optimiser's state is not that of this net")
    return [optimiser[name] for name in ("mean", "square", "step")]


def blank_record(rules: Rules, count: int = 1) -> Array:
    """Zeroed `Net` records whose rows start on cache lines."""
    dtype = record_dtype(Net, feature_rows=family_of(rules).FEATURE_ROWS)
    memory = np.zeros(count * dtype.itemsize + _CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % _CACHE_LINE
    return memory[start : start + count * dtype.itemsize].view(dtype)


def _flat_weights(record: Array) -> Array:
    """All the layers of the first `Net` record, as one writable float32 array."""
    return record.view(np.uint8)[: sum(record.dtype[layer].itemsize for layer in _LAYERS)].view(np.float32)


def record_for(rules: Rules, net: ValueNet | None) -> Array:
    """The `Net` records to search with: this net's, else those shipped for these rules, else rules of thumb."""
    if net is None:
        return _shipped_record(rules)
    if not isinstance(net, ValueNet):
        raise SolitaireError(
            f"net must be a ValueNet, such as ValueNet.load(path), not a {type(net).__name__}. "
            "To search with a value function of your own, give it to solitaire_agents.Lookahead."
        )
    if net.rules != rules:
        raise SolitaireError(f"this net was trained on {net.rules.name}, whose rules differ from those of {rules.name}")
    return net._record


def solver_record(rules: Rules, net: ValueNet | None) -> Array:
    """As `record_for`, but by default the solver does without a net that would guide it worse than rules of thumb."""
    return record_for(rules, net) if net is not None or family_of(rules).suits_net(rules) else _no_net(rules)


_no_net = functools.lru_cache(maxsize=32)(blank_record)


@functools.lru_cache(maxsize=32)
def _shipped_record(rules: Rules) -> Array:
    is_shipped = (SHIPPED_NETS / f"{rules.built_in}.safetensors").exists()
    return ValueNet.shipped(rules)._record if is_shipped else _no_net(rules)
