"""Stock MaskablePPO through Stable-Baselines3's own `make_vec_env`, then our evaluator on the live model.

`solitaire_env.sb3.make_vec_env("klondike", n_envs=512, ...)` is a drop-in that steps far faster.
"""

from sb3_contrib import MaskablePPO
from stable_baselines3.common.env_util import make_vec_env

from solitaire_agents import evaluate

options = {"actions": "progress", "illegal": "raise"}
venv = make_vec_env("solitaire_env:Solitaire/Klondike-v0", n_envs=16, seed=0, env_kwargs=options)
model = MaskablePPO("MlpPolicy", venv, n_steps=128, batch_size=256, n_epochs=2, seed=0).learn(20_000)

summary = evaluate("klondike", {"random": "random", "mine": model}, deals=100, split="validation")
for name, agent in summary["games"]["klondike"]["agents"].items():
    print(f"{name} won {agent['won']} of {agent['played']}, with {agent['illegal']} illegal actions")
print(f"Trained for {model.num_timesteps} steps.")
