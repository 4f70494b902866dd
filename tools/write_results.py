"""Write the figures of docs/reference/results.md, and the README's, from a folder with a report for each game.

`make results` runs it. Games and agents that are not there keep their figures, so after new weights for one policy,
a report of `ppo` in that game is enough.
"""

from collections import defaultdict
from pathlib import Path
from typing import Any

from marked import replace_cells
from solitaire_agents._commands.shell import command
from solitaire_agents._evaluation.log import Log, read_summary
from solitaire_env import GAMES, HINT_POSITIONS, SOLVER_POSITIONS, SolitaireError, load_rules
from solitaire_env._plumbing.arrays import Array
from solitaire_env._plumbing.intervals import paired_counts, paired_interval, wilson_interval

ROOT = Path(__file__).parent.parent
PAGE = ROOT / "docs" / "reference" / "results.md"
HEADLINE_GAMES = ("double-minerva", "double-rail")
DEALS = 1000
BUDGETS = {
    **dict.fromkeys(["random", "random-progress", "eager", "greedy", "ppo"], "no search"),
    "hint": f"{HINT_POSITIONS:,} positions a turn",
    "solver": f"{SOLVER_POSITIONS:,} positions a deal",
}
LARGER_BUDGETS = {"hint": "300,000 positions a turn"}
NO_LOOK_AHEAD = 512
KLONDIKE_DEALS, KLONDIKE_POSITIONS = 10_000, (NO_LOOK_AHEAD, HINT_POSITIONS, 100_000)
TRAINED = ("ppo", "hint", "solver")
MEANS = {"home": ("mean_home", ".1f"), "moves": ("mean_moves", ".0f"), "seconds": ("mean_seconds", ".4f")}


def _share(count: int, deals: int = DEALS) -> str:
    low, high = wilson_interval(count, deals)
    return f"{count:,} ({low * 100:.1f} to {high:.1%})"


def _agents(report: Path, budgets: dict[str, str], deals: int = DEALS) -> dict[str, Any]:
    summary = read_summary(report)
    agents = summary["games"][report.name]["agents"]
    if summary["deals"] != [[0, deals]] or any(agent["budget"] != budgets.get(name) for name, agent in agents.items()):
        raise SolitaireError(f"{report} does not have the deals, agents and budgets that the page states")
    return agents


def _cells(folder: Path, game: str) -> dict[str, dict[int, str]]:
    """The cells of the game's row in each table, by column."""
    agents = _agents(folder / game, BUDGETS)
    cells = defaultdict[str, dict[int, str]](dict)
    for name, agent in agents.items():
        column = list(BUDGETS).index(name)
        cells["wins"][column] = _share(agent["won"])
        for table, (key, form) in MEANS.items():
            cells[table][column] = format(agent[key], form)
        if name in TRAINED:
            cells["made"][TRAINED.index(name)] = agent["made"].removeprefix("search, guided by ")
    if "solver" in agents:
        verdicts = agents["solver"]["verdicts"]
        cells["verdicts"] = {0: _share(verdicts["lost"]), 1: _share(verdicts["unknown"])}
    if "hint" in agents and (folder / "larger" / game).exists():
        larger = _agents(folder / "larger" / game, LARGER_BUDGETS)["hint"]
        slower = larger["mean_seconds"] / agents["hint"]["mean_seconds"]
        cells["larger"] = {0: _share(larger["won"]), 1: f"{larger['mean_seconds']:.2f}", 2: f"{slower:.1f} times"}
    if (folder / f"klondike-{NO_LOOK_AHEAD}" / game).exists():
        cells["klondike"] = dict(enumerate(_klondike_row(folder, game)))
    return cells


def _hint_wins(report: Path) -> Array:
    return Log.finished(report).load().tallies[report.name, "hint"].won


def _klondike_row(folder: Path, game: str) -> list[str]:
    """The wins at each budget, and then what the default one gains over the first, deal by deal."""
    reports = {positions: folder / f"klondike-{positions}" / game for positions in KLONDIKE_POSITIONS}
    row = []
    for positions, report in reports.items():
        hint = _agents(report, {"hint": f"{positions:,} positions a turn"}, KLONDIKE_DEALS)["hint"]
        row.append(f"{_share(hint['won'], KLONDIKE_DEALS)}, {hint['mean_seconds']:.2f} s")
    without, default = (_hint_wins(reports[positions]) for positions in (NO_LOOK_AHEAD, HINT_POSITIONS))
    low, high = paired_interval(*paired_counts(default, without))
    return [*row, f"{100 * (default.mean() - without.mean()):+z.1f} ({100 * low:+z.1f} to {100 * high:+z.1f})"]


@command
def main(arguments: list[str]) -> None:
    games = [game for game in GAMES if len(arguments) == 1 and (Path(arguments[0]) / game).exists()]
    if not games:
        raise SolitaireError("give the folder that holds a report for each game")
    for game, tables in {game: _cells(Path(arguments[0]), game) for game in games}.items():
        for table, cells in tables.items():
            replace_cells(PAGE, table, load_rules(game).title, cells)
        if game in HEADLINE_GAMES:
            replace_cells(ROOT / "README.md", "results", load_rules(game).title, tables["wins"])
    print(f"Wrote the rows of {len(games)} games.")


if __name__ == "__main__":
    main()
