"""Filling MaskablePPO's buffer from the native vector environment, without SB3's dict of info for each game."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.buffers import MaskableRolloutBufferSamples
from stable_baselines3.common.buffers import RolloutBuffer

from solitaire_agents._training.networks import Network
from solitaire_env._plumbing.arrays import Array


def minibatches(steps: int, size: int) -> Iterator[Array]:
    """Shuffled, without a last minibatch of one step, whose advantage has no spread to be normalised by."""
    order = np.random.permutation(steps)
    return (order[start : start + size] for start in range(0, max(steps - 1, 1), size))


class Rollout(RolloutBuffer):
    """It keeps observations and masks together, as the network packs them."""

    seen: Any

    def reset(self) -> None:
        self.obs_shape = (0,)
        super().reset()

    def get(self, batch_size: int | None = None) -> Any:
        columns = (self.actions, self.values, self.log_probs, self.advantages, self.returns)
        for batch in minibatches(self.returns.size, batch_size or self.returns.size):
            figures = (self.to_torch(column.ravel()[batch], copy=False) for column in columns)
            yield MaskableRolloutBufferSamples._make([self.seen.chosen(batch)[0], *figures, None])


class Collector:
    """Games that go on from one rollout to the next."""

    def __init__(self, envs: Any, seed: int, reward_scale: float) -> None:
        self.envs, self._reward_scale = envs, reward_scale
        self._goals = np.array([rules.goal for rules in envs.games]) if hasattr(envs, "games") else None
        self._observations, self._info = envs.reset(seed=seed)
        self.starts = np.ones(envs.num_envs, bool)  # which games have just been dealt

    @torch.no_grad()
    def collect(self, model: MaskablePPO, steps: int) -> list[float]:
        """Fill the model's buffer, and return the cards home in each game that ended."""
        network, buffer, seen, homes = model.policy, model.rollout_buffer, [], list[float]()
        assert isinstance(network, Network) and isinstance(buffer, Rollout)
        buffer.buffer_size = steps
        buffer.reset()
        for _ in range(steps):
            seen.append(self.look(network))
            actions, choices, values, log_probs = network.sample(seen[-1])
            starts = self.starts
            rewards, truncated = self.step(actions, homes)
            if truncated.any():  # such a game would have gone on, so its value stands in for the rest
                last = np.stack(self._info["final_obs"][truncated]), self._info["final_info"]["action_mask"][truncated]
                rewards[truncated] += model.gamma * network.values(network.pack(*last)).cpu().numpy()
            buffer.add(np.empty(0), choices, rewards, starts, values, log_probs)
        buffer.compute_returns_and_advantage(network.values(self.look(network)), self.starts)
        buffer.seen = seen[0].joined(seen)
        return homes

    def look(self, network: Network) -> Any:
        return network.pack(self._observations, self._info["action_mask"])

    def step(self, actions: Array, homes: list[float]) -> tuple[Array, Array]:
        """Return the scaled rewards and which games were cut short, and add to `homes` for each game that ends."""
        self._observations, rewards, terminated, truncated, self._info = self.envs.step(actions)
        self.starts = terminated | truncated
        if self.starts.any():
            last = self._info["final_info"]
            counted = last["home"] if self._goals is None else last["home"] / self._goals[last["game"]]
            homes += counted[self.starts].tolist()
        return rewards * self._reward_scale, truncated
