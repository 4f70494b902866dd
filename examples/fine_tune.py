"""Fine-tune a shipped policy in a loop of your own, and export it to ONNX. It needs onnxscript and onnxruntime.

The loop is a plain actor-critic, on the reward that the policy's critic already knows.

python examples/fine_tune.py [GAME] [UPDATES]
"""

import os
import sys

import numpy as np
import torch

from solitaire_agents import evaluate, torch_policy
from solitaire_env import SolitaireVectorEnv

GAMES, ROLLOUT, DISCOUNT = 256, 8, 0.997


def fine_tune(module, game, updates):
    envs = SolitaireVectorEnv(game, GAMES, autoreset_mode="SameStep", illegal="raise", **module.env_options)
    optimiser = torch.optim.Adam(module.parameters(), lr=1e-4)
    observations, info = envs.reset(seed=0)
    for _ in range(updates):
        steps = []
        for _ in range(ROLLOUT):
            logits, values = module(observations, info["action_mask"])
            odds = torch.distributions.Categorical(logits=logits)
            actions = odds.sample()
            observations, rewards, terminated, truncated, info = envs.step(actions.numpy())
            steps.append((odds.log_prob(actions), values, torch.tensor(rewards), torch.tensor(terminated | truncated)))
        returns, loss = module(observations, info["action_mask"])[1].detach(), 0
        for log_odds, values, rewards, ended in reversed(steps):
            returns = rewards + DISCOUNT * ~ended * returns
            loss += ((returns - values).square() - (returns - values.detach()) * log_odds).mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()


def exported(module, game, path):
    """The policy, played from an ONNX file. A scorer or an mlp can be exported, and a tokens policy cannot."""
    observations, info = SolitaireVectorEnv(game, 2, **module.env_options).reset(seed=0)
    example = (torch.tensor(observations), torch.tensor(info["action_mask"]).bool())
    batch = {0: torch.export.Dim("games")}
    torch.onnx.export(module.eval(), example, path, dynamo=True, dynamic_shapes=(batch, batch), verbose=False)
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # which is on by default, and is read as it loads
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    session = onnxruntime.InferenceSession(path)

    def policy(observations, masks):
        return np.argmax(session.run(None, {"observations": observations, "masks": masks})[0], axis=1)

    policy.env_options = module.env_options
    return policy


def main(game="triple-minerva", updates=100):
    torch.manual_seed(0)
    module = torch_policy("ppo", game)
    fine_tune(module, game, int(updates))
    agents = {"shipped": "ppo", "tuned": module, "onnx": exported(module, game, "policy.onnx")}
    for name, agent in evaluate(game, agents, 1000, split="validation")["games"][game]["agents"].items():
        low, high = agent["interval"]
        print(f"{name} won {agent['won']} of {agent['played']} ({low:.1%} to {high:.1%})")


if __name__ == "__main__":
    main(*sys.argv[1:])
