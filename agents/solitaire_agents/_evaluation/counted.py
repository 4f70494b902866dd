"""Entries that the benchmark trains itself, counting every step.

A user's policy can be any object, and saving that would take a pickle. So a run plays its test deals as soon as it is
trained, and what is kept is those games. Each of its files, one for each set of rules, has a line that describes the
run, and then a line for each deal. Beside those, `method.json` tells the method that they came from.
"""

import functools
import itertools
import shutil
import sys
import time
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from solitaire_agents._benchmark import FROM_SCRATCH, BenchmarkTask, Protocol
from solitaire_agents._evaluation.entries import DECLARED, check_runs
from solitaire_agents._evaluation.games import (
    PLANNER_BATCH,
    POLICY_BATCH,
    AgentError,
    Limits,
    describe_error,
    play_games,
)
from solitaire_agents._evaluation.identity import digest_of_method, edited_modules, helper_modules
from solitaire_agents._evaluation.log import COUNTED_RUNS, Record, file_name_for, line_of
from solitaire_agents._evaluation.run import KEEP_REGARDLESS, START_AFRESH
from solitaire_agents._evaluation.starts import Start
from solitaire_agents._evaluation.tasks import CountedAgent, kind_of, labels_of, seed_of_run
from solitaire_agents._policies.agent import Agent
from solitaire_agents._policies.imported import Imported, import_named, names_import
from solitaire_agents._policies.loader import load_agent
from solitaire_agents._stored.schemas import COUNTED_FORMAT, CountedMethod, CountedRun, PlayedGame, checked
from solitaire_agents._workers import Workers
from solitaire_env import SolitaireError, load_rules
from solitaire_env._plumbing import meter
from solitaire_env._plumbing.errors import brief, check_integer, check_length, warn
from solitaire_env._plumbing.files import blame, read_json, read_json_lines, write_atomically, write_json

_METHOD = "method.json"
_MOST_SEEDS = 1000
_LIMITS = {"learning": [meter.SPLITS_ONLY], "any": [meter.SPLITS_ONLY, meter.LISTS_ONLY]}
_LIMITS["open"] = [meter.SPLITS_ONLY, meter.MAY_BE_HELPED]
_DESCRIBED = ("env_options", "budget", "made", "assumed", "training")


class Run(NamedTuple):
    entry: str
    learn: Any  # the function, or its `Imported` name
    task: BenchmarkTask
    seed: int
    playing: dict[str, Any]  # how its test deals are played
    protocol: Protocol

    @property
    def games(self) -> list[str]:
        return self.protocol.games_of(self.task)

    @property
    def loading(self) -> dict[str, Any]:
        return {key: self.playing[key] for key in ("sample", "hint_positions") if key in self.playing}

    def folder_in(self, report: Path) -> Path:
        return report / COUNTED_RUNS / file_name_for(self.entry)

    def path_in(self, report: Path, game: str) -> Path:
        return self.folder_in(report) / f"{game}-{self.seed}.jsonl"

    def function(self) -> Callable[[BenchmarkTask, int], Any]:
        return import_named(self.learn) if isinstance(self.learn, Imported) else self.learn


def runs_to_train(entries: Mapping[str, Any], protocol: Protocol, seeds: Any, seed: int, loading: Any) -> list[Run]:
    """Of the entries that are functions. Those that are names or folders need no training."""
    given = seeds if isinstance(seeds, Iterable) else range(check_integer("seeds", seeds, 0, _MOST_SEEDS))
    listed = [check_integer("each of seeds", one, 0, 2**63 - 1) for one in check_length("seeds", given, _MOST_SEEDS)]
    if len(set(listed)) < max(len(listed), protocol.fewest_seeds):
        raise SolitaireError(f"an entry needs {protocol.fewest_seeds} seeds or more, all different: {brief(seeds)}")
    runs = []
    for name, source in entries.items():
        learn = Imported(source) if isinstance(source, str) and names_import(source) else source
        if callable(import_named(learn) if isinstance(learn, Imported) else learn):
            for task, (place, own) in itertools.product(protocol.tasks, enumerate(listed)):
                playing = {"deals": protocol.deals, "seed": seed_of_run(seed, place), **loading}
                playing |= {} if protocol.split == "test" else {"split": protocol.split}
                runs.append(Run(name, learn, task, own, playing, protocol))
    if not runs:
        raise SolitaireError("to train an entry, give a function learn(task, seed) that returns a policy")
    return runs


