"""A fair, batched search: try each legal action in many copies of the game, each with its own guess at the unseen
cards, play them out with the greedy agent, and take the action that ends best.
"""

import gymnasium
import numpy as np

from solitaire_agents import load_agent

ENV_ID, COPIES = "solitaire_env:Solitaire/SingleRail-v0", 256
greedy = load_agent("greedy", "single-rail")
options = {"autoreset_mode": "Disabled", "illegal": "raise", **greedy.env_options}
real = gymnasium.make_vec(ENV_ID, num_envs=1, **options)
copies = gymnasium.make_vec(ENV_ID, num_envs=COPIES, **options)
copies.reset(seed=0)


def best_action(legal, seed):
    copies.set_state(real.get_state())
    copies.resample(seed)  # without this, the copies would know the real order of the stock
    first_actions = np.resize(legal, COPIES)
    observations, _, ended, _, info = copies.step(first_actions)
    while not ended.all():  # a game that has ended stays as it is
        observations, _, ended, _, info = copies.step(greedy.policy(observations, info["action_mask"]))
    return max(legal, key=lambda action: info["home"][first_actions == action].mean())


for game in range(3):
    _, info = real.reset(seed=game)
    ended, step = False, 0
    while not ended:
        legal = np.flatnonzero(info["action_mask"][0])
        action = best_action(legal, seed=step) if len(legal) > 1 else legal[0]
        _, _, (ended,), _, info = real.step(np.array([action]))
        step += 1
    print(f"Deal {info['deal'][0]}: {info['home'][0]} cards home")
