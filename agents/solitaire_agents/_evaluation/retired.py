"""Going on with a report that an earlier release began, with a shipped agent that has since been replaced."""

import dataclasses
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from solitaire_agents._evaluation.reports.settings import Settings, describe_agent
from solitaire_agents._evaluation.tasks import Plan
from solitaire_agents._policies.agent import Agent
from solitaire_agents._policies.baselines import HintPlayer
from solitaire_agents._policies.loader import SHIPPED_POLICIES
from solitaire_env._for_agents import retired_net

RETIRED_POLICIES = SHIPPED_POLICIES.with_name("retired-ppo")  # each is named by the hash that reports know it by


def with_retired_agents(plan: Plan, settings: Settings, earlier: Settings) -> Plan:
    """A plan in which the shipped agents have the weights that they began with. This brings `settings` into line."""
    roles, begun = dict(plan.cast.roles), {}
    for rules, name in plan.pairs():
        role, stored = roles[rules.name, name], earlier["games"].get(rules.name, {"agents": {}})["agents"].get(name)
        if stored and isinstance(role.source, str) and role.source in ("ppo", "hint", "solver"):
            retired = _as_begun(plan.cast.agent(rules, name), stored["training"])
            if retired is not None:
                roles[rules.name, name], begun[rules.name, name] = role._replace(source=retired), stored
    if not begun:
        return plan
    plan = dataclasses.replace(plan, cast=dataclasses.replace(plan.cast, roles=roles, token=uuid.uuid4().hex))
    for rules, name in plan.pairs():
        if (rules.name, name) in begun:
            described = describe_agent(plan.cast.agent(rules, name), roles[rules.name, name].method, plan.cast.limits)
            settings["games"][rules.name]["agents"][name] |= described | {"made": begun[rules.name, name]["made"]}
            settings["notes"].append(f"{name} on {rules.name} plays as it did in an earlier release.")
    return plan


def _as_begun(agent: Agent, training: Mapping[str, Any]) -> Agent | Path | None:
    if isinstance(agent.player, HintPlayer):
        if training or (net := retired_net(agent.rules, peek=agent.player.peek)) is None:
            return None
        return dataclasses.replace(agent, player=dataclasses.replace(agent.player, net=net), training={})
    return next((path for path in RETIRED_POLICIES.glob("*.safetensors") if path.stem == training.get("weights")), None)
