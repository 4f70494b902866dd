"""Learning from the hint: fitting a PPO policy to the fair hint's games, before PPO takes over."""

from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from torch import Tensor

from solitaire_agents._runs.sections import PpoConfig
from solitaire_agents._training.learner import Round
from solitaire_agents._training.networks import Network
from solitaire_agents._training.rollouts import Collector, minibatches
from solitaire_env import Simulator, ValueNet
from solitaire_env._plumbing.arrays import Array

_TURN_POSITIONS = 12
_TEMPERATURE = 0.05  # in the value net's logits: actions closer than this share the credit


class Teacher:
    """Plays the hint's search, without its look-ahead, and says how it rates every action on the way."""

    def __init__(self, games: Collector, net: ValueNet | None) -> None:
        self._games, self._net, self._simulator = games, net, Simulator(games.envs.rules, **games.envs.env_options)

    def teach(self, model: MaskablePPO, settings: PpoConfig, rollout_steps: int) -> Round:
        network, homes = model.policy, list[float]()
        assert isinstance(network, Network)
        seen, targets, outcomes = [], [], []
        for _ in range(rollout_steps):
            seen.append(self._games.look(network))
            ratings = self._rate_actions()
            targets.append(seen[-1].by_action(torch.from_numpy(ratings / _TEMPERATURE).softmax(dim=1).numpy()))
            rewards, _ = self._games.step(ratings.argmax(axis=1), homes)
            outcomes.append((rewards.astype(np.float32), self._games.starts))

        # Lambda-returns, so that PPO starts with a critic that knows the rewards.
        with torch.no_grad():
            *values, onward = (network.values(each).cpu().numpy() for each in (*seen, self._games.look(network)))
        returns = []
        for value, (rewards, ended) in zip(values[::-1], outcomes[::-1], strict=True):
            returns.append(rewards + settings.discount * onward * ~ended)
            onward = value + settings.gae_lambda * (returns[-1] - value)
        columns = (
            np.concatenate(column, dtype=np.float32) for column in (targets, returns[::-1])
        )  # MPS has no float64
        lessons = (torch.as_tensor(column, device=model.device) for column in columns)
        loss = _fit(network, settings, model.vf_coef, seen[0].joined(seen), *lessons)
        return Round(rollout_steps * settings.games, homes, {"imitation_loss": loss})

    def _rate_actions(self) -> Array:
        ratings = self._simulator.rate_actions(self._games.envs.get_state(), _TURN_POSITIONS, self._net)
        return np.maximum(ratings, -1e12)  # finite, since a game that is dealt with no legal action has only these


def _fit(
    network: Network, settings: PpoConfig, value_weight: float, seen: Any, targets: Tensor, returns: Tensor
) -> float:
    losses = []
    for _ in range(settings.epochs):
        for batch in minibatches(len(returns), max(1, settings.batch_size // 2)):
            part, places = seen.chosen(batch)
            log_odds, values = network.judge(part)
            loss = -(targets[places] * log_odds).sum() / len(batch)
            network.optimizer.zero_grad()
            (loss + value_weight * (values - returns[batch]).square().mean()).backward()
            network.optimizer.step()
            losses.append(loss.item())
    return float(np.mean(losses))
