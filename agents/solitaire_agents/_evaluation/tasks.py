"""What an evaluation plays. A task has settings and samples, and has each agent play them into lines of the log."""

import dataclasses
import functools
import hashlib
import itertools
import json
import os
import sys
import threading
import time
import uuid
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np

from solitaire_agents._evaluation.conversations import ask, converse_in, several_at_once
from solitaire_agents._evaluation.games import (
    PLANNER_BATCH,
    POLICY_BATCH,
    SOLVER,
    AgentError,
    Limits,
    play_games,
    solver_game,
)
from solitaire_agents._evaluation.log import Group, PuzzleNumber, Record, puzzle_numbers
from solitaire_agents._evaluation.roles import Roles, runs_by_method
from solitaire_agents._evaluation.starts import Numbering, Spans, Start, split_of
from solitaire_agents._policies.agent import Agent, GiveUp, facts_of
from solitaire_agents._policies.chat_model import request_of
from solitaire_agents._policies.imported import Imported
from solitaire_agents._policies.loader import BUILT_IN_AGENTS, load_agent
from solitaire_agents._stored.schemas import LINE_FORMAT, REPORT_FORMAT, PuzzleSettings, Settings
from solitaire_agents._versions import versions
from solitaire_agents._workers import Workers
from solitaire_env import Puzzle, Rules, Simulator, SolitaireError, load_rules
from solitaire_env._for_agents import game_called, judge, listed_puzzles
from solitaire_env._plumbing.errors import AlreadyRead, warn

CONCURRENCY = 8  # samples that a text agent plays at once, unless told
_PLAYER_BATCH = 4  # a player is slow, so it is given few games at a time

Wanted = Callable[[int], bool]  # by a sample's place in the order of play


class Task(Protocol):
    settings: Any

    def can_repeat(self, group: Group) -> bool:
        """Whether its samples can be played again as a check. A text agent's calls cost money, and seldom repeat."""

    def play(self, group: Group, wanted: Wanted, folder: Path, pool: Workers, every: int = 1) -> Iterator[list[Record]]:
        """The group's samples that are wanted, a few at a time. It may keep to one in `every` so many batches."""


@dataclasses.dataclass(frozen=True, kw_only=True)
class CountedAgent(Agent):
    """A run that the benchmark trained, which keeps its games in place of its policy."""

    games: Callable[[], list[Record]]
    kind: str


def kind_of(agent: Agent) -> str:
    return next(kind for kind in ("policy", "planner", "player", "text") if getattr(agent, kind) is not None)


