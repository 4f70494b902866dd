"""Fit a policy to the solver's winning lines. The teacher peeks, but the pupil sees only what a fair player does."""

import gymnasium
import numpy as np
import torch
from torch import nn

from solitaire_agents import evaluate
from solitaire_env import solve

OPTIONS = {"actions": "progress"}
env = gymnasium.make("solitaire_env:Solitaire/DoubleMinerva-v0", deals="winnable", illegal="raise", **OPTIONS)
lessons = []
for seed in range(150):
    observation, info = env.reset(seed=seed)
    for action in env.unwrapped.actions_of(solve(env.unwrapped.game).moves):
        lessons.append((observation, info["action_mask"].astype(bool), action))
        observation, _, _, _, info = env.step(action)
observations, masks, actions = (torch.as_tensor(np.array(column)) for column in zip(*lessons, strict=True))

torch.manual_seed(0)
network = nn.Sequential(nn.Linear(observations.shape[1], 128), nn.ReLU(), nn.Linear(128, masks.shape[1]))
optimiser = torch.optim.Adam(network.parameters(), 2e-3)
for _ in range(10):
    for batch in torch.randperm(len(actions)).split(256):
        logits = network(observations[batch]).masked_fill(~masks[batch], -1e9)
        optimiser.zero_grad()
        nn.functional.cross_entropy(logits, actions[batch]).backward()
        optimiser.step()


@torch.no_grad()
def pupil(observations, masks):
    return np.where(masks, network(torch.as_tensor(observations)), -np.inf).argmax(axis=1)


pupil.env_options = OPTIONS
figures = evaluate("double-minerva", pupil, deals=200, split="validation")["games"]["double-minerva"]["agents"]["pupil"]
print(f"The pupil won {figures['won']} of {figures['played']}, with {figures['illegal']} illegal actions")
print(f"Trained for {10 * len(actions)} steps.")
