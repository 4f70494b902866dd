"""A million steps of PPO on a named game, from the generalist's weights and from scratch.

It prints a table, and draws docs/reference/transfer.svg. The same command goes on after a kill.
"""

import itertools
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from solitaire_agents import evaluate, train
from solitaire_env import load_rules
from solitaire_env._plumbing.intervals import wilson_interval
from timers import print_table

GAMES, DEALS = ("double-rail", "spider", "pyramid"), 2000
# Each budget is a run of its own, since the learning rate and the entropy bonus fall to zero over a run's budget.
BUDGETS = {"250k": 249_856, "1M": 999_936}
STARTS = {"From scratch": None, "From the generalist": "generalist"}


def wins(game: str, start: str | None, steps: int) -> int:
    """A run keeps its last weights, so the validation deals took no part in picking them."""
    agent = start
    if steps:
        config = {"game": game, "steps": steps, "validations": 1, "validation_deals": 1, "resume": True}
        config |= {"ppo": {"policy": "tokens", "start_from": start}, "out": f"runs/transfer/{game}/{start}-{steps}"}
        agent = train(config).folder
    summary = evaluate(game, {"it": agent or "random-progress"}, DEALS, split="validation")
    return summary["games"][game]["agents"]["it"]["won"]


def cell(won: int) -> str:
    low, high = wilson_interval(won, DEALS)
    return f"{won:,} ({low * 100:.1f} to {high:.1%})"


def draw(curves: dict[tuple[str, str], list[int]]) -> None:
    figure, steps = Figure(figsize=(9, 2.9), layout="constrained"), [0, *BUDGETS.values()]
    for axes, game in zip(figure.subplots(1, len(GAMES)), GAMES, strict=True):
        for label in STARTS:
            axes.plot(steps, [won / DEALS for won in curves[game, label]], "o-", label=label)
            intervals = (wilson_interval(won, DEALS) for won in curves[game, label])
            axes.fill_between(steps, *zip(*intervals, strict=True), alpha=0.2)
        axes.set(title=load_rules(game).title, xlabel="Steps on this game", ylim=(0, None))
        axes.set_xticks(steps, ["0", *BUDGETS])
        axes.locator_params(axis="y", nbins=5, steps=[1, 2, 5, 10])
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.grid(alpha=0.3)
    figure.supylabel("Validation deals won", fontsize="medium")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=2, frameon=False)
    with matplotlib.rc_context({"svg.hashsalt": "solitaire"}):
        figure.savefig(Path(__file__).parent.parent / "docs" / "reference" / "transfer.svg", metadata={"Date": None})


if __name__ == "__main__":
    with ProcessPoolExecutor() as pool:
        running = {
            (game, label): [pool.submit(wins, game, STARTS[label], steps) for steps in (0, *BUDGETS.values())]
            for game, label in itertools.product(GAMES, STARTS)
        }
        curves = {key: [one.result() for one in each] for key, each in running.items()}
    rows = [[f"{load_rules(game).title}, {label.lower()}", *map(cell, won)] for (game, label), won in curves.items()]
    print_table(["Run", "No steps", *(f"After {budget} steps" for budget in BUDGETS)], rows)
    draw(curves)
