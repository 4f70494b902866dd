"""100 million vector steps over every game and option, checking all the way. Give a number to take fewer."""

import itertools
import resource
import sys
from collections import Counter
from typing import Any

import numpy as np

from solitaire_env import GAMES, Game, SolitaireVectorEnv
from timers import random_actions

SLOTS = 128
# These choose the kernels and what they write, so every mix is played.
CROSSED = {
    "rules": GAMES,
    "actions": ("moves", "progress"),
    "observation": ("features", "cards", "actions", "tokens"),
    "peek": (False, True),
    "repeats": (False, True),
}
# These are drawn at random for each mix.
DRAWN: dict[str, tuple[Any, ...]] = {
    "reward": ("shaped", "cards", "win"),
    "deals": ("train", "validation", "winnable", [2_000_000, 2_000_001]),
    "illegal": ("ignore", "raise"),
    "autoreset_mode": ("NextStep", "SameStep", "Disabled"),
    "step_limit": (None, None, 300),
}


def soak(options: dict[str, Any], steps: int, rng: np.random.Generator) -> Counter[str]:
    envs, counts = SolitaireVectorEnv(num_envs=SLOTS, **options), Counter[str]()
    high = envs.single_observation_space.high
    _, info = envs.reset(seed=int(rng.integers(2**62)))
    for step in range(-(-steps // SLOTS)):
        observations, rewards, terminated, truncated, info = envs.step(random_actions(info["action_mask"], rng))
        assert observations.min() >= 0 and (observations.max(axis=0) <= high).all(), "outside the space"
        assert info["action_mask"].any(axis=1).all(), "an empty mask"
        assert np.isfinite(rewards).all() and not info["illegal"].any()
        # A lost or doubled card would stay so, and reading a position checks the whole pack.
        game = envs.game(step % SLOTS)
        Game.from_position(game.rules, game.position())
        ended = terminated | truncated
        counts.update(steps=SLOTS, episodes=int(ended.sum()))
        if options["autoreset_mode"] == "Disabled" and ended.any():
            _, info = envs.reset(options={"reset_mask": ended})
    return counts


def main(steps: int) -> None:
    rng, counts, peaks = np.random.default_rng(0), Counter[str](), []
    mixes = [dict(zip(CROSSED, mix, strict=True)) for mix in itertools.product(*CROSSED.values())]
    # The short first pass loads every kernel and makes the largest arrays, so memory must not grow after it.
    for share in (0.02, 0.98):
        for mix in mixes:
            drawn = {name: values[rng.integers(len(values))] for name, values in DRAWN.items()}
            counts += soak(mix | drawn, int(share * steps / len(mixes)) + 1, rng)
        peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
    print(f"{counts['steps']:,} steps and {counts['episodes']:,} episodes over {len(mixes)} mixes of options.")
    print(f"Peak memory at the end is {peaks[1] / peaks[0]:.3f} times that after the first 2%.")
    assert peaks[1] < 1.1 * peaks[0], "memory grew"


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100_000_000)
