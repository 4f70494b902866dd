"""The environments' speed beside OpenSpiel's solitaire and CartPole, in one run. It needs `open-spiel`.

Play is random and legal. Only stepping is timed, resets included; choosing actions is not, for us or for the peers.
Give games' titles to measure only those.
"""

import functools
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from typing import Any
from unittest import mock

import gymnasium
import numpy as np

import solitaire_env
from solitaire_agents import train
from timers import medians, print_table, random_actions

BUILDING_GAMES = ("Double Minerva", "Double Rail", "FreeCell", "Spider")
SLOTS_GAMES = ("Pyramid", "TriPeaks", "Golf", "Black Hole")
GENERAL_GAMES = ("Canfield", "Scorpion")
IDS = {name: f"Solitaire/{name.replace(' ', '')}-v0" for name in (*BUILDING_GAMES, *SLOTS_GAMES, *GENERAL_GAMES)}
SECONDS, ROUNDS = 0.15, 9
now = time.perf_counter

Measure = Callable[[], float]


def rate_of(timed_steps: Callable[[], tuple[int, float]]) -> Measure:
    """Steps a second, from a function that takes some steps and says how many and how long they took."""

    def measure() -> float:
        for _ in range(2):  # the first spell warms the caches and wakes idle cores
            steps, seconds = 0, 0.0
            while seconds < SECONDS:
                more_steps, more_seconds = timed_steps()
                steps, seconds = steps + more_steps, seconds + more_seconds
        return steps / seconds

    return measure


def open_spiel() -> Measure:
    import pyspiel

    game, rng = pyspiel.load_game("solitaire"), random.Random(0)

    def episode() -> tuple[int, float]:
        began = now()
        state, steps, choosing = game.new_initial_state(), 0, 0.0
        while not state.is_terminal():
            if state.is_chance_node():  # turning a card up is part of a step
                state.apply_action(rng.choice(state.legal_actions()))
                continue
            state.legal_actions_mask()
            state.observation_tensor()
            choice_began = now()
            action = rng.choice(state.legal_actions())
            choosing += now() - choice_began
            state.apply_action(action)
            steps += 1
        return steps, now() - began - choosing

    return rate_of(episode)


