"""Carrying out a task: going on from any earlier samples, playing the rest, and writing the report."""

import contextlib
import json
import math
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from solitaire_agents._evaluation.handover import hand_over
from solitaire_agents._evaluation.log import (
    HANDOVERS,
    MISTAKES,
    Log,
    held,
    is_on_puzzles,
    labels_in,
    name_of,
    same_play,
)
from solitaire_agents._evaluation.mistakes import find_mistakes
from solitaire_agents._evaluation.scores import with_scores
from solitaire_agents._evaluation.starts import in_order
from solitaire_agents._evaluation.summary import Summary, summarise
from solitaire_agents._evaluation.tasks import GamesTask, Task
from solitaire_agents._evaluation.views import remove_views, write_report
from solitaire_agents._stored.schemas import REPORT_FORMAT
from solitaire_agents._workers import Workers, open_workers
from solitaire_env import SolitaireError, __version__
from solitaire_env._plumbing.errors import brief, check_choice
from solitaire_env._plumbing.files import PathLike

REUSE = ("checked", "all", "none")
START_AFRESH = "Choose another --out, or discard them with --reuse none (from Python, reuse='none')."
KEEP_REGARDLESS = "To go on with them regardless, give --reuse all (reuse='all')."
_SECONDS = 10  # samples that took no longer than this are all played again
_LEAST_SHARE, _FEWEST_SAMPLES = 10, 16  # of each agent's: one in ten, and sixteen

OnProgress = Callable[[float, str], object]


@contextlib.contextmanager
def report_folder(out: PathLike | None) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as scratch:
        yield Path(out or Path(scratch, "report"))


def run_task(
    task: Task,
    out: PathLike | None,
    reuse: str,
    on_progress: OnProgress | None,
    workers: int | None = 1,
    ray: str | None = None,
) -> Summary:
    reuse, show = check_choice("reuse", reuse, REUSE), on_progress or (lambda done, words: None)
    with (
        report_folder(out) as folder,
        open_workers(workers, ray) as pool,
        held(folder, for_puzzles=is_on_puzzles(task.settings)) as earlier,
    ):
        log, afresh = Log(folder, task.settings), earlier is None or reuse == "none"
        if not afresh:
            show(0, f"checking the earlier {log.noun}")
            _take_over(task, log, earlier, reuse, pool)
        remove_views(folder)
        log.begin(afresh=afresh)
        for finished, (group, tally) in enumerate(log.tallies.items()):
            for records in task.play(group, tally.lacks, folder, pool):
                log.append(records)
                words = f"{', '.join(filter(None, group))}: {tally.sums['won']:,} of {tally.sums['played']:,} won"
                show((finished + tally.sums["played"] / log.size) / len(log.tallies), words)
        log.put_in_order()
        if isinstance(task, GamesTask) and task.settings["mistakes"]:
            for done in find_mistakes(log, task.loading["solver_positions"], pool):
                show(done, "finding mistakes")
        summary = _finish(log, pool, show)
        return write_report(folder, summary) if out else summary


def add_handover(report: PathLike, positions: int, show: OnProgress, workers: int | None, ray: str | None) -> Summary:
    """This needs only a report's games, and not the agents that played them."""
    with held(Path(report)) as settings, open_workers(workers, ray) as pool:
        log = Log(report, settings | {"format": REPORT_FORMAT, "handover": positions}).load()
        log.check_games()
        _drop_stale_handovers(log)
        log.begin()
        return write_report(log.folder, _finish(log, pool, show))


def _finish(log: Log, pool: Workers, show: OnProgress) -> Summary:
    for done in hand_over(log, pool) if "handover" in log.settings else ():
        show(done, "handing over to the hint")
    return with_scores(summarise(log), log)


def _drop_stale_handovers(log: Log) -> None:
    """Those of a game that must be played again, and any by another hint than the one that is to go on."""
    if (log.folder / HANDOVERS).exists():
        hint = (log.settings.get("handover"), __version__)
        held_lines = filter(log.holds, log.records(HANDOVERS))
        kept = (line for line in held_lines if hint[0] is None or hint == (line["positions"], line["release"]))
        log.write_in_order(HANDOVERS, kept)


