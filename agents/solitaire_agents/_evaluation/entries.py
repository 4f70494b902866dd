"""Who may enter the benchmark, and the label that each entry's training earns."""

import functools
import itertools
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from solitaire_agents import _benchmark
from solitaire_agents._benchmark import FEWEST_SEEDS, FROM_SCRATCH, protocol_of
from solitaire_agents._evaluation.benchmarks import references
from solitaire_agents._evaluation.games import play_batch
from solitaire_agents._evaluation.play.records import Record
from solitaire_agents._evaluation.reports.methods import runs_by_method
from solitaire_agents._evaluation.reports.settings import Settings, describe_agent
from solitaire_agents._evaluation.starts import Start
from solitaire_agents._evaluation.tables import DECLARED, REFERENCE
from solitaire_agents._evaluation.tasks import POLICY_TASK, Limits, Plan
from solitaire_agents._policies.agent import Agent
from solitaire_agents._policies.loader import (
    GENERALIST,
    PRETRAINED,
    UNTRAINED_AGENTS,
    Imported,
    load_agent,
    shipped_policy,
)
from solitaire_env import SolitaireError, load_rules
from solitaire_env._plumbing.errors import check_keys
from solitaire_env._plumbing.files import blame

COUNTED, CHECKED, BASELINE, UNLIMITED = "counted", "checked against its record", "no training", "not limited"
_LEARNT = (COUNTED, CHECKED, DECLARED)
_LABELS = {"learning": (*_LEARNT, BASELINE), "open": (UNLIMITED, BASELINE), "any": (*_LEARNT, BASELINE)}

Described = Mapping[str, Any]  # an agent, as the settings have it


def with_entries(settings: Settings, plan: Plan, track: str) -> Settings:
    """The settings of a benchmark's report. This refuses any entry that breaks the track's rules."""
    entries, notes, protocol = {}, list(settings["notes"]), protocol_of(track)
    for name in runs_by_method(settings["games"][plan.games[0].name]["agents"]):
        runs = [runs_by_method(settings["games"][rules.name]["agents"])[name] for rules in plan.games]
        agents = [plan.cast.agent(rules, run) for rules, own in zip(plan.games, runs, strict=True) for run in own]
        sources = [plan.cast.roles[agent.rules.name, agent.name].source for agent in agents]
        if all(isinstance(source, str) and source in UNTRAINED_AGENTS for source in sources):
            entries[name] = {"training": BASELINE}
            continue
        with blame(f"{name} cannot enter the {track} track"):
            if protocol.lists:
                _check_same_sources(agents, sources)
            entries[name] = {"training": _learning_label(agents, protocol.steps) if track != "open" else UNLIMITED}
        if track in FROM_SCRATCH and any(agent._trained.get("own", True) is None for agent in agents):
            notes.append(f"Weights of {name} are from an earlier release and name no run, so its budget is {DECLARED}.")
    for game in [*settings["games"].values()][1:] if protocol.lists else ():  # a run has one curve, not one a game
        for agent in game["agents"].values():
            agent.pop("curve", None)
    fixed = {"name": protocol.name, "version": _benchmark.VERSION, "track": track, "solver_wins": protocol.solver_wins}
    described = {**fixed, "entries": entries, "references": references.read_references(track)}
    settings = {**settings, "notes": notes, "benchmark": described}
    check_entries(settings)
    return settings


def _check_same_sources(agents: Sequence[Agent], sources: Sequence[Any]) -> None:
    first: dict[str, Any] = {}
    for agent, source in zip(agents, sources, strict=True):
        known = first.setdefault(agent.name, source)
        is_same = known is source or (isinstance(source, str | os.PathLike | Imported) and known == source)
        if not is_same and not agent._kept_games:
            raise SolitaireError(f"one policy must play every game, and {agent.name} is another in {agent.rules.name}")


