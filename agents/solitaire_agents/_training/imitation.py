"""Learning from the hint: fitting a PPO policy to the fair hint's games, before PPO takes over."""

import numpy as np
import torch
from sb3_contrib import MaskablePPO

from solitaire_agents._runs.config import PpoConfig
from solitaire_agents._training.learner import Round
from solitaire_env import Simulator, SolitaireVectorEnv, ValueNet
from solitaire_env._plumbing.arrays import Array

_TURN_POSITIONS = 12
_TEMPERATURE = 0.05  # in the value net's logits: actions closer than this share the credit


class Teacher:
    """Plays the hint's search, without its look-ahead, and says how it rates every action on the way."""

    def __init__(self, envs: SolitaireVectorEnv, net: ValueNet | None, seed: int) -> None:
        self._envs, self._net, self._simulator = envs, net, Simulator(envs.rules, **envs.env_options)
        self._observations, _ = envs.reset(seed=seed)

    def teach(self, model: MaskablePPO, settings: PpoConfig, rollout_steps: int) -> Round:
        steps, homes = [], list[int]()
        for _ in range(rollout_steps):
            observations, masks, ratings = self._observations, self._envs.action_masks(), self._rate_actions()
            self._observations, rewards, ended, _, info = self._envs.step(ratings.argmax(axis=1))
            steps.append((observations, masks, ratings, rewards.astype(np.float32), ended))
            homes += info["final_info"]["home"][ended].tolist() if ended.any() else []
        columns = (torch.as_tensor(np.stack(column), device=model.device) for column in zip(*steps, strict=True))
        seen, legal, rated, rewarded, ends = columns
        returns = self._returns(model, settings, seen, rewarded, ends)
        targets = (rated / _TEMPERATURE).softmax(dim=2)
        loss = _fit(model, settings, *(column.flatten(0, 1) for column in (seen, legal, targets, returns)))
        return Round(returns.numel(), homes, {"imitation_loss": loss})

    def _rate_actions(self) -> Array:
        ratings = self._simulator.rate_actions(self._envs.get_state(), _TURN_POSITIONS, self._net)
        return np.maximum(ratings, -1e12)  # finite, since a game that is dealt with no legal action has only these

    @torch.no_grad()
    def _returns(
        self, model: MaskablePPO, settings: PpoConfig, seen: torch.Tensor, rewards: torch.Tensor, ends: torch.Tensor
    ) -> torch.Tensor:
        """Lambda-returns, so that PPO starts with a critic that knows the rewards."""
        returns = torch.empty_like(rewards)
        onward = model.policy.predict_values(torch.as_tensor(self._observations, device=model.device))[:, 0]
        for step in reversed(range(len(rewards))):
            returns[step] = rewards[step] + settings.discount * onward * ~ends[step]
            onward = model.policy.predict_values(seen[step])[:, 0].lerp(returns[step], settings.gae_lambda)
        return returns


def _fit(
    model: MaskablePPO,
    settings: PpoConfig,
    observations: torch.Tensor,
    masks: torch.Tensor,
    targets: torch.Tensor,
    returns: torch.Tensor,
) -> float:
    policy, losses = model.policy, []
    for _ in range(settings.epochs):
        for batch in torch.randperm(len(returns)).split(max(1, settings.batch_size // 2)):
            actor, critic = policy.mlp_extractor(policy.extract_features(observations[batch]))
            log_odds = policy.action_net(actor).masked_fill(~masks[batch], -1e8).log_softmax(dim=1)
            loss = -(targets[batch] * log_odds).sum(dim=1).mean()
            value_loss = (policy.value_net(critic)[:, 0] - returns[batch]).square().mean()
            policy.optimizer.zero_grad()
            (loss + model.vf_coef * value_loss).backward()
            policy.optimizer.step()
            losses.append(loss.item())
    return float(np.mean(losses))
