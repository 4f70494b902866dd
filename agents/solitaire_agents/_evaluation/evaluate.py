"""`evaluate` and `evaluate_puzzles`: give every agent the same samples, and write the report."""

import itertools
import json
import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any

from solitaire_agents._evaluation.games import Limits
from solitaire_agents._evaluation.roles import by_name, roles_of
from solitaire_agents._evaluation.run import OnProgress, run_task
from solitaire_agents._evaluation.starts import Spans, deal_range, given_starts, spans_of, split_of
from solitaire_agents._evaluation.summary import Summary
from solitaire_agents._evaluation.tasks import CONCURRENCY, GamesTask, PuzzlesTask
from solitaire_env import SOLVER_POSITIONS, Rules, RulesSource, SolitaireError
from solitaire_env._for_agents import (
    KINDS,
    LEVELS,
    LISTED,
    PUZZLE_GAMES,
    QUICK_POSITIONS,
    SPLITS,
    check_deals_played,
    edition_of,
    is_list,
    load_games,
)
from solitaire_env._plumbing import meter
from solitaire_env._plumbing.errors import check_choice, check_flag, check_integer, warn
from solitaire_env._plumbing.files import PathLike

_BASELINES = ("random", "greedy")  # on puzzles
_MOST_STEPS = 2**31 - 1  # as for an environment


def evaluate(
    game: RulesSource | Sequence[RulesSource],
    agents: Any,
    deals: int | str | range | None = None,
    *,
    split: str | None = None,
    deal_numbers: Iterable[int] | None = None,
    positions: Any = None,
    seed: int = 0,
    out: PathLike | None = None,
    reuse: str = "checked",
    sample: bool = False,
    hint_positions: int | None = None,
    solver_positions: int = SOLVER_POSITIONS,
    mistakes: bool = False,
    handover: bool = False,
    max_steps: int | None = None,
    max_bad_replies: int | None = None,
    concurrency: int = CONCURRENCY,
    workers: int | None = 1,
    ray: str | None = None,
    on_progress: OnProgress | None = None,
) -> Summary:
    """Give each agent one attempt at each deal of one or more games, and return what `summary.json` holds.

    Args:
        game: A game's name, rules file or `Rules`, the name of a `rule_set`, or a list of those.
        agents: A list of whatever `load_agent` takes, or a dict from names to those. In such a dict, a list is several
            runs of one method, and a dict gives an agent or a list of runs for each game.
        deals: A count (1,000 unless told), or "A:B" or a range. These count from the start of `split`.
        split: "test" (unless told), "validation" or "train".
        deal_numbers: These very deals, in place of `deals`.
        positions: In place of deals: a position in any format, a `Game`, a file of positions, or a list of those.
        seed: For agents that play at random. Each run of a method gets a seed of its own from this one.
        out: A folder for the report. Games are written as they come, and the same call goes on from them.
        reuse: What becomes of games that are already in `out`. "checked" keeps them if a sample plays the same again,
            "all" keeps them regardless, and "none" discards them.
        sample: Have trained policies draw their actions, not take the best.
        hint_positions: The fair hint's budget for each turn. By default each game has its own.
        solver_positions: The solver's budget for each deal.
        mistakes: Find where each game that the solver wins was thrown away. This adds the solver to the agents.
        handover: Have the fair hint take each game over at several points, to show where an agent's wins go. It has
            512 positions a turn, or `hint_positions` if that is fewer.
        max_steps: Cut each game short after so many actions, moves or replies, in place of its own step limit.
        max_bad_replies: End a game after so many bad replies or illegal actions in a row. It is 3 for a text agent
            unless told, and otherwise there is no such limit.
        concurrency: How many games a text agent plays at once, each in a thread of this process.
        workers: Processes for agents that are given by name or path; None for every core. Live objects play here.
        ray: "local" or a cluster's address, to play on Ray.
        on_progress: Called with the share done and a few words.

    Raises:
        SolitaireError: For bad input, an agent that raised, or an `out` that is in use or holds other games.
    """
    games, mistakes = load_games(game), check_flag("mistakes", mistakes)
    caps = {"max_steps": max_steps, "max_bad_replies": max_bad_replies}
    limits = Limits(*(None if cap is None else check_integer(name, cap, 1, _MOST_STEPS) for name, cap in caps.items()))
    loading = {"sample": sample, "hint_positions": hint_positions, "solver_positions": solver_positions}
    roles, options = roles_of(games, agents, with_solver=mistakes), checked_options(seed, concurrency)
    starts = _deals_to_play(deals, split, deal_numbers, positions) or _positions_to_play(positions, games)
    task = GamesTask(games, roles, starts, loading=loading, limits=limits, mistakes=mistakes, **options)
    if check_flag("handover", handover):
        meter.refuse_help("the hint")
        task.settings["handover"] = min(int(hint_positions or QUICK_POSITIONS), QUICK_POSITIONS)
    with meter.uncounted():  # which allows a counted run its validation deals
        check_deals_played([start for start, _ in task.settings.get("deals", [])])
    return run_task(task, out, reuse, on_progress, workers, ray)


