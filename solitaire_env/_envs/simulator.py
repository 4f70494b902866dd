"""`Simulator`: the environments' kernels, on states that the caller holds."""

import threading
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, NamedTuple

import gymnasium
import numpy as np

from solitaire_env._core.counting import check_deals_played, count_steps
from solitaire_env._core.deals import check_deal
from solitaire_env._core.layout import Layout
from solitaire_env._core.moves import MAX_MOVES, text_of
from solitaire_env._core.rules import Rules, RulesSource, load_rules
from solitaire_env._core.state import SPELLING
from solitaire_env._envs import simulator_kernels
from solitaire_env._envs.blueprint import (
    LISTS,
    ActionSpace,
    Blueprint,
    Observation,
    OnIllegal,
    Options,
    Reward,
    checked_actions,
    random_streams,
    suggests_options,
)
from solitaire_env._envs.episode import NO_DEAL, NO_STREAM
from solitaire_env._game.game import Game, board_of
from solitaire_env._game.position import board_from
from solitaire_env._plumbing import meter
from solitaire_env._plumbing.arrays import Array
from solitaire_env._plumbing.errors import SolitaireError, brief, check_length
from solitaire_env._seam.board import Board
from solitaire_env._search.move_values import rate_moves
from solitaire_env._search.net import ValueNet

_USUAL_OFFERS = 8  # for each state, to begin with
_COUNTING = threading.Lock()


class Successors(NamedTuple):
    """The M children of some states: a row for each legal action, by parent and then by action.

    Attributes:
        parents: int64 (M,). The index of each child's parent.
        actions: int64 (M,). The action that leads to it.
        states: (M,). The children themselves.
        rewards: float64 (M,). What the action earns.
        revealed: bool (M,). Whether it showed a card that the parent had not seen. A search that goes past such a
            child peeks, unless the parent was resampled.
    """

    parents: Array
    actions: Array
    states: Array
    rewards: Array
    revealed: Array


class PackedObservations(NamedTuple):
    """The observations of N states, with only the M rows of their legal actions, by state and then action.

    Attributes:
        summaries: Each observation with its actions' rows cut out: int8 (N, length) for "actions", and int16
            (N, rows, columns) for "tokens".
        rows: (M, columns). The rows of the legal actions, whose columns `layout.observation` names.
        parents: int64 (M,). The index of each row's state.
        actions: int64 (M,). Each row's action.
    """

    summaries: Array
    rows: Array
    parents: Array
    actions: Array


class _Offers(NamedTuple):
    checksums: Array  # of the states that these are for
    offers: Array
    ends: Array
    counts: Array


