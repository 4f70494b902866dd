"""Finding where a winnable game was thrown away."""

from collections.abc import Iterator
from typing import NamedTuple

from solitaire_agents._evaluation.ledger import SOLVER
from solitaire_agents._evaluation.report_folder import GAMES, LINE_FORMAT, Record, ReportFolder
from solitaire_agents._evaluation.starts import Start
from solitaire_env import Game, Rules, solve


class LostGame(NamedTuple):
    rules: Rules
    record: Record
    winning_line: list[str]  # the solver's, from the start


def lost_games(folder: ReportFolder, rules: Rules, agent: str) -> Iterator[LostGame]:
    """The agent's lost games that the solver won."""
    own, solved = folder.records(GAMES, rules.name, agent), folder.records(GAMES, rules.name, SOLVER)
    for record, solution in zip(own, solved, strict=True):
        if solution["won"] and not record["won"]:
            yield LostGame(rules, record, solution["moves"])


def find_mistake(positions: int, lost: LostGame) -> Record:
    """Bisect for a position that the solver wins, followed by one that it doesn't.

    If that next position is proved lost, so are all later ones. If it is only unknown, a later one may be winnable.
    """
    start, moves = Start.of_record(lost.record), lost.record["moves"]
    game = start.game(lost.rules)
    games = [game._board]
    for move in moves:
        game.play(move)
        games.append(game._board)
    keys = [board.key_ignoring_shuffles() for board in games]
    last_alike = {key: index for index, key in enumerate(keys)}

    winnable, line = 0, lost.winning_line
    not_won, verdict = len(games), None
    while not_won - winnable > 1:
        # Shuffling loses no win, so a position stands for all up to the last that is like it.
        middle = min(last_alike[keys[(winnable + not_won) // 2]], not_won - 1)
        solution = solve(Game._of(games[middle]), positions)
        if solution.verdict == "won":
            winnable, line = middle, solution.moves
        else:
            not_won, verdict = middle, solution.verdict
    return {
        "format": LINE_FORMAT,
        **{key: lost.record[key] for key in ("game", "agent")},
        **start.keys(),
        "home": lost.record["home"],
        "move_number": winnable,
        "position": Game._of(games[winnable]).position(),
        "played": moves[winnable] if winnable < len(moves) else None,  # None: it stopped where it could still win
        "solver_move": line[0],
        "after": verdict,
        "moves": line,
    }
