"""How fast Solitaire/Any-v0 steps 1,024 episodes, beside the same games in vector environments of their own.

Play is random and legal, and only stepping is timed. Apart, each game gets the share of the slots that its episodes
take up when they are mixed, so that both sides step the same blend of games.
"""

import functools
import time
from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np

from solitaire_env import GAMES, Rules, SolitaireVectorEnv, load_rules, rule_set
from timers import medians, print_table, random_actions

SLOTS, STEPS, ROUNDS, WARM_UP = 1024, 30, 9, 600
LISTS = {
    "Klondike, FreeCell and Pyramid": [*map(load_rules, ("klondike", "freecell", "pyramid"))],
    "Double Minerva and Double Rail": [*map(load_rules, ("double-minerva", "double-rail"))],
    "The eighteen named games": [*map(load_rules, GAMES)],
    "The 64 test games": rule_set("test"),
}


def steps_a_second(batches: Sequence[Any], steps: int = STEPS) -> float:
    rng, seconds = np.random.default_rng(0), 0.0
    for _ in range(steps):
        for envs in batches:
            actions = random_actions(envs.action_masks(), rng)
            began = time.perf_counter()
            envs.step(actions)
            seconds += time.perf_counter() - began
    return steps * sum(envs.num_envs for envs in batches) / seconds


def settled(envs: Any) -> Any:
    """With its episodes at every stage."""
    envs.reset(seed=0)
    steps_a_second([envs], WARM_UP)
    return envs


def row(name: str, games: Sequence[Rules]) -> list[str]:
    mixed = settled(gymnasium.make_vec("Solitaire/Any-v0", SLOTS, games=games))
    shares = np.bincount(mixed.step(mixed.action_masks().argmax(axis=1))[4]["game"])
    own = ((rules, share) for rules, share in zip(games, shares, strict=False) if share)
    apart = [settled(SolitaireVectorEnv(rules, share, **mixed.env_options)) for rules, share in own]
    sides = {"mixed": [mixed], "apart": apart}
    rate = medians({side: functools.partial(steps_a_second, sides[side]) for side in sides}, ROUNDS)
    return [name, f"{rate['mixed']:,.0f}", f"{rate['apart']:,.0f}", f"**{rate['mixed'] / rate['apart']:.2f}x**"]


if __name__ == "__main__":
    print_table(["Games", "Mixed, steps/s", "Apart, steps/s", "Mixed over apart"], [*map(row, LISTS, LISTS.values())])