def games_at_every_stage(env_id: str, **options: Any) -> Any:
    """The states of 1,024 games, as training has them."""
    warm, rng = gymnasium.make_vec(env_id, 1024, **options), np.random.default_rng(0)
    masks = warm.reset(seed=0)[1]["action_mask"]
    for step in range(2048):
        masks = warm.step(random_actions(masks, rng))[4]["action_mask"]
        if step % 32 == 0:
            warm.reset(options={"reset_mask": np.arange(1024) % 64 == step // 32})
            masks = warm.action_masks().view(np.int8)
    return warm.get_state()


def successors(env_id: str, **options: Any) -> Measure:
    """Children a second, each with its observation, from as many parents as give about 1,024."""
    simulator = solitaire_env.Simulator(gymnasium.spec(env_id).kwargs["rules"], **options)
    states = games_at_every_stage(env_id, **options)
    parts = np.array_split(states, max(2, len(simulator.successors(states).states) // 1024))

    def expand() -> tuple[int, float]:
        began = now()
        return sum(len(simulator.observe(simulator.successors(part).states)) for part in parts), now() - began

    return rate_of(expand)


def vector(env_id: str, games: int, **options: Any) -> Measure:
    envs, rng = gymnasium.make_vec(env_id, games, **options), np.random.default_rng(0)
    envs.reset(seed=0)
    latest = [envs.set_state(np.resize(games_at_every_stage(env_id, **options), games))[1]]

    def step_once() -> tuple[int, float]:
        actions = random_actions(latest[0]["action_mask"], rng)
        began = now()
        latest[0] = envs.step(actions)[4]
        return games, now() - began

    return rate_of(step_once)


def limit(env_id: str, games: int) -> Measure:
    """Merely allocating and filling the arrays that a step returns."""
    envs = gymnasium.make_vec(env_id, games)
    envs.reset(seed=0)
    *arrays, info = envs.step(np.zeros(games, int))

    def fill() -> tuple[int, float]:
        began = now()
        for array in (*arrays, *info.values()):
            np.empty_like(array).fill(0)
        return games, now() - began

    return rate_of(fill)


def single(env_id: str) -> Measure:
    """Recorded actions are played again, so that the loop holds nothing but the environment."""
    env, rng = gymnasium.make(env_id), np.random.default_rng(0)
    info, actions = env.reset(seed=0)[1], []
    for _ in range(20_000):
        actions.append(rng.choice(np.flatnonzero(info.get("action_mask", (1, 1)))))
        _, _, terminated, truncated, info = env.step(actions[-1])
        info = env.reset()[1] if terminated or truncated else info

    def replay() -> tuple[int, float]:
        env.reset(seed=0)
        began = now()
        for action in actions:
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()
        return len(actions), now() - began

    return rate_of(replay)


def frames(env_id: str) -> Measure:
    env, rng = gymnasium.make(env_id, render_mode="rgb_array"), np.random.default_rng(0)
    env.reset(seed=0)
    game: Any = env.unwrapped

    def draw() -> tuple[int, float]:
        if any(env.step(rng.choice(np.flatnonzero(game.action_masks())))[2:4]):
            env.reset()
        began = now()
        env.render()
        return 1, now() - began

    return rate_of(draw)


def train_for_timing(on_progress: Callable[[Any], None], **config: Any) -> None:
    """A run that is only timed: its folder is thrown away, and it validates on one deal, at the end."""
    with tempfile.TemporaryDirectory() as folder:
        train({"out": folder, "validations": 1, "validation_deals": 1, **config}, on_progress)


def share_of_ppo(game: str) -> float:
    """The share of the default recipe's training time that passes inside the environment."""
    step, inside, marks = solitaire_env.SolitaireVectorEnv.step, [0.0], []

    def timed(*args: Any) -> Any:
        began = now()
        result = step(*args)
        inside[0] += now() - began
        return result

    with mock.patch.object(solitaire_env.SolitaireVectorEnv, "step", timed):
        train_for_timing(lambda progress: marks.append((inside[0], now())), game=game, steps=150_000)
    return (marks[-1][0] - marks[0][0]) / (marks[-1][1] - marks[0][1])


def first_step(env_id: str) -> str:
    return f"import gymnasium; env = gymnasium.make('solitaire_env:{env_id}'); env.reset(); env.step(0)"


def seconds_to_run(script: str, cache: str) -> float:
    variables = {**os.environ, "SOLITAIRE_CACHE_DIR": cache}
    began = now()
    subprocess.run([sys.executable, "-c", script], env=variables, check=True, capture_output=True)
    return now() - began


def column(name: str) -> dict[str, str]:
    env_id = IDS[name]
    rate = medians(
        {
            "spiel": open_spiel(),
            "moves": vector(env_id, 1024),
            "limit": limit(env_id, 1024),
            "progress": vector(env_id, 1024, actions="progress"),
            "children": successors(env_id),
            "progress children": successors(env_id, actions="progress"),
            "one thread": vector(env_id, 8192),
            "two threads": vector(env_id, 8192, threads=2),
            "large": vector(env_id, 65_536),
            "cartpole": single("CartPole-v1"),
            "single": single(env_id),
            "frames": frames(env_id),
        },
        ROUNDS,
    )
    with tempfile.TemporaryDirectory() as cache:
        cold = seconds_to_run(first_step(env_id), cache)
        warm = medians({"warm": functools.partial(seconds_to_run, first_step(env_id), cache)}, 7)["warm"]

    def over(ours: str, peer: str, digits: int) -> str:
        return f"{rate[ours]:,.0f} (**{rate[ours] / rate[peer]:.{digits}f}x**)"

    return {
        "OpenSpiel `solitaire` with mask and observation, steps/s": f"{rate['spiel']:,.0f}",
        "Vector env, 1,024 games, one thread (over OpenSpiel)": over("moves", "spiel", 0),
        'The same with `actions="progress"`': over("progress", "spiel", 0),
        "`successors` with observations, children/s (over the vector env)": over("children", "moves", 2),
        "The same with progress actions (over the vector env's)": over("progress children", "progress", 2),
        "The limit: only allocating and filling a step's arrays (over the vector env)": over("limit", "moves", 1),
        "Two threads, 8,192 games (over one thread)": over("two threads", "one thread", 2),
        "Time a step at 65,536 games over 1,024": f"**{rate['moves'] / rate['large']:.2f}x**",
        "`CartPole-v1` through `gymnasium.make`, steps/s": f"{rate['cartpole']:,.0f}",
        "One env through `gymnasium.make` (over CartPole)": over("single", "cartpole", 2),
        "Share of PPO's training time in the env": f"{share_of_ppo(name):.1%}",
        "`rgb_array` frames a second": f"{rate['frames']:,.0f}",
        "Import, make and first step, warm cache": f"{warm:.2f} s",
        "The same, first time ever": f"{cold:.1f} s",
    }


if __name__ == "__main__":
    for names in (sys.argv[1:],) if sys.argv[1:] else (BUILDING_GAMES, SLOTS_GAMES, GENERAL_GAMES):
        columns = [column(name) for name in names]
        print_table(["Measure", *names], [[measure, *(each[measure] for each in columns)] for measure in columns[0]])
