"""Q-learning with action masks, in plain torch: a baseline that is not PPO, in one file.

It follows PQN (Gallici and others, 2024): many games side by side, Q(lambda) targets and layer normalisation, with no
replay buffer and no target network. It needs torch 2.9 or later, for Muon.

python examples/q_learning.py [GAME] [STEPS] [VALIDATION DEALS]
python evaluate.py --benchmark learning --train --agents examples.q_learning:learn --out reports/q-learning
"""

import sys

import numpy as np
import torch
from torch import nn

from solitaire_agents import evaluate
from solitaire_env import SolitaireVectorEnv

OPTIONS = {"actions": "progress", "observation": "actions"}
GAMES, ROLLOUT, BATCH, WIDTH = 128, 32, 256, 64
ADAM_RATE, MUON_RATE, Q_LAMBDA, REWARD_SCALE = 0.002, 0.01, 0.7, 10
TEMPERATURE = 0.2  # of the softmax that explores; it falls to zero, as the rates do


class QNetwork(nn.Module):
    """An action's value is the position's, less how far the action falls short of the best one."""

    env_options, made = OPTIONS, "Q-learning from scratch, in one file"

    def __init__(self, envs):
        super().__init__()
        self.rows, self.high = envs.layout.observation["actions"], envs.single_observation_space.high.astype("f4")
        self.summary = nn.Sequential(nn.Linear(self.rows.place.start, WIDTH), nn.ReLU())
        self.context, self.row = nn.Linear(WIDTH, WIDTH), nn.Linear(self.rows.shape[1], WIDTH)
        self.hidden = nn.Sequential(nn.ReLU(), nn.Linear(WIDTH, WIDTH), nn.LayerNorm(WIDTH), nn.ReLU())
        self.advantage = nn.Linear(WIDTH, 1)
        self.value = nn.Sequential(nn.Linear(2 * WIDTH, WIDTH), nn.LayerNorm(WIDTH), nn.ReLU(), nn.Linear(WIDTH, 1))

    def values(self, observations, masks):
        """Of every action, and minus infinity for the illegal ones, whose rows are never read."""
        legal, start = np.nonzero(masks), self.rows.place.start
        rows = torch.from_numpy(self.rows.of(observations)[legal] / self.rows.of(self.high)[0])
        summary = self.summary(torch.from_numpy(observations[:, :start] / self.high[:start]))
        games, actions = map(torch.from_numpy, legal)
        hidden = self.hidden(self.row(rows) + self.context(summary).index_select(0, games))
        advantages = torch.full(masks.shape, -torch.inf).index_put((games, actions), self.advantage(hidden)[:, 0])
        offered = torch.zeros_like(summary).index_add(0, games, hidden) / 4
        return self.value(torch.cat([summary, offered], dim=1)) + advantages - advantages.amax(dim=1, keepdim=True)

    @torch.no_grad()
    def forward(self, observations, masks):
        """The policy, as the evaluator calls it."""
        return self.values(observations, masks).argmax(dim=1)


def train(game, steps, seed):
    torch.manual_seed(seed)
    torch.set_num_threads(1)
    envs = SolitaireVectorEnv(game, GAMES, autoreset_mode="SameStep", illegal="raise", **OPTIONS)
    network, updates = QNetwork(envs), max(1, steps // (GAMES * ROLLOUT))
    matrices = [weights for weights in network.parameters() if weights.ndim == 2 and len(weights) > 1]
    others = [weights for weights in network.parameters() if weights.ndim == 1 or len(weights) == 1]
    muon, adam = torch.optim.Muon(matrices, MUON_RATE, weight_decay=0, momentum=0.9), torch.optim.Adam(others)
    observations, info = envs.reset(seed=seed)
    for update in range(updates):
        # Play.
        left, played = 1 - update / updates, []
        with torch.no_grad():
            for _ in range(ROLLOUT):
                seen, masks = observations, info["action_mask"]
                values = network.values(seen, masks)
                actions = (values - TEMPERATURE * left * torch.empty_like(values).exponential_().log()).argmax(dim=1)
                observations, rewards, terminated, truncated, info = envs.step(actions.numpy())
                shortfall = values.amax(dim=1) - values[torch.arange(GAMES), actions]
                played.append((seen, masks, actions, values.amax(dim=1), shortfall, rewards, terminated | truncated))
            onward = network.values(observations, info["action_mask"]).amax(dim=1).numpy()
        seen, masks, actions, best, shortfalls, rewards, ends = map(np.stack, zip(*played, strict=True))

        # Work out the targets, backwards. What an exploring action is thought to have lost is added back, so that they
        # are the values of the greedy policy.
        targets = np.empty_like(best)
        for step in reversed(range(ROLLOUT)):
            targets[step] = REWARD_SCALE * rewards[step] + onward * ~ends[step]
            onward = Q_LAMBDA * (targets[step] + shortfalls[step]) + (1 - Q_LAMBDA) * best[step]

        # Fit.
        muon.param_groups[0]["lr"], adam.param_groups[0]["lr"] = MUON_RATE * left, ADAM_RATE * left
        seen, masks, actions, targets = map(np.concatenate, (seen, masks, actions, targets))
        for batch in torch.randperm(len(seen)).numpy().reshape(-1, BATCH):
            values = network.values(seen[batch], masks[batch])[np.arange(BATCH), actions[batch]]
            network.zero_grad()
            nn.functional.mse_loss(values, torch.from_numpy(targets[batch])).backward()
            muon.step(), adam.step()
    print(f"Trained for {updates * GAMES * ROLLOUT} steps.")
    return network


def learn(task, seed):
    return train(task.game, task.steps, seed)


def try_one_game(game="double-minerva", steps=1_000_000, deals=1000):
    agents = {"eager": "eager", "policy": train(game, int(steps), seed=0)}
    for name, agent in evaluate(game, agents, int(deals), split="validation")["games"][game]["agents"].items():
        low, high = agent["interval"]
        print(f"{name} won {agent['won']} of {agent['played']} ({low:.1%} to {high:.1%})")


if __name__ == "__main__":
    try_one_game(*sys.argv[1:])
