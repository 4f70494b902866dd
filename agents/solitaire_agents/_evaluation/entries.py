"""Who may enter a benchmark, the label that each entry's training earns, and the reference entries that ship."""

import functools
import itertools
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from solitaire_agents import _benchmark
from solitaire_agents._benchmark import FROM_SCRATCH, Protocol, protocol_in, protocol_of
from solitaire_agents._evaluation.games import POLICY_BATCH, Limits, play_games
from solitaire_agents._evaluation.log import Log, group_of, labels_in, sample_of
from solitaire_agents._evaluation.roles import runs_by_method
from solitaire_agents._evaluation.tasks import CountedAgent, GamesTask
from solitaire_agents._policies.imported import Imported
from solitaire_agents._policies.loader import UNTRAINED_AGENTS, load_agent
from solitaire_agents._runs.trained_policies import GENERALIST
from solitaire_agents._stored.schemas import Labels, Reference, Settings, checked
from solitaire_env import SolitaireError, load_rules
from solitaire_env._plumbing.files import blame, read_json

REFERENCES = Path(__file__).parents[1] / "data" / "benchmark" / f"references-v{_benchmark.VERSION}.json"
REFERENCE = " (reference)"  # after the name of a reference entry
COUNTED, CHECKED, DECLARED = "counted", "checked against its record", "as declared"
BASELINE, UNLIMITED = "no training", "not limited"
_LEARNT = (COUNTED, CHECKED, DECLARED)


def read_references(track: str) -> dict[str, Reference]:
    return checked(dict[str, Reference], read_json(REFERENCES)[track], REFERENCES)


def add_entries(task: GamesTask, protocol: Protocol) -> None:
    """Make a task's settings those of a benchmark. This refuses any entry that breaks the track's rules."""
    settings, track = task.settings, protocol.track
    groups: dict[str, list[tuple[str, str]]] = {}  # by entry
    for group, labels in labels_in(settings).items():
        groups.setdefault(labels.get("method", group[1]), []).append(group)
    entries: Any = {}
    for name, own in groups.items():
        with blame(f"{name} cannot enter the {track} track"):
            entries[name] = {"training": _label_of(task, own, track)}
        if track in FROM_SCRATCH and any(task.agents[group]._trained.get("own_weights", True) is None for group in own):
            note = f"Weights of {name} are from an earlier release and name no run, so its budget is {DECLARED}."
            settings["notes"].append(note)
    for game in [*settings["games"].values()][1:] if track == "any" else ():  # a run has one curve, not one a game
        for labels in game["agents"].values():
            labels.pop("curve", None)
    fixed = {"name": protocol.name, "version": _benchmark.VERSION, "track": track, "solver_wins": protocol.solver_wins}
    fixed |= {"trial": True, "references": {}} if protocol.is_trial else {"references": read_references(track)}
    settings["benchmark"] = {**fixed, "entries": entries}  # type: ignore[typeddict-item]
    check_entries(settings)


def _label_of(task: GamesTask, groups: list[tuple[str, str]], track: str) -> str:
    """This also checks what only the agents themselves can show."""
    agents, sources = [task.agents[group] for group in groups], [task.roles[group].source for group in groups]
    if all(isinstance(source, str) and source in UNTRAINED_AGENTS for source in sources):
        return BASELINE
    if all(isinstance(agent, CountedAgent) for agent in agents):
        return COUNTED
    if track not in FROM_SCRATCH:
        return UNLIMITED
    first: dict[str, Any] = {}
    for agent, source in zip(agents, sources, strict=True):
        known = first.setdefault(agent.name, source)
        is_same = known is source or (isinstance(source, str | os.PathLike | Imported) and known == source)
        if track == "any" and not is_same:
            raise SolitaireError(f"one policy must play every game, and {agent.name} is another in {agent.rules.name}")
    policies = [(agent.rules.name, id(agent.policy)) for agent in agents if agent.policy is not None]
    for game, _ in (policy for policy in policies if policies.count(policy) > 1):
        raise SolitaireError(f"two of its runs on {game} are the same object")
    # Nothing says where positions came from, and they may be the solver's work or test deals.
    records = [agent._trained for agent in agents]
    is_checked = all(one.get("own_weights") and "finished" in one and not one["from_positions"] for one in records)
    return CHECKED if is_checked else DECLARED


