"""`evaluate`: play every agent on the same deals, and write the report."""

import json
import os
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from solitaire_agents._evaluation.reports.settings import settings_of
from solitaire_agents._evaluation.roles import roles_of
from solitaire_agents._evaluation.run import OnProgress, play_and_report
from solitaire_agents._evaluation.starts import Spans, deal_range, given_starts, spans_of, split_of
from solitaire_agents._evaluation.summary import Summary
from solitaire_agents._evaluation.tasks import CONCURRENCY, Cast, Limits, Plan
from solitaire_env import HINT_POSITIONS, SOLVER_POSITIONS, Rules, RulesSource, SolitaireError
from solitaire_env._for_agents import SPLITS, check_deals_played, load_games
from solitaire_env._plumbing import meter
from solitaire_env._plumbing.errors import check_choice, check_flag, warn
from solitaire_env._plumbing.files import PathLike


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
    hint_positions: int = HINT_POSITIONS,
    solver_positions: int = SOLVER_POSITIONS,
    mistakes: bool = False,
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
        hint_positions: The fair hint's budget for each turn.
        solver_positions: The solver's budget for each deal.
        mistakes: Find where each game that the solver wins was thrown away. This adds the solver to the agents.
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
    games = load_games(game)
    mistakes = check_flag("mistakes", mistakes)
    budgets = {"hint_positions": hint_positions, "solver_positions": solver_positions}
    limits = Limits(max_steps, max_bad_replies)
    cast = Cast.checked(
        roles_of(games, agents, with_solver=mistakes), seed=seed, sample=sample, limits=limits, **budgets
    )
    spans = _deals_to_play(deals, split, deal_numbers, positions)
    with meter.uncounted():  # which allows a counted run its validation deals
        check_deals_played([start for start, _ in spans or ()])
    with tempfile.TemporaryDirectory() as scratch:
        copied = None if positions is None else _copy_positions(positions, games, Path(scratch) / "starts.jsonl")
        plan = Plan(games=games, cast=cast, deals=spans, positions=copied, concurrency=concurrency)
        return play_and_report(plan, settings_of(plan, mistakes), out, reuse, workers, ray, on_progress)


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


def _copy_positions(positions: Any, games: Sequence[Rules], copy: Path) -> Path:
    if len(games) > 1:
        raise SolitaireError("positions are for one game, so give only one")
    with copy.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps({"start": start.position}) + "\n" for start in given_starts(positions, games[0]))
    if copy.stat().st_size == 0:
        raise SolitaireError(
            f"{positions if isinstance(positions, str | os.PathLike) else 'the list'} holds no positions"
        )
    return copy
