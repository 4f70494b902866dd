"""Writes `stored-COMMIT.tar.xz`: a sample of everything that users store. Run it with that release installed.

python tests/release/write_stored.py 2f7dad4
"""

import contextlib
import json
import os
import sys
import tarfile
import tempfile
from pathlib import Path

from solitaire_agents import evaluate, train
from solitaire_agents._commands import solve
from solitaire_env import Game, hint
from solitaire_env._view.store import Store
from solitaire_env._view.table import Settings, Table

QUICK = {"split": "validation", "hint_positions": 100, "solver_positions": 3000}


def write_everything():
    run = {"game": "single-rail", "steps": 4000, "validation_deals": 20, "validations": 4, "workers": 1}
    ppo = {"games": 32, "rollout_steps": 8, "batch_size": 128, "width": 8, "imitation": 0.25}
    for agent, settings in (("ppo", ppo), ("selfplay", {"games": 8})):
        train({**run, "agent": agent, agent: settings, "out": agent + "-run"}, lambda progress: progress.done < 0.6)

    agents = ["random", "greedy", "ppo", "ppo-run", "hint", "solver"]
    evaluate(["single-rail", "klondike"], ["greedy", "solver"], 6, out="mistakes", mistakes=True, **QUICK)
    evaluate("single-rail", agents, "0:5", out="early", **QUICK)
    evaluate("single-rail", agents, "5:8", out="late", **QUICK)
    for names in (["a\rb", "plain"], ["plain", "a\rb"]):
        evaluate("klondike", dict.fromkeys(names, "greedy"), 3, out="reordered", **QUICK)
    Path("starts.jsonl").write_text(
        "".join(json.dumps({"start": Game("minerva", n).position()}) + "\n" for n in (1, 2))
    )
    evaluate("minerva", ["greedy"], positions="starts.jsonl", out="positions")

    with Path("solutions.jsonl").open("w") as file, contextlib.redirect_stdout(file):
        solve.main(["--game=klondike", "--split=train", "--deals=3", "--json", "--save-winnable=winnable.json"])

    os.environ["SOLITAIRE_STATE_DIR"] = "window"
    table = Table(Game("double-minerva", 2_000_001), Settings(autoplay=False, winnable=True))
    for _ in range(60):
        table.play(hint(table.game, peek=True).move)
    Store().save(table)
    Path("window-position.json").write_text(json.dumps(table.game.position()))


if __name__ == "__main__":
    archive = Path(__file__).resolve().with_name(f"stored-{sys.argv[1]}.tar.xz")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        write_everything()
        with tarfile.open(archive, "w:xz") as file:
            for name in sorted(Path().iterdir()):
                file.add(name)
