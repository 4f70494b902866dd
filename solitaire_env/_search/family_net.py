"""A value net that is learnt across many games of one family."""

import dataclasses
from collections.abc import Mapping, Sequence

import numpy as np

from solitaire_env._core.rules import Rules
from solitaire_env._plumbing.arrays import Array
from solitaire_env._search.net import ValueNet
from solitaire_env._search.net_records import LAYERS, blank_record, copy_layers, untrained_family_layers
from solitaire_env._search.net_trainer import Experience, fit, shuffled_batches
from solitaire_env._search.rule_features import correction_offset, count_extra_rows, fact_rows, layers_for_game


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
