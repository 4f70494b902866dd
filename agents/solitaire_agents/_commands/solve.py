"""`solitaire-solve`."""

import collections
import dataclasses
import inspect
import itertools
import json
import re
import shlex
import time
from collections.abc import Iterable, Mapping
from typing import Any, Literal

import tyro

from solitaire_agents._commands.shell import command, progress_bar, read_flags, refuse_flags
from solitaire_agents._evaluation.starts import Start, deal_range, microsoft_start, starts_of
from solitaire_agents._evaluation.statistics import describe_rate
from solitaire_agents._evaluation.views import aligned
from solitaire_agents._workers import open_workers
from solitaire_env import SOLVER_POSITIONS, Game, Rules, SolitaireError, ValueNet, analyse, hint, load_rules, solve
from solitaire_env._plumbing.errors import brief
from solitaire_env._plumbing.files import check_writable, read_entries, write_atomically

SOLUTION_FORMAT = 1
_FOR_SOLVING = ("positions", "seconds", "megabytes", "save_winnable", "workers", "ray")


@dataclasses.dataclass(frozen=True)
class Flags:
    """Find out whether deals can be won. The solver peeks at every card."""

    file: tyro.conf.Positional[str | None] = None
    """A file of one or more positions, in any format. One with ?? for unseen cards gets the fair hint's plan."""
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
    board: bool = False
    """Instead of solving, print the board text that PySolFC and fc-solve use."""
    analyse: bool = False
    """Instead of solving, say how often the fair hint wins after each move. The position may have ?? cards."""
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
    entries = iter(()) if flags.file is None else read_entries(flags.file)
    first = list(itertools.islice(entries, 2))
    if flags.file is not None and not first:
        raise SolitaireError(f"{flags.file} holds no position")
    game = flags.game or (first[0][1].get("game") if first and isinstance(first[0][1], dict) else None)
    if game is None:
        raise SolitaireError("say which game with --game")
    rules = load_rules(game)
    net = None if flags.net is None else ValueNet.load(flags.net)
    budget = {"positions": flags.positions, "seconds": flags.seconds, "megabytes": flags.megabytes, "net": net}

    starts: Iterable[Start]
    if flags.file is not None:  # all are checked before any is solved
        starts = list(starts_of(itertools.chain(first, entries), rules, may_be_unknown=True))
        count = len(starts)
    elif flags.microsoft is not None:
        numbers = _microsoft_numbers(flags.microsoft)
        microsoft_start(rules, numbers[-1])  # which refuses a number that is too large
        starts, count = (microsoft_start(rules, number) for number in numbers), len(numbers)
    elif flags.deals is not None:
        numbers = deal_range(flags.deals, flags.split)
        starts, count = map(Start, numbers), len(numbers)
    else:
        starts, count = [Start(flags.deal or 0)], 1

    if flags.board:
        for start in starts:
            print(start.game(rules).board_text(), end="\n" if count > 1 else "")
    elif flags.analyse:
        refuse_flags(arguments, _FOR_SOLVING, "--analyse plays the fair hint's games")
        for start in starts:
            _analyse(rules, start, net, as_json=flags.json)
    elif count > 1 or flags.deals is not None or ":" in (flags.microsoft or ""):
        _solve_many(rules, budget, starts, count, flags, arguments)
    else:
        result = _solve((rules, budget), next(iter(starts)))
        print(json.dumps(result) if flags.json else f"{_describe(result, flags)}\n{' '.join(result['moves'])}".strip())


def _analyse(rules: Rules, start: Start, net: ValueNet | None, *, as_json: bool) -> None:
    options = analyse(start.game(rules), net=net)
    if as_json:
        named = {"format": SOLUTION_FORMAT, "game": rules.name, **start.keys()}
        print(json.dumps(named | {"options": [*map(dataclasses.asdict, options)]}), flush=True)
        return
    table = [["Move", "The hint wins", "95% interval", "Behind the first", "95% interval", "Playouts"]]
    for each in options:
        wins = [f"{each.win_rate:.1%}", "{:.1%} to {:.1%}".format(*each.interval)]
        behind = [f"{each.behind:+.1%}", "{:+.1%} to {:+.1%}".format(*each.behind_interval)]
        table.append([each.move, *wins, *behind, f"{each.playouts:,}"])
    print(f"{rules.name} {start}", *(aligned(table) if options else ["There is no legal move."]), sep="\n", flush=True)


