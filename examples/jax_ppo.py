"""Masked PPO in JAX, with the simulator stepped under `jit`, `scan` and `vmap` over seeds.

The simulator keeps no state, so a step is a pure function, which JAX calls on the host. States travel as bytes.

python examples/jax_ppo.py [GAME] [STEPS] [SEEDS]
"""

import sys

import jax
import jax.numpy as jnp
import numpy as np
import optax

from solitaire_agents import evaluate
from solitaire_env import TRAINING_DEALS, Simulator

OPTIONS = {"actions": "progress", "observation": "actions"}
GAMES, ROLLOUT, MINIBATCHES, WIDTH = 256, 16, 8, 32
RATE, DISCOUNT, GAE_LAMBDA, CLIP, ENTROPY, REWARD_SCALE = 0.005, 0.997, 0.9, 0.2, 0.01, 10


def jax_env(simulator, games):
    """`reset(key)` and `step(key, states, actions)`, for so many games. One that ends is dealt again at once."""
    state_type = simulator.start(TRAINING_DEALS[:1]).dtype

    def shown(states, batch):
        parts = (states.view(np.uint8).reshape(len(states), -1), simulator.observe(states), simulator.masks(states))
        return tuple(part.reshape(*batch, *part.shape[1:]) for part in parts)

    def reset_on_host(deals):
        return shown(simulator.start(np.asarray(deals).ravel()), deals.shape)

    def step_on_host(deals, states, actions):
        states = np.asarray(states).reshape(-1).view(state_type)
        states, rewards = simulator.step(states, np.asarray(actions).ravel())
        if (ended := simulator.ended(states)).any():
            states[ended] = simulator.start(np.asarray(deals).ravel()[ended])
        return *shown(states, deals.shape), rewards.astype(np.float32).reshape(deals.shape), ended.reshape(deals.shape)

    def on_host(function, example):
        """Under `vmap`, all the seeds' games go to the simulator in one call."""
        shapes = jax.tree.map(lambda part: jax.ShapeDtypeStruct(part.shape, part.dtype), example)

        def call(key, *arguments):
            deals = jax.random.randint(key, (games,), TRAINING_DEALS.start, 2**31 - 1)
            return jax.pure_callback(function, shapes, deals, *arguments, vmap_method="broadcast_all")

        return call

    first = reset_on_host(deals := np.full(games, TRAINING_DEALS.start))
    return on_host(reset_on_host, first), on_host(step_on_host, step_on_host(deals, first[0], first[2].argmax(axis=1)))


class Scorer:
    """One small network scores each action from its own row of the observation."""

    def __init__(self, simulator):
        self.rows, self.high = simulator.layout.observation["actions"], simulator.observation_space.high

    def first_weights(self, key):
        sizes = {"summary": (self.rows.place.start, WIDTH), "row": (self.rows.shape[1], WIDTH)}
        sizes |= {"score": (WIDTH, 1), "critic": (WIDTH, WIDTH), "value": (WIDTH, 1)}
        keys, draw = jax.random.split(key, len(sizes)), jax.nn.initializers.lecun_normal()
        return {name: (draw(keys[n], size), jnp.zeros(size[1])) for n, (name, size) in enumerate(sizes.items())}

    def __call__(self, weights, observations, masks):
        """Log-probabilities of the actions, and values."""

        def layer(name, inputs):
            return inputs @ weights[name][0] + weights[name][1]

        scaled = observations / self.high
        summary = jax.nn.relu(layer("summary", scaled[:, : self.rows.place.start]))
        rows = scaled[:, self.rows.place].reshape(-1, *self.rows.shape)
        logits = layer("score", jax.nn.relu(layer("row", rows) + summary[:, None]))[..., 0]
        values = layer("value", jax.nn.relu(layer("critic", summary)))[:, 0]
        return jax.nn.log_softmax(jnp.where(masks, logits, -1e9)), values


