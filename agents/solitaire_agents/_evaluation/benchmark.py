"""`benchmark`: score entries on Solitaire-1M."""

from typing import Any

from solitaire_agents import _benchmark
from solitaire_agents._evaluation.benchmarks.entries import with_entries
from solitaire_agents._evaluation.play.plan import CONCURRENCY, Cast, Limits, Plan
from solitaire_agents._evaluation.play.roles import roles_of
from solitaire_agents._evaluation.reports.settings import settings_of
from solitaire_agents._evaluation.reports.summary import Summary
from solitaire_agents._evaluation.run import OnProgress, play_and_report
from solitaire_env import HINT_POSITIONS, load_rules
from solitaire_env._plumbing.errors import check_choice
from solitaire_env._plumbing.files import PathLike


def benchmark(
    agents: Any,
    track: str = "learning",
    *,
    out: PathLike | None = None,
    seed: int = 0,
    reuse: str = "checked",
    sample: bool = False,
    hint_positions: int = HINT_POSITIONS,
    concurrency: int = CONCURRENCY,
    workers: int | None = 1,
    ray: str | None = None,
    on_progress: OnProgress | None = None,
) -> Summary:
    """Play every task of `BENCHMARK`, and return `evaluate`'s summary with `scores` for each entry.

    Args:
        agents: As for `evaluate`: usually a dict from each entry's name to its runs by game.
        track: "learning", for policies that learnt from scratch within the budget, or "open", for any fair agent.
        out: A folder for the report. Games are written as they come, and the same call goes on from them.
        seed: For agents that play at random. Each run of a method gets a seed of its own from this one.
        reuse: What becomes of games that are already in `out`: "checked", "all" or "none".
        sample: Have trained policies draw their actions, not take the best.
        hint_positions: The fair hint's budget for each turn.
        concurrency: How many games a text agent plays at once.
        workers: Processes for agents that are given by name or path; None for every core.
        ray: "local" or a cluster's address, to play on Ray.
        on_progress: Called with the share done and a few words.

    Raises:
        SolitaireError: For an entry that peeks, lacks a game or breaks its track's rules; and as `evaluate` does.
    """
    track = check_choice("track", track, _benchmark.TRACKS)
    games = tuple(load_rules(task.game) for task in _benchmark.BENCHMARK)
    cast = Cast.checked(
        roles_of(games, agents), seed=seed, sample=sample, hint_positions=hint_positions, limits=Limits()
    )
    plan = Plan(games=games, cast=cast, deals=[[0, _benchmark.DEALS]], positions=None, concurrency=concurrency)
    settings = with_entries(settings_of(plan, mistakes=False), plan, track)
    return play_and_report(plan, settings, out, reuse, workers, ray, on_progress)
