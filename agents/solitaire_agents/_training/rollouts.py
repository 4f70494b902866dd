"""Rollouts from the native vector environment, without SB3's dict of info for each game.

A minibatch is one or more whole pieces, each of which is one step of many games. So it holds as many different games as
it can, and whatever the network made of the observations to choose actions is used again as it is.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from sb3_contrib.common.maskable.buffers import MaskableRolloutBufferSamples

from solitaire_agents._runs.sections import PpoConfig
from solitaire_agents._training.networks import Network
from solitaire_env._plumbing.arrays import Array


class Piece(NamedTuple):
    step: int
    games: Array
    seen: Any  # as the network packs them


def minibatches(pieces: Sequence[Piece], count: int) -> Iterator[tuple[Any, tuple[Array, Array]]]:
    """In a random order: what the network reads, and an index for tables that have a row for each step."""
    for places in np.array_split(np.random.permutation(len(pieces)), count):
        steps, games, seen = zip(*(pieces[place] for place in places), strict=True)
        index = np.repeat(steps, [*map(len, games)]), np.concatenate(games)
        yield seen[0].joined(seen) if len(seen) > 1 else seen[0], index


def lambda_returns(rewards: Array, ended: Array, values: Array, settings: PpoConfig) -> Array:
    """`values` has one more step than the others."""
    returns, onward = np.empty_like(rewards), values[-1]
    for step in reversed(range(len(rewards))):
        returns[step] = rewards[step] + settings.discount * onward * ~ended[step]
        onward = values[step] + settings.gae_lambda * (returns[step] - values[step])
    return returns


class Rollout:
    """All that MaskablePPO's update reads of its buffer. The tables have a row for each step."""

    def __init__(self, pieces: list[Piece], count: int, tables: Sequence[Array], device: torch.device) -> None:
        choices, values, log_probs, returns = tables
        self.values, self.returns, advantages = values, returns, returns - values
        # Over the whole rollout, since a worker's part of a minibatch may be small.
        advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
        self._tables = np.stack([choices, values, log_probs, advantages, returns], dtype=np.float32)
        self._pieces, self._count, self._device = pieces, count, device

    def get(self, batch_size: int) -> Iterator[MaskableRolloutBufferSamples]:
        for seen, index in minibatches(self._pieces, self._count):
            figures = torch.from_numpy(self._tables[:, *index]).to(self._device)
            yield MaskableRolloutBufferSamples._make([seen, *figures, None])


class Collector:
    """Games that go on from one rollout to the next. They are all of the run's, or a worker's share."""

    def __init__(self, envs: Any, seed: int, settings: PpoConfig) -> None:
        self.envs, self._settings = envs, settings
        self._goals = np.array([rules.goal for rules in envs.games]) if hasattr(envs, "games") else None
        self._observations, self._info = envs.reset(seed=seed)

    @torch.no_grad()
    def collect(self, network: Network, steps: int, homes: list[float]) -> Rollout:
        """It adds to `homes` for each game that ends."""
        settings, pieces, outcomes = self._settings, list[Piece](), []
        choices, values, log_probs = np.zeros((3, steps + 1, self.envs.num_envs), np.float32)
        for step in range(steps):
            actions = np.empty(self.envs.num_envs, np.int64)
            for piece in self.look(network, step, settings.batch_size):
                at = step, piece.games
                actions[piece.games], choices[at], values[at], log_probs[at] = network.sample(piece.seen)
                pieces.append(piece)
            outcomes.append(self.step(network, actions, homes))
        values[-1] = self.values(network)
        rewards, ended = map(np.array, zip(*outcomes, strict=True))
        tables = choices[:-1], values[:-1], log_probs[:-1], lambda_returns(rewards, ended, values, settings)
        count = -(-steps * settings.games // settings.batch_size)
        return Rollout(pieces, count, tables, network.value_net.weight.device)

    def look(self, network: Network, step: int, batch_size: int) -> Iterator[Piece]:
        """In as many pieces as it takes for all the workers' together to fit a minibatch."""
        for games in np.array_split(np.arange(self.envs.num_envs), -(-self._settings.games // batch_size)):
            games = games if len(games) else np.arange(1)  # every worker must have something for every minibatch
            yield Piece(step, games, network.pack(self._observations, self._info["action_mask"], games))

    def values(self, network: Network) -> Array:
        return network.values(network.pack(self._observations, self._info["action_mask"]))

    def step(self, network: Network, actions: Array, homes: list[float]) -> tuple[Array, Array]:
        """Return the scaled rewards and which games ended, and add to `homes` for each of those."""
        self._observations, rewards, terminated, truncated, self._info = self.envs.step(actions)
        rewards, ended = rewards * self._settings.reward_scale, terminated | truncated
        if ended.any():
            last = self._info["final_info"]
            counted = last["home"] if self._goals is None else last["home"] / self._goals[last["game"]]
            homes += counted[ended].tolist()
        if truncated.any():  # such a game would have gone on, so its value stands in for the rest
            observations, masks = np.stack(self._info["final_obs"][truncated]), last["action_mask"][truncated]
            rewards[truncated] += self._settings.discount * network.values(network.pack(observations, masks))
        return rewards, ended
