"""Every speed, over that of another commit, in one run: python benchmarks/compare.py COMMIT [WORD ...]

Each version runs in a process of its own, and they take each measure in turn. Words pick the measures that hold one.
"""

import compileall
import functools
import io
import os
import statistics
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import speed
from solitaire_agents import evaluate
from solitaire_env import VALIDATION_DEALS, Game, solve
from timers import print_table

ROOT = Path(__file__).parent.parent
TURNS, SLOW_TURNS, FEW_TURNS = 15, 5, 3
HEADLINE_GAMES = ("Double Minerva", "Double Rail")
SOLVE_AND_HINT = "from solitaire_env import *; game = Game('double-rail', 2_000_001); solve(game); hint(game)"
TOKENS = {"policy": "tokens"}
later = functools.partial


def per_second(work: Callable[[], object], *, warm_up: bool = True) -> speed.Measure:
    if warm_up:
        work()  # loads the kernels

    def measure() -> float:
        began = speed.now()
        work()
        return 1 / (speed.now() - began)

    return measure


def solving(game: str, wins: int) -> speed.Measure:
    """So many wins of 1,000 deals, each with the least budget that gives this version as many."""
    games = [Game(game, deal) for deal in VALIDATION_DEALS[:1000]]
    solutions = (solve(each, 50_000) for each in games)
    budget = sorted(solution.positions for solution in solutions if solution.verdict == "won")[wins - 1]
    print(f"{game}: {wins} wins take a budget of {budget:,} positions in {Path.cwd().name}", file=sys.stderr)
    return per_second(lambda: [solve(each, budget) for each in games], warm_up=False)


def evaluating(game: str, agent: str, deals: int) -> speed.Measure:
    return per_second(lambda: evaluate(game, agent, deals, split="validation"))


def training(game: str, agent: str, steps: int = 80_000, **config: Any) -> speed.Measure:
    def measure() -> float:
        rounds = []
        speed.train_for_timing(rounds.append, game=game, agent=agent, steps=steps, **{"workers": 1} | config)
        first, last = rounds[0], rounds[-2]  # the first loads a worker's kernels, and the very last may be cut short
        return (last.steps - first.steps) / (last.seconds - first.seconds)

    measure()
    return measure


def starting(script: str, *, cold: bool) -> speed.Measure:
    def measure() -> float:
        with tempfile.TemporaryDirectory() as empty:
            return 1 / speed.seconds_to_run(script, empty if cold else os.environ["SOLITAIRE_CACHE_DIR"])

    if not cold:
        measure()
    return measure


def measures() -> dict[str, tuple[Callable[[], speed.Measure], int]]:
    listed = {f"{name}: {game}": measure for game in HEADLINE_GAMES for name, measure in measures_of(game).items()}
    for game in speed.BUILDING_GAMES:
        listed |= {f"{name}: {game}": (measure, TURNS) for name, measure in steps_of(speed.IDS[game]).items()}
    return dict(sorted(listed.items())) | {
        "Solver, for the same wins: Double Rail": (later(solving, "double-rail", 550), FEW_TURNS),
        "Solver, for the same wins: Forty Thieves": (later(solving, "forty-thieves", 350), FEW_TURNS),
        "Training PPO: Klondike": (later(training, "klondike", "ppo"), SLOW_TURNS),
        "First `solve` and `hint` ever: Double Rail": (later(starting, SOLVE_AND_HINT, cold=True), FEW_TURNS),
    }


def steps_of(env_id: str) -> dict[str, Callable[[], speed.Measure]]:
    return {
        "Vector env, 1,024 games": later(speed.vector, env_id, 1024),
        "Vector env, progress actions": later(speed.vector, env_id, 1024, actions="progress"),
        "Vector env, cards observation": later(speed.vector, env_id, 1024, observation="cards"),
        "Vector env, actions observation": later(speed.vector, env_id, 1024, observation="actions"),
        "Vector env, tokens observation": later(speed.vector, env_id, 1024, observation="tokens"),
        "Successors": later(speed.successors, env_id),
        "One env": later(speed.single, env_id),
    }


def measures_of(game: str) -> dict[str, tuple[Callable[[], speed.Measure], int]]:
    env_id = speed.IDS[game]
    return {
        "Vector env, two threads, 8,192 games": (later(speed.vector, env_id, 8192, threads=2), TURNS),
        "Vector env, 65,536 games": (later(speed.vector, env_id, 65_536), TURNS),
        "Frames": (later(speed.frames, env_id), TURNS),
        "Evaluating `hint`": (later(evaluating, game, "hint", 3), TURNS),
        "Evaluating `ppo`": (later(evaluating, game, "ppo", 512), TURNS),
        "Training PPO": (later(training, game, "ppo"), SLOW_TURNS),
        "Training the scorer on two workers": (later(training, game, "ppo", 200_000, workers=2), FEW_TURNS),
        "Training tokens on two workers": (later(training, game, "ppo", 50_000, workers=2, ppo=TOKENS), FEW_TURNS),
        "Training by self-play": (later(training, game, "selfplay"), SLOW_TURNS),
        "First step, warm cache": (later(starting, speed.first_step(env_id), cold=False), TURNS),
        "First step ever": (later(starting, speed.first_step(env_id), cold=True), FEW_TURNS),
    }


def serve() -> None:
    """Take whichever measure each line of input names."""
    prepare = functools.lru_cache(maxsize=1)(lambda name: measures()[name][0]())
    for line in sys.stdin:
        print(prepare(line.strip())(), flush=True)


def start_server(tree: Path, cache: Path) -> subprocess.Popen[str]:
    variables = {"PYTHONPATH": f"{tree}{os.pathsep}{tree / 'agents'}", "SOLITAIRE_CACHE_DIR": str(cache)}
    variables |= {"OPENBLAS_NUM_THREADS": "1"}
    compileall.compile_dir(tree / "solitaire_env", quiet=1)  # as pip does when it installs
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, __file__], cwd=tree, env=os.environ | variables, **streams)


def ratio(servers: list[subprocess.Popen[str]], name: str) -> str:
    """The median of each turn's ratio, since the two halves of a turn meet the machine in the same mood."""

    def ask(server: subprocess.Popen[str]) -> float:
        print(name, file=server.stdin, flush=True)
        return float(server.stdout.readline())

    ratios = []
    for turn in range(measures()[name][1]):
        rates = {server: ask(server) for server in (servers if turn % 2 else servers[::-1])}
        ratios.append(rates[servers[0]] / rates[servers[1]])
    return f"{statistics.median(ratios):.2f}"


def main(commit: str, *words: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        other = Path(folder) / "other"
        archive = subprocess.run(["git", "archive", commit], cwd=ROOT, check=True, stdout=subprocess.PIPE).stdout
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(other, filter="data")
        cache = Path(os.environ.get("SOLITAIRE_CACHE_DIR", folder))
        with start_server(ROOT, cache) as ours, start_server(other, cache) as theirs:
            names = [name for name in measures() if not words or any(word in name for word in words)]
            rows = [[name, ratio([ours, theirs], name)] for name in names]
    print_table(["Measure", f"Speed over {commit}'s"], rows)


if __name__ == "__main__":
    main(*sys.argv[1:]) if sys.argv[1:] else serve()
