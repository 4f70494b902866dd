"""`settings.json`: everything that shapes an evaluation's games, and when two evaluations are the same."""

import hashlib
import json
import math
from collections.abc import Iterable, Mapping
from typing import Any

from solitaire_agents._evaluation.reports.methods import runs_by_method
from solitaire_agents._evaluation.starts import in_order, split_of
from solitaire_agents._evaluation.tasks import Limits, Plan
from solitaire_agents._policies.agent import BUT_ONLY, Agent
from solitaire_agents._policies.chat_model import request_of
from solitaire_agents._stored.migrations import NOT_RECORDED, REPORT_FORMAT
from solitaire_agents._versions import versions
from solitaire_env import GAMES, Rules, Simulator, load_rules
from solitaire_env._plumbing.errors import brief, plain_name, warn

Settings = dict[str, Any]


def settings_of(plan: Plan, mistakes: bool) -> Settings:
    """This loads every agent, so that a wrong one is refused before any play."""
    if plan.deals is None:
        starts: Settings = {"positions": describe_positions(start.position for start in plan.starts(plan.games[0]))}
    else:
        starts = {"split": split_of(plan.deals), "deals": plan.deals}
    games: Settings = {rules.name: {"rules": rules.to_dict(), "agents": {}} for rules in plan.games}
    notes = borrowed_names(plan.games)
    for note in notes:
        warn(note)
    if plan.cast.limits.steps is not None:
        notes.append(f"Each game was cut short after {plan.cast.limits.steps:,} steps.")
    for rules, name in plan.pairs():
        agent = plan.cast.agent(rules, name)
        described = describe_agent(agent, plan.cast.roles[rules.name, name].method, plan.cast.limits)
        games[rules.name]["agents"][name] = described | {"seed": plan.seeds[rules.name, name]}
        notes += [f"{name} on {rules.name}: {assumption}" for assumption in agent.assumed]
    notes += [note for name, game in games.items() for note in _mixed_methods(name, game["agents"])]
    settings = {"seed": plan.cast.seed, "mistakes": mistakes, "versions": versions(), "notes": notes, "games": games}
    return json.loads(json.dumps({"format": REPORT_FORMAT, **starts, **settings}))


def describe_positions(positions: Iterable[Any]) -> dict[str, Any]:
    digest, count = hashlib.sha256(), 0
    for position in positions:
        digest.update(json.dumps(position).encode())
        count += 1
    return {"count": count, "sha256": digest.hexdigest()}


def describe_agent(agent: Agent, method: str | None, limits: Limits) -> dict[str, Any]:
    simulator, limits = Simulator(agent.rules, **limits.env_options_for(agent)), limits.for_agent(agent)
    limit = {"step_limit": simulator.layout.step_limit}
    limit |= {} if limits.bad_replies is None else {"max_bad_replies": limits.bad_replies}
    env_options = simulator.env_options | limit if agent.player is None else limit
    described: dict[str, Any] = {"peeks": agent.peeks, "budget": agent.budget, "made": agent.made}
    described |= {} if agent.planner is None else {"plans": True}
    if agent.text is not None:
        history = {} if agent._history is None else {"history": agent._history}
        described["text"] = {"legal_moves": True, "strict": False, **agent._text_options, **history}
        described["text"] |= request_of(agent.text)
    described |= {key: value for key, value in (("method", method), ("curve", agent._curve)) if value}
    return {**described, "env_options": env_options, "training": agent.training}


def _mixed_methods(game: str, agents: Mapping[str, Any]) -> list[str]:
    """Any folder of runs is taken for one method, though they may differ in more than their seeds."""
    notes = []
    for method, runs in runs_by_method(agents).items():
        if len({agents[run]["training"].get("recipe") for run in runs} - {None}) > 1:
            notes.append(f"The runs of {method} on {game} count as one method, but differ in more than their seeds.")
    return notes


def borrowed_names(games: Iterable[Rules]) -> list[str]:
    """A user's rules under a built-in game's name would pass for that game."""
    return [
        f"The rules of {rules.title} here are not those of the built-in game {name}."
        for rules in games
        for name in GAMES
        if plain_name(name) in (plain_name(rules.name), plain_name(rules.title)) and load_rules(name) != rules
    ]


def without_seals(agent: Mapping[str, Any]) -> dict[str, Any]:
    """A `ChatModel` whose server has moved may yet be the same model, so its seals are compared apart."""
    return {**agent, "text": agent["text"] | {"seals": None}} if "text" in agent else dict(agent)


def difference_in_play(stored: Mapping[str, Any], wanted: Mapping[str, Any]) -> str | None:
    """How two evaluations differ in what they play, apart from its order."""

    def essence(settings: Mapping[str, Any]) -> Settings:
        kept = json.loads(json.dumps(settings))
        for game in kept["games"].values():
            game["agents"] = {name: without_seals(agent) for name, agent in game["agents"].items()}
            for agent in game["agents"].values():
                agent.pop("made", None)
                agent.pop("curve", None)
                agent["budget"] = agent["budget"].partition(BUT_ONLY)[0]  # which earlier releases did not add
        kept.get("benchmark", {}).update(references=None, entries=None)
        deals = kept.get("deals") and in_order(kept["deals"])
        return {**kept, "deals": deals, "versions": None, "notes": None}

    return first_difference(essence(stored), essence(wanted))


def first_difference(stored: Any, wanted: Any, place: str = "") -> str | None:
    """Where two JSON values first differ, in words."""
    if isinstance(stored, dict) and isinstance(wanted, dict):
        keys = list({**stored, **wanted})
        differences = (first_difference(stored.get(key), wanted.get(key), f"{place}{key}.") for key in keys)
    elif isinstance(stored, list) and isinstance(wanted, list) and len(stored) == len(wanted):
        differences = (
            first_difference(*pair, f"{place}{i}.") for i, pair in enumerate(zip(stored, wanted, strict=True))
        )
    else:
        # Another CPU's maths library may round the last digit of an interval otherwise.
        close = isinstance(stored, float) and isinstance(wanted, float) and math.isclose(stored, wanted, abs_tol=1e-12)
        return (
            None
            if close or stored in (wanted, NOT_RECORDED)
            else f"{place.rstrip('.')} is {brief(stored)}, not {brief(wanted)}"
        )
    return next(filter(None, differences), None)
