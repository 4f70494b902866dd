"""Learn a value net from the simulator's successors, then let `Lookahead` search with it. Plain torch.

python examples/value_learning.py [GAME] [MINUTES] [VALIDATION DEALS]
"""

import sys
import time

import numpy as np
import torch
from torch import nn

from solitaire_agents import Lookahead, evaluate
from solitaire_env import TRAINING_DEALS, Simulator

GAME, MINUTES, DEALS = [*sys.argv[1:], *["single-rail", 5, 1000][len(sys.argv) - 1 :]]
OPTIONS = {"actions": "progress", "observation": "cards"}
GAMES, ROLLOUT, BATCH, LEARNING_RATE, TD_LAMBDA, EXPLORATION = 256, 16, 512, 3e-3, 0.8, 0.004

torch.manual_seed(0)
rng = np.random.default_rng(0)
simulator = Simulator(GAME, illegal="raise", **OPTIONS)
TABLEAU, RESERVE, STOCK, WASTE, FOUNDATION = range(5)
ROWS_OF_A_KIND = 8000


def features(observations):
    """Four embedding rows for each card, by how it stands to the others. They are made for games of one deck."""
    rank, suit, place, _, depth, _, _ = np.ascontiguousarray(observations.transpose(2, 0, 1), np.int16)
    games, is_red = np.arange(len(rank))[:, None], (suit == 2) | (suit == 3)

    # The gap is how far a card is above its foundation: 1 if it could go home now.
    height, is_top = np.zeros((len(rank), 5), np.int16), (place == FOUNDATION) & (depth == 0)
    height[np.nonzero(is_top)[0], suit[is_top]] = rank[is_top]
    gap = (rank - height[games, suit]).clip(0, 7)

    # The join is how it differs in rank and suit from the card on it, which is in the row before.
    suits = np.where(suit == np.roll(suit, 1, axis=1), 0, 1 + (is_red != np.roll(is_red, 1, axis=1)))
    join = np.where(depth > 0, 1 + ((rank - np.roll(rank, 1, axis=1)).clip(-2, 2) + 2) * 3 + suits, 0)

    # Its spot is its place and its depth there, or where several cards are drawn at once, its place among those.
    waste, stock = (place == WASTE).sum(axis=1, keepdims=True), (place == STOCK).sum(axis=1, keepdims=True)
    draws = np.where(place == WASTE, waste - depth, waste + depth + 1) % simulator.rules.draw
    in_groups = ((place == STOCK) | (place == WASTE)) & (simulator.rules.draw > 1)
    spot = place * 4 + np.where(in_groups, draws, depth).clip(0, 3)
    spots = np.full((len(rank), 15 * 5), 19, np.int16)  # by rank and suit; 19 if unseen
    spots[games, rank * 5 + suit] = spot
    hosts = [spots[games, (rank + 1) * 5 + np.where(is_red, black, red)] for black, red in ((1, 2), (4, 3))]
    predecessor = spots[games, (rank - 1).clip(0) * 5 + suit]

    rows = [
        (spot * 14 + rank) * 16 + join,
        (spot * 8 + gap) * 20 + predecessor,
        (spot * 20 + np.minimum(*hosts)) * 20 + np.maximum(*hosts),
        ((place * 8 + gap) * 12 + depth.clip(0, 11)) * 14 + stock // 8,
    ]
    return torch.from_numpy(np.hstack([row + np.int32(kind * ROWS_OF_A_KIND) for kind, row in enumerate(rows)]))


embedding = nn.EmbeddingBag(4 * ROWS_OF_A_KIND, 32, mode="sum")
nn.init.normal_(embedding.weight, std=0.01)
network = nn.Sequential(embedding, nn.ReLU(), nn.Linear(32, 32), nn.ReLU(), nn.Linear(32, 1), nn.Flatten(0))
optimiser = torch.optim.Adam(network.parameters(), LEARNING_RATE, fused=True)


@torch.no_grad()
def value(observations):
    """The rewards still to come."""
    return network(features(observations)).numpy()


def deal(count):
    return simulator.start(rng.integers(TRAINING_DEALS.start, 2**62, count))


def choose(states):
    """Each state's best action, with some noise. Successors come from a guess at the unseen cards, so nothing peeks."""
    children = simulator.successors(simulator.resample(states, int(rng.integers(2**62))))
    worth = np.full((len(states), simulator.action_space.n), -np.inf)
    onward = value(simulator.observe(children.states)) * ~simulator.ended(children.states)
    worth[children.parents, children.actions] = children.rewards + onward
    return (worth + EXPLORATION * rng.gumbel(size=worth.shape)).argmax(axis=1)


states, began, steps = deal(GAMES), time.monotonic(), 0
while (done := (time.monotonic() - began) / (60 * float(MINUTES))) < 1:
    # Play.
    seen, rewards, ends = [], [], []
    for _ in range(ROLLOUT):
        seen.append(features(simulator.observe(states)))
        states, reward = simulator.step(states, choose(states))
        rewards.append(reward)
        ends.append(simulator.ended(states))
        states[ends[-1]] = deal(ends[-1].sum())
    steps += GAMES * ROLLOUT

    # Work out TD(lambda) targets, backwards from the last step.
    inputs, targets, onward = torch.cat(seen), np.empty((ROLLOUT, GAMES), np.float32), value(simulator.observe(states))
    with torch.no_grad():
        values = network(inputs).numpy().reshape(ROLLOUT, GAMES)
    for step in reversed(range(ROLLOUT)):
        targets[step] = rewards[step] + onward * ~ends[step]
        onward = TD_LAMBDA * targets[step] + (1 - TD_LAMBDA) * values[step]

    # Fit.
    optimiser.param_groups[0]["lr"] = LEARNING_RATE * (1 - done)
    for batch in torch.randperm(len(inputs)).split(BATCH):
        optimiser.zero_grad()
        nn.functional.mse_loss(network(inputs[batch]), torch.from_numpy(targets).flatten()[batch]).backward()
        optimiser.step()
print(f"Trained for {steps} steps, and {simulator.steps} in the simulator.")

agents = {"one step": Lookahead(value, OPTIONS, positions=1), "lookahead": Lookahead(value, OPTIONS), "ppo": "ppo"}
results = evaluate(GAME, agents, int(DEALS), split="validation")["games"][GAME]
for name, agent in results["agents"].items():
    (low, high), seconds = agent["interval"], agent["mean_seconds"]
    print(f"{name} won {agent['won']} of {agent['played']} ({low:.1%} to {high:.1%}), in {seconds:.3f} s each")
for pair in results["pairs"]:
    print(f"{pair['first']} less {pair['second']}: {pair['difference']:+.1%}, p = {pair['p_value']:.2g}")
