"""The puzzles as an Inspect task. Run it with any of Inspect's models, or as a script with a small local one:

inspect eval examples/inspect_task.py --model openai/some-model -T game=golf -T level=2
python examples/inspect_task.py [MODEL] [COUNT]
"""

import os
import sys

os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

import inspect_ai
from inspect_ai.dataset import Sample
from inspect_ai.scorer import Score, mean, scorer, stderr
from inspect_ai.solver import generate

from solitaire_env import Puzzle, puzzles


@scorer(metrics=[mean(), stderr()])
def puzzle_score():
    async def score(state, target):
        # Many answers can be right, so the puzzle judges the reply, and the target is only an example.
        return Score(value=Puzzle.from_dict(state.metadata).score(state.output.completion))

    return score


@inspect_ai.task
def solitaire_puzzles(game="freecell", kind="line", level=1, count=100, split="test"):
    samples = [
        Sample(id=number, input=puzzle.prompt, target=", ".join(puzzle.solution), metadata=puzzle.to_dict())
        for number, puzzle in enumerate(puzzles(game, level, count, split, kind))
    ]
    return inspect_ai.Task(dataset=samples, solver=generate(), scorer=puzzle_score())


if __name__ == "__main__":
    model, count = [*sys.argv[1:], *["hf/HuggingFaceTB/SmolLM2-135M-Instruct", 4][len(sys.argv) - 1 :]]
    task = solitaire_puzzles(kind="move", count=int(count), split="validation")
    (log,) = inspect_ai.eval(task, model, max_tokens=16, log_dir="reports/inspect", display="none", ctl_server=False)
    if log.status != "success":
        sys.exit(f"The evaluation failed: {log.error and log.error.message}")
    score = log.results.scores[0].metrics["mean"].value
    print(f"{model} answered {log.results.completed_samples} puzzles, with a mean score of {score:.3f}.")
