"""Batches of observations with their masks, in the forms that the networks learn from."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from solitaire_agents._tokens.graph import graph_of
from solitaire_env import Field
from solitaire_env._plumbing.arrays import Array


class Whole(NamedTuple):
    observations: Array
    masks: Array  # bool

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def by_action(self, figures: Array) -> Array:
        """A figure for each action of each observation, in the form that the network gives its log-probabilities."""
        return figures


class Features(NamedTuple):
    summaries: Array  # each observation without its actions' rows
    rows: Array  # (rows, columns)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


class Packed(NamedTuple):
    """The "actions" or "tokens" observation, with a row for each legal action. Each one's rows follow the last's."""

    inputs: Any  # `Features`, or the tokens' `Graph`
    counts: Array  # (observations,): how many rows each has
    actions: Array  # (rows,): the action that each row describes

    @classmethod
    def of(cls, observations: Array, masks: Array, field: Field | None, games: Array | None = None) -> Self:
        """Of these games, or all. `field` is the "actions" field of that observation, or None for tokens."""
        games = np.arange(len(masks)) if games is None else games
        owners, actions = np.divmod(np.flatnonzero(masks[games]), masks.shape[1])
        counts = np.bincount(owners, minlength=len(games))
        if field is None:
            return cls(graph_of(observations, masks, games), counts, actions)
        rows = field.of(observations)[games[owners], actions]
        return cls(Features(observations[games, : field.place.start], rows), counts, actions)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        inputs, counts, actions = zip(*parts, strict=True)
        return cls(inputs[0].joined(inputs), np.concatenate(counts), np.concatenate(actions))

    def starts(self) -> Array:
        return np.cumsum(self.counts) - self.counts

    def owners(self) -> Array:
        """Each row's observation."""
        return np.repeat(np.arange(len(self.counts)), self.counts)

    def by_action(self, figures: Array) -> Array:
        return figures[self.owners(), self.actions]
