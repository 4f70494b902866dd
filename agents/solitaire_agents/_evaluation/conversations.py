"""Playing a text agent's games, several at once, since each mostly waits for its model.

While a game is under way, each reply is appended to a journal, from which it can go on.
"""

import dataclasses
import json
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any, TypeVar

from solitaire_agents._evaluation.games import AgentError, Limits, describe_error, record_of
from solitaire_agents._evaluation.log import TRANSCRIPTS, Record, file_name_for
from solitaire_agents._evaluation.starts import Start
from solitaire_agents._policies.agent import Agent, GiveUp, Messages, facts_of, recent_turns, total_tokens
from solitaire_agents._policies.chat_model import ChatModel
from solitaire_agents._stored.migrations import migrated_transcript
from solitaire_agents._stored.schemas import TRANSCRIPT_FORMAT, Turns, checked
from solitaire_env import SolitaireEnv, SolitaireError
from solitaire_env._for_agents import text_in
from solitaire_env._plumbing.files import drop_unfinished_line, read_json, read_json_lines, write_atomically, write_json
from solitaire_env.wrappers import TextPlay

NO_REPLY = "(no reply)"  # stands for an empty message, which some APIs refuse
_JOURNAL = ".unfinished.jsonl"

_Job = TypeVar("_Job")


@dataclasses.dataclass
class Transcript:
    """One game's conversation so far."""

    messages: list[dict[str, str]] = dataclasses.field(default_factory=list)
    replies: list[Any] = dataclasses.field(default_factory=list)  # each one's moves and cost
    gave_up: str | None = None  # the agent's reason
    on_add: Callable[[str], object] = len  # is given each addition, as a line of the journal

    def add(self, messages: list[dict[str, str]], replies: list[Any]) -> None:
        self.messages += messages
        self.replies += replies
        self.on_add(json.dumps({"messages": messages, "replies": replies}))

    def counts(self) -> Record:
        """What its game's line must say."""
        lines = [reply["moves"] for reply in self.replies]
        moves = [move for line in lines for move in line]
        counts = {"moves": moves, "illegal": lines.count([]), "calls": len(lines), **total_tokens(self.replies)}
        return counts | ({"cut_off": cut} if (cut := sum("cut_off" in reply for reply in self.replies)) else {})


def transcript_name(game: str, agent: str, start: Start) -> str:
    """Within the report."""
    return f"{TRANSCRIPTS}/{file_name_for(game, agent)}/{start.number}.json"


def read_transcript(path: Path, game: str, agent: str, start: Start) -> Transcript:
    """From a finished game's file, or a journal."""
    first, *additions = [line for _, line in read_json_lines(path)] if path.suffix == ".jsonl" else [read_json(path)]
    stored: Any = checked(Turns, migrated_transcript(first, path), path)
    if not stored.items() >= {"game": game, "agent": agent, **start.keys()}.items():
        raise SolitaireError(f"{path} is the transcript of another game")
    transcript = Transcript(stored["messages"], stored["replies"], stored.get("gave_up"))
    for addition in additions:
        transcript.add(checked(Turns, addition, path)["messages"], addition["replies"])
    if len(transcript.messages) // 2 != len(transcript.replies):
        raise SolitaireError(f"{path} does not have a message for each reply")
    return transcript


def converse_in(report: Path, agent: Agent, limits: Limits, start: Start, stop: threading.Event) -> Record:
    """As `converse`, going on from whatever was said before, and keeping the transcript in the report."""
    game = (agent.rules.name, agent.name, start)
    path = report / transcript_name(*game)
    journal = path.with_suffix(_JOURNAL)
    path.parent.mkdir(parents=True, exist_ok=True)
    drop_unfinished_line(journal)
    transcript = next((read_transcript(each, *game) for each in (path, journal) if each.exists()), Transcript())

    def whole() -> Record:
        said = {"messages": transcript.messages, "replies": transcript.replies, "gave_up": transcript.gave_up}
        return {"format": TRANSCRIPT_FORMAT, "game": agent.rules.name, "agent": agent.name, **start.keys(), **said}

    # A new file, since a thread of an interrupted evaluation may yet add a late reply to the old one.
    write_atomically(journal, json.dumps(whole()) + "\n")
    with journal.open("a", encoding="utf-8") as file:
        transcript.on_add = lambda line: print(line, file=file, flush=True)
        record = converse(agent, start, limits, transcript, stop)
    write_json(path, whole())
    journal.unlink(missing_ok=True)
    return record | {"transcript": transcript_name(*game)}


