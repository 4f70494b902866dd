"""The record of one game, which is a line of `games.jsonl`."""

from collections.abc import Iterator
from typing import Any

from solitaire_agents._evaluation.starts import Start
from solitaire_agents._policies.agent import Agent
from solitaire_env import Game, SolitaireError
from solitaire_env._plumbing import meter
from solitaire_env._plumbing.errors import brief, check_format, check_keys
from solitaire_env._plumbing.files import PathLike, blame, read_json_lines

LINE_FORMAT = 1
SOLVER = "solver"  # the agent that others are compared with
ENDINGS = ("won", "stuck", "out_of_actions", "out_of_steps")

Record = dict[str, Any]


def ending_of(game: Game, out_of_actions: bool) -> str:
    if game.won:
        return "won"
    with meter.uncounted():  # this look at the cards is the evaluator's, and not the agent's
        return "stuck" if game.stuck else "out_of_actions" if out_of_actions else "out_of_steps"


def record_of(
    agent: Agent, start: Start, game: Game, moves: list[str], out_of_actions: bool, illegal: int, seconds: float
) -> Record:
    return {
        "format": LINE_FORMAT,
        "game": agent.rules.name,
        "agent": agent.name,
        **start.keys(),
        "won": game.won,
        "ending": ending_of(game, out_of_actions),
        "home": game.home,
        "illegal": int(illegal),
        "seconds": round(float(seconds), 6),
        "moves": moves,
    }


def same_play(one: Record, other: Record) -> bool:
    costs = {"seconds": 0, "simulator_steps": 0}  # earlier releases counted only a planner's steps
    return {**one, **costs} == {**other, **costs}


def name_of(record: Record) -> str:
    where = f"deal {record['deal']}" if "deal" in record else f"position {record['index']}"
    return f"{record['agent']}'s game of {record['game']}, {where}"


def read_records(path: PathLike) -> Iterator[Record]:
    for where, record in read_json_lines(path):
        with blame(where):
            start_keys = ["start", "index"] if isinstance(record, dict) and "start" in record else ["deal"]
            check_keys("the line", record, None, required=["game", "agent", *start_keys, "moves"])
            check_format("the line", record, LINE_FORMAT)
            if not isinstance(record["moves"], list):
                raise SolitaireError(f"moves must be a list, not {brief(record['moves'])}")
        yield record
