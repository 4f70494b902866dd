"""Several games' blueprints, with their tokens and their masks padded to one size."""

import functools
from typing import Any

import numpy as np

from solitaire_env._core.layout import Layout
from solitaire_env._core.rules import Rules
from solitaire_env._core.token_table import TOKEN_COLUMNS, token_fields
from solitaire_env._envs.blueprint import Blueprint, space_of
from solitaire_env._envs.options import Options
from solitaire_env._plumbing.arrays import Array


class Mixture:
    """It never changes, so batches share it."""

    def __init__(self, games: tuple[Rules, ...], options: Options) -> None:
        self.games, self.options = games, options
        self.blueprints = [Blueprint(rules, options) for rules in games]
        self.action_count = max(each.action_count for each in self.blueprints)
        rows_start = max(each.action_rows.start for each in self.blueprints)
        fields = token_fields(rows_start // TOKEN_COLUMNS)
        self.layout = Layout(fields, (), max(each.layout.step_limit for each in self.blueprints))
        self.observation_space = space_of(fields, rows_start // TOKEN_COLUMNS + self.action_count, options.observation)

        # Each family's records have a type of their own, so each family has its own array of its games' setups.
        families = list(dict.fromkeys(rules.family for rules in games))
        self.family_of = np.array([families.index(rules.family) for rules in games])
        self.place_in_family = np.empty(len(games), np.int64)
        self.setups: list[Array] = []
        self.examples: list[Blueprint] = []  # one of each family
        for family in range(len(families)):
            members = np.flatnonzero(self.family_of == family)
            self.place_in_family[members] = range(len(members))
            self.examples.append(self.blueprints[members[0]])
            joined = bytearray().join(self.blueprints[game].new_setup().data for game in members)
            self.setups.append(np.frombuffer(joined, self.examples[-1].setup_dtype))
            self.setups[-1]["rows_start"], self.setups[-1]["rows_end"] = rows_start, self.observation_space.high.size

    def __reduce__(self) -> tuple[Any, ...]:
        return mixture_of, (self.games, self.options)


def mixture_of(games: tuple[Rules, ...], options: Options) -> Mixture:
    """A thousand games take seconds to lay out, and libraries make many environments alike."""
    return _remembered(games, tuple((rules.name, rules.title) for rules in games), options)


@functools.lru_cache(maxsize=2)
def _remembered(games: tuple[Rules, ...], names: object, options: Options) -> Mixture:
    return Mixture(games, options)
