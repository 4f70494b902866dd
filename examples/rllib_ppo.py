"""RLlib's PPO with action masking and remote env runners.

To train beyond one machine, start a Ray cluster, set RAY_ADDRESS, and raise `num_env_runners`.
"""

import os
from unittest import mock

import gymnasium
import ray
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core import Columns
from ray.rllib.core.rl_module import RLModuleSpec
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.torch import TorchRLModule
from ray.tune import register_env
from torch import nn

from solitaire_env.wrappers import MaskInObservation


def make_env(config):
    env = gymnasium.make("solitaire_env:Solitaire/DoubleRail-v0", actions="progress", illegal="raise")
    return MaskInObservation(env, "rllib")


class MaskedModule(TorchRLModule, ValueFunctionAPI):
    def setup(self):
        self.body = nn.Sequential(nn.Linear(self.observation_space["observations"].shape[0], 128), nn.Tanh())
        self.actor = nn.Linear(128, int(self.action_space.n))
        self.critic = nn.Linear(128, 1)

    def _forward(self, batch, **kwargs):
        seen = batch[Columns.OBS]
        logits = self.actor(self.body(seen["observations"]))
        return {Columns.ACTION_DIST_INPUTS: logits.masked_fill(seen["action_mask"] == 0, -1e9)}

    def compute_values(self, batch, embeddings=None):
        return self.critic(self.body(batch[Columns.OBS]["observations"])).squeeze(-1)


def start_local_ray():
    """By default Ray listens on the LAN, and its API server asks cloud metadata addresses which cloud it is on."""
    os.environ["RAY_USAGE_STATS_ENABLED"] = os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
    mock.patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False).start()
    mock.patch("ray._private.node.Node.start_api_server").start()
    ray.init("local", include_dashboard=False, resources={"TPU": 0})


if __name__ == "__main__":
    if os.environ.get("RAY_ADDRESS", "local") == "local":
        start_local_ray()
    else:
        ray.init()
    register_env("double-rail", make_env)
    algorithm = (
        PPOConfig()
        .environment("double-rail", disable_env_checking=True)  # the check plays masked actions, which would raise
        # One env a runner keeps the count of steps exact. More are faster, but overshoot a batch by a few steps.
        .env_runners(num_env_runners=2, num_envs_per_env_runner=1, num_cpus_per_env_runner=0.5)
        .rl_module(rl_module_spec=RLModuleSpec(module_class=MaskedModule))
        .training(train_batch_size_per_learner=2000, minibatch_size=500, num_epochs=2, lr=1e-3)
        .build_algo()
    )
    for _ in range(3):
        sampled = algorithm.train()["env_runners"]
        print(f"Mean return {sampled['episode_return_mean']:.3f}")
    print(f"Trained for {sampled['num_env_steps_sampled_lifetime']:.0f} steps.")
    algorithm.stop()
    ray.shutdown()
