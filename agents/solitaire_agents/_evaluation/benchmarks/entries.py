"""Who may enter the benchmark, and the label that each entry's training earns."""

import itertools
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from solitaire_agents import _benchmark
from solitaire_agents._benchmark import BENCHMARK, FEWEST_SEEDS, BenchmarkTask
from solitaire_agents._evaluation.benchmarks import references
from solitaire_agents._evaluation.play.games import play_batch
from solitaire_agents._evaluation.play.plan import POLICY_TASK, Limits, Plan
from solitaire_agents._evaluation.play.records import Record
from solitaire_agents._evaluation.play.starts import Start
from solitaire_agents._evaluation.reports.methods import runs_by_method
from solitaire_agents._evaluation.reports.settings import Settings, describe_agent
from solitaire_agents._evaluation.reports.tables import DECLARED, REFERENCE
from solitaire_agents._policies.agent import Agent
from solitaire_agents._policies.loader import UNTRAINED_AGENTS, load_agent, shipped_policy
from solitaire_env import SolitaireError, load_rules
from solitaire_env._plumbing.errors import check_keys
from solitaire_env._plumbing.files import blame

COUNTED, CHECKED, BASELINE, UNLIMITED = "counted", "checked against its record", "no training", "not limited"
_LEARNT = (COUNTED, CHECKED, DECLARED)
_LABELS = {"learning": (*_LEARNT, BASELINE), "open": (UNLIMITED, BASELINE)}
SOLVER_WINS = {task.game: task.solver_wins for task in BENCHMARK}

Described = Mapping[str, Any]  # an agent, as the settings have it


def with_entries(settings: Settings, plan: Plan, track: str) -> Settings:
    """The settings of a benchmark's report. This refuses any entry that breaks the track's rules."""
    entries, notes = {}, list(settings["notes"])
    for name in runs_by_method(settings["games"][plan.games[0].name]["agents"]):
        runs = [runs_by_method(settings["games"][rules.name]["agents"])[name] for rules in plan.games]
        agents = [plan.cast.agent(rules, run) for rules, own in zip(plan.games, runs, strict=True) for run in own]
        sources = [plan.cast.roles[agent.rules.name, agent.name].source for agent in agents]
        if all(isinstance(source, str) and source in UNTRAINED_AGENTS for source in sources):
            entries[name] = {"training": BASELINE}
            continue
        with blame(f"{name} cannot enter the {track} track"):
            entries[name] = {"training": _learning_label(agents) if track == "learning" else UNLIMITED}
        if track == "learning" and any(agent._trained.get("own", True) is None for agent in agents):
            notes.append(f"Weights of {name} are from an earlier release and name no run, so its budget is {DECLARED}.")
    fixed = {"name": _benchmark.NAME, "version": _benchmark.VERSION, "track": track, "solver_wins": SOLVER_WINS}
    described = {**fixed, "entries": entries, "references": references.read_references(track)}
    settings = {**settings, "notes": notes, "benchmark": described}
    check_entries(settings)
    return settings


def _learning_label(agents: Sequence[Agent]) -> str:
    """Whatever our own trainer recorded must be within the rules, and the rest is taken on trust."""
    if all(agent._kept_games for agent in agents):
        return COUNTED
    budgets = {task.game: task.steps for task in BENCHMARK}
    for agent in agents:
        record, run = agent._trained, f"{agent.name} on {agent.rules.name}"
        _check_budget(run, record.get("imitation", False), record.get("steps", 0), budgets[agent.rules.name])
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


def check_counted_run(task: BenchmarkTask, agent: Agent) -> None:
    """Refuse at once what would otherwise be refused after all the runs were trained."""
    _check_budget("it", agent._trained.get("imitation", False), agent._trained.get("steps", 0), task.steps)
    _check_runs(task, {"what it returned": describe_agent(agent, None, Limits())}, DECLARED)