def _learning_label(agents: Sequence[Agent], budget: int) -> str:
    """Whatever our own trainer recorded must be within the rules, and the rest is taken on trust."""
    if all(agent._kept_games for agent in agents):
        return COUNTED
    for agent in agents:
        record, run = agent._trained, f"{agent.name} on {agent.rules.name}"
        _check_record(run, record, budget)
        if record.get("own") is False:
            raise SolitaireError(f"the weights of {run} came from another run")
        if not record.get("finished", True):
            raise SolitaireError(f"{run} has not finished training: resume it")
        if (
            agent.policy is not None
            and sum(other.policy is agent.policy for other in agents if other.rules == agent.rules) > 1
        ):
            raise SolitaireError(f"two of its runs on {agent.rules.name} are the same object")
    # Nothing says where positions came from, and they may be the solver's work or test deals.
    records = [agent._trained for agent in agents]
    is_checked = all(record.get("own") and "finished" in record and not record.get("positions") for record in records)
    return CHECKED if is_checked else DECLARED


def check_counted_run(agent: Agent, track: str) -> None:
    """Refuse at once what would otherwise be refused after all the runs were trained."""
    _check_record("it", agent._trained, protocol_of(track).steps)
    _check_runs(agent.rules.name, {"what it returned": describe_agent(agent, None, Limits())}, DECLARED, track)


def _check_record(run: str, record: Mapping[str, Any], budget: int) -> None:
    if record.get("pretrained"):
        raise SolitaireError(f"{run} {PRETRAINED}, and did not learn from scratch")
    _check_budget(run, record.get("imitation", False), record.get("steps", 0), budget)


def _check_budget(run: str, imitated: bool, steps: int, budget: int) -> None:
    if imitated:
        raise SolitaireError(f"{run} learnt from the hint, not from scratch")
    if steps > budget:
        raise SolitaireError(f"{run} trained for {steps:,} steps, and the budget is {budget:,}")


def check_entries(settings: Settings) -> None:
    """All that can be told from a report's settings alone, which is also what `--verify` checks."""
    benchmark, games = settings["benchmark"], settings["games"]
    if benchmark["track"] not in _LABELS:
        raise SolitaireError(f"there is no {benchmark['track']} track")
    protocol = protocol_of(benchmark["track"])
    stated = (benchmark["name"], benchmark["version"], benchmark["solver_wins"], settings.get("deals"), [*games])
    fixed = (protocol.name, _benchmark.VERSION, protocol.solver_wins, [[0, protocol.deals]], [*protocol.solver_wins])
    if stated != fixed or any(load_rules(game["rules"]) != load_rules(name) for name, game in games.items()):
        raise SolitaireError(f"its games, deals or solver's wins are not those of {protocol.name}, version 1")
    if any(runs_by_method(game["agents"]).keys() != benchmark["entries"].keys() for game in games.values()):
        raise SolitaireError("its entries are not the agents that played")
    for name, entry in benchmark["entries"].items():
        with blame(f"{name} cannot enter the {benchmark['track']} track"):
            check_keys("its entry", entry, ["training"])
            if name.endswith(REFERENCE):
                raise SolitaireError("its name would pass for that of a reference entry")
            if entry["training"] not in _LABELS[benchmark["track"]]:
                raise SolitaireError(f"no training there is labelled {entry['training']!r}")
            runs = {
                game: {run: played["agents"][run] for run in runs_by_method(played["agents"])[name]}
                for game, played in games.items()
            }
            for game, own in runs.items():
                _check_runs(game, own, entry["training"], benchmark["track"])
            _check_seeds({game: len(own) for game, own in runs.items()}, entry["training"])
            trainings = [{run: agent["training"] for run, agent in own.items()} for own in runs.values()]
            if protocol.lists and any(training != trainings[0] for training in trainings):
                raise SolitaireError("one policy must play every game, and its runs differ from game to game")


def _check_runs(game: str, runs: Mapping[str, Described], label: str, track: str) -> None:
    for name, agent in runs.items():
        run = f"{name} on {game}"
        is_policy = not agent.keys() & {"plans", "text"} and "actions" in agent["env_options"]
        if agent["peeks"]:
            raise SolitaireError(f"{run} peeks")
        if label == BASELINE and (agent["training"] or "curve" in agent or not is_policy):
            raise SolitaireError(f"{run} is labelled {label!r}, but is none of the untrained baselines")
        if label in _LEARNT:
            if not is_policy:
                advice = ": use the open track" if track == "learning" else ""
                raise SolitaireError(f"{run} is not a policy, and there is no search at test time{advice}")
            _check_learner(game, run, agent, label, track)
    for fact in ("seed", "weights", "recipe") if label in _LEARNT else ():
        known = [agent["training"][fact] for agent in runs.values() if fact in agent["training"]]
        if fact == "recipe" and len(set(known)) > 1:
            raise SolitaireError(f"its runs on {game} differ in more than their seeds")
        if fact != "recipe" and len(set(known)) < len(known):
            raise SolitaireError(f"two of its runs on {game} have the same {fact}")


