"""`evaluate`: play every agent on the same deals, and write the report."""

import collections
import contextlib
import dataclasses
import itertools
import json
import os
import tempfile
import uuid
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from solitaire_agents._agents.agent import Agent
from solitaire_agents._agents.loading import BUILT_IN_AGENTS
from solitaire_agents._evaluation.folder import GAMES, MISTAKES, REPORT_FORMAT, ReportFolder
from solitaire_agents._evaluation.mistakes import SOLVER, find_mistake, lost_games
from solitaire_agents._evaluation.page import as_html
from solitaire_agents._evaluation.plan import Plan, deal_range
from solitaire_agents._evaluation.playing import AgentError, play_task
from solitaire_agents._evaluation.summary import Summary, Tallies, summarise, tally_games
from solitaire_agents._evaluation.tables import as_csv, as_markdown
from solitaire_agents._versions import versions
from solitaire_agents._workers import Workers, open_workers
from solitaire_env import Rules, SolitaireError, load_rules
from solitaire_env._envs.options import Options, lay_out
from solitaire_env._errors import check_flag, check_integer
from solitaire_env._files import PathLike, write_atomically, write_json
from solitaire_env._rules import RulesSource
from solitaire_env._search.hint import FAIR_POSITIONS
from solitaire_env._search.solver import SOLVER_POSITIONS

OnProgress = Callable[[float, str], object]


def evaluate(
    game: RulesSource | Sequence[RulesSource],
    agents: Any,
    deals: int | str | range = 1000,
    *,
    split: str = "test",
    positions: PathLike | None = None,
    seed: int = 0,
    out: PathLike | None = None,
    sample: bool = False,
    hint_positions: int = FAIR_POSITIONS,
    solver_positions: int = SOLVER_POSITIONS,
    mistakes: bool = False,
    workers: int | None = 1,
    ray: str | None = None,
    on_progress: OnProgress | None = None,
) -> Summary:
    """Give each agent one attempt at each deal of one or more games, and return what `summary.json` holds.

    `agents` lists whatever `load_agent` takes, or maps names to those. Live objects play in this process; the rest are
    spread over `workers` processes (None for every core) or over Ray. With `out`, results are written as they come,
    and the same call goes on where an interrupted one stopped. `on_progress` gets the share done and a few words.
    """
    listed: Sequence[Any] = game if isinstance(game, list | tuple) else [game]
    games = tuple(map(load_rules, listed))
    _check_distinct("game", [rules.name for rules in games])
    if positions is not None and len(games) > 1:
        raise SolitaireError("a positions file is for one game, so give only one")
    sources = _named(agents)
    if check_flag("mistakes", mistakes):
        sources.setdefault(SOLVER, SOLVER)
    plan = Plan(
        games=games,
        sources=sources,
        deals=deal_range(deals, split) if positions is None else None,
        positions=positions,
        seed=check_integer("seed", seed, 0),
        sample=check_flag("sample", sample),
        hint_positions=hint_positions,
        solver_positions=solver_positions,
        token=uuid.uuid4().hex,
    )
    settings = _settings(plan, split, mistakes)

    with contextlib.ExitStack() as stack:
        pool = stack.enter_context(open_workers(workers, ray))
        folder = ReportFolder(out or stack.enter_context(tempfile.TemporaryDirectory()))
        folder.claim(settings)
        count = settings["positions"]["count"] if plan.deals is None else plan.deals.stop - plan.deals.start
        show = on_progress or (lambda done, words: None)
        tallies = _play(plan, _portable(plan, ray is not None), count, folder, pool, show)
        if mistakes:
            _find_mistakes(plan, tallies, folder, pool, show)
        return write_report(folder, summarise(settings, tallies, folder))


def write_report(folder: ReportFolder, summary: Summary) -> Summary:
    for name, render in (("table.csv", as_csv), ("table.md", as_markdown), ("report.html", as_html)):
        write_atomically(folder.path / name, render(summary))
    write_json(folder.path / "summary.json", summary)
    return summary


