"""Training a reranker: playing games into samples, and fitting its network and its measure of luck."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from solitaire_env._core.counting import count_steps
from solitaire_env._core.rules import Rules
from solitaire_env._core.topics import of_reranker_training
from solitaire_env._jit.declare import entry, record_dtype
from solitaire_env._plumbing import meter
from solitaire_env._plumbing.arrays import Array
from solitaire_env._seam.required import pack_rules, state_dtype
from solitaire_env._search.net import ValueNet, record_for, reranker_for
from solitaire_env._search.net_records import LAYERS, RERANKER, blank_records, under_prefix, with_prefix
from solitaire_env._search.net_trainer import Experience, shuffled_batches
from solitaire_env._search.optimisers import MUON_RATE, adam_step, orthogonalised, with_momentum
from solitaire_env._search.reranker.games import Pair, Student, gather_pairs, play_deals
from solitaire_env._search.reranker.graph import FACT_ROWS, fill_graph
from solitaire_env._search.reranker.network import PASS, SLOPES, backward, forward
from solitaire_env._search.reranker.records import NETWORK_LAYERS, untrained_reranker
from solitaire_env._search.rollouts import new_trajectories
from solitaire_env._search.selfplay_kernels import Samples
from solitaire_env._search.value import expected_outcome

_PAIR_WEIGHT = 5.0  # of the error in a pair's difference, beside 1 for the error in each value
# Learning rates, over the network's own. The features are many and each is seldom met, so they would learn noise.
_FEATURE_RATE, _LUCK_RATE = 0.3, 2.0
_SHORTLISTED = 5
_RAMP_STEPS = 50
_MATRICES = ("rounds", "head")
_LUCK = "luck."  # before the names of that net's layers


class RerankerExperience(NamedTuple):
    rules: Rules
    homes: Array
    pairs: Array
    for_luck: Experience

    @property
    def turns(self) -> int:
        return len(self.pairs)


class RerankerTrainer:
    """`net` has the reranker. `kept` is what `self.kept` gave, or is empty at the start."""

    def __init__(self, net: ValueNet, kept: Mapping[str, Array]) -> None:
        self.net, self._rules, reranker = net, net.rules, reranker_for(net.rules, net)
        assert reranker is not None
        self._reranker = reranker
        self._luck_net = ValueNet(net.rules, {name: kept.get(_LUCK + name, net.layers[name]) for name in LAYERS})
        copied = {name: np.array(array) for name, array in kept.items()}
        self._optimisers = {owner: under_prefix(f"{owner}/", copied) for owner in ("network", "luck")}

    @classmethod
    def untrained(cls, teacher: ValueNet, seed: int) -> "RerankerTrainer":
        """Any reranker that the teacher has is left out."""
        nets = {name: layer for name, layer in teacher.layers.items() if not name.startswith(RERANKER)}
        return cls(ValueNet(teacher.rules, nets | untrained_reranker(teacher.rules, seed)), {})

    def __reduce__(self) -> tuple[object, ...]:
        """A worker only plays, and so needs no optimiser."""
        return type(self), (self.net, with_prefix(_LUCK, self._luck_net.layers))

    @property
    def kept(self) -> dict[str, Array]:
        """All that a checkpoint needs besides `net`: the optimisers' averages, and the net that measures luck."""
        kept = with_prefix(_LUCK, self._luck_net.layers)
        for owner, optimiser in self._optimisers.items():
            kept |= with_prefix(f"{owner}/", optimiser)
        return kept

    def play(self, deals: Array, width: int) -> Array:
        """The cards home in each game."""
        homes = np.empty(len(deals), np.int64)
        play_deals(pack_rules(self._rules), self._reranker.player(width, _SHORTLISTED), deals, homes)
        return homes

    def gather(
        self, deals: Array, width: int, turns_ahead: int, td_lambda: float, *, imitates: bool
    ) -> RerankerExperience:
        meter.refuse_help("the hint's search", is_counted=True)
        rules, room = self._rules, len(deals) * self._rules.cards * 2  # a game seldom has even half this many turns
        homes, pairs = np.empty(len(deals), np.int64), np.zeros(room, record_dtype(Pair, state=state_dtype(rules)))
        player, for_luck = self._reranker.player(width, _SHORTLISTED), Samples.with_room(4 * room, rules.cards * 2)
        nets = (record_for(rules, self.net), record_for(rules, self._luck_net))
        student = Student(player, imitates, *nets, for_luck, new_trajectories(rules))
        count = gather_pairs(pack_rules(rules), student, deals, turns_ahead, float(td_lambda), homes, pairs)
        count_steps(player.spent[0], [rules], deals)
        return RerankerExperience(rules, homes, pairs[:count], Experience(rules, homes, *for_luck.trimmed()))

    def learn(
        self, played: Sequence[RerankerExperience], turns: int, rate: float, batch_size: int, rng: np.random.Generator
    ) -> dict[str, float]:
        """One pass over the first so many turns. Returns mean squared errors, for the logs."""
        figures = self._fit_network(np.concatenate([games.pairs for games in played])[:turns], rate, batch_size, rng)
        experience = [games.for_luck for games in played]
        luck_rate = min(rate * _LUCK_RATE, 1)
        error = self._luck_net.learn(experience, self._optimisers["luck"], learning_rate=luck_rate, seed=rng)
        return figures | {"luck_error": error}

    def _fit_network(self, samples: Array, rate: float, batch_size: int, rng: np.random.Generator) -> dict[str, float]:
        networks, optimiser = self._reranker.networks, self._optimisers["network"]
        gradients, passes, slopes = blank_records(networks.dtype), blank_records(PASS, 2), blank_records(SLOPES)
        steps, errors = optimiser.setdefault("step", np.zeros(1, np.int64)), np.zeros(2)
        for batch in shuffled_batches(len(samples), batch_size, rng):
            for name in _MATRICES:
                slopes[f"{name}_transposed"] = networks[name].swapaxes(-1, -2)
            _add_gradient(pack_rules(self._rules), networks, gradients, passes, slopes, samples, batch, errors)
            steps += 1
            for name in NETWORK_LAYERS:
                self._step(name, networks[name][0], gradients[name][0], rate * min(1, steps[0] / _RAMP_STEPS), steps[0])
        pairs = np.count_nonzero(samples["has_rival"])
        return {"value_error": float(errors[0] / max(len(samples), 1)), "pair_error": float(errors[1] / max(pairs, 1))}

    def _step(self, name: str, weights: Array, gradient: Array, rate: float, step: int) -> None:
        """Muon for the matrices, and Adam for the rest. It clears the gradient."""

        def average(kind: str) -> Array:
            return self._optimisers["network"].setdefault(f"{name}.{kind}", np.zeros_like(weights))

        if name in _MATRICES:
            weights -= np.float32(rate * MUON_RATE) * orthogonalised(with_momentum(gradient, average("mean")).mT).mT
            gradient[:] = 0
            return
        mean, square = average("mean"), average("square")
        parts = [(slice(FACT_ROWS), rate), (slice(FACT_ROWS, None), rate * _FEATURE_RATE)]
        for part, own in parts if name == "embedding" else [(slice(None), rate)]:
            adam_step(
                weights[part].ravel(), gradient[part].ravel(), mean[part].ravel(), square[part].ravel(), own, step
            )


@entry
@of_reranker_training
def _add_gradient(
    packed: Array,
    networks: Array,
    gradients: Array,
    passes: Array,
    slopes: Array,
    samples: Array,
    batch: Array,
    squared_errors: Array,
) -> None:
    """Of the cross-entropy of each stop, and of a like loss on each pair's difference."""
    rules, network = packed[0], networks[0]
    for number in batch:
        sample, error, rivals_error = samples[number], 0.0, 0.0
        for side in range(1 + sample.has_rival):
            fill_graph(sample.stops[side], rules, network.kin, passes[side].graph)
            rivals_error = expected_outcome(forward(network, passes[side])) - sample.targets[side]
            error = error if side else rivals_error
        gap = rivals_error - error
        for side in range(1 + sample.has_rival):
            slope = rivals_error + _PAIR_WEIGHT * gap if side else error - _PAIR_WEIGHT * gap
            backward(network, gradients[0], passes[side], slopes[0], slope)
        squared_errors[0] += error**2
        squared_errors[1] += gap**2
