"""Fit a policy to a Minari dataset of the fair hint's games. It needs the `minari` extra."""

import minari
import numpy as np
import torch
from torch import nn

from solitaire_agents import evaluate, export_dataset

GAME, DATASET, OPTIONS = "double-minerva", "solitaire/double-minerva/hint-v0", {"actions": "progress"}
if DATASET not in minari.list_local_datasets():
    evaluate(GAME, "hint", deals=300, split="train", hint_positions=512, out="reports/teacher")
    print(export_dataset("reports/teacher", DATASET, **OPTIONS))

episodes = list(minari.load_dataset(DATASET))
# An episode has one more observation and mask than it has actions: those of its end.
observations = torch.as_tensor(np.concatenate([episode.observations[:-1] for episode in episodes]))
masks = torch.as_tensor(np.concatenate([episode.infos["action_mask"][:-1] for episode in episodes])).bool()
actions = torch.as_tensor(np.concatenate([episode.actions for episode in episodes]))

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
figures = evaluate(GAME, pupil, deals=200, split="validation")["games"][GAME]["agents"]["pupil"]
print(f"The pupil won {figures['won']} of {figures['played']}, with {figures['illegal']} illegal actions")
print(f"Trained for {10 * len(actions)} steps.")
