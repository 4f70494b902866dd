"""`solitaire-solve`."""

import collections
import dataclasses
import functools
import inspect
import json
import re
import shlex
import time
from collections.abc import Callable, Mapping
from typing import Any, Literal

import tyro

from solitaire_agents._commands.progress_bar import progress_bar
from solitaire_agents._commands.shell import command, read_flags
from solitaire_agents._evaluation.starts import Start, deal_range, microsoft_start
from solitaire_agents._evaluation.statistics import describe_rate
from solitaire_agents._workers import open_workers
from solitaire_env import SOLVER_POSITIONS, Game, Rules, SolitaireError, ValueNet, load_rules, solve
from solitaire_env._plumbing.errors import brief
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
    microsoft: str | None = None
    """One of Microsoft's FreeCell deals by its number, or A:B for those from A up to B."""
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
    if sum(given is not None for given in (flags.file, flags.deal, flags.deals, flags.microsoft)) != 1:
        raise SolitaireError("give one of --deal, --deals, --microsoft or a position file")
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
        _solve_range(rules, budget, deal_range(flags.deals, flags.split), Start, flags, arguments)
        return
    if flags.microsoft is not None:
        numbers, start_of = _microsoft_numbers(flags.microsoft), functools.partial(microsoft_start, rules)
        start_of(numbers[-1])  # which refuses a number that is too large
        if ":" in flags.microsoft:
            _solve_range(rules, budget, numbers, start_of, flags, arguments)
            return
        start = start_of(numbers[0])
    elif flags.deal is not None:
        start = Start(flags.deal)
    else:
        with blame(flags.file):
            start = Start(0, Game.from_position(rules, position).position())  # type: ignore[arg-type]
    result = _solve((rules, budget), start)
    print(json.dumps(result) if flags.json else f"{_describe(result, flags)}\n{' '.join(result['moves'])}".strip())


def _microsoft_numbers(text: str) -> range:
    match = re.fullmatch(r"([0-9]{1,19})(?::([0-9]{1,19}))?", re.sub(r"[\s_,#]", "", text))
    numbers = range(int(match[1]), int(match[2] or int(match[1]) + 1)) if match else None
    if not numbers:
        raise SolitaireError(f"--microsoft must be a number, or A:B with A below B, not {brief(text)}")
    return numbers


def _solve(shared: tuple[Rules, Mapping[str, Any]], start: Start) -> dict[str, Any]:
    rules, budget = shared
    game = start.game(rules)
    solve(game, 1)  # loads the kernels, off the clock
    began = time.perf_counter()
    solution = solve(game, **budget)
    figures = {"positions": solution.positions, "seconds": round(time.perf_counter() - began, 4)}
    named = {"format": SOLUTION_FORMAT, "game": rules.name, **start.keys()}
    return {**named, "verdict": solution.verdict, **figures, "moves": solution.moves}


def _describe(result: Mapping[str, Any], flags: Flags) -> str:
    verdict = {
        "won": f"won in {len(result['moves'])} moves",
        "lost": "lost (proved)",
        "unknown": "unknown (out of budget)",
    }
    where = f"deal {result['deal']}" if "deal" in result else "position"
    where = f"Microsoft deal {result['index']}" if flags.microsoft else where
    effort = f"{result['positions']:,} positions, {result['seconds']:.2f} s"
    return f"{result['game']} {where}: {verdict[result['verdict']]}, {effort}"


def _solve_range(
    rules: Rules,
    budget: Mapping[str, Any],
    deals: range,
    start_of: Callable[[int], Start],
    flags: Flags,
    arguments: list[str],
) -> None:
    verdicts: collections.Counter[str] = collections.Counter()
    winnable = []
    solve(start_of(deals[0]).game(rules), **{**budget, "positions": 1})  # so that workers find the kernels compiled
    # Processes, since Ctrl-C cannot stop a thread's search.
    with open_workers(flags.workers, flags.ray) as workers, progress_bar() as show:
        for result in workers.map(_solve, (rules, budget), map(start_of, deals)):
            print(json.dumps(result) if flags.json else _describe(result, flags), flush=True)
            verdicts[result["verdict"]] += 1
            if flags.save_winnable and result["verdict"] == "won":
                winnable.append(result["deal"])
            show(verdicts.total() / len(deals), f"{verdicts['won']:,} of {verdicts.total():,} won")
    if flags.save_winnable:
        saved = {"format": SOLUTION_FORMAT, "game": rules.name, "command": shlex.join(["solitaire-solve", *arguments])}
        write_atomically(flags.save_winnable, json.dumps({**saved, "deals": winnable}, separators=(",", ":")) + "\n")
    if not flags.json:
        print("", *(f"{v}: {describe_rate(verdicts[v], len(deals))}" for v in ("won", "lost", "unknown")), sep="\n")
