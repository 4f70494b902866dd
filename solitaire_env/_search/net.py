"""`ValueNet`, the net that is learnt across a family's games, and which net a search uses."""

import dataclasses
import functools
from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np

from solitaire_env._core.rules import Rules, RulesSource, load_rules
from solitaire_env._core.weights import Weights, read_weights
from solitaire_env._plumbing import meter
from solitaire_env._plumbing.arrays import Array
from solitaire_env._plumbing.errors import SolitaireError, check_integer, check_number
from solitaire_env._plumbing.files import PathLike, blame
from solitaire_env._seam.hint import count_features
from solitaire_env._seam.solver import suits_net
from solitaire_env._search.net_records import (
    CHOOSER,
    FOR_CARDS,
    LAYERS,
    RERANKER,
    SHIPPED_FAMILY_NETS,
    VEGAS,
    blank_record,
    copy_layers,
    correction_offset,
    count_extra_rows,
    fact_rows,
    layers_for_game,
    shipped_family_layers,
    shipped_layers,
    shipped_name,
    untrained_family_layers,
    untrained_layers,
)
from solitaire_env._search.net_trainer import Experience, fit, gather_experience, shuffled_batches
from solitaire_env._search.reranker.records import Reranker, has_shipped_reranker, shipped_reranker
from solitaire_env._search.rollouts import MAX_TURNS_AHEAD