class _Method:
    """The record of the method whose runs an entry's folder keeps."""

    def __init__(self, run: Run, report: Path, reuse: str) -> None:
        """This refuses runs that another method trained."""
        self._learn, self._path = run.function(), run.folder_in(report) / _METHOD
        self._known = CountedMethod(format=COUNTED_FORMAT, digests=[], modules={}, has_changed=False)
        if not any(self._path.parent.glob("*.jsonl")):
            return
        if not self._path.exists():
            difference = "nothing records the method that trained them"
        elif edited := edited_modules((stored := _read_method(self._path))["modules"]):
            difference = f"the module {edited[0]} has been edited since"
        elif digest_of_method(self._learn) not in stored["digests"]:
            difference = "they were trained by another function, or with other values of the variables that it uses"
        else:
            self._known = stored
            return
        if reuse != "all":
            doubt = f"{report} holds runs of {run.entry} that may be another method's: {difference}."
            raise SolitaireError(f"{doubt} {START_AFRESH} {KEEP_REGARDLESS}")
        self._known["has_changed"] = True

    def save_state(self) -> None:
        self._known["digests"] = list(dict.fromkeys([*self._known["digests"], digest_of_method(self._learn)]))
        self.save_modules({})

    def save_modules(self, modules: Mapping[str, str]) -> None:
        self._known["modules"] = {**modules, **self._known["modules"]}
        self._path.parent.mkdir(parents=True, exist_ok=True)
        write_json(self._path, self._known)


def train_runs(runs: list[Run], report: Path, pool: Workers, reuse: str, on_kept: Callable[[Run], object]) -> None:
    """The workers train those whose function they can import."""
    if reuse == "none":
        shutil.rmtree(report / COUNTED_RUNS, ignore_errors=True)
    methods = {entry: _Method(run, report, reuse) for entry, run in {run.entry: run for run in runs}.items()}
    is_kept = [all(run.path_in(report, game).exists() for game in run.games) for run in runs]
    for run in itertools.compress(runs, is_kept):
        if _read_header(path := run.path_in(report, run.games[0]))["playing"] != run.playing:
            raise SolitaireError(f"{path} was played with another seed, split or budget: choose another out")
        on_kept(run)
    if any(is_kept):
        print(f"Reused {sum(is_kept)} trained runs from {report}.", file=sys.stderr)
    missing = [run for run, kept in zip(runs, is_kept, strict=True) if not kept]
    for method in methods.values():
        method.save_state()
    try:
        for workers, is_portable in ((pool, True), (Workers(), False)):
            own = [run for run in missing if isinstance(run.learn, Imported) == is_portable]
            for run, (files, modules) in zip(own, workers.map(_train_and_play, None, own), strict=True):
                methods[run.entry].save_modules(modules)
                for game, lines in files.items():
                    write_atomically(run.path_in(report, game), lines)
                on_kept(run)
    finally:
        for method in methods.values():
            method.save_state()


