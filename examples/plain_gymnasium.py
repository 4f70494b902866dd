"""Random legal play, in one environment and then in a thousand at once."""

import gymnasium
import numpy as np

ENV_ID = "solitaire_env:Solitaire/DoubleMinerva-v0"

env = gymnasium.make(ENV_ID, illegal="raise")
observation, info = env.reset(seed=0)
env.action_space.seed(0)
ended = False
while not ended:
    action = env.action_space.sample(mask=info["action_mask"])
    observation, reward, terminated, truncated, info = env.step(action)
    ended = terminated or truncated
print(env.unwrapped.game)

envs = gymnasium.make_vec(ENV_ID, num_envs=1000, actions="progress", illegal="raise")
observations, info = envs.reset(seed=0)
rng = np.random.default_rng(0)
homes = []
while len(homes) < 1000:
    masks = info["action_mask"]
    actions = (rng.random(masks.shape) + masks).argmax(axis=1)
    observations, rewards, terminated, truncated, info = envs.step(actions)
    homes.extend(info["home"][terminated | truncated])
print(f"Random progress moves sent {np.mean(homes):.1f} cards home a game.")