class Simulator:
    """Plays many games at once and keeps none of them, for search and for learners that manage their own games.

    States are an opaque 1-D array, which can be indexed, sliced, repeated and concatenated as any other. They are the
    same as a vector environment's `get_state` and `set_state` use. No call changes its input. States hold the unseen
    cards, so a fair search calls `resample` first.

    Below, N is the number of states given. Simulators that differ only in `observation`, `peek`, `reward` or `illegal`
    accept each other's states. Every method raises `SolitaireError` for any other state, or one whose bytes were
    edited.

    Args:
        rules: A game's name, the path of its rules file, or its `Rules`.
        actions: "moves", where each action is one move, or "progress", which leaves mere rearranging to the engine.
        repeats: Whether a move may recreate one of the last 16 positions.
        observation: "features", "cards", "actions" or "tokens". `layout` describes each field.
        peek: Whether observations show hidden cards.
        reward: "shaped", "cards" or "win".
        illegal: Whether `step` counts an illegal action as a step that moves nothing, or raises.
        step_limit: The steps after which an episode ends; by default, enough for any sensible win.

    Attributes:
        rules: The game's `Rules`.
        layout: What its observations and actions mean.
        observation_space: Of one state's observation.
        action_space: Of one state's action.
        total_steps: On the class: the `steps` of every simulator in this process, together.
    """

    total_steps: ClassVar[int] = 0

    @suggests_options
    def __init__(
        self,
        rules: RulesSource,
        *,
        actions: ActionSpace = "moves",
        repeats: bool = False,
        observation: Observation = "features",
        peek: bool = False,
        reward: Reward = "shaped",
        illegal: OnIllegal = "ignore",
        step_limit: int | None = None,
    ) -> None:
        options = Options(actions, repeats, observation, peek, reward, illegal, step_limit)
        self._blueprint = blueprint = Blueprint(load_rules(rules), options)
        self.rules: Rules = blueprint.rules
        self.layout: Layout = blueprint.layout
        self.observation_space: gymnasium.spaces.Box = blueprint.observation_space
        self.action_space: gymnasium.spaces.Discrete[np.int64] = gymnasium.spaces.Discrete(blueprint.action_count)
        self._steps = 0
        self._bind()

    def _bind(self) -> None:
        self._setup = self._blueprint.new_setup()
        self._kernels = simulator_kernels.space_kernels(self._blueprint.options.actions)
        none = np.empty(0, np.int64)
        self._latest = _Offers(none, none, np.zeros(1, np.int64), none)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_setup": None, "_kernels": None, "_latest": None}

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        vars(self).update(attributes)
        self._bind()

    @property
    def env_options(self) -> dict[str, Any]:
        """The options that an agent trained here must play with."""
        return self._blueprint.options.for_agents()

    @property
    def steps(self) -> int:
        """Transitions made so far: one for each row that `step` or `successors` has returned."""
        return self._steps

    def start(self, starts: Iterable[int | Mapping[str, Any] | str | Game]) -> Array:
        """States of shape (N,) for N deal numbers, positions or `Game`s, in any mix. A wrong one raises."""
        if isinstance(starts, str | Mapping) or not isinstance(starts, Iterable):
            raise SolitaireError(f"start takes a list of deal numbers or positions, such as [7], not {brief(starts)}")
        if isinstance(starts, np.ndarray) and starts.ndim == 1 and starts.dtype.kind in "iu" and len(starts):
            for extreme in (starts.min(), starts.max()):
                check_deal(extreme)
            episodes = self._blueprint.new_episodes(len(starts))
            episodes["deal"] = starts
        else:
            listed = check_length("start", starts)
            episodes = self._blueprint.new_episodes(len(listed))
            episodes["deal"] = [NO_DEAL if isinstance(one, Mapping | str | Game) else check_deal(one) for one in listed]
            for index in np.flatnonzero(episodes["deal"] == NO_DEAL):
                episodes["state"][index] = self._board_for(listed[index]).state[0]
        check_deals_played(episodes["deal"])
        simulator_kernels.deal_all(self._setup, episodes)
        return self._blueprint.as_states(episodes)

    def _board_for(self, start: Any) -> Board:
        if isinstance(start, Game) and start.rules != self.rules:
            raise SolitaireError(f"a game of {start.rules.name} cannot start in a simulator of {self.rules.name}")
        use = "a simulator"
        return board_of(start, use) if isinstance(start, Game) else board_from(self.rules, start, use)

    def observe(self, states: Array) -> Array:
        """What an environment would show: shape (N, *observation_space.shape)."""
        episodes, (_, offers, ends, _) = self._with_offers(states)
        space, blueprint = self.observation_space, self._blueprint
        if blueprint.options.peek:
            meter.note_peek()
        out = np.empty((len(episodes), blueprint.observation_size), space.dtype)
        mask = np.empty(blueprint.action_count, np.int8)
        simulator_kernels.observer(blueprint.options.observation)(self._setup, episodes, offers, ends, mask, out)
        return out.reshape(len(episodes), *space.shape)

    def observe_packed(self, states: Array) -> PackedObservations:
        """The "actions" or "tokens" observation, without the rows of illegal actions. Any other observation raises."""
        blueprint, space = self._blueprint, self.observation_space
        rows_size = blueprint.action_rows.stop - blueprint.action_rows.start
        if rows_size == 0:
            raise SolitaireError('only observation="actions" and observation="tokens" can be packed')
        if blueprint.options.peek:
            meter.note_peek()
        episodes, listed = self._with_offers(states)
        summaries: Array = np.zeros((len(episodes), blueprint.observation_size - rows_size), space.dtype)
        rows = np.zeros((len(listed.offers), rows_size // blueprint.action_count), space.dtype)
        pack = simulator_kernels.packer(blueprint.options.observation)
        pack(self._setup, episodes, listed.offers, listed.ends, summaries, rows.ravel())
        if len(space.shape) == 2:
            summaries = summaries.reshape(len(episodes), space.shape[0] - blueprint.action_count, space.shape[1])
        return PackedObservations(
            summaries, rows, np.repeat(np.arange(len(episodes)), listed.counts), listed.offers >> 32
        )

    def masks(self, states: Array) -> Array:
        """The legal actions: bool (N, action_space.n). A state with none allows action 0, as a placeholder."""
        episodes, (_, offers, ends, _) = self._with_offers(states)
        masks = np.empty((len(episodes), self._blueprint.action_count), np.int8)
        simulator_kernels.write_masks(offers, ends, masks)
        return masks.view(bool)

    def ended(self, states: Array) -> Array:
        """Whether each episode is won, has no legal action or has reached the step limit: bool (N,)."""
        episodes, listed = self._with_offers(states)
        return (listed.counts == 0) | (episodes["steps"] >= self.layout.step_limit)

    def truncated(self, states: Array) -> Array:
        """Whether each episode has ended only because of the step limit, and so could have gone on: bool (N,)."""
        episodes, listed = self._with_offers(states)
        return (listed.counts > 0) & (episodes["steps"] >= self.layout.step_limit)

    def won(self, states: Array) -> Array:
        """Whether each game is won: bool (N,)."""
        return self.home(states) == self.rules.goal

    def home(self, states: Array) -> Array:
        """The cards that have gone home: int64 (N,)."""
        return self._episodes(states)["state"]["home"].astype(np.int64)

    def keys(self, states: Array) -> Array:
        """Hashes that are equal where a fair player cannot tell two positions apart: int64 (N,).

        They read no unseen card, so they are safe as seeds for `resample`. They ignore how a position was reached,
        which can change its mask, so a transposition table needs `transposition_keys` instead.
        """
        return self._keys(states, of_future=False)

    def transposition_keys(self, states: Array) -> Array:
        """Hashes that are equal only where every line of actions has the same results: int64 (N,).

        They cover the position, the recent positions that are masked, and the count of steps. They cover the unseen
        cards too, so a fair search takes them only of resampled states.
        """
        return self._keys(states, of_future=True)

    def _keys(self, states: Array, *, of_future: bool) -> Array:
        episodes = self._episodes(states)
        keys = np.empty(len(episodes), np.int64)
        simulator_kernels.write_keys(self._setup, episodes, of_future, keys)
        return keys

    def step(self, states: Array, actions: Array) -> tuple[Array, Array]:
        """Take an action in each state. A state with no legal action stays as it is.

        Args:
            states: Shape (N,).
            actions: Whole numbers, of shape (N,).

        Returns:
            The states after, of shape (N,), and the rewards, float64 (N,).

        Raises:
            SolitaireError: For an action outside the space, or with `illegal="raise"`, one that the mask rules out.
        """
        episodes, listed = self._with_offers(states)
        chosen = checked_actions(actions, len(episodes), self._blueprint.action_count)
        if self._blueprint.options.illegal == "raise":
            for index in np.flatnonzero(~self.masks(states)[np.arange(len(episodes)), chosen])[:1]:
                board = self._board(episodes, index)
                raise self._blueprint.illegal_action(chosen[index], f" in state {index}", board, listed.counts[index])
        self._count(len(episodes), episodes)
        after, rewards = self._blueprint.copy_of(episodes), np.zeros(len(episodes))
        self._kernels.step(self._setup, after, listed.offers, listed.ends, chosen, rewards)
        return self._blueprint.as_states(after), rewards

    def successors(self, states: Array) -> Successors:
        """Every legal action's result, for each state that has not ended."""
        episodes, listed = self._with_offers(states)
        parents, offers = np.repeat(np.arange(len(episodes)), listed.counts), listed.offers
        if (out_of_steps := episodes["steps"] >= self.layout.step_limit).any():
            parents, offers = parents[~out_of_steps[parents]], offers[~out_of_steps[parents]]
        self._count(len(parents), episodes)
        children = np.empty(len(parents), self._blueprint.episode_dtype)
        rewards, revealed = np.empty(len(parents)), np.empty(len(parents), bool)
        self._kernels.expand(self._setup, episodes, parents, offers, children, rewards, revealed)
        return Successors(parents, offers >> 32, self._blueprint.as_states(children), rewards, revealed)

    def resample(self, states: Array, seed: int | Array | None = None) -> Array:
        """Shuffle each state's unseen cards among their places. The result owes nothing to where they lay.

        Args:
            states: Shape (N,).
            seed: One number, which gives each state a different shuffle, or None for a random one. Or N whole numbers
                of 64 bits, such as `keys`: states with the same unseen cards and seed then get the same shuffle.

        Returns:
            States of shape (N,), with no deal number.
        """
        episodes = self._blueprint.copy_of(self._episodes(states))
        if isinstance(seed, LISTS):
            seeds = np.asarray(seed)
            if seeds.shape != episodes.shape or (seeds.dtype.kind not in "iu" and len(episodes)):
                raise SolitaireError(
                    f"resample needs one seed, or one for each of {len(episodes)} states: {brief(seed)}"
                )
            seeds = ~seeds.astype(np.int64)  # so that small seeds don't repeat the shuffles of small deal numbers
        else:
            seeds = random_streams(seed, len(episodes))
        simulator_kernels.resample_all(self._setup, episodes, seeds)
        episodes["stream"], episodes["deals_picked"] = NO_STREAM, 0  # these would give the deal away
        return self._blueprint.as_states(episodes)

    def game(self, state: Any) -> Game:
        """One state, such as `states[0]`, as a `Game` of its own."""
        episodes = self._episodes(state)
        if len(episodes) != 1:
            raise SolitaireError(f"game takes one state, such as states[0], not {len(episodes)}")
        return Game._of(self._board(episodes, 0), None if episodes["deal"][0] == NO_DEAL else int(episodes["deal"][0]))

    def moves_of(self, states: Array, actions: Array) -> list[list[str]]:
        """The moves that actions stand for.

        Args:
            states: Shape (N,).
            actions: Shape (N,), or (N, T) for T actions in turn from each state. Illegal ones and -1 give no move.

        Returns:
            A list of moves for each state.
        """
        episodes, lines = self._episodes(states), np.asarray(actions)
        if lines.ndim not in (1, 2) or len(lines) != len(episodes) or (lines.dtype.kind not in "iu" and lines.size):
            raise SolitaireError(f"moves_of needs whole-number actions for each of {len(episodes)} states")
        lines = np.array(lines[:, None] if lines.ndim == 1 else lines, np.int64, order="C")
        offers = np.empty(MAX_MOVES, np.int64)
        written = np.empty(lines.shape[1] * SPELLING["moves"].shape[0], np.int32)  # only pages written take memory
        counts = (self._kernels.transcribe(self._setup, episodes, *each, offers, written) for each in enumerate(lines))
        return [list(map(text_of, written[:count].tolist())) for count in counts]

    def rate_actions(self, states: Array, positions: int = 12, net: ValueNet | None = None) -> Array:
        """How the fair hint rates each action, without its look-ahead past a reveal. It reads no unseen card.

        Args:
            states: Shape (N,).
            positions: How many to value after each action, from 1 to 512.
            net: A value network to use in place of the shipped one.

        Returns:
            float32 (N, action_space.n): logits of the expected outcome, and minus infinity for illegal actions. Where
            the hint would not search, as when a card is safe to send home, its choice gets 30 and the rest -1e9.

        Raises:
            SolitaireError: Unless `actions="progress"`.
        """
        meter.refuse_help("the hint")
        if self._blueprint.options.actions != "progress":
            raise SolitaireError('the hint rates progress actions only: make the simulator with actions="progress"')
        episodes, listed = self._with_offers(states)
        parents = np.repeat(np.arange(len(episodes)), listed.counts)
        ratings = np.full((len(episodes), self._blueprint.action_count), -np.inf, np.float32)
        boards = np.ascontiguousarray(episodes["state"])
        ratings[parents, listed.offers >> 32] = rate_moves(self.rules, net, positions, boards, *listed[1:3])
        return ratings

    def _episodes(self, states: Any) -> Array:
        return self._blueprint.as_episodes(states)[0]

    def _board(self, episodes: Array, index: int) -> Board:
        return Board(self.rules, episodes["state"][index : index + 1]).copy()

    def _with_offers(self, states: Any) -> tuple[Array, _Offers]:
        """Callers ask several things of the same states in a row, so the latest offers are kept."""
        latest = self._latest
        episodes, are_latest = self._blueprint.as_episodes(states, latest.checksums)
        if not are_latest:
            offers = np.empty(len(episodes) * _USUAL_OFFERS + MAX_MOVES, np.int64)
            ends, done = np.zeros(len(episodes) + 1, np.int64), 0
            while (done := self._kernels.list_offers(self._setup, episodes, done, offers, ends)) < len(episodes):
                offers = np.concatenate([offers, np.empty_like(offers)])
            latest = self._latest = _Offers(episodes["checksum"].copy(), offers[: ends[-1]], ends, ends[1:] - ends[:-1])
        return episodes, latest

    def _count(self, steps: int, episodes: Array) -> None:
        if meter.folder:
            count_steps(steps, [self.rules], episodes["deal"])
        with _COUNTING:
            self._steps += steps
            Simulator.total_steps += steps
