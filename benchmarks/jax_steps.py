"""Steps a second from inside JAX, over the simulator's own. Run it in the examples' environment, on one core.

Both sides step 4 x 256 games of Double Rail by their first legal actions, observe them, and deal again as they end.
"""

import statistics
import sys
import time
from pathlib import Path

import jax

from solitaire_env import TRAINING_DEALS, Simulator

sys.path.append(str(Path(__file__).parents[1] / "examples"))
from jax_ppo import jax_env

SEEDS, GAMES, STEPS = 4, 256, 200


def on_its_own(simulator):
    states = simulator.start(TRAINING_DEALS[: SEEDS * GAMES])
    for _ in range(STEPS):
        simulator.observe(states)
        states, _ = simulator.step(states, simulator.masks(states).argmax(axis=1))
        if (ended := simulator.ended(states)).any():
            states[ended] = simulator.start(TRAINING_DEALS[: ended.sum()])


def inside_jax(simulator):
    reset, step = jax_env(simulator, GAMES)

    def act(games, key):
        return step(key, games[0], games[2].argmax(axis=1))[:3], None

    run = jax.jit(jax.vmap(lambda key: jax.lax.scan(act, reset(key), jax.random.split(key, STEPS))[0]))
    return lambda: jax.block_until_ready(run(jax.random.split(jax.random.key(0), SEEDS)))


def seconds(work):
    began = time.process_time()
    work()
    return time.process_time() - began


if __name__ == "__main__":
    for observation in ("features", "actions"):
        simulator = Simulator("double-rail", actions="progress", observation=observation)
        jitted = inside_jax(simulator)
        turns = [(seconds(lambda simulator=simulator: on_its_own(simulator)), seconds(jitted)) for _ in range(8)][1:]
        rate, ratio = SEEDS * GAMES * STEPS / statistics.median(t for _, t in turns), [own / t for own, t in turns]
        print(f"{observation}: {rate:,.0f} steps a second, {statistics.median(ratio):.2f} of the simulator's")