def check_entries(settings: Settings) -> None:
    """All that can be told from a report's settings alone, which is also what `--verify` checks."""
    benchmark, games, track = settings["benchmark"], settings["games"], settings["benchmark"]["track"]
    protocol = protocol_in(settings)
    spans = [[protocol.deal_numbers.start, protocol.deal_numbers.stop]]
    stated = (benchmark["name"], benchmark["version"], benchmark["solver_wins"], settings.get("deals"), [*games])
    fixed = (protocol.name, _benchmark.VERSION, protocol.solver_wins, spans, [*protocol.solver_wins])
    if stated != fixed or any(load_rules(game["rules"]) != load_rules(name) for name, game in games.items()):
        raise SolitaireError(f"its games, deals or solver's wins are not those of {protocol.name}, version 1")
    if any(runs_by_method(game["agents"]).keys() != benchmark["entries"].keys() for game in games.values()):
        raise SolitaireError("its entries are not the agents that played")
    for name, entry in benchmark["entries"].items():
        with blame(f"{name} cannot enter the {track} track"):
            if name.endswith(REFERENCE):
                raise SolitaireError("its name would pass for that of a reference entry")
            if entry["training"] not in (BASELINE, *(_LEARNT if track in FROM_SCRATCH else [COUNTED, UNLIMITED])):
                raise SolitaireError(f"no training there is labelled {entry['training']!r}")
            runs = {
                game: {run: played["agents"][run] for run in runs_by_method(played["agents"])[name]}
                for game, played in games.items()
            }
            for game, own in runs.items():
                check_runs(game, own, entry["training"], track)
            _check_seeds({game: len(own) for game, own in runs.items()}, entry["training"], protocol.fewest_seeds)
            trainings = [{run: labels["training"] for run, labels in own.items()} for own in runs.values()]
            if track == "any" and any(training != trainings[0] for training in trainings):
                raise SolitaireError("one policy must play every game, and its runs differ from game to game")


def check_runs(game: str, runs: Mapping[str, Any], label: str, track: str) -> None:
    for name, labels in runs.items():
        run = f"{name} on {game}"
        is_policy = not labels.keys() & {"plans", "text"} and "actions" in labels["env_options"]
        if labels["peeks"]:
            raise SolitaireError(f"{run} peeks")
        if label == BASELINE and (labels["training"] or "curve" in labels or not is_policy):
            raise SolitaireError(f"{run} is labelled {label!r}, but is none of the untrained baselines")
        if label == COUNTED and not {"counted_steps", "seed"} <= labels["training"].keys():
            raise SolitaireError(f"{run} is labelled {label!r}, but has no count of its steps")
        if label in _LEARNT and track in FROM_SCRATCH:
            if not is_policy:
                advice = ": use the open track" if track == "learning" else ""
                raise SolitaireError(f"{run} is not a policy, and there is no search at test time{advice}")
            for fault in _faults_of_learner(game, labels, label, track):
                raise SolitaireError(fault.replace("{}", run, 1))
    for fact in ("seed", "weights", "recipe") if label in _LEARNT and track in FROM_SCRATCH else ():
        known = [labels["training"][fact] for labels in runs.values() if fact in labels["training"]]
        if fact == "recipe" and len(set(known)) > 1:
            raise SolitaireError(f"its runs on {game} differ in more than their seeds")
        if fact != "recipe" and len(set(known)) < len(known):
            raise SolitaireError(f"two of its runs on {game} have the same {fact}")


