"""How many deals PPO needs to generalise in Klondike: wins on its own training deals, against those on test deals.

It prints a table, and draws docs/reference/generalisation.svg. The same command goes on after a kill.
"""

from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from solitaire_agents import evaluate, train
from solitaire_env import TRAINING_DEALS
from timers import print_table

GAME, STEPS, SEEDS = "klondike", 999_936, range(3)
COUNTS = {"10": 10, "100": 100, "1,000": 1000, "unlimited": None}


def trained(count: int | None) -> list[Path]:
    """Every seed meets the same deals. Each run keeps its last weights, so no other deal helps to pick them."""
    config = {"game": GAME, "steps": STEPS, "validations": 1, "validation_deals": 1, "resume": True}
    config["deals"] = count and TRAINING_DEALS[:count]
    return [train(config | {"seed": seed, "out": f"runs/generalisation/{count}/{seed}"}).folder for seed in SEEDS]


def figures_of(runs: list[Path], deals: int, split: str) -> dict:
    return evaluate(GAME, {"ppo": runs}, deals, split=split)["games"][GAME]["methods"]["ppo"]


def cell(figures: dict) -> str:
    low, high = figures["interval"]
    return f"{figures['won']:,}/{figures['played']:,}, {figures['win_rate']:.1%} ({low:.1%} to {high:.1%})"


def draw(series: dict[str, list[dict]]) -> None:
    figure = Figure(figsize=(5.5, 3.2), layout="constrained")
    axes = figure.subplots()
    for label, points in series.items():
        axes.plot([*COUNTS], [point["win_rate"] for point in points], "o-", label=label)
        axes.fill_between([*COUNTS], *zip(*(point["interval"] for point in points), strict=True), alpha=0.2)
    axes.set(xlabel="Training deals", ylabel="Klondike deals won", ylim=(0, 1.02))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(frameon=False, loc="lower right")
    axes.grid(alpha=0.3)
    with matplotlib.rc_context({"svg.hashsalt": "solitaire"}):
        figure.savefig(Path(__file__).parents[1] / "docs/reference/generalisation.svg", metadata={"Date": None})


if __name__ == "__main__":
    with ProcessPoolExecutor() as pool:
        runs = list(pool.map(trained, COUNTS.values()))
    own = [figures_of(each, count or 1000, "train") for each, count in zip(runs, COUNTS.values(), strict=True)]
    test = [figures_of(each, 1000, "test") for each in runs]
    print_table(
        ["Training deals", "Won of those", "Won of test deals"],
        [*zip(COUNTS, map(cell, own), map(cell, test), strict=True)],
    )
    draw({"Training deals": own, "Test deals": test})
