"""PPO with action masks, in plain torch: a file to copy and make your own, and the benchmark's starter entry.

One small net scores each legal action from its row of the packed "actions" observation, so illegal ones cost nothing.

python examples/masked_ppo.py [GAME] [STEPS] [VALIDATION DEALS]
python examples/masked_ppo.py benchmark [SEEDS] [FOLDER]
"""

import json
import sys
from pathlib import Path

import numpy as np
import torch
from torch import nn

from solitaire_agents import BENCHMARK, benchmark, evaluate
from solitaire_env import TRAINING_DEALS, Simulator

OPTIONS = {"actions": "progress", "observation": "actions"}
GAMES, ROLLOUT, BATCH, EPOCHS, WIDTH = 256, 32, 512, 2, 64
LEARNING_RATE, DISCOUNT, GAE_LAMBDA, CLIP, ENTROPY = 2e-3, 0.997, 0.9, 0.2, 0.003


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
        offered = torch.zeros_like(summary).index_add(0, parents, hidden) / 4
        return logits.log_softmax(dim=1), self.critic(torch.cat([summary, offered], dim=1))[:, 0]


def train(game, steps, seed):
    """Returns the network, and rows for a `metrics.jsonl`."""
    torch.manual_seed(seed)
    rng, simulator, metrics = np.random.default_rng(seed), Simulator(game, illegal="raise", **OPTIONS), []

    def deal(count):
        states = simulator.start(rng.integers(TRAINING_DEALS.start, 2**62, count))
        if (over := simulator.ended(states)).any():  # a rare deal of Yukon has no move at all
            states[over] = deal(over.sum())
        return states

    network = Network(simulator)
    optimiser = torch.optim.Adam(network.parameters(), LEARNING_RATE, eps=1e-5)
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
                rewards.append(torch.as_tensor(reward).float()), ends.append(torch.as_tensor(ended))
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
        optimiser.param_groups[0]["lr"] = LEARNING_RATE * (1 - update / updates)
        for _ in range(EPOCHS):
            for batch in torch.randperm(len(kept)).split(BATCH):
                log_odds, value = network(*simulator.observe_packed(kept[batch.numpy()]))
                ratio = (log_odds[torch.arange(len(batch)), actions[batch]] - old_log_odds[batch]).exp()
                advantage = (advantages[batch] - advantages[batch].mean()) / (advantages[batch].std() + 1e-8)
                policy_loss = -torch.min(ratio * advantage, ratio.clamp(1 - CLIP, 1 + CLIP) * advantage).mean()
                value_loss = (value - returns[batch]).square().mean()
                entropy = -(log_odds.exp() * log_odds).sum(dim=1).mean()
                optimiser.zero_grad()
                (policy_loss + 0.5 * value_loss - ENTROPY * entropy).backward()
                nn.utils.clip_grad_norm_(network.parameters(), 0.5)
                optimiser.step()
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


def run_for(task, seed, folder):
    """Each run is kept, so that the same command goes on after a kill."""
    weights, metrics = (folder / f"{task.game}-{seed}.{kind}" for kind in ("pt", "jsonl"))
    if not weights.exists():
        network, rows = train(task.game, task.steps, seed)
        metrics.write_text("".join(json.dumps(row) + "\n" for row in rows))
        torch.save(network.state_dict(), folder / "draft")
        (folder / "draft").replace(weights)
    network = Network(Simulator(task.game, **OPTIONS))
    network.load_state_dict(torch.load(weights))
    return Policy(network, metrics)


def enter_benchmark(seeds=3, folder="runs/starter"):
    Path(folder).mkdir(parents=True, exist_ok=True)
    runs = {task.game: [run_for(task, seed, Path(folder)) for seed in range(int(seeds))] for task in BENCHMARK}
    score = benchmark({"starter": runs}, track="learning", out=Path(folder) / "report")["scores"]["starter"]
    print(f"IQM {score['iqm']:.3f} ({score['interval'][0]:.3f} to {score['interval'][1]:.3f}): see {folder}/report")


if __name__ == "__main__":
    torch.set_num_threads(1)  # more gain nothing at this size, and would give other weights
    enter_benchmark(*sys.argv[2:]) if sys.argv[1:2] == ["benchmark"] else try_one_game(*sys.argv[1:])
