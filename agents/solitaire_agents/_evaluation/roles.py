"""Who plays: from what a user gives as `agents`, to a name and a source for each run in each game."""

import collections
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from solitaire_agents._evaluation.games import SOLVER
from solitaire_agents._policies.agent import Agent
from solitaire_agents._policies.imported import Imported, import_named, names_import
from solitaire_agents._policies.loader import BUILT_IN_AGENTS, is_agent
from solitaire_agents._runs.run_folder import RunFolder
from solitaire_env import CATALOGUE, Rules, SolitaireError
from solitaire_env._for_agents import suggest_games
from solitaire_env._plumbing.errors import brief, plain_name


class Role(NamedTuple):
    source: Any  # what `load_agent` takes
    method: str | None = None  # if it is one of a method's runs
    run: int = 0  # its place among those


Roles = dict[tuple[str, str], Role]  # by game and agent, in the order of play


def roles_of(games: Sequence[Rules], agents: Any, *, with_solver: bool = False) -> Roles:
    check_distinct("game", [rules.name for rules in games])
    methods = by_name(agents) | ({SOLVER: SOLVER} if with_solver else {})
    roles = []
    for rules in games:
        for name, source in methods.items():
            own = _for_game(name, source, rules, games)
            if (runs := _runs_of(own)) is None:
                roles.append(((rules.name, name), Role(own)))
            elif not runs:
                raise SolitaireError(f"{name} has no runs for {rules.name}")
            else:
                for place, (label, run) in enumerate(runs.items()):
                    roles.append(((rules.name, f"{name}/{label}"), Role(run, name, place)))
        names = [agent for (game, agent), _ in roles if game == rules.name]
        check_distinct("agent", [*names, *{role.method for (game, _), role in roles if game == rules.name} - {None}])
    return dict(roles)


def by_name(agents: Any) -> dict[str, Any]:
    def name_of(source: Any) -> str:
        if isinstance(source, str):
            return source
        if isinstance(source, os.PathLike):
            path = os.fspath(source)
            is_taken = path == SOLVER or any(isinstance(other, str) and other == path for other in listed)
            return f"./{path}" if is_taken and path in BUILT_IN_AGENTS else path
        if _is_collection(source, list | tuple | Mapping):
            raise SolitaireError(f"several runs need a name, as in {{'mine': [a, b]}}, and {brief(source)} has none")
        return source.name if isinstance(source, Agent) else getattr(source, "__name__", type(source).__name__)

    if isinstance(agents, Mapping):
        named = [(str(name), source) for name, source in agents.items()]
    else:
        listed = agents if isinstance(agents, list | tuple) else [agents]
        named = [(name_of(source), source) for source in listed]
    check_distinct("agent", [name for name, _ in named])
    if any(name == SOLVER and source != SOLVER for name, source in named):
        raise SolitaireError(f"the name {SOLVER!r} is kept for the built-in solver, which others are compared with")
    return dict(named)


def runs_by_method(agents: Mapping[str, Any]) -> dict[str, list[str]]:
    """An agent that is no method's run stands for itself."""
    runs: dict[str, list[str]] = {}
    for name, agent in agents.items():
        runs.setdefault(agent.get("method", name), []).append(name)
    return runs


def check_distinct(what: str, names: list[Any]) -> None:
    if not names:
        raise SolitaireError(f"give at least one {what}")
    name, times = collections.Counter(names).most_common(1)[0]
    if times > 1:
        raise SolitaireError(f"the {what} {name!r} is given {times} times: each needs a name of its own")


def _is_collection(thing: Any, kinds: Any) -> bool:
    return isinstance(thing, kinds) and not is_agent(thing)


def _parts_of(source: Any) -> dict[Any, Any] | None:
    """The members of a list or a dict, live or as `module:name`, or the subfolders of a folder that is no run."""
    if isinstance(source, str) and names_import(source):
        source = Imported(source)
    held = import_named(source) if isinstance(source, Imported) else source
    if _is_collection(held, list | tuple | Mapping):
        members = dict(held) if isinstance(held, Mapping) else dict(enumerate(held))
        if isinstance(source, Imported):  # so that workers can import each for themselves
            return {key: Imported(source.path, (*source.keys, key)) for key in members}
        return members
    is_path = isinstance(source, os.PathLike) or (isinstance(source, str) and source not in BUILT_IN_AGENTS)
    if is_path and os.path.isdir(source) and not RunFolder(source).holds_run():  # noqa: PTH112 (never raises)
        inner = [path for path in Path(source).iterdir() if path.is_dir() and not path.name.startswith(".")]
        if any(RunFolder(path).holds_run() or any(path.glob("*/run.json")) for path in inner):
            return {path.name: path for path in sorted(inner, key=lambda path: (len(path.name), path.name))}
    return None


def _for_game(name: str, source: Any, rules: Rules, games: Sequence[Rules]) -> Any:
    parts = _parts_of(source)
    known = {plain_name(game) for game in (*CATALOGUE, *(each.name for each in games))}
    if parts is None or all(isinstance(key, int) for key in parts):
        return source
    by_game = {plain_name(str(getattr(key, "name", key))): part for key, part in parts.items()}
    if all(isinstance(part, Path) for part in parts.values()) and not known & by_game.keys():
        return source  # a folder of seeds
    for key in by_game.keys() - known:
        raise SolitaireError(f"{name} is given by game, and {key!r} is none. {suggest_games(key)}")
    if len(by_game) < len(parts):
        raise SolitaireError(f"{name} is given twice for one game")
    if plain_name(rules.name) not in by_game:
        raise SolitaireError(f"{name} has nothing for {rules.name}")
    return by_game[plain_name(rules.name)]


def _runs_of(source: Any) -> dict[str, Any] | None:
    parts = _parts_of(source)
    return None if parts is None else {str(key): part for key, part in parts.items()}