def _check_learner(game: str, run: str, agent: Described, label: str, track: str) -> None:
    budget, training = protocol_of(track).steps, agent["training"]
    if agent["env_options"]["actions"] != "progress":
        raise SolitaireError(f"{run} does not play progress actions: give it env_options = {{'actions': 'progress'}}")
    if label == CHECKED and not ({"weights", "recipe", "seed"} <= agent["training"].keys()):
        raise SolitaireError(f"{run} is labelled {label!r}, but is no run of our trainer")
    if label == COUNTED:
        if not {"counted_steps", "seed"} <= agent["training"].keys():
            raise SolitaireError(f"{run} is labelled {label!r}, but has no count of its steps")
        _check_budget(run, False, agent["training"]["counted_steps"], budget)
    if "weights" in agent["training"]:  # then `made` is in our own words, and the curve from our own trainer
        steps = [int(count.replace(",", "")) for count in re.findall(r"; ([0-9,]+) steps", agent["made"])]
        steps += [points[-1][0] for points in agent.get("curve", {}).values()]
        _check_budget(run, agent["made"].startswith("imitated"), max(steps, default=0), budget)
        if agent["made"].startswith(PRETRAINED):
            raise SolitaireError(f"{run} {PRETRAINED}, and did not learn from scratch")
        shipped = GENERALIST if "games" in training else "ppo"
        if training["weights"] == _shipped_digest(shipped, "klondike" if "games" in training else game):
            raise SolitaireError(f"{run} has the weights of the shipped {shipped}")
        lists = (training.get("games"), training.get("validation_games", "validation"))
        if track == "any" and label != COUNTED and lists != ("train", "validation"):  # else the meter checked
            raise SolitaireError(f"{run} must train on the training list, and validate on the validation list")


@functools.cache
def _shipped_digest(name: str, game: str) -> str:
    return shipped_policy(name, load_rules(game)).training["weights"]


def _check_seeds(counts: Mapping[str, int], label: str) -> None:
    least, most = min(counts, key=counts.__getitem__), max(counts, key=counts.__getitem__)
    if label in _LEARNT and counts[least] < FEWEST_SEEDS:
        raise SolitaireError(f"it needs {FEWEST_SEEDS} seeds or more, and has {counts[least]} on {least}")
    if counts[least] < counts[most]:
        raise SolitaireError(
            f"it needs as many runs on every game, and has {counts[least]} on {least} but {counts[most]} on {most}"
        )


def check_baselines(settings: Settings, records: Iterable[Record]) -> None:
    """An entry with "no training" is spared a track's rules, so a built-in baseline must play its every game again."""
    for (game, name), own in itertools.groupby(records, lambda record: (record["game"], record["agent"])):
        agent, rules = settings["games"][game]["agents"][name], load_rules(game)
        if settings["benchmark"]["entries"][agent.get("method", name)]["training"] != BASELINE:
            continue
        baselines = [load_agent(make(rules), rules) for make in UNTRAINED_AGENTS.values()]
        baselines = [baseline for baseline in baselines if baseline.made == agent["made"]]
        while batch := list(itertools.islice(own, POLICY_TASK)):
            starts, lines = [*map(Start.of_record, batch)], [record["moves"] for record in batch]
            again = (
                [record["moves"] for record in play_batch(baseline, starts, agent["seed"], Limits())]
                for baseline in baselines
                if baseline.env_options.get("actions", "moves") == agent["env_options"]["actions"]
            )
            if lines not in again:
                raise SolitaireError(
                    f"{name} is labelled {BASELINE!r}, but no untrained baseline plays {game} as it did"
                )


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
