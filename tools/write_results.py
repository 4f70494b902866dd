"""Write the figures of docs/results.md, and the README's, from a folder with a report for each game.

`make results` runs it. A game that has no report there keeps its rows, so new weights for one game need only its own.
"""

from pathlib import Path
from typing import Any

from marked import replace_rows
from solitaire_agents._commands.shell import command
from solitaire_agents._evaluation.reports.folder import SUMMARY, ReportFolder
from solitaire_agents._evaluation.reports.statistics import wilson_interval
from solitaire_env import GAMES, HINT_POSITIONS, SOLVER_POSITIONS, SolitaireError, load_rules

ROOT = Path(__file__).parent.parent
PAGE = ROOT / "docs" / "results.md"
HEADLINE_GAMES = ("double-minerva", "double-rail")
DEALS = 1000
BUDGETS = {
    **dict.fromkeys(["random", "random-progress", "eager", "greedy", "ppo"], "no search"),
    "hint": f"{HINT_POSITIONS:,} positions a turn",
    "solver": f"{SOLVER_POSITIONS:,} positions a deal",
}
LARGER_BUDGETS = {"hint": "100,000 positions a turn"}
MEANS = {"home": ("mean_home", ".1f"), "moves": ("mean_moves", ".0f"), "seconds": ("mean_seconds", ".4f")}


def _share(count: int) -> str:
    low, high = wilson_interval(count, DEALS)
    return f"{count:,} ({low * 100:.1f} to {high:.1%})"


def _agents(report: Path, budgets: dict[str, str]) -> dict[str, Any]:
    summary = ReportFolder(report).read(SUMMARY)
    agents = summary["games"][report.name]["agents"]
    if summary["deals"] != [[0, DEALS]] or [(name, agent["budget"]) for name, agent in agents.items()] != [
        *budgets.items()
    ]:
        raise SolitaireError(f"{report} does not have the deals, agents and budgets that the page states")
    return agents


def _cells(folder: Path, game: str) -> dict[str, list[str]]:
    """The game's row of each table."""
    agents = _agents(folder / game, BUDGETS)
    cells = {
        "wins": [_share(agent["won"]) + (" †" if "imitat" in agent["made"] else "") for agent in agents.values()],
        "verdicts": [_share(agents["solver"]["verdicts"][verdict]) for verdict in ("lost", "unknown")],
        "made": [agents[name]["made"].removeprefix("search, guided by ") for name in ("ppo", "hint", "solver")],
        **{table: [format(agent[key], form) for agent in agents.values()] for table, (key, form) in MEANS.items()},
    }
    if (folder / "larger" / game).exists():
        larger = _agents(folder / "larger" / game, LARGER_BUDGETS)["hint"]
        slower = larger["mean_seconds"] / agents["hint"]["mean_seconds"]
        cells["larger"] = [_share(larger["won"]), f"{larger['mean_seconds']:.2f}", f"{slower:.1f} times"]
    return cells


@command
def main(arguments: list[str]) -> None:
    games = [game for game in GAMES if len(arguments) == 1 and (Path(arguments[0]) / game).exists()]
    if not games:
        raise SolitaireError("give the folder that holds a report for each game")
    for game, tables in {game: _cells(Path(arguments[0]), game) for game in games}.items():
        for table, cells in tables.items():
            replace_rows(PAGE, table, [[load_rules(game).title, *cells]])
        if game in HEADLINE_GAMES:
            replace_rows(ROOT / "README.md", "results", [[load_rules(game).title, *tables["wins"]]])
    print(f"Wrote the rows of {len(games)} games.")


if __name__ == "__main__":
    main()
