"""The agents that need no training run, and what our own policies share: weighing actions, and taking one."""

import abc
import dataclasses
from typing import Any, ClassVar

import numpy as np

from solitaire_env import Action, Game, Rules, Simulator, ValueNet, hint, solve
from solitaire_env._plumbing.arrays import Array

# Rounding varies with a row's place in its batch, and must not be what decides between two equal actions.
TIE = 1e-4


class WeightedPolicy(abc.ABC):
    """`policy(observations, masks) -> actions`."""

    def __init__(self, *, samples: bool) -> None:
        self.samples = samples
        self._rng = np.random.default_rng()

    @abc.abstractmethod
    def logits(self, observations: Array, masks: Array) -> Array:
        """Minus infinity for an illegal action."""

    def seed(self, seed: int) -> None:
        self._rng = np.random.default_rng(seed)

    def __call__(self, observations: Array, masks: Array, chances: Array | None = None) -> Array:
        """`chances` holds a number in [0, 1) for each row, to draw with in place of the policy's own."""
        logits = self.logits(observations, masks.astype(bool, copy=False))
        behind = logits - logits.max(axis=1, keepdims=True)
        if not self.samples:
            return (behind > -TIE).argmax(axis=1)
        chances = self._rng.random(len(masks)) if chances is None else chances
        so_far = np.exp(behind).cumsum(axis=1)
        return (so_far > chances[:, None] * so_far[:, -1:]).argmax(axis=1)


class RandomPolicy(WeightedPolicy):
    """Uniform over the mask."""

    made = "no training"

    def __init__(self, **env_options: Any) -> None:
        super().__init__(samples=True)
        self.env_options = env_options

    def logits(self, observations: Array, masks: Array) -> Array:
        return np.where(masks, np.float32(0), np.float32(-np.inf))


class EagerPolicy:
    """The first legal progress action in a fixed order. It reads nothing but the mask.

    The orders are the best that a local search found on validation deals, one for each family of games.
    """

    made = "a fixed order of actions"
    env_options: ClassVar[dict[str, Any]] = {"actions": "progress"}
    # As source>target, or with + for a pair. r is the reserve, t a pile, d the stock, w the waste, c a cell, s a slot,
    # e an empty pile, f home, and * any pile's run.
    _ORDERS: ClassVar = {
        "talon": ("r>f", "t>f", "r>t", "t>t", "w>t", "w>f", "*>f", "w>d", "d>w"),
        "piles": ("t>t", "t>f", "t>e", "c>f", "c>e", "c>t", "t>c", "d>w"),
        "slots": ("s>w", "s>f", "d>f", "w>f", "s+s", "s+w", "s+d", "d>w", "d+w", "w>d"),
        "general": (
            *("c>t", "t>e", "c>f", "w>f", "t>t", "r>t", "w>t", "r>e"),
            *("c>e", "w>e", "t>c", "t>f", "r>f", "d>w", "w>d"),
        ),
    }
    _SOURCES: ClassVar = {"tableau": "*", "stock": "d"}
    _TARGETS: ClassVar = {"removed": "f", "stock": "d"}

    def __init__(self, rules: Rules) -> None:
        actions = Simulator(rules, **self.env_options).layout.actions
        kinds = [*map(self._kind_of, actions)]
        order = self._ORDERS[rules.family]
        # Among actions of one kind the last comes first, but an empty pile takes the first.
        ranks = [(order.index(kind), number if kind == "t>e" else -number) for number, kind in enumerate(kinds)]
        self._order = np.array(sorted(range(len(actions)), key=ranks.__getitem__))

    def _kind_of(self, action: Action) -> str:
        source = self._SOURCES.get(action.source, action.source[0])
        return source + ("+" if action.kind == "pair" else ">") + self._TARGETS.get(action.target, action.target[0])

    def __call__(self, observations: Array, masks: Array) -> Array:
        return self._order[masks[:, self._order].argmax(axis=1)]


class GreedyPolicy:
    """Rules of thumb, with no search. In order of liking:

    send a card home, reaching a covered one by moving the run above it; move a run off buried cards, deepest first;
    play from the reserve; lay a waste card on a pile that it fits; draw. The last spare pile is kept for a King.
    In other games that build: send a card home; turn one up; mend a flaw; draw; dig towards one that could go home.
    In slots: start the longest run, or clear the most slots; then uncover the most cards; draw only when nothing plays.
    """

    made = "rules of thumb"
    env_options: ClassVar[dict[str, Any]] = {"actions": "progress", "observation": "actions"}

    def __init__(self, rules: Rules) -> None:
        self._fields = Simulator(rules, **self.env_options).layout.observation
        self._liking = _LIKINGS[rules.family]

    def __call__(self, observations: Array, masks: Array) -> Array:
        games, actions = np.nonzero(masks)
        rows, counts = self._fields["actions"], self._fields["counts"]
        row = dict(zip(rows.columns, rows.of(observations)[games, actions].T.astype(int), strict=True))
        scores = np.full(masks.shape, -np.inf)
        scores[games, actions] = self._liking(
            row, dict(zip(counts.columns, counts.of(observations)[games].T, strict=True))
        )
        return scores.argmax(axis=1)


