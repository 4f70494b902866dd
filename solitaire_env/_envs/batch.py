"""A batch of episodes of one game: the checks and bookkeeping between its environments and the kernels."""

import copy
from collections.abc import Mapping
from typing import Any

import numpy as np

from solitaire_env._core.rules import Rules
from solitaire_env._envs import env_kernels
from solitaire_env._envs.base_batch import BaseBatch, Results, deals_for, position_for, run_split, span_of
from solitaire_env._envs.blueprint import Blueprint, Seed, random_streams
from solitaire_env._envs.episode import NO_DEAL, NO_STREAM
from solitaire_env._envs.simulator_kernels import resample_all
from solitaire_env._plumbing.arrays import Array
from solitaire_env._plumbing.errors import SolitaireError, brief, check_keys
from solitaire_env._seam.board import Board


class Batch(BaseBatch):
    listed_deals: Array
    listed_states: Array

    def __init__(self, blueprint: Blueprint, size: int, deals: Any, *, reset_next_step: bool = False, threads: int = 1):
        self.blueprint, self.rules, self.options = blueprint, blueprint.rules, blueprint.options
        self.layout, self.observation_space = blueprint.layout, blueprint.observation_space
        self.games, self.action_count = (self.rules,), blueprint.action_count
        super().__init__(size, threads)
        self.setup = blueprint.new_setup()
        self.setup["reset_next_step"] = reset_next_step
        self.episodes = blueprint.new_episodes(self.size)
        self.episodes["stream"] = random_streams(None, self.size)
        self.set_deals(deals)

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        vars(self).update(attributes)
        # Kernels recognise the original dtypes faster than their unpickled equals, and need writable memory.
        blueprint = self.blueprint
        self.setup, self.episodes = self.setup.view(blueprint.setup_dtype).copy(), blueprint.copy_of(self.episodes)
        self.offers, self.listed_states = self.offers.copy(), self.listed_states.view(blueprint.state_dtype).copy()

    def set_deals(self, deals: Any) -> None:
        deals, numbers, boards = deals_for(self.rules, deals), [], []
        if span := span_of(deals):
            self.setup["first_deal"], self.setup["deal_count"] = span
        for deal in () if span else deals:
            if isinstance(deal, Mapping | str):
                boards.append(position_for(self.rules, deal))
            numbers.append(-len(boards) if isinstance(deal, Mapping | str) else deal)
        self.listed_deals = np.array(numbers, np.int64)
        states = bytearray(b"".join(board.state.data for board in boards))
        self.listed_states = np.frombuffer(states, self.blueprint.state_dtype)

    def _prepare(self, seed: Seed, options: Mapping[str, Any], indices: Array) -> Array:
        check_keys("reset's options", options, ("deal", "position"))
        deals, positions = self._asked_starts(options, indices)
        boards = {index: Board.dealt(self.rules, deal) for index, deal in deals.items()}
        boards |= {index: position_for(self.rules, position) for index, position in positions.items()}
        if seed is not None:
            seeded, streams = self._chosen_seeds(seed, indices)
            self.episodes["stream"][seeded], self.episodes["deals_picked"][seeded] = streams, 0

        commands = np.full(self.size, env_kernels.SHOW)
        commands[indices] = env_kernels.DEAL
        for index, board in boards.items():
            self._lay_out(index, board, deals.get(index, NO_DEAL))
            commands[index] = env_kernels.BEGIN
        return commands

    def _run_episodes(self, indices: Array, commands: Array, results: Results) -> None:
        step_many = env_kernels.step_kernels(self.options.actions, self.options.observation).many
        shared, out = (self.setup, self.episodes, self.offers, self.listed_deals, self.listed_states), results[:-1]
        run_split(lambda part: step_many(*shared, part, commands, *out), indices, self.threads)

    def _episode(self, index: int) -> Array:
        return self.episodes[index : index + 1]

    def _of_each(self, field: str) -> Array:
        return self.episodes[field]

    def _restarting(self) -> Array:
        return self.episodes["ended"] & self.setup["reset_next_step"]

    def rules_of(self, index: int) -> Rules:
        return self.rules

    def masks(self) -> Array:
        self.check_started()
        masks = np.empty((self.size, self.action_count), np.int8)
        env_kernels.write_masks(np.ascontiguousarray(self.episodes["offered"]), self.offers, masks)
        return masks.view(bool)

    def ended(self) -> Array:
        self.check_started()
        return self.episodes["ended"] | (self.episodes["offered"] == 0)

    def copy_of_episode(self, index: int) -> "Batch":
        alone = copy.copy(self)  # which, by `__setstate__`, copies the arrays too
        alone._resize(1)
        alone.episodes, alone.offers = self.episodes[index : index + 1].copy(), self.offers[index : index + 1].copy()
        alone.setup["reset_next_step"] = False
        return alone

    def save(self, indices: Any) -> Array:
        self.check_started()
        return self.blueprint.as_states(self.episodes.view(self.blueprint.opaque_dtype)[self._check_indices(indices)])

    def restore(self, states: Any, indices: Any) -> None:
        self.check_started()
        indices = self._check_indices(indices)
        given, _ = self.blueprint.as_episodes(states, any_limit=True)
        if len(given) not in (1, len(indices)):
            raise SolitaireError(f"set_state was given {len(given)} states for {len(indices)} games")
        dealing = self.episodes[["stream", "deals_picked"]][indices]
        self.episodes.view(self.blueprint.opaque_dtype)[indices] = given.view(self.blueprint.opaque_dtype)
        self.blueprint.claim(self.episodes)
        undealt = self.episodes["stream"][indices] == NO_STREAM  # a simulator's states leave later deals to the episode
        for name in ("stream", "deals_picked"):
            self.episodes[name][indices[undealt]] = dealing[name][undealt]

    def resample(self, seed: Seed) -> None:
        self.check_started()
        resample_all(self.setup, self.episodes, random_streams(seed, self.size))

    def _check_indices(self, indices: Any) -> Array:
        chosen = self._everyone if indices is None else np.atleast_1d(indices)
        if chosen.size and (
            chosen.ndim > 1 or chosen.dtype.kind not in "iu" or not np.isin(chosen, self._everyone).all()
        ):
            raise SolitaireError(f"indices must be game numbers from 0 to {self.size - 1}, not {brief(indices)}")
        return chosen.astype(np.int64)
