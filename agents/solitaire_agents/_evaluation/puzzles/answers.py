"""Getting agents' answers to puzzles. Each is a line of `answers.jsonl`."""

import itertools
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from solitaire_agents._evaluation.conversations import ask, several_at_once
from solitaire_agents._evaluation.games import play_batch, play_player
from solitaire_agents._evaluation.play.records import Record
from solitaire_agents._evaluation.starts import Start
from solitaire_agents._evaluation.tasks import Limits
from solitaire_agents._policies.agent import Agent, GiveUp
from solitaire_agents._policies.messages import facts_of
from solitaire_env import Puzzle, Rules
from solitaire_env._for_agents import judge, listed_puzzles

ANSWER_FORMAT = 1


class Number(NamedTuple):
    """Which puzzle of a split."""

    game: str
    kind: str
    level: int
    number: int

    @classmethod
    def of(cls, answer: Record) -> "Number":
        return cls(*(answer[key] for key in cls._fields))

    def __str__(self) -> str:
        return f"{self.game}'s {self.kind} puzzle {self.number} of level {self.level}"


def puzzles_of(settings: Mapping[str, Any]) -> dict[Number, Puzzle]:
    """In the report's order."""
    return {
        Number(game, kind, level, number): puzzle
        for game, kind, level in itertools.product(settings["games"], settings["kinds"], settings["levels"])
        for number, puzzle in enumerate(listed_puzzles(game, kind, level, settings["split"], settings["edition"]))
        if number < settings["count"]
    }


def answers_in_words(agent: Agent, wanted: Mapping[Number, Puzzle], concurrency: int) -> Iterator[Record]:
    def answer(number: Number, stop: threading.Event) -> Record:
        began, prompt = time.perf_counter(), wanted[number].prompt
        try:
            reply = ask(agent, str(number), [{"role": "user", "content": prompt}])
        except GiveUp as reason:
            reply, gave_up = "", {"gave_up": str(reason)}
        else:
            gave_up = {}
        said = {"seconds": round(time.perf_counter() - began, 6), "prompt": prompt, "reply": str(reply)}
        return _answer(agent, number, wanted[number], reply) | said | facts_of(reply) | gave_up

    return several_at_once(answer, wanted, concurrency)


def answers_by_play(
    agent_for: Callable[[Rules], Agent], wanted: Mapping[Number, Puzzle], seed: int
) -> Iterator[Record]:
    """Any other agent plays on from the position. Its moves are its line, and its first move is its move."""
    for (_, kind, _), group in itertools.groupby(wanted, lambda number: number[:3]):
        numbers, limits = list(group), Limits(steps=1 if kind == "move" else None)
        agent = agent_for(wanted[numbers[0]].rules)
        starts = [Start(number.number, wanted[number].position) for number in numbers]
        for number, game in zip(numbers, _games(agent, starts, seed, limits), strict=True):
            yield _answer(agent, number, wanted[number], plain_answer(game["moves"][: limits.steps]))


def _games(agent: Agent, starts: Sequence[Start], seed: int, limits: Limits) -> list[Record]:
    if agent.player is None:
        return play_batch(agent, starts, seed, limits)
    return [play_player(agent, start, seed, limits) for start in starts]


def plain_answer(moves: Sequence[str]) -> str:
    return f"Answer: {', '.join(moves)}"


def _answer(agent: Agent, number: Number, puzzle: Puzzle, reply: str) -> Record:
    return {"format": ANSWER_FORMAT, "agent": agent.name, **number._asdict(), **judge(puzzle, reply)._asdict()}
