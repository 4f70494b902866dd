"""Playing a task's games: a policy's side by side in a vector environment, a player's one by one."""

import contextlib
import functools
import time
import traceback
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from solitaire_agents._evaluation.ledger import SOLVER
from solitaire_agents._evaluation.plan import Cast, Task
from solitaire_agents._evaluation.report_folder import LINE_FORMAT, Record
from solitaire_agents._evaluation.solver_cache import remembered
from solitaire_agents._evaluation.starts import Start
from solitaire_agents._policies.agent import Agent
from solitaire_agents._policies.weighted import WeightedPolicy
from solitaire_env import SolitaireError
from solitaire_env._core.board import Board
from solitaire_env._core.notation import parse_move
from solitaire_env._envs.batch import Batch
from solitaire_env._envs.options import Options, lay_out
from solitaire_env._envs.stepping import TERMINATED, TRUNCATED
from solitaire_env._envs.transcript import transcribe
from solitaire_env._jit.declare import Array
from solitaire_env._plumbing.errors import brief
from solitaire_env._search.hint import peeking_verdict

ENDINGS = ("won", "stuck", "out_of_actions", "out_of_steps")


class AgentError(SolitaireError):
    """An agent raised an exception, or broke its side of the interface."""


class Played(NamedTuple):
    records: list[Record]
    remembered: int  # how many of them came from the solver's cache
    failure: str | None  # what cut the task short


def play_task(cast: Cast, task: Task) -> Played:
    agent = cast.agent(task.rules, task.agent)
    records, from_cache = [], 0
    try:
        if agent.policy is not None:
            played = zip(task.starts, play_policy(agent, task.starts, cast.seed), strict=True)
            records = [record for start, record in played if start.number in task.wanted]
        else:
            for start in task.starts:
                play = functools.partial(play_player, agent, start, cast.seed)
                if task.agent == SOLVER:
                    record, cached = remembered(task.rules, start, cast.solver_positions, play)
                else:
                    record, cached = play(), False
                records.append(record)
                from_cache += cached
    except AgentError as error:
        return Played(records, from_cache, str(error))
    return Played(records, from_cache, None)


def play_player(agent: Agent, start: Start, seed: int) -> Record:
    assert agent.player is not None
    game = start.game(agent.rules)
    moves: list[str] = []
    illegal = 0
    gave_up = False
    verdict = None
    began = time.perf_counter()
    with _blaming(agent, [start]):
        if hasattr(agent.player, "seed"):
            agent.player.seed(_task_seed(seed, start))
    for step in range(lay_out(agent.rules, Options()).step_limit):
        if game.won or not (agent._trusted or game.legal_moves()):
            gave_up = True
            break
        # The guess owes nothing to the deal number, so not even a player that undid the shuffle could peek.
        shown = game if agent._trusted else game.resample(seed << 32 | step)
        with _blaming(agent, [start]):
            move = agent.player.choose(shown)
        game._fair_plan = shown._fair_plan
        verdict = verdict or peeking_verdict(game)
        if move is None:
            gave_up = True
            break
        try:
            game.play(move)
        except SolitaireError:
            illegal += 1
        else:
            moves.append(str(parse_move(move, len(agent.rules.piles))))
    record = _record(agent, start, game._board, moves, gave_up, illegal, time.perf_counter() - began)
    return record | ({"verdict": "won" if game.won else verdict} if agent._trusted and agent.peeks else {})


