"""Carrying out a plan: going on from any earlier games, playing the rest, and writing the report."""

import sys
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from solitaire_agents._evaluation.conversations import converse, several_at_once
from solitaire_agents._evaluation.log import GAMES, MISTAKES, ReportFolder, reading_report
from solitaire_agents._evaluation.mistakes import LostGame, find_mistake
from solitaire_agents._evaluation.play.records import SOLVER, Record
from solitaire_agents._evaluation.play.venue import Venue
from solitaire_agents._evaluation.reports.ledger import Ledger
from solitaire_agents._evaluation.reports.reuse import REUSE, START_AFRESH, check_seals, replay_sample
from solitaire_agents._evaluation.reports.settings import Settings, difference_in_play
from solitaire_agents._evaluation.reports.transcripts import folder_for, kept_transcript, transcript_name
from solitaire_agents._evaluation.reports.views import write_report
from solitaire_agents._evaluation.retired import with_retired_agents
from solitaire_agents._evaluation.scores import with_scores
from solitaire_agents._evaluation.starts import Start
from solitaire_agents._evaluation.summary import Summary, summarise
from solitaire_agents._evaluation.tasks import Plan, Task
from solitaire_agents._workers import Workers, open_workers
from solitaire_env import Rules, SolitaireError
from solitaire_env._plumbing.errors import check_choice
from solitaire_env._plumbing.files import PathLike

OnProgress = Callable[[float, str], object]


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
            if earlier is not None and reuse != "none":
                with reading_report(folder.path):
                    plan = with_retired_agents(plan, settings, earlier)
            venue = Venue(plan, pool, for_cluster=ray is not None)
            if earlier is None or reuse == "none":
                ledger = Ledger(settings)
                folder.begin(settings, afresh=True)
            else:
                show(0, "checking the earlier games")
                ledger = _take_over(plan, folder, earlier, settings, venue if reuse == "checked" else None)
            _play_missing(plan, folder, ledger, venue, show)
            if settings["mistakes"]:
                _find_mistakes(plan, folder, ledger, pool, show)
            summary = with_scores(summarise(settings, ledger, folder), ledger)
            return write_report(folder, summary) if out else summary


def _take_over(plan: Plan, folder: ReportFolder, earlier: Settings, settings: Settings, venue: Venue | None) -> Ledger:
    """Go on with the games that a folder holds, which are checked if there is a venue to play them again."""
    with reading_report(folder.path):
        for game, name in plan.seeds:  # runs go on with the seeds that they began with
            if begun := earlier["games"].get(game, {"agents": {}})["agents"].get(name):
                plan.seeds[game, name] = settings["games"][game]["agents"][name]["seed"] = begun["seed"]
        difference = difference_in_play(earlier, settings)
        notes, version = list(earlier["notes"]), earlier["versions"]["solitaire-env"]
    if difference:
        raise SolitaireError(f"{folder.path} holds the games of another evaluation ({difference}). {START_AFRESH}")
    for game, described in settings["games"].items():
        reuse = "all" if venue is None else "checked"
        notes += check_seals(folder.path, earlier["games"][game]["agents"], described["agents"], reuse)
    with reading_report(folder.path):
        ledger = Ledger.of(folder, settings)
        ledger.put_in_order(folder)
        if settings["mistakes"]:  # a game that must be played again may go otherwise
            folder.write_in_order(MISTAKES, filter(ledger.holds, folder.records(MISTAKES)), ledger.place_of)
    count = sum(tally.played for tally in ledger.tallies.values())
    if venue is None:
        how = "without checking that the agents still play them"
        notes += [f"{count:,} earlier games were reused {how}."] if count else []
    else:
        replayed = replay_sample(plan, folder, ledger, venue.games)
        how = f"of which {replayed:,} were played again, and went the same" if replayed else "and played none again"
        talkers = {name for game, name in ledger.tallies if (folder.path / folder_for(game, name)).exists()}
        notes += [f"Earlier games of {name} were reused without asking it again." for name in sorted(talkers)]
    if count and version != settings["versions"]["solitaire-env"]:
        notes.append(f"{count:,} games were played by solitaire-env {version} or earlier.")
    settings["notes"] = list(dict.fromkeys([*settings["notes"], *notes]))
    folder.begin(settings)
    print(f"Reused {count:,} games from {folder.path}, {how}.", file=sys.stderr)
    return ledger


def _play_missing(plan: Plan, folder: ReportFolder, ledger: Ledger, venue: Venue, show: OnProgress) -> None:
    pairs, venue.remembered = plan.pairs(), 0
    for finished, (rules, name) in enumerate(pairs):
        tally = ledger.tallies[rules.name, name]
        tasks, is_text = plan.tasks(rules, name, tally.lacks), plan.cast.agent(rules, name).text is not None
        for records in (
            _conversations(plan, folder, rules, name, tasks) if is_text else venue.batches(rules, name, tasks)
        ):
            folder.append(GAMES, records)
            for record in records:
                ledger.add(record)
            done = (finished + tally.played / ledger.numbering.count) / len(pairs)
            show(done, f"{rules.name}, {name}: {tally.words['won']:,} of {tally.played:,} won")
    ledger.put_in_order(folder)
    if venue.remembered:
        print(f"Reused {venue.remembered:,} of the solver's games from its cache, with their times.", file=sys.stderr)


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
        tasks = (lost for lost in _lost_games(folder, rules, name) if ledger.place_of(lost.record) not in found)
        for mistake in pool.map(find_mistake, plan.cast.solver_positions, tasks):
            folder.append(MISTAKES, [mistake])
            found.add(ledger.place_of(mistake))
            show(len(found) / len(wanted), f"{rules.name}, {name}: finding mistakes")
    folder.write_in_order(MISTAKES, folder.records(MISTAKES), ledger.place_of)


def _lost_games(folder: ReportFolder, rules: Rules, agent: str) -> Iterator[LostGame]:
    """The agent's lost games that the solver won."""
    own, solved = folder.records(GAMES, rules.name, agent), folder.records(GAMES, rules.name, SOLVER)
    for record, solution in zip(own, solved, strict=True):
        if solution["won"] and not record["won"]:
            yield LostGame(rules, record, solution["moves"])