class ValueNet:
    """The value network of one game, which guides `hint` and `solve`. It runs in compiled code, on hand-made features.

    It may have a *chooser*. That is a second network, trained only to compare the positions at which a turn could stop.
    The fair hint then picks its move with the chooser. It may also have a *reranker*, which `train` makes. That is a
    slower network on the cards themselves, and the fair hint then goes by it for as long as cards are hidden.

    To search with a net of your own, on an environment's observations, use `solitaire_agents.Lookahead`.

    Args:
        rules: The game that it is for.
        layers: Its weights, named and shaped as the `layers` property gives them. They are copied.

    Attributes:
        rules: The same.

    Raises:
        SolitaireError: If a layer is missing or of the wrong shape.
    """

    def __init__(self, rules: Rules, layers: Mapping[str, Array]) -> None:
        self.rules = load_rules(rules)
        if not count_features(self.rules):
            raise SolitaireError(f"{self.rules.title} has no features for a value net")
        self._record = blank_record(self.rules, 1 + any(name.startswith(CHOOSER) for name in layers))
        self._record["present"], self._record["is_chooser"][1:] = True, True
        self._record["plays_for_cards"] = FOR_CARDS in layers
        has_reranker = any(name.startswith(RERANKER) for name in layers)
        self._reranker = Reranker(self.rules, self._record) if has_reranker else None
        copy_layers(layers, self.layers)

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.rules, self.layers)

    @classmethod
    def load(cls, path: PathLike, rules: RulesSource | None = None) -> Self:
        """Read the safetensors file of a self-play run. Any other file raises `SolitaireError`.

        If the run was on many games, give the `rules` to use its net for, which may be any of their family.
        """
        weights = read_weights(path, agent="selfplay")
        with blame(path):
            if rules is None and "games" in weights.details:
                raise SolitaireError("this net was trained on many games, so give the rules to use it for")
            rules = weights.rules if rules is None else load_rules(rules)
            if rules != weights.rules and "games" not in weights.details:
                raise SolitaireError(f"this net was trained on {weights.rules.name}, and not on the rules given")
            return cls(rules, value_layers(weights, rules))

    @classmethod
    def shipped(cls, rules: RulesSource) -> Self:
        """A copy of the net that ships for a game: its own if it is built in or is Vegas, and otherwise its family's.

        Raises:
            SolitaireError: If there is neither.
        """
        meter.refuse_help("shipped weights")
        rules = load_rules(rules)
        layers = shipped_layers(name) if (name := shipped_name(rules)) else shipped_family_layers(rules)
        if layers is None:
            raise SolitaireError(f"no value net ships for {rules.name}: train one by self-play")
        return cls(rules, layers | (shipped_reranker(rules) if has_shipped_reranker(rules) else {}))

    @classmethod
    def untrained(cls, rules: RulesSource, seed: int = 0) -> Self:
        """A net for this game, with small weights drawn from this seed. In Vegas it plays for cards home."""
        rules, rng = load_rules(rules), np.random.default_rng(check_integer("seed", seed, 0))
        return cls(rules, untrained_layers(rules, rng) | _aim(for_cards=shipped_name(rules) == VEGAS))

    @property
    def layers(self) -> dict[str, Array]:
        """Its float32 weights by name. They are views, which `learn` changes."""
        prefixes = enumerate(("", CHOOSER)[: len(self._record)])
        layers = {prefix + name: self._record[name][index] for index, prefix in prefixes for name in LAYERS}
        layers |= _aim(for_cards=self._record["plays_for_cards"][0])
        return layers | (self._reranker.layers if self._reranker else {})

    def with_new_chooser(self) -> Self:
        """A copy whose chooser starts as the value net, for `compare` and `learn` to improve. It has no reranker."""
        layers = {key + name: self.layers[name] for key in ("", CHOOSER) for name in LAYERS}
        return type(self)(self.rules, layers | _aim(for_cards=FOR_CARDS in self.layers))

    def play(self, deals: Sequence[int] | Array, *, positions: int = 128, td_lambda: float = 0.85) -> Experience:
        """Play deals as the fair hint would with this net, without look-ahead or reranker. Threads may do so at once.

        Args:
            deals: Deal numbers. Ctrl-C waits until all are played.
            positions: The most to value in a turn, from 1 to 512.
            td_lambda: The lambda of TD(lambda). At 1 each target is the game's outcome, and at 0 the next value.
        """
        return gather_experience(self.rules, self._record, deals, positions, td_lambda)

    def compare(
        self, deals: Sequence[int] | Array, *, positions: int = 128, turns_ahead: int = 12, td_lambda: float = 0.9
    ) -> Experience:
        """Play deals for the chooser to learn from. At each turn, options that were passed over are played on too.

        Args:
            deals: Deal numbers. Ctrl-C waits until all are played.
            positions: The most to value in a turn, from 1 to 512.
            turns_ahead: For how many turns each option is played on, from 1 to 100.
            td_lambda: The lambda of TD(lambda), which weighs the later of those turns against the earlier.

        Raises:
            SolitaireError: If this net has no chooser.
        """
        self._check_chooser()
        ahead = check_integer("turns_ahead", turns_ahead, 1, MAX_TURNS_AHEAD)
        return gather_experience(self.rules, self._record, deals, positions, td_lambda, ahead)

    def _check_chooser(self) -> None:
        if len(self._record) == 1:
            raise SolitaireError("this net has no chooser to teach: use net.with_new_chooser()")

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

        Any reranker is dropped, since the fair hint would go by that, and not by what was learnt.

        Args:
            experience: One or more results of `play`, to train the value net, or of `compare`, to train the chooser.
            optimiser: Adam's state. Give each net an empty dict at first, and the same dict in later calls.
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
        count = sum(one.turns for one in experience)
        count = count if turns is None else min(count, check_integer("turns", turns, 0))
        self._reranker = None
        return fit(self._record, experience, optimiser, rate, shuffled_batches(count, size, seed)) / max(count, 1)


def _aim(*, for_cards: bool) -> dict[str, Array]:
    return {FOR_CARDS: np.ones(1, np.float32)} if for_cards else {}


class RulesOfThumb(ValueNet):
    """Given in place of a net, it has a search go by rules of thumb, although a net ships for the game."""

    def __init__(self, rules: Rules) -> None:
        self.rules, self._record, self._reranker = rules, _no_net(rules), None

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.rules,)


def value_layers(weights: Weights, rules: Rules) -> Mapping[str, Array]:
    """Of a self-play run that is for these rules, whether alone or among many."""
    return layers_for_game(weights.tensors, rules) if "games" in weights.details else weights.tensors