def _named(agents: Any) -> dict[str, Any]:
    def name_of(source: Any) -> str:
        if isinstance(source, str | os.PathLike):
            return os.fspath(source)
        return source.name if isinstance(source, Agent) else getattr(source, "__name__", type(source).__name__)

    if isinstance(agents, Mapping):
        named = [(str(name), source) for name, source in agents.items()]
    else:
        named = [(name_of(source), source) for source in (agents if isinstance(agents, list | tuple) else [agents])]
    _check_distinct("agent", [name for name, _ in named])
    if any(name == SOLVER and source != SOLVER for name, source in named):
        raise SolitaireError(f"the name {SOLVER!r} is kept for the built-in solver, which others are compared with")
    return dict(named)


def _check_distinct(what: str, names: list[str]) -> None:
    if not names:
        raise SolitaireError(f"give at least one {what}")
    name, times = collections.Counter(names).most_common(1)[0]
    if times > 1:
        raise SolitaireError(f"the {what} {name!r} is given {times} times: each needs a name of its own")


def _settings(plan: Plan, split: str, mistakes: bool) -> dict[str, Any]:
    """Everything that shapes the games. This loads every agent, so that a wrong one is refused before any play."""

    def describe(rules: Rules, agent: Agent) -> dict[str, Any]:
        options = Options.read(agent.env_options)
        limit = {"step_limit": lay_out(rules, options).step_limit}
        shown = {key: getattr(options, key) for key in ("actions", "repeats", "observation", "peek", "reward")}
        env_options = limit if agent.policy is None else shown | limit
        return {"peeks": agent.peeks, "budget": agent.budget, "env_options": env_options, "training": agent.training}

    settings = {
        "format": REPORT_FORMAT,
        **({"split": split} if plan.deals is not None else {}),
        **plan.describe_starts(),
        "seed": plan.seed,
        "mistakes": mistakes,
        "versions": versions(),
        "games": {
            rules.name: {
                "rules": rules.to_dict(),
                "agents": {name: describe(rules, plan.agent(rules, name)) for name in plan.sources},
            }
            for rules in plan.games
        },
    }
    return json.loads(json.dumps(settings))


def _portable(plan: Plan, for_cluster: bool) -> Plan:
    """The plan for workers: without live objects, and for a cluster with weights in place of local paths."""
    sources: dict[str, Any] = {
        name: source for name, source in plan.sources.items() if isinstance(source, str | os.PathLike)
    }
    for name, source in sources.items():
        if for_cluster and source not in BUILT_IN_AGENTS and plan.agent(plan.games[0], name).training:
            sources[name] = plan.agent(plan.games[0], name)
    return dataclasses.replace(plan, sources=sources)


def _play(plan: Plan, portable: Plan, count: int, folder: ReportFolder, pool: Workers, show: OnProgress) -> Tallies:
    tallies = tally_games(folder)
    pairs = list(itertools.product(plan.games, plan.sources))
    for finished, (rules, name) in enumerate(pairs):
        tally = tallies[rules.name, name]
        tasks = plan.tasks(rules, name, len(tally.wins))
        workers, shared = (pool, portable) if name in portable.sources else (Workers(), plan)
        for records, failure in workers.map(play_task, shared, tasks):
            folder.append(GAMES, records)
            for record in records:
                tally.add(record)
            if failure:
                raise AgentError(failure)
            played = len(tally.wins)
            show(
                (finished + played / count) / len(pairs),
                f"{rules.name}, {name}: {tally.words['won']:,} of {played:,} won",
            )
    return tallies


def _find_mistakes(plan: Plan, tallies: Tallies, folder: ReportFolder, pool: Workers, show: OnProgress) -> None:
    found = collections.Counter((record["game"], record["agent"]) for record in folder.records(MISTAKES))
    pairs = list(itertools.product(plan.games, plan.sources))
    total = sum(int((tallies[rules.name, SOLVER].won & ~tallies[rules.name, name].won).sum()) for rules, name in pairs)
    for rules, name in pairs:
        tasks = itertools.islice(lost_games(folder, rules, name), found[rules.name, name], None)
        for mistake in pool.map(find_mistake, plan.solver_positions, tasks):
            folder.append(MISTAKES, [mistake])
            found[rules.name, name] += 1
            show(found.total() / total, f"{rules.name}, {name}: finding mistakes")
