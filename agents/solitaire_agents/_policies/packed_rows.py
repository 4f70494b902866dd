"""Batches of observations with their masks, in the forms that the networks learn from."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from solitaire_env import Field
from solitaire_env._plumbing.arrays import Array


class Whole(NamedTuple):
    observations: Array
    masks: Array  # bool

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def chosen(self, indices: Array) -> tuple[Self, Array]:
        """These observations, and where their actions lie in what `by_action` gives."""
        return type(self)(self.observations[indices], self.masks[indices]), indices

    def by_action(self, figures: Array) -> Array:
        """A figure for each action of each observation, in the form that the network gives its log-probabilities."""
        return figures


class Packed(NamedTuple):
    """The "actions" or "tokens" observation, without the rows of illegal actions."""

    summaries: Array  # each observation without its actions' rows
    counts: Array  # (observations,): how many rows each has
    rows: Array  # (rows, columns): each observation's follow those of the one before
    actions: Array  # (rows,): the action that each row describes

    @classmethod
    def of(cls, observations: Array, masks: Array, field: Field | None) -> Self:
        """`field` is the "actions" field of that observation, or None for tokens."""
        games, actions = np.divmod(np.flatnonzero(masks), masks.shape[1])
        counts = np.bincount(games, minlength=len(masks))
        first = -masks.shape[1] if field is None else field.place.start
        rows = observations[:, first:] if field is None else field.of(observations)
        return cls(observations[:, :first].copy(), counts, rows[games, actions], actions)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def starts(self) -> Array:
        return np.cumsum(self.counts) - self.counts

    def chosen(self, indices: Array) -> tuple[Self, Array]:
        counts = self.counts[indices]
        shifts = self.starts()[indices] - (np.cumsum(counts) - counts)
        rows = np.repeat(shifts, counts) + np.arange(counts.sum())
        summaries = self.summaries.take(indices, axis=0)
        return type(self)(summaries, counts, self.rows.take(rows, axis=0), self.actions[rows]), rows

    def by_action(self, figures: Array) -> Array:
        return figures[np.repeat(np.arange(len(figures)), self.counts), self.actions]
