"""`evaluate`: play every agent on the same deals, and write the report."""

import dataclasses
import json
import os
import sys
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from solitaire_agents._evaluation.play.conversations import converse, several_at_once
from solitaire_agents._evaluation.play.games import AgentError, play_task
from solitaire_agents._evaluation.play.mistakes import find_mistake, lost_games
from solitaire_agents._evaluation.play.plan import Cast, Limits, Plan, Task
from solitaire_agents._evaluation.play.roles import Role, roles_of
from solitaire_agents._evaluation.play.starts import SPLITS, Spans, Start, deal_range, given_starts, spans_of, split_of
from solitaire_agents._evaluation.reports.folder import GAMES, MISTAKES, Record, ReportFolder, reading_report
from solitaire_agents._evaluation.reports.ledger import Ledger
from solitaire_agents._evaluation.reports.reuse import REUSE, START_AFRESH, replay_sample
from solitaire_agents._evaluation.reports.settings import Settings, difference_in_play, settings_of
from solitaire_agents._evaluation.reports.summary import Summary, summarise
from solitaire_agents._evaluation.reports.transcripts import folder_for, kept_transcript, transcript_name
from solitaire_agents._evaluation.reports.views import write_report
from solitaire_agents._policies.loader import USUAL_AGENTS, Imported
from solitaire_agents._workers import Workers, open_workers
from solitaire_env import HINT_POSITIONS, SOLVER_POSITIONS, Rules, RulesSource, SolitaireError, load_rules
from solitaire_env._plumbing.errors import check_choice, check_flag, warn
from solitaire_env._plumbing.files import PathLike

CONCURRENCY = 8

OnProgress = Callable[[float, str], object]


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
        game: A game's name, rules file or `Rules`, or a list of them.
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
    listed: Sequence[Any] = game if isinstance(game, list | tuple) else [game]
    games = tuple(map(load_rules, listed))
    mistakes = check_flag("mistakes", mistakes)
    budgets = {"hint_positions": hint_positions, "solver_positions": solver_positions}
    limits = Limits(max_steps, max_bad_replies)
    cast = Cast.checked(
        roles_of(games, agents, with_solver=mistakes), seed=seed, sample=sample, limits=limits, **budgets
    )
    spans = _deals_to_play(deals, split, deal_numbers, positions)
    with tempfile.TemporaryDirectory() as scratch:
        copied = None if positions is None else _copy_positions(positions, games, Path(scratch) / "starts.jsonl")
        plan = Plan(games=games, cast=cast, deals=spans, positions=copied, concurrency=concurrency)
        return play_and_report(plan, settings_of(plan, mistakes), out, reuse, workers, ray, on_progress)


def play_and_report(
    plan: Plan,
    settings: Settings,
    out: PathLike | None,
    reuse: str,
    workers: int | None,
    ray: str | None,
    on_progress: OnProgress | None,
) -> Summary:
    reuse, show = check_choice("reuse", reuse, REUSE), on_progress or (lambda done, words: None)
    with tempfile.TemporaryDirectory() as scratch:
        folder = ReportFolder(out or Path(scratch) / "report")
        with open_workers(workers, ray) as pool, folder.held() as earlier:
            table = _Table(plan, pool, for_cluster=ray is not None)
            if earlier is None or reuse == "none":
                ledger = Ledger(settings)
                folder.begin(settings, afresh=True)
            else:
                show(0, "checking the earlier games")
                ledger = _take_over(plan, folder, earlier, settings, table if reuse == "checked" else None)
            _play_missing(plan, folder, ledger, table, show)
            if settings["mistakes"]:
                _find_mistakes(plan, folder, ledger, pool, show)
            summary = summarise(settings, ledger, folder)
            return write_report(folder, summary) if out else summary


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


class _Table:
    """Where tasks are played: by the workers, or for a live object, in this process."""

    def __init__(self, plan: Plan, pool: Workers, *, for_cluster: bool) -> None:
        self._cast, self._pool = plan.cast, pool
        self.remembered = 0  # games that came from the solver's cache
        portable = {}
        for rules, name in plan.pairs():
            role, agent = plan.cast.roles[rules.name, name], plan.cast.agent(rules, name)
            if isinstance(role.source, str | os.PathLike | Imported):
                is_local = for_cluster and role.source not in USUAL_AGENTS and agent.training
                portable[rules.name, name] = Role(agent) if is_local else role  # other nodes don't have the path
        described = {(rules.name, name): plan.cast.agent(rules, name).training for rules, name in plan.pairs()}
        self._portable = dataclasses.replace(plan.cast, roles=portable, described=described)

    def batches(self, rules: Rules, name: str, tasks: Iterable[Task]) -> Iterator[list[Record]]:
        pool, cast, key = Workers(), self._cast, (rules.name, name)
        if key in self._portable.roles:
            pool, cast = self._pool, dataclasses.replace(self._portable, roles={key: self._portable.roles[key]})
        for played in pool.map(play_task, cast, tasks):
            self.remembered += played.remembered
            yield played.records
            if played.failure:
                raise AgentError(played.failure)

    def games(self, rules: Rules, name: str, tasks: Iterable[Task]) -> Iterator[Record]:
        return (record for records in self.batches(rules, name, tasks) for record in records)