def _train_and_play(shared: None, run: Run) -> tuple[dict[str, bytes], dict[str, str]]:
    """By game, the file to keep; and the digests of the modules that the method may have used."""
    learn, began, files, track = run.function(), time.monotonic(), {}, run.protocol.track
    where, modules = "" if track == "any" else f"on {run.task.game}, ", helper_modules(learn)
    with blame(f"{run.entry} cannot enter the {track} track: {where}with seed {run.seed}"):
        with meter.counting(run.task.steps if track in FROM_SCRATCH else sys.maxsize, *_LIMITS[track]):
            try:
                trained = learn(run.task, run.seed)
            except Exception as error:
                raise AgentError(f"its training failed: {describe_error(error)}") from error
            if trained is None:
                raise SolitaireError("its training returned no policy")
            agents = [load_agent(trained, game, **run.loading) for game in run.games]
            counted: dict[str, Any] = {"seed": run.seed, "counted_steps": meter.steps_so_far(), **meter.noted()}
        of_run = {"format": COUNTED_FORMAT, "playing": run.playing, "seconds": round(time.monotonic() - began, 1)}
        counted |= {} if track in FROM_SCRATCH else {"counted_seconds": of_run["seconds"]}
        for agent in agents:  # which would otherwise be refused only after all the runs were trained
            check_runs(agent.rules.name, {"what it returned": labels_of(agent, Limits())}, DECLARED, track)
            records, noted = _final_games(agent, run)
            header = of_run | {key: getattr(agent, key) for key in _DESCRIBED} | {"curve": agent._curve}
            header |= {"training": agent.training | counted | noted, "kind": kind_of(agent)}
            files[agent.rules.name] = b"".join(map(line_of, (header, *records)))
    return files, helper_modules(learn) | modules


def _final_games(agent: Agent, run: Run) -> tuple[list[Record], dict[str, bool]]:
    """Its games, and whether it was `helped` in them, as it may be on the open track."""
    if agent.text is not None:
        raise SolitaireError("it returned a text agent, whose training cannot be counted")
    starts, records, is_open = [*map(Start, run.protocol.deal_numbers)], list[Record](), run.protocol.track == "open"
    size = POLICY_BATCH if agent.planner is None else PLANNER_BATCH
    with meter.counting(sys.maxsize, *[meter.MAY_BE_HELPED] * is_open):
        for first in range(0, len(starts), size):
            records += play_games(agent, starts[first : first + size], run.playing["seed"], Limits())
        has_own_net = agent._trusted and "weights" in agent.training  # the hint's search is then no help
        noted = {"helped": True} if "helped" in meter.noted() and not has_own_net else {}
    if not is_open and any(record.get("simulator_steps") for record in records):
        raise SolitaireError("it took simulator steps while playing, and there is no search at test time")
    return records, noted


def _read_method(path: Path) -> CountedMethod:
    return checked(CountedMethod, read_json(path), path, COUNTED_FORMAT)


def _read_header(path: Path) -> Any:
    return checked(CountedRun, next(read_json_lines(path), ("", None))[1], path, COUNTED_FORMAT)


def kept_entries(runs: list[Run], report: Path) -> tuple[dict[str, Any], list[str]]:
    """The runs as agents, by entry, game and seed; and notes on what is doubtful about them."""
    entries: dict[str, Any] = {}
    notes = []
    for run in runs:
        if _read_method(run.folder_in(report) / _METHOD)["has_changed"]:
            notes.append(f"Some runs of {run.entry} may have been trained by another method, and were kept regardless.")
        for game in run.games:
            header = _read_header(path := run.path_in(report, game))
            described = {key: header[key] for key in _DESCRIBED} | {"_curve": header["curve"]}
            games, kind = functools.partial(_kept_games, path, run.protocol.deal_numbers), header.get("kind", "policy")
            agent = CountedAgent(name=run.entry, rules=load_rules(game), games=games, kind=kind, **described)
            entries.setdefault(run.entry, {}).setdefault(game, {})[run.seed] = agent
            if header["training"].get("counted_steps") == 0:
                notes.append(f"Some runs of {run.entry} took no step that could be counted.")
    for note in dict.fromkeys(notes):
        warn(note)
    return entries, list(dict.fromkeys(notes))


def _kept_games(path: Path, deals: range) -> list[Any]:
    records = [checked(PlayedGame, line, where) for where, line in itertools.islice(read_json_lines(path), 1, None)]
    if [record.get("deal") for record in records] != [*deals]:
        raise SolitaireError(f"{path} lacks some of its games: delete it, and the run will be trained again")
    return records
