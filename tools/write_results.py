"""Write docs/results.md, and the README's table, from a folder with a report for each game. `make results` runs it."""

from pathlib import Path

from marked import replace_marked
from solitaire_agents._commands.shell import command
from solitaire_agents._evaluation.reports.folder import ReportFolder
from solitaire_agents._evaluation.reports.formats import as_markdown
from solitaire_agents._evaluation.reports.statistics import wilson_interval
from solitaire_agents._evaluation.reports.summary import Summary
from solitaire_agents._evaluation.reports.tables import describe_starts
from solitaire_env import GAMES, SolitaireError
from solitaire_env._plumbing.files import write_atomically

ROOT = Path(__file__).parent.parent
HEADLINE_GAMES = ("double-minerva", "double-rail")

IMITATED = "† This policy first imitated the hint, and so did not learn from scratch."

PAGE = """# Results

`make results` plays these games and writes this page. Each agent has one attempt, with no undo, at each of the
{starts}. Intervals are 95% Wilson intervals. Cards home, moves and seconds are means a game,
and seconds are on one core of a machine in [performance](performance.md), with the other busy.
[Evaluation](evaluation.md#agents) describes the agents.

## Win rates

{wins}

{larger}## Which deals can be won

The solver's verdicts, peeking, within {budget}. A win is a line that replays, and a loss is proved.

{verdicts}

The published share of winnable deals in Klondike draw 3 is 81.9%.

## Each game

{games}
Versions: {versions}.
"""


def _share(count: int, played: int) -> str:
    low, high = wilson_interval(count, played)
    return f"{count:,}/{played:,} ({low * 100:.1f} to {high:.1%})"


def _table(summary: Summary, heading: list[str], cells: dict[str, list[str]]) -> str:
    rows = [["Game", *heading], ["---", *["---:"] * len(heading)]]
    rows += [[summary["games"][game]["rules"]["title"], *row] for game, row in cells.items()]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _wins(summary: Summary, games: tuple[str, ...]) -> str:
    agents = {game: summary["games"][game]["agents"] for game in games}
    heading = [f"`{name}`{' (peeks)' * agent['peeks']}" for name, agent in agents[games[0]].items()]
    cells = {
        game: [_share(one["won"], one["played"]) + " †" * ("imitat" in one["made"]) for one in agents[game].values()]
        for game in games
    }
    return f"{_table(summary, heading, cells)}\n\n{IMITATED}"


def _larger_budgets(summary: Summary, folder: Path) -> str:
    cells = {}
    for game in (game for game in GAMES if (folder / game).exists()):
        usual, larger = (
            each["games"][game]["agents"]["hint"]
            for each in (summary, ReportFolder(folder / game).read("summary.json"))
        )
        cells[game] = [
            _share(usual["won"], usual["played"]),
            larger["budget"],
            _share(larger["won"], larger["played"]),
            f"{larger['mean_seconds']:.2f}",
            f"{larger['mean_seconds'] / usual['mean_seconds']:.1f} times",
        ]
    table = _table(summary, ["Won by default", "Larger budget", "Won", "Seconds", "Time over the default's"], cells)
    return f"## The hint with a larger budget\n\nOn the same deals.\n\n{table}\n\n" if cells else ""


def _joined(summaries: list[Summary]) -> Summary:
    """Each game has its own report, so that new weights for one need not have the others played again."""
    for summary in summaries:
        for key in ("deals", "versions", "seed"):
            if summary[key] != summaries[0][key]:
                raise SolitaireError(f"the reports differ in their {key}: play the older ones again")
    games = {name: game for summary in summaries for name, game in summary["games"].items()}
    return {**summaries[0], "games": games, "notes": [note for summary in summaries for note in summary["notes"]]}


@command
def main(arguments: list[str]) -> None:
    if len(arguments) != 1:
        raise SolitaireError("give the folder that holds a report for each game")
    summary = _joined([ReportFolder(Path(arguments[0]) / game).read("summary.json") for game in GAMES])
    solvers = {game: results["agents"]["solver"] for game, results in summary["games"].items()}
    verdicts = {
        game: [_share(count, solver["played"]) for count in solver["verdicts"].values()]
        for game, solver in solvers.items()
    }
    page = PAGE.format(
        starts=describe_starts(summary),
        wins=_wins(summary, tuple(solvers)),
        larger=_larger_budgets(summary, Path(arguments[0]) / "larger"),
        budget=solvers[HEADLINE_GAMES[0]]["budget"],
        verdicts=_table(summary, ["Won", "Lost", "Unknown"], verdicts),
        games=as_markdown(summary),
        versions=", ".join(f"{name} {version}" for name, version in summary["versions"].items()),
    )
    write_atomically(ROOT / "docs" / "results.md", page)
    replace_marked(ROOT / "README.md", "results", _wins(summary, HEADLINE_GAMES) + "\n")


if __name__ == "__main__":
    main()
