"""TorchRL's PPO loss on the native vector environment."""

import gymnasium
import torch
from tensordict.nn import TensorDictModule
from torch import nn
from torchrl.envs import GymWrapper
from torchrl.modules import MaskedCategorical, ProbabilisticActor, ValueOperator
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

from solitaire_env.wrappers import VectorMaskInObservation

# TorchRL resets ended games itself, and refuses Gymnasium's default of resetting in the next step.
options = {"actions": "progress", "illegal": "raise", "autoreset_mode": "Disabled"}
envs = gymnasium.make_vec("solitaire_env:Solitaire/DoubleRail-v0", num_envs=32, **options)
features, actions = envs.single_observation_space.shape[0], int(envs.single_action_space.n)
env = GymWrapper(VectorMaskInObservation(envs, "torchrl"), categorical_action_encoding=True)
env.set_seed(0)


def network(outputs):
    return nn.Sequential(nn.Linear(features, 128), nn.Tanh(), nn.Linear(128, outputs))


actor = ProbabilisticActor(
    TensorDictModule(network(actions), ["observation"], ["logits"]),
    in_keys={"logits": "logits", "mask": "action_mask"},
    distribution_class=MaskedCategorical,
    return_log_prob=True,
    default_interaction_type="random",
)
critic = ValueOperator(network(1), in_keys=["observation"])
advantage = GAE(gamma=0.997, lmbda=0.9, value_network=critic)
objective = ClipPPOLoss(actor, critic, entropy_coeff=0.003, normalize_advantage=True)
optimiser = torch.optim.Adam(objective.parameters(), 1e-3)

steps = 0
for _ in range(4):
    with torch.no_grad():
        rollout = advantage(env.rollout(200, actor, break_when_any_done=False)).flatten()
    for batch in torch.randperm(len(rollout)).split(512):
        losses = objective(rollout[batch])
        optimiser.zero_grad()
        (losses["loss_objective"] + losses["loss_critic"] + losses["loss_entropy"]).backward()
        optimiser.step()
    steps += len(rollout)
    print(f"Mean reward {rollout['next', 'reward'].mean():.5f}")
print(f"Trained for {steps} steps.")
