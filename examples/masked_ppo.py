"""PPO with action masks, in plain torch: a file to copy and make your own, and the benchmark's starter entry.

One small net scores each legal action from its row of the packed "actions" observation, so illegal ones cost nothing.
The recipe is that of `train.py`. It needs torch 2.9 or later, for Muon.

python examples/masked_ppo.py [GAME] [STEPS] [VALIDATION DEALS]
python examples/masked_ppo.py benchmark [SEEDS] [FOLDER]
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
from torch import nn

from solitaire_agents import benchmark, evaluate
from solitaire_env import TRAINING_DEALS, Simulator

OPTIONS = {"actions": "progress", "observation": "actions"}
GAMES, ROLLOUT, BATCH, EPOCHS, WIDTH = 256, 32, 1024, 2, 64
ADAM_RATE, MUON_RATE, DISCOUNT, GAE_LAMBDA, CLIP = 0.003, 0.015, 0.997, 0.9, 0.2
ENTROPY = 0.04  # it falls to zero, as the rates do
REWARD_SCALE = 10  # a card is worth so little that the critic would barely learn
SCRATCH = tempfile.TemporaryDirectory()  # holds each learning curve until the benchmark has read it


class Network(nn.Module):
    def __init__(self, simulator):
        super().__init__()
        self.rows = simulator.layout.observation["actions"]
        self.summary_high = torch.tensor(np.delete(simulator.observation_space.high, self.rows.place)).float()
        self.row_high = torch.tensor(self.rows.high).float()
        self.summary = nn.Sequential(nn.Linear(len(self.summary_high), WIDTH), nn.ReLU())
        self.context, self.row = nn.Linear(WIDTH, WIDTH), nn.Linear(len(self.row_high), WIDTH)
        self.hidden = nn.Sequential(nn.ReLU(), nn.Linear(WIDTH, WIDTH), nn.ReLU())
        self.actor = nn.Linear(WIDTH, 1)
        self.critic = nn.Sequential(nn.Linear(2 * WIDTH, WIDTH), nn.ReLU(), nn.Linear(WIDTH, 1))

    def forward(self, summaries, rows, parents, actions):
        """Each state's log-probabilities of all actions, and its value. Row n is an action of state `parents[n]`."""
        summaries, rows, parents, actions = map(torch.as_tensor, (summaries, rows, parents, actions))
        summary = self.summary(summaries / self.summary_high)
        hidden = self.hidden(self.row(rows / self.row_high) + self.context(summary).index_select(0, parents))
        logits = torch.full((len(summary), self.rows.shape[0]), -1e9)  # this is the mask
        logits[parents, actions] = self.actor(hidden)[:, 0]
        log_odds = logits.log_softmax(dim=1)
        # The critic hears of the actions that the policy would take.
        likely = hidden * log_odds.detach()[parents, actions].exp()[:, None]
        offered = torch.zeros_like(summary).index_add(0, parents, likely)
        return log_odds, self.critic(torch.cat([summary, offered], dim=1))[:, 0]


