"""Who may enter the benchmark, and what a report records of it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from solitaire_agents import _benchmark
from solitaire_agents._benchmark import BENCHMARK, FEWEST_SEEDS
from solitaire_agents._evaluation.methods import runs_by_method
from solitaire_agents._evaluation.plan import Plan
from solitaire_agents._evaluation.settings import Settings
from solitaire_agents._policies.agent import Agent
from solitaire_agents._policies.loading import UNTRAINED_AGENTS
from solitaire_env import SolitaireError, load_rules
from solitaire_env._plumbing.errors import check_format
from solitaire_env._plumbing.files import blame, read_json

REFERENCES = Path(__file__).parent.parent / "data" / "benchmark" / f"references-v{_benchmark.VERSION}.json"
REFERENCES_FORMAT = 1
CHECKED, DECLARED, BASELINE, UNLIMITED = "checked against its record", "as declared", "no training", "not limited"


def describe_entries(plan: Plan, settings: Settings, track: str) -> Settings:
    """The benchmark's part of the settings. It refuses any entry that breaks the track's rules."""
    entries = {}
    for name in runs_by_method(settings["games"][plan.games[0].name]["agents"]):
        with blame(f"{name} cannot enter the {track} track"):
            runs = [runs_by_method(settings["games"][rules.name]["agents"])[name] for rules in plan.games]
            agents = [[plan.cast.agent(rules, run) for run in own] for rules, own in zip(plan.games, runs, strict=True)]
            sources = [plan.cast.roles[agent.rules.name, agent.name].source for own in agents for agent in own]
            if all(isinstance(source, str) and source in UNTRAINED_AGENTS for source in sources):
                training = BASELINE
            else:
                training = _check_training(agents) if track == "learning" else UNLIMITED
        entries[name] = {"training": training}
    fixed = {"name": _benchmark.NAME, "version": _benchmark.VERSION, "track": track, "solver_wins": _solver_wins()}
    described = {**fixed, "entries": entries, "references": read_references(track)}
    check_entries({**settings, "benchmark": described})
    return described


def _solver_wins() -> dict[str, int]:
    return {task.game: task.solver_wins for task in BENCHMARK}


def read_references(track: str) -> dict[str, Any]:
    stored = read_json(REFERENCES)
    check_format(str(REFERENCES), stored, REFERENCES_FORMAT)
    return stored[track]


def _check_training(agents: Sequence[Sequence[Agent]]) -> str:
    """Whatever our own trainer recorded must be within the rules, and the rest is taken on trust."""
    for task, runs in zip(BENCHMARK, agents, strict=True):
        for agent in runs:
            record, run = agent._trained, f"{agent.name} on {task.game}"
            if record.get("imitation"):
                raise SolitaireError(f"{run} learnt from the hint, not from scratch")
            if record.get("steps", 0) > task.steps:
                raise SolitaireError(f"{run} trained for {record['steps']:,} steps, and the budget is {task.steps:,}")
            if not record.get("finished", True):
                raise SolitaireError(f"{run} has not finished training: resume it")
        for fact in ("seed", "weights"):
            known = [agent.training[fact] for agent in runs if fact in agent.training]
            if len(set(known)) < len(known):
                raise SolitaireError(f"two of its runs on {task.game} have the same {fact}")
        if len({id(agent.policy) for agent in runs}) < len(runs) and runs[0].policy is not None:
            raise SolitaireError(f"two of its runs on {task.game} are the same object")
        if len({agent.training["recipe"] for agent in runs if "recipe" in agent.training}) > 1:
            raise SolitaireError(f"its runs on {task.game} differ in more than their seeds")
    return CHECKED if all("finished" in agent._trained for runs in agents for agent in runs) else DECLARED


def check_entries(settings: Settings) -> None:
    """All that can be told from a report's settings alone, which is also what `--verify` checks."""
    benchmark, games = settings["benchmark"], settings["games"]
    stated = (benchmark["name"], benchmark["version"], benchmark["solver_wins"], settings.get("deals"), [*games])
    fixed = (_benchmark.NAME, _benchmark.VERSION, _solver_wins(), [[0, _benchmark.DEALS]], [*_solver_wins()])
    if stated != fixed or any(load_rules(game["rules"]) != load_rules(name) for name, game in games.items()):
        raise SolitaireError(f"its games, deals or solver's wins are not those of {_benchmark.NAME}, version 1")
    if benchmark["track"] not in _benchmark.TRACKS:
        raise SolitaireError(f"there is no {benchmark['track']} track")
    for name, entry in benchmark["entries"].items():
        with blame(f"{name} cannot enter the {benchmark['track']} track"):
            runs = {game: runs_by_method(played["agents"])[name] for game, played in games.items()}
            learns = benchmark["track"] == "learning" and entry["training"] != BASELINE
            for game, own in runs.items():
                for run in own:
                    _check_play(f"{run} on {game}", games[game]["agents"][run], learns=learns)
            _check_seeds({game: len(own) for game, own in runs.items()}, FEWEST_SEEDS if learns else 1)


def _check_play(run: str, agent: Mapping[str, Any], *, learns: bool) -> None:
    if agent["peeks"]:
        raise SolitaireError(f"{run} peeks")
    if learns and (agent.get("plans") or "text" in agent or "actions" not in agent["env_options"]):
        raise SolitaireError(f"{run} is not a policy, and there is no search at test time: use the open track")
    if learns and agent["env_options"]["actions"] != "progress":
        raise SolitaireError(f"{run} does not play progress actions: give it env_options = {{'actions': 'progress'}}")


def _check_seeds(counts: Mapping[str, int], fewest: int) -> None:
    least, most = min(counts, key=counts.__getitem__), max(counts, key=counts.__getitem__)
    if counts[least] < fewest:
        raise SolitaireError(f"it needs {fewest} seeds or more, and has {counts[least]} on {least}")
    if counts[least] < counts[most]:
        raise SolitaireError(
            f"it needs as many runs on every game, and has {counts[least]} on {least} but {counts[most]} on {most}"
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
