"""What an evaluation plays: its games, agents and starting positions, and how that is cut into fixed tasks."""

import dataclasses
import functools
import itertools
import uuid
import warnings
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from solitaire_agents._evaluation.roles import Roles
from solitaire_agents._evaluation.starts import Numbering, Spans, Start, read_starts
from solitaire_agents._policies.agent import Agent
from solitaire_agents._policies.loader import load_agent
from solitaire_env import SOLVER_POSITIONS, Rules, SolitaireError
from solitaire_env._for_agents import MAX_POSITIONS
from solitaire_env._plumbing.errors import check_flag, check_integer

# A policy plays this many games side by side. The slower kinds are given fewer at a time.
POLICY_TASK = 256
PLANNER_TASK = 128
PLAYER_TASK = 4
CONCURRENCY = 8  # games that a text agent plays at once, unless told
_MOST_STEPS = 2**31 - 1  # as for an environment
BAD_REPLIES = 3  # for a text agent, unless told


class Limits(NamedTuple):
    """Where a game is cut short. None leaves that to the game's own step limit."""

    steps: int | None = None
    bad_replies: int | None = None  # or illegal actions, in a row

    def env_options_for(self, agent: Agent) -> dict[str, Any]:
        return agent.env_options | ({} if self.steps is None else {"step_limit": self.steps})

    def for_agent(self, agent: Agent) -> "Limits":
        return self._replace(bad_replies=self.bad_replies or (None if agent.text is None else BAD_REPLIES))


class Task(NamedTuple):
    rules: Rules
    agent: str
    seed: int
    starts: Sequence[Start]
    wanted: Collection[int]  # the numbers of the starts whose games are asked for


@dataclasses.dataclass(frozen=True, kw_only=True)
class Cast:
    """All that a worker needs to play any task."""

    roles: Roles
    seed: int
    sample: bool
    hint_positions: int
    solver_positions: int
    limits: Limits
    token: str  # tells this evaluation's loaded agents from an earlier one's
    # For workers: by game and agent, the `training` of the agent that the report describes.
    described: Mapping[tuple[str, str], Any] | None = None

    @classmethod
    def checked(
        cls,
        roles: Roles,
        *,
        seed: int,
        sample: bool,
        hint_positions: int,
        solver_positions: int = SOLVER_POSITIONS,
        limits: Limits,
    ) -> Self:
        caps = {"max_steps": limits.steps, "max_bad_replies": limits.bad_replies}
        return cls(
            roles=roles,
            seed=check_integer("seed", seed, 0),
            sample=check_flag("sample", sample),
            hint_positions=check_integer("hint_positions", hint_positions, 1, MAX_POSITIONS),
            solver_positions=check_integer("solver_positions", solver_positions, 1, MAX_POSITIONS),
            limits=Limits(
                *(None if cap is None else check_integer(name, cap, 1, _MOST_STEPS) for name, cap in caps.items())
            ),
            token=uuid.uuid4().hex,
        )

    def agent(self, rules: Rules, name: str) -> Agent:
        loaded = _loaded_agents(self.token)
        if (rules.name, name) not in loaded:
            budgets = {"hint_positions": self.hint_positions, "solver_positions": self.solver_positions}
            with warnings.catch_warnings():
                if self.described is not None:
                    warnings.simplefilter("ignore")  # the first process has given them
                agent = load_agent(self.roles[rules.name, name].source, rules, sample=self.sample, **budgets)
            if self.described is not None and agent.training != self.described[rules.name, name]:
                raise SolitaireError(f"the weights of {name} changed during the evaluation: let its training finish")
            loaded[rules.name, name] = dataclasses.replace(agent, name=name)
        return loaded[rules.name, name]


@dataclasses.dataclass(frozen=True, kw_only=True)
class Plan:
    games: tuple[Rules, ...]
    cast: Cast
    deals: Spans | None
    positions: Path | None  # a checked copy of the user's file, which may be a pipe, or change
    concurrency: int  # of a text agent's games

    def __post_init__(self) -> None:
        check_integer("concurrency", self.concurrency, 1, 1024)

    @functools.cached_property
    def seeds(self) -> dict[tuple[str, str], int]:
        """By game and agent."""
        return {key: seed_of_run(self.cast.seed, role.run) for key, role in self.cast.roles.items()}

    def pairs(self) -> list[tuple[Rules, str]]:
        return [(rules, name) for rules in self.games for game, name in self.cast.roles if game == rules.name]

    def starts(self, rules: Rules) -> Iterator[Start]:
        if self.positions is not None:
            return read_starts(self.positions, rules, may_warn=False)  # this is our copy of the user's file
        return map(Start, Numbering({"deals": self.deals}))

    def tasks(self, rules: Rules, name: str, is_wanted: Callable[[int], bool]) -> Iterator[Task]:
        """An agent's tasks in one game, for the games whose places in the order of play are wanted.

        One range is cut on multiples of the task size, so that separate ranges are cut as their union would be. A
        policy or planner plays its whole batch, since its rows may affect each other.
        """
        agent = self.cast.agent(rules, name)
        one_by_one = agent.player is not None or agent.text is not None
        size = PLAYER_TASK if one_by_one else POLICY_TASK if agent.planner is None else PLANNER_TASK
        offset = self.deals[0][0] if self.deals and len(self.deals) == 1 else 0
        for _, group in itertools.groupby(enumerate(self.starts(rules)), lambda placed: (placed[0] + offset) // size):
            placed = list(group)
            if wanted := {start.number for place, start in placed if is_wanted(place)}:
                starts = [start for _, start in placed if start.number in wanted or not one_by_one]
                yield Task(rules, name, self.seeds[rules.name, name], starts, wanted)


def seed_of_run(seed: int, place: int) -> int:
    """A method's first run plays as it would alone, and each other has a seed of its own."""
    return int(np.random.SeedSequence(seed, spawn_key=[place]).generate_state(1)[0]) if place else seed


@functools.lru_cache(maxsize=1)
def _loaded_agents(token: str) -> dict[tuple[str, str], Agent]:
    return {}