def play_policy(agent: Agent, starts: Sequence[Start], seed: int) -> list[Record]:
    policy: Any = agent.policy
    began = time.perf_counter()
    batch = Batch(agent.rules, Options.read(agent.env_options), len(starts))
    kind = "deal" if starts[0].position is None else "position"
    results = batch.reset(options={kind: [start.position or start.number for start in starts]})
    first_slots = batch.slots.copy()
    with _blaming(agent, starts):
        if hasattr(policy, "seed"):
            policy.seed(_task_seed(seed, starts[0]))
        if hasattr(policy, "reset"):
            policy.reset(np.arange(len(starts)))

    # Only a policy with memory needs its rows to stay put; any other is spared the games that have ended.
    keeps_rows = hasattr(policy, "reset")
    playing = np.flatnonzero(batch.slots["offered"] > 0)
    history: list[Array] = []
    chances = _chances(policy, starts, seed, batch.layout.step_limit)
    while len(playing):
        shown = np.arange(len(starts)) if keeps_rows else playing
        seen = (batch.shaped(results)[shown], results.masks[shown].astype(bool))
        chosen = _ask(agent, starts, shown, *seen) if chances is None else policy(*seen, chances[shown, len(history)])
        actions = np.full(len(starts), -1, np.int64)
        # An action outside the space is as illegal as a masked one; the engine gets one that nothing offers.
        actions[shown] = np.where((chosen >= 0) & (chosen < batch.action_count), chosen, batch.action_count)
        batch.run_slots(playing, actions, results)
        history.append(actions.astype(np.int16))
        playing = playing[~(results.flags[TERMINATED, playing] | results.flags[TRUNCATED, playing])]

    lines = transcribe(batch, first_slots, np.array(history, np.int16).reshape(-1, len(starts)))
    steps = batch.slots["steps"]
    seconds = (time.perf_counter() - began) * (steps + 1) / (steps + 1).sum()
    out_of_actions = batch.slots["offered"] == 0
    return [
        _record(agent, start, batch.board(index), moves, out_of_actions[index], illegal, seconds[index])
        for index, (start, (moves, illegal)) in enumerate(zip(starts, lines, strict=True))
    ]


def _chances(policy: Any, starts: Sequence[Start], seed: int, steps: int) -> Array | None:
    """Our own sampling policies get each game's random numbers from its own seed, so no other game can change it."""
    if isinstance(policy, WeightedPolicy) and policy.samples:
        return np.array([np.random.default_rng(_task_seed(seed, start)).random(steps) for start in starts])
    return None


def _ask(agent: Agent, starts: Sequence[Start], shown: Array, observations: Array, masks: Array) -> Array:
    policy: Any = agent.policy
    try:
        with _blaming(agent, (starts[index] for index in shown)):
            answer = policy(observations, masks)
            actions = np.asarray(answer.cpu() if hasattr(answer, "cpu") else answer)
            if actions.shape != shown.shape or actions.dtype.kind not in "iu":
                raise TypeError(f"a policy returns a whole number for each of {len(shown)} rows, not {brief(answer)}")
            return actions.astype(np.int64)
    except AgentError:
        if len(shown) > 1 and not hasattr(policy, "reset"):  # find the one deal at fault, if one is
            for row in range(len(shown)):
                _ask(agent, starts, shown[row : row + 1], observations[row : row + 1], masks[row : row + 1])
        raise


@contextlib.contextmanager
def _blaming(agent: Agent, starts: Any) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if agent._trusted:
            raise
        first, *others = starts
        where = f"{'deal' if first.position is None else 'position'} {first.number}"
        where += f" or another of the {len(others) + 1} in its batch, up to {others[-1].number}" if others else ""
        frame = traceback.extract_tb(error.__traceback__)[-1]
        place = "" if frame.filename == __file__ else f" ({Path(frame.filename).name}, line {frame.lineno})"
        raise AgentError(
            f"the agent {agent.name} failed on {agent.rules.name} {where}: {type(error).__name__}: {error}{place}"
        ) from error


def _task_seed(seed: int, start: Start) -> int:
    return int(np.random.SeedSequence([seed, start.number]).generate_state(1)[0])


def ending_of(board: Board, out_of_actions: bool) -> str:
    if board.won:
        return "won"
    return "stuck" if board.stuck else "out_of_actions" if out_of_actions else "out_of_steps"


def _record(
    agent: Agent, start: Start, board: Board, moves: list[str], out_of_actions: bool, illegal: int, seconds: float
) -> Record:
    return {
        "format": LINE_FORMAT,
        "game": agent.rules.name,
        "agent": agent.name,
        **start.keys(),
        "won": board.won,
        "ending": ending_of(board, out_of_actions),
        "home": board.home,
        "illegal": illegal,
        "seconds": round(float(seconds), 6),
        "moves": moves,
    }
