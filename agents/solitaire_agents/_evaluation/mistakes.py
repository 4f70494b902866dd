"""Finding where a winnable game was thrown away."""

from collections.abc import Iterator
from typing import NamedTuple

from solitaire_agents._evaluation.games import SOLVER
from solitaire_agents._evaluation.log import MISTAKES, Log, Record
from solitaire_agents._evaluation.starts import Start, replayed
from solitaire_agents._stored.schemas import LINE_FORMAT
from solitaire_agents._workers import Workers
from solitaire_env import Game, Rules, load_rules, solve


class LostGame(NamedTuple):
    rules: Rules
    record: Record
    winning_line: list[str]  # the solver's, from the start


def find_mistakes(log: Log, positions: int, pool: Workers) -> Iterator[float]:
    """Add those that a whole log lacks, and yield the share that is done after each."""
    wanted, found = len(log.thrown_away()), set(map(log.place_of, log.records(MISTAKES)))

    def lost_games() -> Iterator[LostGame]:
        for game, agent in log.tallies:
            rules = load_rules(log.settings["games"][game]["rules"])
            own, solved = (log.records(group=(game, name)) for name in (agent, SOLVER))
            for record, solution in zip(own, solved, strict=True):
                if solution["won"] and not record["won"] and log.place_of(record) not in found:
                    yield LostGame(rules, record, solution["moves"])

    for done, mistake in enumerate(pool.map(_find_mistake, positions, lost_games()), start=len(found) + 1):
        log.append([mistake], MISTAKES)
        yield done / wanted
    log.write_in_order(MISTAKES, log.records(MISTAKES))


def _find_mistake(positions: int, lost: LostGame) -> Record:
    """Bisect for a position that the solver wins, followed by one that it doesn't.

    If that next position is proved lost, so are all later ones. If it is only unknown, a later one may be winnable.
    """
    start, moves = Start.of_record(lost.record), lost.record["moves"]

    def after(count: int) -> Game:
        return replayed(start.game(lost.rules), moves[:count])

    winnable, line = 0, lost.winning_line
    not_won: dict[int, str | None] = {len(moves) + 1: None}  # the verdicts, by the count of moves
    while True:
        # A line that begins with the move that was played wins the next position too, whatever the solver made of that.
        while line[:1] == moves[winnable : winnable + 1]:
            winnable, line = winnable + 1, line[1:]
        first_not_won = min(count for count in not_won if count > winnable)
        if first_not_won == winnable + 1:
            break
        middle = (winnable + first_not_won) // 2
        solution = solve(after(middle), positions)
        if solution.verdict == "won":
            winnable, line = middle, solution.moves
        else:
            not_won[middle] = solution.verdict
    return {
        "format": LINE_FORMAT,
        **{key: lost.record[key] for key in ("game", "agent")},
        **start.keys(),
        "home": lost.record["home"],
        "move_number": winnable,
        "position": after(winnable).position(),
        "played": moves[winnable] if winnable < len(moves) else None,  # None: it stopped where it could still win
        "solver_move": line[0],
        "after": not_won[first_not_won],
        "moves": line,
    }
