"""How the evaluator scales: with workers, beside a bare loop, and with deals. It plays validation deals."""

import multiprocessing
import os
import time
from concurrent.futures import ProcessPoolExecutor
from typing import Any

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # so that one worker means one core

import numpy as np

from solitaire_agents import evaluate, load_agent
from solitaire_env import VALIDATION_DEALS, SolitaireVectorEnv
from timers import medians, print_table

GAME = "double-minerva"


def seconds_to_evaluate(agent: str, deals: int, **options: Any) -> float:
    began = time.perf_counter()
    evaluate(GAME, agent, deals, split="validation", **options)
    return time.perf_counter() - began


def seconds_in_bare_loop(deals: int, games: int = 256) -> float:
    """The vector env and the policy alone, with nothing recorded and no slot ever idle."""
    agent: Any = load_agent("ppo", GAME)
    envs = SolitaireVectorEnv(GAME, games, deals=VALIDATION_DEALS, **agent.env_options)
    began = time.perf_counter()
    observations, info = envs.reset(seed=0)
    while deals > 0:
        observations, _, terminated, truncated, info = envs.step(agent.policy(observations, info["action_mask"]))
        deals -= int(np.count_nonzero(terminated | truncated))
    return time.perf_counter() - began


def seconds_and_peak_memory(deals: int) -> tuple[float, int]:
    import resource

    seconds_to_evaluate("ppo", 1)
    return seconds_to_evaluate("ppo", deals), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def in_fresh_process(deals: int) -> tuple[float, int]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(seconds_and_peak_memory, deals).result()


if __name__ == "__main__":
    in_fresh_process(1000)  # fills the kernel cache, so that the compiler is in neither peak
    few, many = in_fresh_process(1000), in_fresh_process(10_000)  # first, as a child inherits its parent's peak
    for warm_up in (lambda: seconds_to_evaluate("hint", 2), lambda: seconds_in_bare_loop(1)):
        warm_up()
    one, two = (seconds_to_evaluate("hint", 400, workers=workers) for workers in (1, 2))
    ppo = medians({"ours": lambda: seconds_to_evaluate("ppo", 2000), "bare": lambda: seconds_in_bare_loop(2000)}, 3)
    rows = [
        ["Two workers over one, 400 deals of `hint`", f"{one / two:.2f}x"],
        ["2,000 deals of `ppo`: time over a bare loop of vector env and policy", f"{ppo['ours'] / ppo['bare']:.2f}x"],
        ["10,000 deals of `ppo` over 1,000: time", f"{many[0] / few[0]:.1f}x"],
        ["The same: peak memory", f"{many[1] / few[1]:.2f}x"],
    ]
    print_table(["Measure", "Double Minerva"], rows)
