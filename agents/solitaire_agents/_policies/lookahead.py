"""`Lookahead`: a fair search around anyone's value function, on the public simulator alone."""

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any, Self

import numpy as np

from solitaire_env import Simulator, SolitaireError
from solitaire_env._plumbing.arrays import Array
from solitaire_env._plumbing.errors import MOST_LISTED, brief, check_integer, check_keys, check_number

_CERTAIN_WIN = 1e9
_CHUNK = 2048  # observations in one call of the value function, to keep memory small
_POSITIONS_PER_BRANCH = 64  # for each of these in the budget, a round expands one more node of a game


@dataclasses.dataclass
class _Leaves:
    """Positions at the edge of the games' search trees."""

    games: Array
    first_actions: Array
    states: Array
    earned: Array  # the discounted rewards on the way there
    weights: Array  # the discount there
    scores: Array
    is_open: Array  # it has not ended, and no card was revealed on the way

    def __getitem__(self, chosen: Array) -> Self:
        return type(self)(*(column[chosen] for column in vars(self).values()))

    def __add__(self, other: Self) -> Self:
        return type(self)(*map(np.concatenate, zip(vars(self).values(), vars(other).values(), strict=True)))

    def best(self, eligible: Array, count: int) -> Array:
        """The indices of each game's highest-scoring eligible leaves, at most `count` of them."""
        indices = np.flatnonzero(eligible)
        indices = indices[np.lexsort((-self.scores[indices], self.games[indices]))]
        games = self.games[indices]
        return indices[np.arange(len(indices)) - np.searchsorted(games, games) < count]