def _faults_of_learner(game: str, labels: Labels, label: str, track: str) -> list[str]:
    """Whatever our own trainer recorded must be within the rules, and the rest is taken on trust."""
    budget, training, record = protocol_of(track).steps, labels["training"], labels.get("record", {})
    is_ours = "weights" in training
    curves = labels.get("curve", {}).values() if is_ours else []
    steps = max(record.get("steps", 0), training.get("counted_steps", 0), *(int(c[-1][0]) for c in curves if c))
    shipped = GENERALIST if "games" in training else "ppo"
    lists = (training.get("games"), training.get("validation_games", "validation"))
    faults = {
        "{} began with trained weights, and did not learn from scratch": record.get("pretrained"),
        "{} learnt from the hint, not from scratch": record.get("imitated"),
        f"{{}} trained for {steps:,} steps, and the budget is {budget:,}": steps > budget,
        "the weights of {} came from another run": record.get("own_weights") is False,
        "{} has not finished training: resume it": record.get("finished") is False,
        "{} does not play progress actions: give it env_options = {'actions': 'progress'}": (
            labels["env_options"]["actions"] != "progress"
        ),
        f"{{}} is labelled {label!r}, but is no run of our trainer": (
            label == CHECKED and not {"weights", "recipe", "seed"} <= training.keys()
        ),
        f"{{}} has the weights of the shipped {shipped}": (
            is_ours and training["weights"] == _shipped_digest(shipped, "klondike" if "games" in training else game)
        ),
        "{} must train on the training list, and validate on the validation list": (  # or the meter has checked that
            is_ours and track == "any" and label != COUNTED and lists != ("train", "validation")
        ),
    }
    return [fault for fault, holds in faults.items() if holds]


@functools.cache
def _shipped_digest(name: str, game: str) -> str | None:
    return load_agent(name, game).training["weights"] if load_rules(game).built_in else None


def _check_seeds(counts: Mapping[str, int], label: str, fewest: int) -> None:
    least, most = min(counts, key=counts.__getitem__), max(counts, key=counts.__getitem__)
    if label in _LEARNT and counts[least] < fewest:
        raise SolitaireError(f"it needs {fewest} seeds or more, and has {counts[least]} on {least}")
    if counts[least] < counts[most]:
        raise SolitaireError(
            f"it needs as many runs on every game, and has {counts[least]} on {least} but {counts[most]} on {most}"
        )


def check_baselines(log: Log) -> None:
    """An entry with "no training" is spared a track's rules, so a built-in baseline must play its every game again."""
    labels, entries = labels_in(log.settings), log.settings["benchmark"]["entries"]
    untrained = {group for group in labels if entries[labels[group].get("method", group[1])]["training"] == BASELINE}
    for (game, name), own in itertools.groupby(log.records() if untrained else (), group_of):
        candidates = sorted(UNTRAINED_AGENTS, key=name.__ne__)  # the likeliest first
        while (game, name) in untrained and (batch := list(itertools.islice(own, POLICY_BATCH))):
            while candidates and not _plays_alike(candidates[0], game, labels[game, name]["seed"], batch):
                candidates.pop(0)
            if not candidates:
                raise SolitaireError(
                    f"{name} is labelled {BASELINE!r}, but no untrained baseline plays {game} as it did"
                )


def _plays_alike(baseline: str, game: str, seed: int, records: list[dict[str, Any]]) -> bool:
    rules = load_rules(game)
    again = play_games(load_agent(UNTRAINED_AGENTS[baseline](rules), rules), [*map(sample_of, records)], seed, Limits())
    return [record["moves"] for record in again] == [record["moves"] for record in records]


def check_no_search(summary: Mapping[str, Any]) -> None:
    """A policy may make a simulator of its own, which shows only once it has played."""
    track = summary["benchmark"]["track"]
    for game, results in summary["games"].items() if track in FROM_SCRATCH else ():
        for name, agent in results["agents"].items():
            if agent.get("simulator_steps"):
                raise SolitaireError(
                    f"{name} cannot enter the {track} track: it took {agent['simulator_steps']:,} simulator steps "
                    f"while playing {game}, and there is no search at test time"
                )
