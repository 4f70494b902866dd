"""Where an evaluation's tasks are played."""

import dataclasses
import os
from collections.abc import Iterable, Iterator

from solitaire_agents._evaluation.games import AgentError, play_task
from solitaire_agents._evaluation.play.records import Record
from solitaire_agents._evaluation.roles import Role
from solitaire_agents._evaluation.tasks import Plan, Task
from solitaire_agents._policies.loader import USUAL_AGENTS, Imported
from solitaire_agents._workers import Workers
from solitaire_env import Rules


class Venue:
    """The workers play an agent that they can load for themselves. A live object plays in this process."""

    def __init__(self, plan: Plan, pool: Workers, *, for_cluster: bool) -> None:
        self._cast, self._pool = plan.cast, pool
        self.remembered = 0  # games that came from the solver's cache
        portable = {}
        for rules, name in plan.pairs():
            role, agent = plan.cast.roles[rules.name, name], plan.cast.agent(rules, name)
            if isinstance(role.source, str | os.PathLike | Imported):
                is_local = for_cluster and role.source not in USUAL_AGENTS and agent.training
                portable[rules.name, name] = Role(agent) if is_local else role  # other nodes don't have the path
        described = {(rules.name, name): plan.cast.agent(rules, name).training for rules, name in plan.pairs()}
        self._portable = dataclasses.replace(plan.cast, roles=portable, described=described)

    def batches(self, rules: Rules, name: str, tasks: Iterable[Task]) -> Iterator[list[Record]]:
        pool, cast, key = Workers(), self._cast, (rules.name, name)
        if key in self._portable.roles:
            pool, cast = self._pool, dataclasses.replace(self._portable, roles={key: self._portable.roles[key]})
        for played in pool.map(play_task, cast, tasks):
            self.remembered += played.remembered
            yield played.records
            if played.failure:
                raise AgentError(played.failure)

    def games(self, rules: Rules, name: str, tasks: Iterable[Task]) -> Iterator[Record]:
        return (record for records in self.batches(rules, name, tasks) for record in records)
