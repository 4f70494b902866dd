"""Write docs/results.md, and the README's table, from a report on all the games. `make results` runs it."""

import re
from pathlib import Path

from solitaire_agents._commands.shell import command
from solitaire_agents._evaluation.report_folder import ReportFolder
from solitaire_agents._evaluation.statistics import wilson_interval
from solitaire_agents._evaluation.summary import Summary
from solitaire_agents._evaluation.tables import as_markdown, describe_starts
from solitaire_env import SolitaireError
from solitaire_env._plumbing.files import write_atomically

ROOT = Path(__file__).parent.parent
HEADLINE_GAMES = ("double-minerva", "double-rail")

IMITATED = "† This policy first imitated the hint, and so did not learn from scratch."

PAGE = """# Results

`make results` plays these games and writes this page. Each agent has one attempt, with no undo, at each of the
{starts}. Intervals are 95% Wilson intervals. Cards home, moves and seconds are means a game,
and seconds are on one core of the machine in [performance](performance.md).
[Evaluation](evaluation.md#agents) describes the agents.

## Win rates

{wins}

## Which deals can be won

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


@command
def main(arguments: list[str]) -> None:
    if len(arguments) != 1:
        raise SolitaireError("give the folder of a report on all the games")
    summary = ReportFolder(arguments[0]).read("summary.json")
    solvers = {game: results["agents"]["solver"] for game, results in summary["games"].items()}
    verdicts = {
        game: [_share(count, solver["played"]) for count in solver["verdicts"].values()]
        for game, solver in solvers.items()
    }
    page = PAGE.format(
        starts=describe_starts(summary),
        wins=_wins(summary, tuple(solvers)),
        budget=solvers[HEADLINE_GAMES[0]]["budget"],
        verdicts=_table(summary, ["Won", "Lost", "Unknown"], verdicts),
        games=as_markdown(summary),
        versions=", ".join(f"{name} {version}" for name, version in summary["versions"].items()),
    )
    write_atomically(ROOT / "docs" / "results.md", page)
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    marked = re.compile(r"(?<=<!-- results -->\n).*?(?=<!-- end of results -->)", re.DOTALL)
    write_atomically(ROOT / "README.md", marked.sub(_wins(summary, HEADLINE_GAMES) + "\n", readme))


if __name__ == "__main__":
    main()
