"""Playing games into lines of the log: a policy's or a planner's side by side in a simulator, a player's one by one."""

import contextlib
import functools
import hashlib
import json
import time
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numba.core.event
import numpy as np

import solitaire_env
from solitaire_agents._evaluation.log import Record
from solitaire_agents._evaluation.starts import Start
from solitaire_agents._policies.agent import Agent
from solitaire_agents._policies.baselines import HintPlayer, WeightedPolicy
from solitaire_agents._policies.episodes import play_out
from solitaire_agents._stored.schemas import LINE_FORMAT
from solitaire_env import VALIDATION_DEALS, Game, Rules, Simulator, SolitaireError
from solitaire_env._for_agents import forget_plans
from solitaire_env._plumbing import meter
from solitaire_env._plumbing.arrays import Array
from solitaire_env._plumbing.errors import brief
from solitaire_env._plumbing.files import cache_folder, write_atomically

SOLVER = "solver"  # the agent that others are compared with
ENDINGS = ("won", "stuck", "out_of_actions", "out_of_steps")
POLICY_BATCH, PLANNER_BATCH = 256, 128  # games that each plays side by side
_BAD_REPLIES = 3  # for a text agent, unless told
_CHANCES_AT_ONCE = 512  # random numbers for each game


class AgentError(SolitaireError):
    """An agent raised an exception, or broke its side of the interface."""


class Limits(NamedTuple):
    """Where a game is cut short. None leaves that to the game's own step limit."""

    steps: int | None = None
    bad_replies: int | None = None  # or illegal actions, in a row

    def env_options_for(self, agent: Agent) -> dict[str, Any]:
        return agent.env_options | ({} if self.steps is None else {"step_limit": self.steps})

    def bad_replies_for(self, agent: Agent) -> int | None:
        return self.bad_replies or (None if agent.text is None else _BAD_REPLIES)


def ending_of(game: Game, out_of_actions: bool) -> str:
    if game.won:
        return "won"
    with meter.uncounted():  # this look at the cards is the evaluator's, and not the agent's
        return "stuck" if game.stuck else "out_of_actions" if out_of_actions else "out_of_steps"


def record_of(
    agent: Agent, start: Start, game: Game, moves: list[str], out_of_actions: bool, illegal: int, seconds: float
) -> Record:
    return {
        "format": LINE_FORMAT,
        "game": agent.rules.name,
        "agent": agent.name,
        **start.keys(),
        "won": game.won,
        "ending": ending_of(game, out_of_actions),
        "home": game.home,
        "illegal": int(illegal),
        "seconds": round(float(seconds), 6),
        "moves": moves,
    }


def play_games(agent: Agent, starts: Sequence[Start], seed: int, limits: Limits) -> list[Record]:
    """For any but a text agent."""
    if agent.player is None:
        return _play_batch(agent, starts, seed, limits)
    return [play_player(agent, start, seed, limits) for start in starts]


def solver_game(solver: Agent, start: Start, seed: int, limits: Limits) -> tuple[Record, bool]:
    """The game, and whether it came from the user's cache, so that each deal is solved once for all their reports."""
    meter.refuse_help("the solver")
    question = json.dumps([_solver_digest(), solver.rules.to_dict(), start.keys(), solver.budget, limits])
    path = cache_folder() / "solver" / f"{hashlib.sha256(question.encode()).hexdigest()[:32]}.json"
    with contextlib.suppress(OSError, ValueError):
        return json.loads(path.read_bytes()), True
    record = play_player(solver, start, seed, limits)
    with contextlib.suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, json.dumps(record))
    return record, False


@functools.cache
def _solver_digest() -> str:
    """Any change to the code or the shipped nets may change what the solver finds."""
    package = Path(solitaire_env.__file__).parent
    files = sorted([*package.rglob("*.py"), *package.rglob("*.safetensors"), Path(__file__)])
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()