def _microsoft_numbers(text: str) -> range:
    match = re.fullmatch(r"([0-9]{1,19})(?::([0-9]{1,19}))?", re.sub(r"[\s_,#]", "", text))
    numbers = range(int(match[1]), int(match[2] or int(match[1]) + 1)) if match else None
    if not numbers:
        raise SolitaireError(f"--microsoft must be a number, or A:B with A below B, not {brief(text)}")
    return numbers


def _solve(shared: tuple[Rules, Mapping[str, Any]], start: Start) -> dict[str, Any]:
    rules, budget = shared
    game = start.game(rules)
    named = {"format": SOLUTION_FORMAT, "game": rules.name, **start.keys()}
    if start.has_unknown_cards():
        advice = hint(game, net=budget["net"])
        return {
            **named,
            "verdict": "unknown",
            "positions": 0,
            "seconds": 0,
            "moves": [],
            "hint": advice and advice.move,
            "plan": advice.moves if advice else [],
        }
    solve(game, 1)  # loads the kernels, off the clock
    began = time.perf_counter()
    solution = solve(game, **budget)
    figures = {"positions": solution.positions, "seconds": round(time.perf_counter() - began, 4)}
    return {**named, "verdict": solution.verdict, **figures, "moves": solution.moves}


def _describe(result: Mapping[str, Any], flags: Flags, *, numbered: bool = False) -> str:
    verdict = {
        "won": f"won in {len(result['moves'])} moves",
        "lost": "lost (proved)",
        "unknown": "unknown (out of budget)",
    }
    where = f"deal {result['deal']}" if "deal" in result else f"position {result['index']}" if numbered else "position"
    where = f"Microsoft deal {result['index']}" if flags.microsoft else where
    if "hint" in result:
        advice = f"suggests {' '.join(result['plan'])}" if result["hint"] else "finds no way to make progress"
        return f"{result['game']} {where}: it has ?? cards, so it cannot be solved. The fair hint {advice}"
    effort = f"{result['positions']:,} positions, {result['seconds']:.2f} s"
    return f"{result['game']} {where}: {verdict[result['verdict']]}, {effort}"


def _solve_many(
    rules: Rules, budget: Mapping[str, Any], starts: Iterable[Start], count: int, flags: Flags, arguments: list[str]
) -> None:
    verdicts: collections.Counter[str] = collections.Counter()
    winnable = []
    solve(Game(rules, 0), **{**budget, "positions": 1})  # which refuses a wrong budget before any worker starts
    # Processes, since Ctrl-C cannot stop a thread's search.
    with open_workers(flags.workers, flags.ray) as workers, progress_bar() as show:
        for result in workers.map(_solve, (rules, budget), starts):
            print(json.dumps(result) if flags.json else _describe(result, flags, numbered=True), flush=True)
            verdicts[result["verdict"]] += 1
            if flags.save_winnable and result["verdict"] == "won":
                winnable.append(result["deal"])
            show(verdicts.total() / count, f"{verdicts['won']:,} of {verdicts.total():,} won")
    if flags.save_winnable:
        saved = {"format": SOLUTION_FORMAT, "game": rules.name, "command": shlex.join(["solitaire-solve", *arguments])}
        write_atomically(flags.save_winnable, json.dumps({**saved, "deals": winnable}, separators=(",", ":")) + "\n")
    if not flags.json:
        print("", *(f"{v}: {describe_rate(verdicts[v], count)}" for v in ("won", "lost", "unknown")), sep="\n")
