"""Tianshou's DQN, which reads the mask from the observation. (Its PPO does not.)"""

import gymnasium
from tianshou.algorithm.modelfree.dqn import DQN, DiscreteQLearningPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv
from tianshou.trainer import OffPolicyTrainerParams
from tianshou.utils.net.common import Net

from solitaire_env.wrappers import MaskInObservation


def make_env():
    env = gymnasium.make("solitaire_env:Solitaire/DoubleRail-v0", actions="progress", illegal="raise")
    return MaskInObservation(env, "tianshou")


env = make_env()
network = Net(state_shape=env.observation_space["obs"].shape, action_shape=env.action_space.n, hidden_sizes=[128])
policy = DiscreteQLearningPolicy(model=network, action_space=env.action_space, eps_training=0.1)
algorithm = DQN(policy=policy, optim=AdamOptimizerFactory(lr=1e-3), gamma=0.997, target_update_freq=100)
buffer = VectorReplayBuffer(10_000, 8)
collector = Collector(algorithm, DummyVectorEnv([make_env] * 8), buffer, exploration_noise=True)

result = algorithm.run_training(
    OffPolicyTrainerParams(
        training_collector=collector,
        max_epochs=1,
        epoch_num_steps=4000,
        collection_step_num_env_steps=80,
        update_step_num_gradient_steps_per_sample=0.1,
        batch_size=64,
        show_progress=False,
    )
)
print(f"Trained for {result.train_step} steps.")