def _check_budget(run: str, imitated: bool, steps: int, budget: int) -> None:
    if imitated:
        raise SolitaireError(f"{run} learnt from the hint, not from scratch")
    if steps > budget:
        raise SolitaireError(f"{run} trained for {steps:,} steps, and the budget is {budget:,}")


def check_entries(settings: Settings) -> None:
    """All that can be told from a report's settings alone, which is also what `--verify` checks."""
    benchmark, games = settings["benchmark"], settings["games"]
    stated = (benchmark["name"], benchmark["version"], benchmark["solver_wins"], settings.get("deals"), [*games])
    fixed = (_benchmark.NAME, _benchmark.VERSION, SOLVER_WINS, [[0, _benchmark.DEALS]], [*SOLVER_WINS])
    if stated != fixed or any(load_rules(game["rules"]) != load_rules(name) for name, game in games.items()):
        raise SolitaireError(f"its games, deals or solver's wins are not those of {_benchmark.NAME}, version 1")
    if benchmark["track"] not in _LABELS:
        raise SolitaireError(f"there is no {benchmark['track']} track")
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
            for task in BENCHMARK:
                _check_runs(task, runs[task.game], entry["training"])
            _check_seeds({game: len(own) for game, own in runs.items()}, entry["training"])


def _check_runs(task: BenchmarkTask, runs: Mapping[str, Described], label: str) -> None:
    for name, agent in runs.items():
        run = f"{name} on {task.game}"
        is_policy = not agent.keys() & {"plans", "text"} and "actions" in agent["env_options"]
        if agent["peeks"]:
            raise SolitaireError(f"{run} peeks")
        if label == BASELINE and (agent["training"] or "curve" in agent or not is_policy):
            raise SolitaireError(f"{run} is labelled {label!r}, but is none of the untrained baselines")
        if label in _LEARNT:
            if not is_policy:
                raise SolitaireError(f"{run} is not a policy, and there is no search at test time: use the open track")
            _check_learner(task, run, agent, label)
    for fact in ("seed", "weights", "recipe") if label in _LEARNT else ():
        known = [agent["training"][fact] for agent in runs.values() if fact in agent["training"]]
        if fact == "recipe" and len(set(known)) > 1:
            raise SolitaireError(f"its runs on {task.game} differ in more than their seeds")
        if fact != "recipe" and len(set(known)) < len(known):
            raise SolitaireError(f"two of its runs on {task.game} have the same {fact}")


def _check_learner(task: BenchmarkTask, run: str, agent: Described, label: str) -> None:
    if agent["env_options"]["actions"] != "progress":
        raise SolitaireError(f"{run} does not play progress actions: give it env_options = {{'actions': 'progress'}}")
    if label == CHECKED and not ({"weights", "recipe", "seed"} <= agent["training"].keys()):
        raise SolitaireError(f"{run} is labelled {label!r}, but is no run of our trainer")
    if label == COUNTED:
        if not {"counted_steps", "seed"} <= agent["training"].keys():
            raise SolitaireError(f"{run} is labelled {label!r}, but has no count of its steps")
        _check_budget(run, False, agent["training"]["counted_steps"], task.steps)
    if "weights" in agent["training"]:  # then `made` is in our own words, and the curve from our own trainer
        steps = [int(count.replace(",", "")) for count in re.findall(r"; ([0-9,]+) steps", agent["made"])]
        steps += [points[-1][0] for points in agent.get("curve", {}).values()]
        _check_budget(run, agent["made"].startswith("imitated"), max(steps, default=0), task.steps)
        if agent["training"]["weights"] == shipped_policy(load_rules(task.game)).training["weights"]:
            raise SolitaireError(f"{run} has the weights of the shipped ppo")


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
    for game, results in summary["games"].items() if summary["benchmark"]["track"] == "learning" else ():
        for name, agent in results["agents"].items():
            if agent.get("simulator_steps"):
                raise SolitaireError(
                    f"{name} cannot enter the learning track: it took {agent['simulator_steps']:,} simulator steps "
                    f"while playing {game}, and there is no search at test time"
                )