def _liking_with_waste(row: dict[str, Array], counts: dict[str, Array]) -> Array:
    liking = np.select(
        [row["home"] == 1, row["from_tableau"] == 1, row["from_reserve"] == 1, row["from_waste"] == 1],
        [40, 30 + row["source_buried"], 20, 10],
    )
    takes_last_pile = (row["no_host"] == 1) & (row["king"] == 0) & (counts["spare_piles"] <= 1)
    return np.where(takes_last_pile, -1, liking)


def _liking_on_piles(row: dict[str, Array], counts: dict[str, Array]) -> Array:
    mends = (row["flaw_left"] > row["flaw_made"]) & (row["to_cell"] == 0)
    liking = np.select([row["home"] == 1, row["draw"] == 1, row["turns_up"] == 1, mends], [900, 200, 400, 300])
    spends_room = row["to_cell"] | row["to_empty"]
    return liking - 40 * row["flaw_made"] - 30 * spends_room + 4 * row["source_wanted"] + row["rank"]


def _liking_in_slots(row: dict[str, Array], counts: dict[str, Array]) -> Array:
    uncovered = 10 * (row["turns_up"] + row["opens"]) + row["source_buries"] + row["target_buries"]
    return 100 * (row["run"] + row["slots_cleared"]) + uncovered - row["draw"] - row["redeal"]


def _liking_in_general(row: dict[str, Array], counts: dict[str, Array]) -> Array:
    return _liking_on_piles(row | {"draw": row["draw"] | row["redeal"]}, counts) + 20 * row["from_reserve"]


_LIKINGS = {"talon": _liking_with_waste, "piles": _liking_on_piles, "slots": _liking_in_slots}
_LIKINGS |= {"general": _liking_in_general}


@dataclasses.dataclass(frozen=True)
class HintPlayer:
    peek: bool
    positions: int
    net: ValueNet | None = None

    def choose(self, game: Game) -> str | None:
        advice = hint(game, self.peek, self.positions, net=self.net)
        return None if advice is None else advice.move

    def verdict(self, game: Game) -> str:
        """What the solver makes of a game. The search is the one that `choose` then follows."""
        advice = hint(game, self.peek, self.positions, net=self.net)
        if advice is None:
            return solve(game, self.positions, net=self.net).verdict
        return "won" if advice.wins else "lost" if advice.lost else "unknown"


# By family, and by column of an action's row. These were set by judgement, and adjusted on validation deals.
_WEIGHTS: dict[str, dict[str, float]] = {
    "talon": {
        **{"draw": -3, "redeal": -3, "from_reserve": 4, "frees_anchor": 2, "safe": 6, "no_host": -1, "king": 1},
        **{"rank": 0.1, "turns_up": 2, "source_face_down": 0.5, "empties_pile": 1, "beneath0_wanted": 2},
        **{"beneath0_fits": 1, "beneath1_wanted": 1, "guests_anchor_depth": 0.5, "guests_reserve_nearness": 0.3},
    },
    "piles": {
        **{"draw": 0.5, "home": 5, "safe": 4, "to_cell": -2, "to_empty": -1.5, "turns_up": 2, "empties_pile": 2},
        **{"flaw_left": 2, "flaw_made": -2.5, "rank": 0.1, "source_wanted": 0.25, "target_wanted": -0.15},
        **{"beneath0_fit": 0.7, "beneath0_guests": 0.3, "beneath1_fit": 0.3, "source_face_down": 0.2},
    },
    "slots": {
        **{"draw": -5, "redeal": -5, "slots_cleared": 3, "run": 3, "turns_up": 1, "opens": 0.5, "open_ranks": 0.5},
        **{"source_buries": 0.5, "target_buries": 0.5},
    },
}
_WEIGHTS["general"] = _WEIGHTS["piles"] | {"redeal": 0.5, "from_reserve": 1, "refills": 1}


class LinearPolicy(WeightedPolicy):
    made = "fixed weights on a few hand-made features"
    env_options: ClassVar[dict[str, Any]] = {"actions": "progress", "observation": "actions"}

    def __init__(self, rules: Rules) -> None:
        super().__init__(samples=False)
        self._rows = Simulator(rules, **self.env_options).layout.observation["actions"]
        self._weights = np.zeros(len(self._rows.columns), np.float32)
        for column, weight in _WEIGHTS[rules.family].items():
            self._weights[self._rows.columns.index(column)] = weight

    def logits(self, observations: Array, masks: Array) -> Array:
        logits = np.full(masks.shape, -np.inf, np.float32)
        logits[masks] = self._rows.of(observations)[masks] @ self._weights
        return logits
