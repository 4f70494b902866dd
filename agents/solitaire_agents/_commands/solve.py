"""`solitaire-solve`."""

import collections
import dataclasses
import inspect
import json
import shlex
import time
from collections.abc import Mapping
from typing import Any, Literal

import tyro

from solitaire_agents._commands.progress_bar import progress_bar
from solitaire_agents._commands.shell import command, read_flags
from solitaire_agents._evaluation.starts import Start, deal_range
from solitaire_agents._evaluation.statistics import describe_rate
from solitaire_agents._workers import open_workers
from solitaire_env import SOLVER_POSITIONS, Game, Rules, SolitaireError, ValueNet, load_rules, solve
from solitaire_env._plumbing.files import blame, check_writable, read_json, write_atomically

SOLUTION_FORMAT = 1


@dataclasses.dataclass(frozen=True)
class Flags:
    """Find out whether deals can be won. The solver peeks at every card."""

    file: tyro.conf.Positional[str | None] = None
    """A position file, ours or Solvitaire's."""
    game: str | None = None
    """A game's name or rules file. A position file may name its own."""
    deal: int | None = None
    """One deal, by number."""
    deals: str | None = None
    """N for the split's first N deals, or A:B for those from A up to B."""
    split: Literal["test", "validation", "train"] = "test"
    positions: int = SOLVER_POSITIONS
    """The most positions to store for a deal."""
    seconds: float | None = None
    """The most time to spend on a deal."""
    megabytes: int = inspect.signature(solve).parameters["megabytes"].default
    """The most memory for each worker's search."""
    net: str | None = None
    """A self-play run's best.safetensors, to order the search in place of the shipped net."""
    json: bool = False
    """Print a line of JSON for each deal, with its winning moves."""
    save_winnable: str | None = None
    """Write the deals that were won to this JSON file."""
    workers: int | None = None
    """By default, one for each core."""
    ray: str | None = None
    """Solve on Ray: given alone for a local one, or with a cluster's address."""


@command
def main(arguments: list[str]) -> None:
    flags = read_flags(Flags, arguments)
    if sum(given is not None for given in (flags.file, flags.deal, flags.deals)) != 1:
        raise SolitaireError("give one of --deal, --deals or a position file")
    if flags.save_winnable and flags.deals is None:
        raise SolitaireError("--save-winnable needs --deals")
    if flags.save_winnable:
        check_writable(flags.save_winnable)
    position = None if flags.file is None else read_json(flags.file)
    game = flags.game or (position.get("game") if isinstance(position, dict) else None)
    if game is None:
        raise SolitaireError("say which game with --game")
    rules = load_rules(game)
    net = None if flags.net is None else ValueNet.load(flags.net)
    budget = {"positions": flags.positions, "seconds": flags.seconds, "megabytes": flags.megabytes, "net": net}

    if flags.deals is not None:
        _solve_range(rules, budget, deal_range(flags.deals, flags.split), flags, arguments)
        return
    if flags.deal is None:
        with blame(flags.file):
            position = Game.from_position(rules, position).position()  # type: ignore[arg-type]
    result = _solve((rules, budget), Start(flags.deal or 0, position))
    print(json.dumps(result) if flags.json else f"{_describe(result)}\n{' '.join(result['moves'])}".strip())


def _solve(shared: tuple[Rules, Mapping[str, Any]], start: Start) -> dict[str, Any]:
    rules, budget = shared
    game = start.game(rules)
    solve(game, 1)  # loads the kernels, off the clock
    began = time.perf_counter()
    solution = solve(game, **budget)
    figures = {"positions": solution.positions, "seconds": round(time.perf_counter() - began, 4)}
    named = {"format": SOLUTION_FORMAT, "game": rules.name, **start.keys()}
    return {**named, "verdict": solution.verdict, **figures, "moves": solution.moves}


def _describe(result: Mapping[str, Any]) -> str:
    verdict = {
        "won": f"won in {len(result['moves'])} moves",
        "lost": "lost (proved)",
        "unknown": "unknown (out of budget)",
    }
    where = f"deal {result['deal']}" if "deal" in result else "position"
    effort = f"{result['positions']:,} positions, {result['seconds']:.2f} s"
    return f"{result['game']} {where}: {verdict[result['verdict']]}, {effort}"


def _solve_range(rules: Rules, budget: Mapping[str, Any], deals: range, flags: Flags, arguments: list[str]) -> None:
    verdicts: collections.Counter[str] = collections.Counter()
    winnable = []
    solve(Game(rules, deals[0]), **{**budget, "positions": 1})  # so that workers find the kernels compiled
    # Processes, since Ctrl-C cannot stop a thread's search.
    with open_workers(flags.workers, flags.ray) as workers, progress_bar() as show:
        for result in workers.map(_solve, (rules, budget), map(Start, deals)):
            print(json.dumps(result) if flags.json else _describe(result), flush=True)
            verdicts[result["verdict"]] += 1
            if flags.save_winnable and result["verdict"] == "won":
                winnable.append(result["deal"])
            show(verdicts.total() / len(deals), f"{verdicts['won']:,} of {verdicts.total():,} won")
    if flags.save_winnable:
        saved = {"format": SOLUTION_FORMAT, "game": rules.name, "command": shlex.join(["solitaire-solve", *arguments])}
        write_atomically(flags.save_winnable, json.dumps({**saved, "deals": winnable}, separators=(",", ":")) + "\n")
    if not flags.json:
        print("", *(f"{v}: {describe_rate(verdicts[v], len(deals))}" for v in ("won", "lost", "unknown")), sep="\n")