def play_player(agent: Agent, start: Start, seed: int, limits: Limits) -> Record:
    player, game = agent.player, start.game(agent.rules)
    assert player is not None
    forget_plans()
    moves: list[str] = []
    illegal, in_a_row, gave_up, counted = 0, 0, False, Simulator.total_steps
    with _stopwatch() as seconds:
        with _blaming(agent, [start]):
            if hasattr(player, "seed"):
                player.seed(_task_seed(seed, start))
        verdict = player.verdict(game) if isinstance(player, HintPlayer) and player.peek else None
        for step in range(limits.steps or _step_limit(agent.rules)):
            if game.won or not (agent._trusted or game.legal_moves()):
                gave_up = True
                break
            # The guess owes nothing to the deal number, so not even a player that undid the shuffle could peek.
            shown = game if agent._trusted else game.resample(seed << 32 | step)
            with _blaming(agent, [start]):
                move = player.choose(shown)
            if move is None:
                gave_up = True
                break
            try:
                moves.append(game.play(move))
                in_a_row = 0
            except SolitaireError:
                illegal, in_a_row = illegal + 1, in_a_row + 1
            if gave_up := in_a_row == limits.bad_replies:
                break
    record = record_of(agent, start, game, moves, gave_up, illegal, seconds())
    record |= {"stopped_by": "bad_replies"} if in_a_row == limits.bad_replies else {}
    verdict = "unknown" if verdict == "won" and not game.won else verdict  # its line was cut short
    record |= {"simulator_steps": taken} if (taken := Simulator.total_steps - counted) else {}
    return record | ({"verdict": "won" if game.won else verdict} if verdict and agent._trusted else {})


@functools.lru_cache(maxsize=32)
def _step_limit(rules: Rules) -> int:
    return Simulator(rules).layout.step_limit


def _play_batch(agent: Agent, starts: Sequence[Start], seed: int, limits: Limits) -> list[Record]:
    with _stopwatch() as seconds:
        simulator = Simulator(agent.rules, **limits.env_options_for(agent))
        validating = all(start.position is None and start.number in VALIDATION_DEALS for start in starts)
        with meter.uncounted(validating):
            first_states = simulator.start([start.position or start.number for start in starts])
        asker = _Asker(agent, starts, seed, simulator, first_states)
        episodes = play_out(simulator, first_states, asker.choose, limits.bad_replies, validating=validating)
        lines = simulator.moves_of(first_states, episodes.actions)
    last_states, illegal = episodes.last_states, episodes.steps - (episodes.actions >= 0).sum(axis=1)
    # A mask with no legal action allows a placeholder, which stands for no move.
    next_moves = simulator.moves_of(last_states, simulator.masks(last_states).argmax(axis=1))
    shares = seconds() * (episodes.steps + 1) / (episodes.steps + 1).sum()
    records = []
    for n, start in enumerate(starts):
        stopped, simulated = bool(episodes.stopped[n]), int(asker.simulator_steps[n])
        game = simulator.game(last_states[n])
        records.append(record_of(agent, start, game, lines[n], stopped or not next_moves[n], illegal[n], shares[n]))
        records[-1] |= {"simulator_steps": simulated} if agent.planner is not None or simulated else {}
        records[-1] |= {"stopped_by": "bad_replies"} if stopped else {}
    return records