def train(simulator, network, updates, key):
    reset, step = jax_env(simulator, GAMES)
    rate = optax.linear_schedule(RATE, 0, updates * MINIBATCHES)
    optimiser = optax.chain(optax.clip_by_global_norm(0.5), optax.adam(rate))

    def loss(weights, observations, masks, actions, old_log_odds, advantages, returns):
        log_odds, values = network(weights, observations, masks)
        ratio = jnp.exp(log_odds[jnp.arange(len(actions)), actions] - old_log_odds)
        advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
        gain = jnp.minimum(ratio * advantages, ratio.clip(1 - CLIP, 1 + CLIP) * advantages).mean()
        entropy = -(jnp.exp(log_odds) * log_odds).sum(axis=1).mean()
        return 0.5 * jnp.square(values - returns).mean() - gain - ENTROPY * entropy

    def learn(learner, batch):
        weights, moments = learner
        changes, moments = optimiser.update(jax.grad(loss)(weights, *batch), moments)
        return (optax.apply_updates(weights, changes), moments), None

    def back_up(later, now):
        (advantage, next_value), (value, reward, ended) = later, now
        advantage = reward - value + DISCOUNT * ~ended * (next_value + GAE_LAMBDA * advantage)
        return (advantage, value), advantage

    def update(carried, key):
        learner, games = carried

        def act(games, key):
            (states, observations, masks), (choosing, dealing) = games, jax.random.split(key)
            log_odds, values = network(learner[0], observations, masks)
            actions = jax.random.categorical(choosing, log_odds)
            *games, rewards, ended = step(dealing, states, actions)
            taken = (observations, masks, actions, log_odds[jnp.arange(GAMES), actions])
            return tuple(games), (taken, (values, REWARD_SCALE * rewards, ended))

        keys = jax.random.split(key, ROLLOUT + 1)
        games, (taken, outcomes) = jax.lax.scan(act, games, keys[1:])
        last = (jnp.zeros(GAMES), network(learner[0], *games[1:])[1])
        advantages = jax.lax.scan(back_up, last, outcomes, reverse=True)[1]
        order = jax.random.permutation(keys[0], ROLLOUT * GAMES).reshape(MINIBATCHES, -1)
        batches = [part.reshape(-1, *part.shape[2:])[order] for part in (*taken, advantages, advantages + outcomes[0])]
        return (jax.lax.scan(learn, learner, batches)[0], games), None

    keys = jax.random.split(key, updates + 2)
    weights = network.first_weights(keys[0])
    return jax.lax.scan(update, ((weights, optimiser.init(weights)), reset(keys[1])), keys[2:])[0][0][0]


def main(game="black-hole", steps=300_000, seeds=3):
    simulator = Simulator(game, illegal="raise", **OPTIONS)
    network, updates = Scorer(simulator), int(steps) // (GAMES * ROLLOUT)
    keys = jax.random.split(jax.random.key(0), int(seeds))
    trained = jax.jit(jax.vmap(lambda key: train(simulator, network, updates, key)))(keys)

    def policy_of(seed):
        weights = jax.tree.map(lambda part: np.asarray(part[seed]), trained)

        def policy(observations, masks):
            return np.asarray(network(weights, observations, masks)[0]).argmax(axis=1)

        policy.env_options = OPTIONS
        policy.reset = lambda slots: None  # keeps the batch's size fixed, so JAX compiles for it only once
        return policy

    agents = {"jax": [policy_of(seed) for seed in range(len(keys))], "eager": "eager"}
    results = evaluate(game, agents, 2048, split="validation")["games"][game]
    (pair,) = results["method_pairs"]
    print(f"jax won {results['methods']['jax']['win_rate']:.1%}, eager {results['agents']['eager']['win_rate']:.1%}")
    print("The difference is {:+.1%} (95% interval {:+.1%} to {:+.1%}).".format(pair["difference"], *pair["interval"]))


if __name__ == "__main__":
    main(*sys.argv[1:])