class Lookahead:
    """A fair planner around a value function. It reads no unseen card, even if it is handed true states.

    For each action, it searches best-first through the moves that reveal nothing. A line that ends by revealing a card
    is scored by the mean over several guesses at the unseen cards, which are the same for every line. It plays the
    first action of the line with most rewards plus value. A win outranks all else, and a dead end is worth at most 0.

    Args:
        value: From observations (M, ...) to M numbers, as an array or a tensor: the rewards still to come, ideally.
        env_options: The environment options that give those observations and rewards. `actions="progress"` searches
            much further than "moves" on the same budget.
        positions: About how many observations to value for each action. At 1, it looks one step ahead.
        guesses: How many guesses to average past a reveal.
        discount: For each step, as the value function was trained with.

    Attributes:
        env_options: As given.
        budget: The budget in words, for reports.

    Raises:
        SolitaireError: For an argument out of range.
    """

    def __init__(
        self,
        value: Callable[[Array], Any],
        env_options: Mapping[str, Any] | None = None,
        positions: int = 400,
        *,
        guesses: int = 8,
        discount: float = 1.0,
    ) -> None:
        if not callable(value):
            raise SolitaireError(f"value must be a function from observations to numbers, not {brief(value)}")
        check_keys("env_options", env_options or {}, None)
        self._value, self.env_options = value, dict(env_options or {})
        self._positions = check_integer("positions", positions, 1, MOST_LISTED)
        self._guesses = check_integer("guesses", guesses, 1, MOST_LISTED)
        self._discount = check_number("discount", discount, 0, 1)
        self.budget = "one step ahead" if self._positions == 1 else f"{self._positions:,} positions a step"

    def plan(self, states: Array, simulator: Simulator) -> Array:
        """An action for each state: int64 (N,), from states of shape (N,).

        Raises:
            SolitaireError: If the value function does not give one finite number for each observation.
        """
        masks, keys = simulator.masks(states), simulator.keys(states)
        actions = masks.argmax(axis=1)
        games = np.flatnonzero((masks.sum(axis=1) > 1) & ~simulator.ended(states))
        # Guesses are seeded by what a fair player knows, so an action owes nothing to unseen cards or to its row.
        roots, none = simulator.resample(states[games], keys[games]), np.zeros(len(games))
        parents = _Leaves(games, np.full(len(games), -1), roots, none, none + 1, none, none == 0)
        leaves = parents[games[:0]]
        spent, seen = np.zeros(len(states), np.int64), np.sort(_tagged(keys, np.arange(len(states))))
        while len(parents.games):
            children, seen = self._expand(simulator, parents, keys, seen, spent)
            leaves += children
            best = leaves.best(np.ones(len(leaves.games), bool), 1)
            actions[leaves.games[best]] = leaves.first_actions[best]

            # A game's search goes on while it has budget, no certain win, and a choice of first actions.
            going_on = np.zeros(len(states), bool)
            going_on[leaves.games[leaves.first_actions != actions[leaves.games]]] = True
            going_on[leaves.games[leaves.scores >= _CERTAIN_WIN / 2]] = False
            going_on &= spent < self._positions
            chosen = leaves.best(leaves.is_open & going_on[leaves.games], 1 + self._positions // _POSITIONS_PER_BRANCH)
            kept = going_on[leaves.games]
            kept[chosen] = False
            parents, leaves = leaves[chosen], leaves[kept]
        return actions

    def _expand(
        self, simulator: Simulator, parents: _Leaves, root_keys: Array, seen: Array, spent: Array
    ) -> tuple[_Leaves, Array]:
        """The parents' new children, scored, and the keys seen by now. This adds to what each game has `spent`."""
        found = simulator.successors(parents.states)
        tags = _tagged(simulator.keys(found.states), parents.games[found.parents])
        is_new = np.zeros(len(tags), bool)
        is_new[np.unique(tags, return_index=True)[1]] = True
        is_new &= seen[np.searchsorted(seen, tags).clip(max=len(seen) - 1)] != tags
        quiet, revealing = np.flatnonzero(is_new & ~found.revealed), np.flatnonzero(found.revealed)

        # Each revealing action is played again on every guess.
        again = np.repeat(revealing, self._guesses)
        seeds = root_keys[parents.games[found.parents[again]]] ^ (1 + np.arange(len(again)) % self._guesses)
        guessed = simulator.resample(parents.states[found.parents[again]], seeds)
        after, guessed_rewards = simulator.step(guessed, found.actions[again])
        values = self._discount * self._values(simulator, np.concatenate([found.states[quiet], after]))
        gains = values + np.concatenate([found.rewards[quiet], guessed_rewards])
        spent += np.bincount(parents.games[found.parents[np.concatenate([quiet, again])]], minlength=len(spent))

        kept = np.concatenate([quiet, revealing])
        gains = np.concatenate([gains[: len(quiet)], gains[len(quiet) :].reshape(-1, self._guesses).mean(axis=1)])
        origin, states = parents[found.parents[kept]], found.states[kept]
        children = _Leaves(
            games=origin.games,
            first_actions=np.where(origin.first_actions < 0, found.actions[kept], origin.first_actions),
            states=states,
            earned=origin.earned + origin.weights * found.rewards[kept],
            weights=origin.weights * self._discount,
            scores=origin.earned + origin.weights * gains + _CERTAIN_WIN * simulator.won(states),
            is_open=~found.revealed[kept] & ~simulator.ended(states),
        )
        return children, np.sort(np.concatenate([seen, tags[quiet]]), kind="stable")

    def _values(self, simulator: Simulator, states: Array) -> Array:
        values = np.empty(len(states))
        for start in range(0, len(states), _CHUNK):
            chunk = states[start : start + _CHUNK]
            answer = self._value(simulator.observe(chunk))
            numbers = np.asarray(answer.detach().cpu() if hasattr(answer, "detach") else answer)
            is_shaped = numbers.shape in ((len(chunk),), (len(chunk), 1)) and numbers.dtype.kind in "biuf"
            if not is_shaped or not np.isfinite(numbers).all():
                raise SolitaireError(f"value must give {len(chunk)} finite numbers, one a row, not {brief(answer)}")
            numbers = numbers.ravel().astype(float)
            values[start : start + _CHUNK] = np.where(simulator.ended(chunk), np.minimum(numbers, 0), numbers)
        return values


def _tagged(keys: Array, games: Array) -> Array:
    """Keys that also tell games apart, so that each game's search is its own."""
    return keys ^ games