def record_for(rules: Rules, net: ValueNet | None) -> Array:
    """The `Net` records to search with: this net's, else those shipped for these rules, else rules of thumb."""
    return _net_for(rules, net)._record


def reranker_for(rules: Rules, net: ValueNet | None) -> Reranker | None:
    return _net_for(rules, net)._reranker


def _net_for(rules: Rules, net: ValueNet | None) -> ValueNet:
    if net is None:
        return _shipped_net(rules)
    if not isinstance(net, ValueNet):
        raise SolitaireError(
            f"net must be a ValueNet, such as ValueNet.load(path), not a {type(net).__name__}. "
            "To search with a value function of your own, give it to solitaire_agents.Lookahead."
        )
    if net.rules != rules:
        raise SolitaireError(f"this net was trained on {net.rules.name}, whose rules differ from those of {rules.name}")
    return net


def solver_record(rules: Rules, net: ValueNet | None) -> Array:
    """As `record_for`. By default, a family's net is blended with rules of thumb, and some nets give way to those."""
    if net is None and rules.piles and not rules.built_in:
        return _blended(rules)
    return record_for(rules, net) if net is not None or suits_net(rules) else _no_net(rules)


@functools.lru_cache(maxsize=32)
def _blended(rules: Rules) -> Array:
    layers = shipped_family_layers(rules)
    record = blank_record(rules) if layers is None else ValueNet(rules, layers)._record
    record["is_blended"] = record["present"]
    return record


def describe_guide(rules: Rules, net: ValueNet | None, *, peek: bool) -> str:
    """What a hint goes by, as reports say it."""
    if not solver_record(rules, net)["present"][0]:
        return "rules of thumb"
    return "a self-play net and a reranker" if reranker_for(rules, net) and not peek else "a self-play net"


_no_net = functools.lru_cache(maxsize=32)(blank_record)


@functools.lru_cache(maxsize=32)
def _shipped_net(rules: Rules) -> ValueNet:
    is_shipped = shipped_name(rules) or (SHIPPED_FAMILY_NETS / f"{rules.family}.safetensors").exists()
    return ValueNet.shipped(rules) if is_shipped else RulesOfThumb(rules)


class FamilyNet:
    """`rules` is any game of the family."""

    def __init__(self, rules: Rules, layers: Mapping[str, Array]) -> None:
        self.rules, self._record = rules, blank_record(rules, extra_rows=count_extra_rows(rules))
        copy_layers(layers, self.layers)

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.rules, self.layers)

    @classmethod
    def untrained(cls, rules: Rules, seed: int) -> "FamilyNet":
        return cls(rules, untrained_family_layers(rules, np.random.default_rng(seed)))

    @property
    def layers(self) -> dict[str, Array]:
        return {name: self._record[name][0] for name in LAYERS}

    def for_game(self, rules: Rules) -> ValueNet:
        return ValueNet(rules, layers_for_game(self.layers, rules))

    def learn(
        self,
        experience: Sequence[Experience],
        optimiser: dict[str, Array],
        *,
        learning_rate: float,
        batch_size: int,
        turns: int,
        seed: np.random.Generator,
    ) -> float:
        """As `ValueNet.learn`, from what its nets for any games have played."""
        batches = shuffled_batches(turns, batch_size, seed)
        return fit(self._record, [*map(_with_rules, experience)], optimiser, learning_rate, batches) / max(turns, 1)


def _with_rules(played: Experience) -> Experience:
    facts, rows, ends = fact_rows(played.rules), played._rows, played._ends
    if offset := correction_offset(played.rules):
        rows, ends = np.column_stack([rows, rows + offset]).ravel(), 2 * ends
    rows = np.insert(rows, np.repeat(ends[1:], len(facts)), np.tile(facts, len(ends) - 1))
    return dataclasses.replace(played, _rows=rows, _ends=ends + len(facts) * np.arange(len(ends)))