def converse(agent: Agent, start: Start, limits: Limits, transcript: Transcript, stop: threading.Event) -> Record:
    """Play a game on from the transcript's last reply. This raises KeyboardInterrupt once `stop` is set."""
    most_bad = limits.bad_replies_for(agent)
    inner = SolitaireEnv(agent.rules, **limits.env_options_for(agent))
    env = TextPlay(inner, max_bad_replies=most_bad or 1, **agent._text_options)
    prompt, info = env.reset(options=start.reset_options())
    terminated = inner.ended
    if not transcript.messages:
        transcript.add([{"role": "user", "content": prompt}], [])
    for earlier in transcript.replies:
        _, _, terminated, _, info = env.step(_plain_reply(inner, earlier["moves"]))
        if info["moves"] != earlier["moves"]:
            raise SolitaireError(f"the transcript of {agent.name}'s game {start.number} does not replay: delete it")
    while not terminated and transcript.gave_up is None and len(transcript.replies) < inner.layout.step_limit:
        if stop.is_set():
            raise KeyboardInterrupt
        began = time.perf_counter()
        try:
            reply = ask(agent, f"{agent.rules.name} {start}", transcript.messages)
        except GiveUp as reason:
            transcript.gave_up = str(reason)
            break
        cost = {"seconds": round(time.perf_counter() - began, 6), **facts_of(reply)}
        prompt, _, terminated, _, info = env.step(reply)
        said = {"role": "assistant", "content": str(reply) if reply.strip() else NO_REPLY}
        transcript.add([said, {"role": "user", "content": prompt}], [{"moves": info["moves"], **cost}])
    gave_up, seconds = transcript.gave_up is not None, sum(reply["seconds"] for reply in transcript.replies)
    record = record_of(agent, start, inner.game, [], terminated or gave_up, 0, seconds) | transcript.counts()
    if gave_up or info["bad_replies"] == most_bad:
        record["stopped_by"] = "giving_up" if gave_up else "bad_replies"
    return record


def ask(agent: Agent, where: str, messages: Messages) -> str:
    """A text agent's reply. Of its exceptions, only `GiveUp` passes as it is."""
    assert agent.text is not None
    is_ours = isinstance(agent.text, ChatModel)  # which keeps to its history itself, and explains its own failures
    try:
        reply = agent.text.reply(recent_turns(messages, None if is_ours else agent._history))
    except GiveUp:
        raise
    except Exception as error:
        advice = "To end only this game, have it raise solitaire_agents.GiveUp"
        cause = error if is_ours and isinstance(error, SolitaireError) else f"{describe_error(error)}. {advice}"
        raise AgentError(f"the agent {agent.name} failed on {where}: {cause}") from error
    try:
        return text_in(reply)
    except SolitaireError as error:
        raise AgentError(f"the agent {agent.name} failed on {where}: {error}") from None


def _plain_reply(env: SolitaireEnv, moves: list[str]) -> str:
    """One that plays these moves. The agent's words are not read again: another release may read them otherwise."""
    if env.env_options["actions"] == "moves":
        return f"Move: {moves[0]}" if moves else ""
    choices = [env.moves_of(action) for action in env.action_masks().nonzero()[0].tolist()]
    return f"Move: {choices.index(moves) + 1}" if moves in choices else ""


def several_at_once(
    play: Callable[[_Job, threading.Event], Record], starts: Iterable[_Job], at_once: int
) -> Iterator[Record]:
    """Each game or puzzle as soon as it ends. After an error no more begin, but those under way are finished first."""
    waiting, stop = iter(starts), threading.Event()
    running: set[Future[Record]] = set()
    failure: BaseException | None = None
    pool = ThreadPoolExecutor(at_once)
    try:
        while True:
            while failure is None and len(running) < at_once and (start := next(waiting, None)) is not None:
                running.add(pool.submit(play, start, stop))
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