class GamesTask:
    """Whole games, from deals or from positions. This loads every agent, so a wrong one is refused before any play."""

    def __init__(
        self,
        games: Sequence[Rules],
        roles: Roles,
        starts: Spans | list[str],
        *,
        loading: Mapping[str, Any],
        seed: int,
        limits: Limits,
        concurrency: int,
        mistakes: bool = False,
    ) -> None:
        """`starts` may be positions as JSON. `loading` has the options of `load_agent`."""
        self.roles, self.loading, self._limits, self._concurrency = roles, loading, limits, concurrency
        self._positions = [start for start in starts if isinstance(start, str)]
        rules = {each.name: each for each in games}
        self.agents = {
            (game, name): dataclasses.replace(load_agent(role.source, rules[game], **loading), name=name)
            for (game, name), role in roles.items()
        }
        described: dict[str, Any] = {name: {"rules": each.to_dict(), "agents": {}} for name, each in rules.items()}
        notes = borrowed_names(games)
        for note in notes:
            warn(note)
        if limits.steps is not None:
            notes.append(f"Each game was cut short after {limits.steps:,} steps.")
        for (game, name), agent in self.agents.items():
            role = roles[game, name]
            described[game]["agents"][name] = labels_of(agent, limits) | {"seed": seed_of_run(seed, role.run)}
            described[game]["agents"][name] |= {"method": role.method} if role.method else {}
            notes += [f"{name} on {game}: {assumption}" for assumption in agent.assumed]
        notes += [note for name, game in described.items() for note in _mixed_methods(name, game["agents"])]
        spans: Any = starts
        where = (
            {"positions": describe_positions(spans)} if self._positions else {"split": split_of(spans), "deals": spans}
        )
        settings = {"seed": seed, "mistakes": mistakes, "versions": versions(), "notes": notes, "games": described}
        self.settings: Settings = json.loads(json.dumps({"format": REPORT_FORMAT, **where, **settings}))

    def can_repeat(self, group: Group) -> bool:
        return self.agents[group].text is None

    def play(self, group: Group, wanted: Wanted, folder: Path, pool: Workers, every: int = 1) -> Iterator[list[Record]]:
        agent, source = self.agents[group], self.roles[group].source
        if isinstance(agent, CountedAgent):
            yield [record | {"agent": agent.name} for place, record in enumerate(agent.games()) if wanted(place)]
            return
        batches = itertools.islice(self._batches(agent, wanted), 0, None, every)
        if agent.text is not None:
            starts = (start for batch in batches for start in batch.starts)
            converse = functools.partial(converse_in, folder, agent, self._limits)
            yield from ([record] for record in several_at_once(converse, starts, self._concurrency))
            return
        sent: Agent | _Reference = agent
        if not isinstance(source, str | os.PathLike | Imported):
            pool = Workers()  # a live object plays in this process
        elif pool.submit and not (pool.is_cluster and agent.training and source not in BUILT_IN_AGENTS):
            # Workers load it for themselves, unless it is a path, which other nodes do not have.
            sent = _Reference(uuid.uuid4().hex, source, agent.rules, agent.name, self.loading, agent.training)
        seed, from_cache = self.settings["games"][group[0]]["agents"][group[1]]["seed"], 0
        for records, cached, failure in pool.map(_play_batch, (sent, seed, self._limits), batches):
            from_cache += cached
            yield records
            if failure:
                raise AgentError(failure)
        if from_cache:
            print(f"Reused {from_cache:,} of the solver's games from its cache, with their times.", file=sys.stderr)

    def _batches(self, agent: Agent, wanted: Wanted) -> Iterator["_Batch"]:
        """One range is cut on multiples of the batch's size, so that separate ranges are cut as their union would be.

        A policy or planner plays its whole batch, since its rows may affect each other.
        """
        one_by_one = agent.player is not None or agent.text is not None
        size = _PLAYER_BATCH if one_by_one else POLICY_BATCH if agent.planner is None else PLANNER_BATCH
        spans = self.settings.get("deals", [])
        offset = spans[0][0] if len(spans) == 1 else 0
        for _, batch in itertools.groupby(enumerate(Numbering(self.settings)), lambda at: (at[0] + offset) // size):
            placed = list(batch)
            if numbers := {number for place, number in placed if wanted(place)}:
                starts = [self._start(number) for _, number in placed if number in numbers or not one_by_one]
                yield _Batch(starts, numbers)

    def _start(self, number: int) -> Start:
        return Start(number, AlreadyRead(json.loads(self._positions[number])) if self._positions else None)


class _Batch(NamedTuple):
    starts: Sequence[Start]
    wanted: Collection[int]  # the numbers of the starts whose games are asked for


@dataclasses.dataclass(frozen=True, eq=False)
class _Reference:
    """How a worker can load an agent."""

    token: str
    source: Any
    rules: Rules
    name: str
    loading: Mapping[str, Any]
    training: Mapping[str, Any]  # of the agent that the report describes

    def load(self) -> Agent:
        if self.token not in _loaded:
            with warnings.catch_warnings(action="ignore"):  # the first process has given them
                agent = load_agent(self.source, self.rules, **self.loading)
            if agent.training != self.training:
                raise SolitaireError(
                    f"the weights of {self.name} changed during the evaluation: let it finish training"
                )
            _loaded.clear()
            _loaded[self.token] = dataclasses.replace(agent, name=self.name)
        return _loaded[self.token]


_loaded: dict[str, Agent] = {}  # in a worker, the latest by its token


def _play_batch(shared: tuple[Agent | _Reference, int, Limits], batch: _Batch) -> tuple[list[Record], int, str | None]:
    """The games, how many of them came from the solver's cache, and any failure that cut the batch short."""
    sent, seed, limits = shared
    agent = sent.load() if isinstance(sent, _Reference) else sent
    if agent.name == SOLVER:
        games = [solver_game(agent, start, seed, limits) for start in batch.starts]
        return [record for record, _ in games], sum(is_cached for _, is_cached in games), None
    records = []
    try:
        for starts in [batch.starts] if agent.player is None else [[start] for start in batch.starts]:
            played = zip(starts, play_games(agent, starts, seed, limits), strict=True)
            records += [record for start, record in played if start.number in batch.wanted]
    except AgentError as error:
        return records, 0, str(error)
    return records, 0, None


def seed_of_run(seed: int, place: int) -> int:
    """A method's first run plays as it would alone, and each other has a seed of its own."""
    return int(np.random.SeedSequence(seed, spawn_key=[place]).generate_state(1)[0]) if place else seed


def describe_positions(positions: Sequence[str]) -> dict[str, Any]:
    return {"count": len(positions), "sha256": hashlib.sha256("".join(positions).encode()).hexdigest()}


def labels_of(agent: Agent, limits: Limits) -> dict[str, Any]:
    simulator, most_bad = Simulator(agent.rules, **limits.env_options_for(agent)), limits.bad_replies_for(agent)
    limit = {"step_limit": simulator.layout.step_limit} | ({"max_bad_replies": most_bad} if most_bad else {})
    labels: dict[str, Any] = {"peeks": agent.peeks, "budget": agent.budget, "made": agent.made}
    if agent.text is not None:
        labels["text"] = {"legal_moves": True, "strict": False, **agent._text_options, **request_of(agent.text)}
        labels["text"] |= {"history": agent._history} if agent._history else {}
    kind = agent.kind if isinstance(agent, CountedAgent) else kind_of(agent)
    optional = {"plans": kind == "planner", "curve": agent._curve, "record": agent._trained}
    labels |= {key: value for key, value in optional.items() if value}
    env_options = limit if kind == "player" else simulator.env_options | limit
    return labels | {"env_options": env_options, "training": agent.training}


def _mixed_methods(game: str, agents: Mapping[str, Any]) -> Iterator[str]:
    """Any folder of runs is taken for one method, though they may differ in more than their seeds."""
    for method, runs in runs_by_method(agents).items():
        if len({agents[run]["training"].get("recipe") for run in runs} - {None}) > 1:
            yield f"The runs of {method} on {game} count as one method, but differ in more than their seeds."


def borrowed_names(games: Iterable[Rules]) -> list[str]:
    """A user's rules under a built-in game's name would pass for that game."""
    return [
        f"The rules of {rules.title} here are not those of the built-in game {name}."
        for rules in games
        for name in dict.fromkeys(map(game_called, (rules.name, rules.title)))
        if name and load_rules(name) != rules
    ]


class PuzzlesTask:
    """A text agent is given each prompt. Any other agent plays on from the position, and its moves are its answer."""

    def __init__(self, asked: Mapping[str, Any], agents: Mapping[str, Any], concurrency: int) -> None:
        """`asked` has the settings that say which puzzles. Any wrong agent is refused at once."""
        self._puzzles, self._concurrency = puzzles_of(asked), concurrency
        self._agents: dict[str, list[Agent]] = {name: [] for name in agents}  # for each game. One text agent serves all
        described: dict[str, Any] = {}
        for name, source in agents.items():
            for rules in dict.fromkeys(puzzle.rules for puzzle in self._puzzles.values()):
                self._agents[name].append(agent := dataclasses.replace(load_agent(source, rules), name=name))
                if agent.text is not None:
                    break
            first = self._agents[name][0]
            playing = {"env_options": first.env_options, "training": first.training}
            described[name] = {"budget": first.budget, "made": first.made}
            described[name] |= playing if first.text is None else {"text": request_of(first.text)}
        settings = {"format": REPORT_FORMAT, **asked, "versions": versions(), "notes": [], "agents": described}
        self.settings: PuzzleSettings = json.loads(json.dumps(settings))

    def can_repeat(self, group: Group) -> bool:
        return self._agents[group[1]][0].text is None

    def play(self, group: Group, wanted: Wanted, folder: Path, pool: Workers, every: int = 1) -> Iterator[list[Record]]:
        agents = self._agents[group[1]]
        numbers = [number for place, number in enumerate(self._puzzles) if wanted(place)]
        if agents[0].text is not None:
            ask_one = functools.partial(self._answer_in_words, agents[0])
            yield from ([answer] for answer in several_at_once(ask_one, numbers, self._concurrency))
            return
        for (game, kind, level), own in itertools.groupby(numbers, lambda number: number[:3]):
            cell = [PuzzleNumber(game, kind, level, number) for number in range(self.settings["count"])]
            agent = next(agent for agent in agents if agent.rules == self._puzzles[cell[0]].rules)
            starts = [Start(number.number, self._puzzles[number].position) for number in cell]
            limits = Limits(steps=1 if kind == "move" else None)
            lines = [
                played["moves"][: limits.steps] for played in play_games(agent, starts, self.settings["seed"], limits)
            ]
            yield [self._answer(agent, number, plain_answer(lines[number.number])) for number in own]

    def _answer_in_words(self, agent: Agent, number: PuzzleNumber, stop: threading.Event) -> Record:
        began, prompt, gave_up = time.perf_counter(), self._puzzles[number].prompt, {}
        try:
            reply = ask(agent, str(number), [{"role": "user", "content": prompt}])
        except GiveUp as reason:
            reply, gave_up = "", {"gave_up": str(reason)}
        said = {"seconds": round(time.perf_counter() - began, 6), "prompt": prompt, "reply": str(reply)}
        return self._answer(agent, number, reply) | said | facts_of(reply) | gave_up

    def _answer(self, agent: Agent, number: PuzzleNumber, reply: str) -> Record:
        judged = judge(self._puzzles[number], reply)._asdict()
        return {"format": LINE_FORMAT, "agent": agent.name, **number._asdict(), **judged}


def puzzles_of(settings: Mapping[str, Any]) -> dict[PuzzleNumber, Puzzle]:
    """In the report's order."""
    listed = functools.cache(functools.partial(listed_puzzles, split=settings["split"], edition=settings["edition"]))
    return {number: listed(*number[:3])[number.number] for number in puzzle_numbers(settings)}


def plain_answer(moves: Sequence[str]) -> str:
    return f"Answer: {', '.join(moves)}"
