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
    """The "actions" observation without its illegal actions' rows, which are most of it."""

    summaries: Array  # int8 (observations, columns)
    counts: Array  # (observations,): how many rows each has
    rows: Array  # int8 (rows, columns): each observation's follow those of the one before
    actions: Array  # (rows,): the action that each row describes

    @classmethod
    def of(cls, observations: Array, masks: Array, field: Field) -> Self:
        games, actions = np.divmod(np.flatnonzero(masks), masks.shape[1])
        counts = np.bincount(games, minlength=len(masks))
        return cls(observations[:, : field.place.start].copy(), counts, field.of(observations)[games, actions], actions)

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