def _take_over(plan: Plan, folder: ReportFolder, earlier: Settings, settings: Settings, table: _Table | None) -> Ledger:
    """Go on with the games that a folder holds, which are checked if there is a table to play them at."""
    with reading_report(folder.path):
        for game, name in plan.seeds:  # runs go on with the seeds that they began with
            if begun := earlier["games"].get(game, {"agents": {}})["agents"].get(name):
                plan.seeds[game, name] = settings["games"][game]["agents"][name]["seed"] = begun["seed"]
        difference = difference_in_play(earlier, settings)
        notes, version = list(earlier["notes"]), earlier["versions"]["solitaire-env"]
    if difference:
        raise SolitaireError(f"{folder.path} holds the games of another evaluation ({difference}). {START_AFRESH}")
    with reading_report(folder.path):
        ledger = Ledger.of(folder, settings)
        ledger.put_in_order(folder)
        if settings["mistakes"]:  # a game that must be played again may go otherwise
            folder.write_in_order(MISTAKES, filter(ledger.holds, folder.records(MISTAKES)), ledger.place_of)
    count = sum(tally.played for tally in ledger.tallies.values())
    if table is None:
        how = "without checking that the agents still play them"
        notes += [f"{count:,} earlier games were reused {how}."] * bool(count)
    else:
        how = f"of which {replay_sample(plan, folder, ledger, table.games):,} were played again, and went the same"
        talkers = {name for game, name in ledger.tallies if (folder.path / folder_for(game, name)).exists()}
        notes += [f"Earlier games of {name} were reused without asking it again." for name in sorted(talkers)]
    if count and version != settings["versions"]["solitaire-env"]:
        notes.append(f"{count:,} games were played by solitaire-env {version} or earlier.")
    settings["notes"] = list(dict.fromkeys([*settings["notes"], *notes]))
    folder.begin(settings)
    print(f"Reused {count:,} games from {folder.path}, {how}.", file=sys.stderr)
    return ledger


def _play_missing(plan: Plan, folder: ReportFolder, ledger: Ledger, table: _Table, show: OnProgress) -> None:
    pairs, table.remembered = plan.pairs(), 0
    for finished, (rules, name) in enumerate(pairs):
        tally = ledger.tallies[rules.name, name]
        tasks, is_text = plan.tasks(rules, name, tally.lacks), plan.cast.agent(rules, name).text is not None
        for records in (
            _conversations(plan, folder, rules, name, tasks) if is_text else table.batches(rules, name, tasks)
        ):
            folder.append(GAMES, records)
            for record in records:
                ledger.add(record)
            done = (finished + tally.played / ledger.numbering.count) / len(pairs)
            show(done, f"{rules.name}, {name}: {tally.words['won']:,} of {tally.played:,} won")
    ledger.put_in_order(folder)
    if table.remembered:
        print(f"Reused {table.remembered:,} of the solver's games from its cache, with their times.", file=sys.stderr)


def _conversations(
    plan: Plan, folder: ReportFolder, rules: Rules, name: str, tasks: Iterable[Task]
) -> Iterator[list[Record]]:
    agent = plan.cast.agent(rules, name)

    def play(start: Start, stop: threading.Event) -> Record:
        with kept_transcript(folder.path, rules.name, name, start) as transcript:
            record = converse(agent, start, plan.cast.limits, transcript, stop)
        return record | {"transcript": transcript_name(rules.name, name, start)}

    starts = (start for task in tasks for start in task.starts)
    return ([record] for record in several_at_once(play, starts, plan.concurrency))


def _find_mistakes(plan: Plan, folder: ReportFolder, ledger: Ledger, pool: Workers, show: OnProgress) -> None:
    wanted = ledger.thrown_away()
    found = set(map(ledger.place_of, folder.records(MISTAKES)))
    for rules, name in plan.pairs():
        tasks = (lost for lost in lost_games(folder, rules, name) if ledger.place_of(lost.record) not in found)
        for mistake in pool.map(find_mistake, plan.cast.solver_positions, tasks):
            folder.append(MISTAKES, [mistake])
            found.add(ledger.place_of(mistake))
            show(len(found) / len(wanted), f"{rules.name}, {name}: finding mistakes")
    folder.write_in_order(MISTAKES, folder.records(MISTAKES), ledger.place_of)