def _take_over(task: Task, log: Log, earlier: Any, reuse: str, pool: Workers) -> None:
    """Go on with the samples that a folder holds, or refuse them and leave them as they are."""
    settings, holds = task.settings, f"{log.folder} holds"
    if difference := difference_in_play(earlier, settings):
        raise SolitaireError(f"{holds} the {log.noun} of another evaluation ({difference}). {START_AFRESH}")
    notes = [*settings["notes"], *earlier["notes"]]
    for name, doubt in other_servers(earlier, settings):
        if reuse != "all":
            raise SolitaireError(f"{holds} replies that {name} gave with {doubt}. {START_AFRESH} {KEEP_REGARDLESS}")
        notes.append(f"Some replies of {name} were given with {doubt}.")
    log.load().put_in_order()
    if settings.get("mistakes"):  # a game that must be played again may go otherwise
        log.write_in_order(MISTAKES, filter(log.holds, log.records(MISTAKES)))
    _drop_stale_handovers(log)
    if reuse == "all":
        how = "without checking that the agents still play them"
        notes += [f"{log.count:,} earlier {log.noun} were reused {how}."] if log.count else []
    else:
        replayed = _replay_some(task, log, pool)
        how = f"of which {replayed:,} were played again, and went the same" if replayed else "and played none again"
        talkers = [group[1] for group in log.tallies if not task.can_repeat(group)]
        notes += [f"Earlier {log.noun} of {name} were reused without asking it again." for name in talkers]
    if log.count and (version := release_of(earlier)) != release_of(settings):
        notes.append(f"{log.count:,} {log.noun} were played by solitaire-env {version} or earlier.")
        settings["versions"]["begun with"] = earlier["versions"].get("begun with", version)
    settings["notes"] = list(dict.fromkeys(notes))
    print(f"Reused {log.count:,} {log.noun} from {log.folder}, {how}.", file=sys.stderr)


def release_of(settings: Mapping[str, Any]) -> str | None:
    """The one that began a report."""
    return settings["versions"].get("begun with", settings["versions"].get("solitaire-env"))


def _replay_some(task: Task, log: Log, pool: Workers) -> int:
    """Code and the weights that it loads can change under one name, so the only way to know is to play some again."""
    begun = {group: tally for group, tally in log.tallies.items() if tally.sums["played"]}
    labels, stored, replayed = labels_in(task.settings), log.records(), 0
    for group in filter(task.can_repeat, begun):
        sums = begun[group].sums
        every = min(math.ceil(sums["microseconds"] / 1e6 * len(begun) / _SECONDS), _LEAST_SHARE)
        every = max(1, min(every, sums["played"] // _FEWEST_SAMPLES))
        for record in (one for some in task.play(group, begun[group].has, log.folder, pool, every) for one in some):
            place = log.place_of(record)
            if not same_play(record, next(old for old in stored if log.place_of(old) == place)):
                raise SolitaireError(
                    f"{log.folder} holds {log.noun} that {group[1]} no longer plays: {name_of(record)} went otherwise "
                    "when played again, so the agent has changed, or draws at random without `seed`. "
                    f"{START_AFRESH} {KEEP_REGARDLESS}"
                )
            replayed += "counted_steps" not in labels[group]["training"]  # a counted run's games are only read again
    return replayed


def other_servers(earlier: Mapping[str, Any], settings: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """Each `ChatModel` that may not be the one that it was, and why. One whose server has moved may yet be the same."""
    labels_before = labels_in(earlier)
    for group, labels in labels_in(settings).items():
        before, now = (each.get("text", {}).get("seals") for each in (labels_before[group], labels))
        if before != now and not (before and now):
            yield group[1], "a server that was not recorded"
        elif before != now:
            yield group[1], "other values in its request" if before["server"] == now["server"] else "another server"


def difference_in_play(stored: Mapping[str, Any], wanted: Mapping[str, Any]) -> str | None:
    """How two evaluations differ in what they play, apart from its order."""

    def essence(settings: Mapping[str, Any]) -> dict[str, Any]:
        kept = json.loads(json.dumps(settings))
        for labels in labels_in(kept).values():
            labels.update(made=None, curve=None, record=None)
            labels.get("training", {}).update(recipe=None)  # the weights say all that matters
            labels.get("text", {}).update(seals=None)
        kept.get("benchmark", {}).update(references=None, entries=None)
        ignored = dict.fromkeys(("format", "versions", "notes", "handover"))
        return kept | ignored | {"deals": in_order(kept.get("deals", []))}

    return first_difference(essence(stored), essence(wanted))


def first_difference(stored: Any, wanted: Any, place: str = "", *, may_lack: bool = False) -> str | None:
    """Where two JSON values first differ, in words. With `may_lack`, a key that is not stored is no difference."""
    if isinstance(stored, dict) and isinstance(wanted, dict):
        parts = [(key, stored.get(key), wanted.get(key)) for key in (stored if may_lack else stored | wanted)]
    elif isinstance(stored, list) and isinstance(wanted, list) and len(stored) == len(wanted):
        parts = list(zip(range(len(stored)), stored, wanted, strict=True))
    else:
        # Another CPU's maths library may round the last digit of an interval otherwise.
        close = isinstance(stored, float) and isinstance(wanted, float) and math.isclose(stored, wanted, abs_tol=1e-12)
        return None if close or stored == wanted else f"{place.rstrip('.')} is {brief(stored)}, not {brief(wanted)}"
    differences = (first_difference(one, other, f"{place}{key}.", may_lack=may_lack) for key, one, other in parts)
    return next(filter(None, differences), None)