def train(game, steps, seed):
    """Returns the network, and rows for a `metrics.jsonl`."""
    torch.manual_seed(seed)
    torch.set_num_threads(1)  # more gain nothing at this size, and would give other weights
    rng, simulator, metrics = np.random.default_rng(seed), Simulator(game, illegal="raise", **OPTIONS), []

    def deal(count):
        states = simulator.start(rng.integers(TRAINING_DEALS.start, 2**62, count))
        if (over := simulator.ended(states)).any():  # a rare deal of Yukon has no move at all
            states[over] = deal(over.sum())
        return states

    network = Network(simulator)
    matrices = [weights for weights in network.parameters() if weights.ndim == 2 and len(weights) > 1]
    others = [weights for weights in network.parameters() if weights.ndim == 1 or len(weights) == 1]
    muon = torch.optim.Muon(matrices, MUON_RATE, weight_decay=0, momentum=0.9)
    adam = torch.optim.Adam(others, ADAM_RATE, eps=1e-5)
    states, updates = deal(GAMES), max(1, steps // (GAMES * ROLLOUT))
    for update in range(updates):
        # Play. Only the states are kept, since observing them again is cheap.
        kept, actions, old_log_odds, values, rewards, ends, wins = [], [], [], [], [], [], []
        with torch.no_grad():
            for _ in range(ROLLOUT):
                log_odds, value = network(*simulator.observe_packed(states))
                action = (log_odds - torch.empty_like(log_odds).exponential_().log()).argmax(dim=1)  # a sample
                kept.append(states), actions.append(action), values.append(value)
                old_log_odds.append(log_odds[torch.arange(GAMES), action])
                states, reward = simulator.step(states, action.numpy())
                ended = simulator.ended(states)
                wins += simulator.won(states[ended]).tolist()
                states[ended] = deal(ended.sum())
                rewards.append(torch.as_tensor(REWARD_SCALE * reward).float()), ends.append(torch.as_tensor(ended))
            next_value = network(*simulator.observe_packed(states))[1]
        if wins:
            metrics.append({"steps": simulator.steps, "train/win_rate": np.mean(wins), "train/games": len(wins)})

        # Generalised advantages, backwards from the last step.
        advantages, advantage = torch.empty(ROLLOUT, GAMES), 0
        for step in reversed(range(ROLLOUT)):
            onward = DISCOUNT * ~ends[step]
            advantage = rewards[step] + onward * next_value - values[step] + onward * GAE_LAMBDA * advantage
            advantages[step], next_value = advantage, values[step]
        kept, actions, old_log_odds = np.concatenate(kept), torch.cat(actions), torch.cat(old_log_odds)
        advantages, returns = advantages.flatten(), advantages.flatten() + torch.cat(values)

        # Learn.
        left = 1 - update / updates
        muon.param_groups[0]["lr"], adam.param_groups[0]["lr"] = MUON_RATE * left, ADAM_RATE * left
        for batch in torch.cat([torch.randperm(len(kept)) for _ in range(EPOCHS)]).split(BATCH):
            log_odds, value = network(*simulator.observe_packed(kept[batch.numpy()]))
            ratio = (log_odds[torch.arange(len(batch)), actions[batch]] - old_log_odds[batch]).exp()
            advantage = (advantages[batch] - advantages[batch].mean()) / (advantages[batch].std() + 1e-8)
            policy_loss = -torch.min(ratio * advantage, ratio.clamp(1 - CLIP, 1 + CLIP) * advantage).mean()
            value_loss = (value - returns[batch]).square().mean()
            entropy = -(log_odds.exp() * log_odds).sum(dim=1).mean()
            network.zero_grad()
            (policy_loss + 0.5 * value_loss - ENTROPY * left * entropy).backward()
            nn.utils.clip_grad_norm_(network.parameters(), 0.5)
            muon.step(), adam.step()
    print(f"Trained for {simulator.steps} steps.")
    return network, metrics


class Policy:
    env_options, made = OPTIONS, "PPO from scratch, in one file"

    def __init__(self, network, metrics=None):
        self.network, self.metrics = network, metrics  # a report draws its learning curve from that file

    @torch.no_grad()
    def __call__(self, observations, masks):
        """The evaluator gives whole observations, so they are packed here."""
        rows, legal = self.network.rows, np.nonzero(masks)
        summaries = np.delete(observations, rows.place, axis=1)
        return self.network(summaries, rows.of(observations)[legal], *legal)[0].argmax(dim=1)


def try_one_game(game="double-minerva", steps=1_000_000, deals=1000):
    agents = {"greedy": "greedy", "policy": Policy(train(game, int(steps), seed=0)[0])}
    for name, agent in evaluate(game, agents, int(deals), split="validation")["games"][game]["agents"].items():
        low, high = agent["interval"]
        print(f"{name} won {agent['won']} of {agent['played']} ({low:.1%} to {high:.1%})")


def learn(task, seed):
    """The benchmark calls this for each game and seed, and counts the steps that it takes."""
    network, rows = train(task.game, task.steps, seed)
    metrics = Path(SCRATCH.name) / f"{task.game}-{seed}.jsonl"
    metrics.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return Policy(network, metrics)


def enter_benchmark(seeds=3, folder="runs/starter"):
    """Each run's games are kept, so the same command goes on after a kill."""
    summary = benchmark({"starter": learn}, track="learning", seeds=int(seeds), train=True, out=Path(folder) / "report")
    score = summary["scores"]["starter"]
    print(f"IQM {score['iqm']:.3f} ({score['interval'][0]:.3f} to {score['interval'][1]:.3f}): see {folder}/report")


if __name__ == "__main__":
    enter_benchmark(*sys.argv[2:]) if sys.argv[1:2] == ["benchmark"] else try_one_game(*sys.argv[1:])
