"""Agents as users would write them, for `module:name`."""

import os
import random

import numpy as np

from solitaire_agents import Lookahead


def last_action(observations, masks):
    return masks.shape[1] - 1 - masks[:, ::-1].argmax(axis=1)


last_action.env_options = {"actions": "progress"}


def ignores_masks(observations, masks):
    return np.ones(len(masks), int)


class Counting:
    """A policy with memory: it takes turns among the legal actions."""

    def reset(self, slots):
        self.steps = np.zeros(len(slots), int)

    def __call__(self, observations, masks):
        self.steps += 1
        return (masks.cumsum(axis=1) > (self.steps % masks.sum(axis=1))[:, None]).argmax(axis=1)


class Drawing:
    """A player that only draws, and fails where the first pile holds the card that FAIL_ON names."""

    def choose(self, game):
        assert game.deal is None
        if os.environ.get("FAIL_ON") in game.position()["tableau"][0]:
            raise RuntimeError("lost my cards")
        return "draw" if "draw" in game.legal_moves() else None


CARDS = {"actions": "progress", "observation": "cards"}


def fewest_in_waste(observations):
    return -np.isin(observations[:, :, 2], (2, 3)).mean(axis=1) / 4 + 0.25


planner = Lookahead(fewest_in_waste, CARDS, positions=30, guesses=2)


class Dice:
    """A player that draws at random."""

    def seed(self, seed):
        self.random = random.Random(seed)

    def choose(self, game):
        return self.random.choice(game.legal_moves())
