"""Self-play as an entry for the open track, whose training is counted: it learns a value net, and searches with that.

python evaluate.py --benchmark open --train --seeds 1 --agents examples.self_play:a_minute --out reports/self-play
"""

import tempfile
from pathlib import Path

from solitaire_agents import load_agent, train


def learn(task, seed, minutes):
    with tempfile.TemporaryDirectory() as scratch:
        config = {"game": task.game, "agent": "selfplay", "seed": seed, "minutes": minutes, "out": Path(scratch, "run")}
        # One thread, since the benchmark gives each core a run. With one validation, the last weights are kept.
        run = train(config | {"workers": 1, "validations": 1, "validation_deals": 100})
        return load_agent(run.folder, task.game)


def a_minute(task, seed):
    return learn(task, seed, 1)


def ten_minutes(task, seed):
    return learn(task, seed, 10)
