"""Writes `stored-COMMIT.tar.xz`: a sample of all that a release added to what users store.

Run it with that release installed: PYTHONPATH=tests python tests/release/write_stored.py 52d689d
"""

import contextlib
import json
import os
import sys
import tarfile
import tempfile
from pathlib import Path

import solitaire_agents
from solitaire_agents import evaluate, train
from solitaire_agents._commands import solve
from solitaire_env import Game, hint

QUICK = {"split": "validation", "hint_positions": 100, "solver_positions": 3000}


def write_2f7dad4():
    from solitaire_env._view.store import Store
    from solitaire_env._view.table import Settings, Table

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


def write_5af672a():
    from release.stored_agents import Talker, benchmark_entry

    run = {"steps": 4000, "validation_deals": 20, "validations": 4, "workers": 1}
    chooser = {"game": "single-rail", "agent": "chooser", "chooser": {"games": 8}, "out": "chooser-run"}
    train(run | chooser, lambda progress: progress.done < 0.6)
    ppo = {"games": 32, "rollout_steps": 8, "batch_size": 128, "width": 8}
    for seed in range(3):
        train(run | {"game": "freecell", "ppo": ppo, "seed": seed, "out": f"method/{seed}"})

    evaluate("freecell", ["method", "eager", "solver"], 6, out="method-report", mistakes=True, **QUICK)
    for name, deals in (("early", "0:5"), ("late", "5:8")):
        evaluate("klondike", {"random": ["random-progress"] * 3, "eager": "eager"}, deals, out=name, **QUICK)
    evaluate("klondike", {"model": Talker()}, 4, out="text", max_steps=30, **QUICK)
    solitaire_agents.benchmark({"mine": benchmark_entry()}, out="benchmark")

    os.environ["MINARI_DATASETS_PATH"] = str(Path("datasets").resolve())
    solitaire_agents.export_dataset("early", "solitaire/eager-v0", agent="eager", actions="progress")


def write_52d689d():
    from release.stored_agents import SOME_PUZZLES, Puzzler, learn_briefly
    from solitaire_agents import ChatModel, evaluate_puzzles
    from solitaire_env import puzzles
    from support.chat_server import serving

    run = {"game": "single-rail", "steps": 4000, "validation_deals": 20, "validations": 4, "workers": 1}
    tokens = {"policy": "tokens", "games": 32, "rollout_steps": 8, "batch_size": 128, "width": 8}
    for name, settings in (("tokens", {"ppo": tokens}), ("reranker", {"agent": "reranker", "reranker": {"games": 8}})):
        train(run | settings | {"out": f"{name}-run"}, lambda progress: progress.done < 0.6)
    agents = ["tokens-run", "reranker-run", "hint", "solver"]
    evaluate("single-rail", agents, 6, out="runs-report", mistakes=True, **QUICK)

    solitaire_agents.benchmark({"mine": learn_briefly}, train=True, out="counted")
    with serving() as server:
        model = ChatModel("tiny", server.url, temperature=0, extra_body={"vendor": {"tier": "quick"}})
        evaluate("golf", model, 3, out="chat", max_steps=6, **QUICK)

    evaluate_puzzles({"model": Puzzler()}, out="puzzles", **SOME_PUZZLES)
    cells = [(game, level, kind) for game in ("golf", "pyramid") for level in (1, 3) for kind in ("line", "move")]
    splits = ("train", "validation", "test")
    rows = [
        one.to_dict() for game, level, kind in cells for split in splits for one in puzzles(game, level, 2, split, kind)
    ]
    Path("puzzle-rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))


if __name__ == "__main__":
    archive = Path(__file__).resolve().with_name(f"stored-{sys.argv[1]}.tar.xz")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        globals()[f"write_{sys.argv[1]}"]()
        with tarfile.open(archive, "w:xz") as file:
            for name in sorted(Path().iterdir()):
                file.add(name)
