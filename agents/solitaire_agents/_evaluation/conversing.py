"""Playing a text agent's games, several at once, since each mostly waits for its model."""

import hashlib
import re
import threading
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import NamedTuple

from solitaire_agents._evaluation.plan import Limits
from solitaire_agents._evaluation.playing import blaming, record_of
from solitaire_agents._evaluation.report_folder import TRANSCRIPTS, Record
from solitaire_agents._evaluation.starts import Start
from solitaire_agents._policies.agent import Agent
from solitaire_env import SolitaireEnv
from solitaire_env._plumbing.errors import brief
from solitaire_env.wrappers import TextPlay

TRANSCRIPT_FORMAT = 1


class Conversation(NamedTuple):
    record: Record
    transcript: Record  # for the file that the record names


def converse(agent: Agent, start: Start, limits: Limits, stop: threading.Event | None = None) -> Conversation:
    assert agent.text is not None
    limits = limits.for_agent(agent)
    table = SolitaireEnv(agent.rules, **limits.env_options_for(agent))
    env = TextPlay(table, getattr(agent.text, "legal_moves", True), limits.bad_replies or 1)
    prompt, info = env.reset(options=start.reset_options())
    messages, moves, illegal, seconds = [{"role": "user", "content": prompt}], list[str](), 0, 0.0
    terminated, calls = table.ended, 0
    while not (terminated or calls == table.layout.step_limit or (stop and stop.is_set())):
        began = time.perf_counter()
        with blaming(agent, [start]):
            reply = agent.text.reply([dict(message) for message in messages])
            if not isinstance(reply, str):
                raise TypeError(f"a text agent's reply is a string, not {brief(reply)}")
        seconds, calls = seconds + time.perf_counter() - began, calls + 1
        prompt, _, terminated, _, info = env.step(reply)
        messages += [{"role": "assistant", "content": reply}, {"role": "user", "content": prompt}]
        moves, illegal = moves + info["moves"], illegal + info["illegal"]
    record = record_of(agent, start, table.game, moves, terminated, illegal, seconds)
    record |= {"calls": calls, "transcript": _transcript_name(agent, start)}
    record |= {"stopped_by": "bad_replies"} if info["bad_replies"] == limits.bad_replies else {}
    named = {"format": TRANSCRIPT_FORMAT, "game": agent.rules.name, "agent": agent.name, **start.keys()}
    return Conversation(record, {**named, "messages": messages})


def _transcript_name(agent: Agent, start: Start) -> str:
    """Users' names may hold anything, and may differ only in what a file's name cannot."""
    names = f"{agent.rules.name}-{agent.name}"
    digest = hashlib.sha256(ascii((agent.rules.name, agent.name)).encode()).hexdigest()[:8]
    return f"{TRANSCRIPTS}/{re.sub('[^A-Za-z0-9-]', '_', names)[:60]}-{digest}/{start.number}.json"


def converse_all(agent: Agent, starts: Iterable[Start], limits: Limits, at_once: int) -> Iterator[Conversation]:
    """Each game as soon as it ends. After an error no more begin, but those under way are finished first."""
    waiting, stop = iter(starts), threading.Event()
    running: set[Future[Conversation]] = set()
    failure: BaseException | None = None
    pool = ThreadPoolExecutor(at_once)
    try:
        while True:
            while failure is None and len(running) < at_once and (start := next(waiting, None)) is not None:
                running.add(pool.submit(converse, agent, start, limits, stop))
            if not running:
                break
            ended, running = wait(running, return_when=FIRST_COMPLETED)
            for game in ended:
                if game.exception() is None:
                    yield game.result()
                failure = failure or game.exception()
    finally:
        stop.set()
        pool.shutdown(wait=False)
    if failure is not None:
        raise failure
