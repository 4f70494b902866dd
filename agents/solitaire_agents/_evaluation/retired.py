"""Going on with a report that an earlier release began, with a shipped policy that has since been replaced."""

import dataclasses
import uuid

from solitaire_agents._evaluation.play.plan import Plan
from solitaire_agents._evaluation.reports.settings import Settings, describe_agent
from solitaire_agents._policies.loader import SHIPPED_POLICIES

RETIRED_POLICIES = SHIPPED_POLICIES.with_name("retired-ppo")  # each is named by the hash that reports know it by


def with_retired_policies(plan: Plan, settings: Settings, earlier: Settings) -> Plan:
    """A plan in which `ppo` has the weights that it began with. This brings `settings` into line with it."""
    retired = {path.stem: path for path in RETIRED_POLICIES.glob("*.safetensors")}
    roles, begun = dict(plan.cast.roles), {}
    for (game, name), role in plan.cast.roles.items():
        agent = earlier["games"].get(game, {"agents": {}})["agents"].get(name)
        is_shipped = isinstance(role.source, str) and role.source == "ppo"
        if is_shipped and agent and (path := retired.get(agent["training"].get("weights"))):
            roles[game, name], begun[game, name] = role._replace(source=path), agent
    if not begun:
        return plan
    plan = dataclasses.replace(plan, cast=dataclasses.replace(plan.cast, roles=roles, token=uuid.uuid4().hex))
    for rules, name in plan.pairs():
        if (rules.name, name) in begun:
            described = describe_agent(plan.cast.agent(rules, name), roles[rules.name, name].method, plan.cast.limits)
            settings["games"][rules.name]["agents"][name] |= described | {"made": begun[rules.name, name]["made"]}
            settings["notes"].append(f"{name} on {rules.name} is the policy that an earlier release shipped.")
    return plan
