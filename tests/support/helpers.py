"""Driving environments, hints and commands from tests."""

import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from solitaire_env import GAMES, hint

ROOT = Path(__file__).parents[2]
_NAMES = {game: game.title().replace("-", "") for game in GAMES} | {"freecell": "FreeCell", "tripeaks": "TriPeaks"}
IDS = {game: f"solitaire_env:Solitaire/{name}-v0" for game, name in _NAMES.items()}


def random_actions(masks, rng):
    """A legal action for a mask, or for each of a batch."""
    legal, counts = np.flatnonzero(masks), np.count_nonzero(masks, axis=-1)
    return legal[np.cumsum(counts).reshape(np.shape(counts)) - 1 - rng.integers(counts)] % masks.shape[-1]


def assert_same(first, second):
    """Equal all the way down, through tuples, dicts and arrays of objects."""
    if isinstance(first, dict):
        assert first.keys() == second.keys()
        first, second = list(first.values()), [second[key] for key in first]
    if isinstance(first, tuple | list) or getattr(first, "dtype", None) == np.dtype(object):
        for one, other in zip(first, second, strict=True):
            assert_same(one, other)
    else:
        assert np.array_equal(first, second), (first, second)


def follow_hints(game, peek=False, positions=None, net=None):
    moves = []
    while advice := hint(game, peek, positions, net=net):
        game.play(advice.move)
        moves.append(advice.move)
        assert len(moves) < 5000, "following hints must end"
    return moves


def start_python(*arguments, cwd=None, **environment):
    variables = {
        **os.environ,
        "PYTHONPATH": os.pathsep.join(filter(None, [str(ROOT / "tests"), os.environ.get("PYTHONPATH")])),
        **environment,
    }
    command = [sys.executable, *map(str, arguments)]
    return subprocess.Popen(command, cwd=cwd, env=variables, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def output_of(process, seconds=600):
    try:
        output, errors = process.communicate(timeout=seconds)
    finally:
        process.kill()
    assert process.returncode == 0, errors
    return output


def wait_until(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