def checked_options(seed: int, concurrency: int) -> dict[str, Any]:
    return {"seed": check_integer("seed", seed, 0), "concurrency": check_integer("concurrency", concurrency, 1, 1024)}


def _deals_to_play(deals: Any, split: str | None, deal_numbers: Any, positions: Any) -> Spans | None:
    if deal_numbers is not None:
        if deals is not None or positions is not None:
            raise SolitaireError("give only one of deals, deal_numbers and positions")
        spans = spans_of(deal_numbers)
        if split is not None and check_choice("split", split, SPLITS) != split_of(spans):
            raise SolitaireError(f"deal_numbers are not all {split} deals: leave out split, which they don't need")
        return spans
    if positions is not None:
        if deals is not None:
            warn("every one of the positions is played, and deals is ignored")
        return None
    chosen = deal_range(1000 if deals is None else deals, "test" if split is None else split)
    return [[chosen.start, chosen.stop]]


def _positions_to_play(positions: Any, games: Sequence[Rules]) -> list[str]:
    """As JSON, which takes far less memory."""
    if len(games) > 1:
        raise SolitaireError("positions are for one game, so give only one")
    if not (written := [json.dumps(start.position) for start in given_starts(positions, games[0])]):
        source = positions if isinstance(positions, str | os.PathLike) else "the list"
        raise SolitaireError(f"{source} holds no positions")
    return written


def evaluate_puzzles(
    agents: Any = (),
    *,
    games: str | Iterable[str] = PUZZLE_GAMES,
    kinds: str | Iterable[str] = KINDS,
    levels: int | Iterable[int] = LEVELS,
    count: int = LISTED,
    split: str = "test",
    seed: int = 0,
    out: PathLike | None = None,
    reuse: str = "checked",
    concurrency: int = CONCURRENCY,
    on_progress: OnProgress | None = None,
) -> Summary:
    """Give each agent one attempt at each puzzle, beside "random" and "greedy", and return what `summary.json` holds.

    Args:
        agents: One or a list of whatever `load_agent` takes, or a dict from names to those. A text agent is given each
            prompt. Any other agent plays on from the position, and its moves are its answer.
        games: By default, all five that have puzzles.
        kinds: "line", "move" or both.
        levels: Any of 1 to 5.
        count: The first so many puzzles of each game, kind and level, up to 100.
        split: "test" or "validation".
        seed: For agents that play at random.
        out: A folder for the report. Answers are written as they come, and the same call goes on from them.
        reuse: What becomes of answers that are already in `out`, as for `evaluate`.
        concurrency: How many puzzles a text agent is asked at once, each in a thread of this process.
        on_progress: Called with the share done and a few words.

    Raises:
        SolitaireError: For bad input, an agent that raised, or an `out` that is in use or holds other answers.
    """
    meter.refuse_help("puzzles, which the solver has solved")
    options, split = checked_options(seed, concurrency), check_choice("split", split, ("test", "validation"))
    asked = {
        "games": _chosen("game", games, PUZZLE_GAMES, lambda game: check_choice("a puzzle's game", game, PUZZLE_GAMES)),
        "kinds": _chosen("kind", kinds, KINDS, lambda kind: check_choice("kind", kind, KINDS)),
        "levels": _chosen("level", levels, LEVELS, lambda level: check_integer("level", level, 1, LEVELS[-1])),
    }
    edition = max(edition_of(game, kind, level, split) for game, kind, level in itertools.product(*asked.values()))
    settings = {"split": split, "edition": edition, **asked, "count": check_integer("count", count, 1, LISTED)}
    task = PuzzlesTask(settings | {"seed": options["seed"]}, _with_baselines(agents), options["concurrency"])
    return run_task(task, out, reuse, on_progress)


def _chosen(what: str, given: Any, known: Collection[Any], check: Callable[[Any], Any]) -> list[Any]:
    """In the usual order, so that two ways to list the same puzzles are one evaluation."""
    chosen = set(map(check, given if is_list(given) else [given]))
    if not chosen:
        raise SolitaireError(f"give at least one {what}")
    return [one for one in known if one in chosen]


def _with_baselines(agents: Any) -> dict[str, Any]:
    named = {} if isinstance(agents, list | tuple | Mapping) and not agents else by_name(agents)
    for name in _BASELINES:
        if not isinstance(named.get(name, name), str) or named.get(name, name) != name:
            raise SolitaireError(f"the name {name!r} is kept for the built-in agent, which others are compared with")
    return {name: name for name in _BASELINES} | named
