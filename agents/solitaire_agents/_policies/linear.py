"""The baseline that shows how much the hand-made features give away: a weighted sum of a few of them."""

from typing import Any, ClassVar

import numpy as np

from solitaire_agents._policies.weighted import WeightedPolicy
from solitaire_env import Rules, Simulator
from solitaire_env._plumbing.arrays import Array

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