class _Asker:
    """Puts a batch's questions to a policy or a planner."""

    def __init__(self, agent: Agent, starts: Sequence[Start], seed: int, simulator: Simulator, states: Array) -> None:
        self._agent, self._starts, self._seed, self._simulator = agent, starts, seed, simulator
        chooser: Any = agent.policy if agent.planner is None else agent.planner
        self._chooser = chooser
        # Only an agent with memory needs its rows to stay put; any other is spared the games that have ended.
        self._every_state = states.copy() if hasattr(self._chooser, "reset") else None
        self.simulator_steps = np.zeros(len(starts), np.int64)
        with _blaming(agent, starts):
            if hasattr(self._chooser, "seed"):
                self._chooser.seed(_task_seed(seed, starts[0]))
            if hasattr(self._chooser, "reset"):
                self._chooser.reset(np.arange(len(starts)))
        # Our own sampling policies get each game's random numbers from its own seed, so no other game can change it.
        samples = isinstance(self._chooser, WeightedPolicy) and self._chooser.samples
        self._generators = [np.random.default_rng(_task_seed(seed, start)) for start in starts if samples]
        self._chances = np.empty((len(self._generators), _CHANCES_AT_ONCE))

    def choose(self, games: Array, states: Array, masks: Array, step: int) -> Array:
        if self._generators:
            for game in games if step % _CHANCES_AT_ONCE == 0 else ():
                self._generators[game].random(out=self._chances[game])
            return self._chooser(self._simulator.observe(states), masks, self._chances[games, step % _CHANCES_AT_ONCE])
        counted = Simulator.total_steps  # which also counts any simulator that a planner makes for itself
        if self._every_state is None:
            actions = self._ask(games, states, masks.copy(), step)
        else:
            self._every_state[games] = states
            every_mask = self._simulator.masks(self._every_state)
            actions = self._ask(np.arange(len(self._starts)), self._every_state, every_mask, step)[games]
        if taken := Simulator.total_steps - counted:
            self.simulator_steps[games] += taken // len(games) + (np.arange(len(games)) < taken % len(games))
        return actions

    def _ask(self, games: Array, states: Array, masks: Array, step: int) -> Array:
        simulator = self._simulator
        if self._agent.planner is None:
            question = functools.partial(self._chooser, simulator.observe(states), masks)
        else:
            # The guess owes nothing to the deal number or the row, so not even undoing the shuffle would be a peek.
            seeds = simulator.keys(states) ^ _task_seed(self._seed, Start(step))
            question = functools.partial(self._chooser.plan, simulator.resample(states, seeds), simulator)
        try:
            with _blaming(self._agent, (self._starts[game] for game in games)):
                answer = question()
                actions = np.asarray(answer.cpu() if hasattr(answer, "cpu") else answer)
                if actions.shape != games.shape or actions.dtype.kind not in "iu":
                    kind = "policy" if self._agent.planner is None else "planner"
                    raise TypeError(f"a {kind} returns a whole number for each of {len(games)} rows: {brief(answer)}")
                return actions.astype(np.int64)
        except AgentError:
            if len(games) > 1 and self._every_state is None:  # find the one deal at fault, if one is
                for row in range(len(games)):
                    self._ask(games[row : row + 1], states[row : row + 1], masks[row : row + 1], step)
            raise


@contextlib.contextmanager
def _stopwatch() -> Iterator[Callable[[], float]]:
    """Yields what to call afterwards for the seconds that passed, without any that went on compiling kernels."""
    spans = [-time.perf_counter()]
    with numba.core.event.install_timer("numba:compiler_lock", lambda seconds: spans.append(-seconds)):
        yield lambda: max(0.0, sum(spans))
    spans.append(time.perf_counter())


@contextlib.contextmanager
def _blaming(agent: Agent, starts: Iterable[Start]) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if agent._trusted:
            raise
        first, *others = starts
        where = f"{agent.rules.name} {first}"
        where += f" or another of the {len(others) + 1} in its batch, up to {others[-1].number}" if others else ""
        raise AgentError(f"the agent {agent.name} failed on {where}: {describe_error(error)}") from error


def describe_error(error: Exception) -> str:
    frame = traceback.extract_tb(error.__traceback__)[-1]
    place = "" if frame.filename == __file__ else f" ({Path(frame.filename).name}, line {frame.lineno})"
    return f"{type(error).__name__}: {error}{place}"


def _task_seed(seed: int, start: Start) -> int:
    return int(np.random.SeedSequence([seed, start.number]).generate_state(1)[0])
