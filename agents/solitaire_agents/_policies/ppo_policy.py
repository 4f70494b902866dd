"""Playing a trained PPO policy with NumPy alone, so that evaluation needs no torch."""

from typing import Any

import numpy as np

from solitaire_agents._policies.weighted import WeightedPolicy
from solitaire_env import Simulator, SolitaireError
from solitaire_env._for_agents import Weights
from solitaire_env._plumbing.arrays import Array
from solitaire_env._plumbing.errors import check_choice, check_keys

POLICY_OBSERVATIONS = {"scorer": "actions", "mlp": "features"}
# Each policy's layers for choosing an action, under the names that torch gives them.
_LAYERS = {
    "scorer": tuple(f"mlp_extractor.{name}" for name in ("summary", "context", "row", "hidden", "score")),
    "mlp": ("mlp_extractor.policy_net.0", "mlp_extractor.policy_net.2", "action_net"),
}


class PpoPolicy(WeightedPolicy):
    """Plays the best action, or with `sample` one drawn from the policy."""

    def __init__(self, weights: Weights, *, sample: bool = False) -> None:
        super().__init__(samples=sample)
        self._kind = check_choice("the weights' policy", weights.details.get("policy"), _LAYERS)
        self.env_options: dict[str, Any] = weights.details.get("env_options", {})
        check_keys("the weights' env_options", self.env_options, ("actions", "observation"))
        simulator = Simulator(weights.rules, **self.env_options)
        layout, observation = simulator.layout, simulator.env_options["observation"]
        if observation != POLICY_OBSERVATIONS[self._kind]:
            raise SolitaireError(f"a {self._kind} policy cannot read the observation {observation!r}")
        self._high = simulator.observation_space.high
        self._rows = layout.observation.get("actions")
        try:
            self._layers = [
                tuple(weights.tensors[f"{name}.{part}"].T.astype(np.float32) for part in ("weight", "bias"))
                for name in _LAYERS[self._kind]
            ]
            self.logits(self._high[None], np.ones((1, len(layout.actions)), bool))
        except (KeyError, ValueError):
            raise SolitaireError(
                f"the weights do not fit the {observation!r} observation of {weights.rules.name}"
            ) from None

    def logits(self, observations: Array, masks: Array) -> Array:
        if observations.shape[1:] != self._high.shape:
            raise SolitaireError(
                f"this policy reads batches of observations of shape {self._high.shape}, not an array of shape "
                f"{observations.shape}: make the environment for its game, with its env_options"
            )

        def layer(index: int, inputs: Array) -> Array:
            weight, bias = self._layers[index]
            outputs = inputs @ weight
            outputs += bias
            return outputs

        if self._rows is None:
            return np.where(masks, layer(2, np.tanh(layer(1, np.tanh(layer(0, observations))))), -np.inf)
        start, (_, width) = self._rows.place.start, self._rows.shape
        games, actions = np.divmod(np.flatnonzero(masks), masks.shape[1])
        summary = np.maximum(layer(0, observations[:, :start] / self._high[:start].astype(np.float32)), 0)
        rows = self._rows.of(observations)[games, actions] / self._high[start : start + width].astype(np.float32)
        hidden = np.maximum(layer(3, np.maximum(layer(2, rows) + layer(1, summary)[games], 0)), 0)
        logits = np.full(masks.shape, -np.inf, np.float32)
        logits[games, actions] = layer(4, hidden)[:, 0]
        return logits
