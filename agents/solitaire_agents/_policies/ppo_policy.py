"""Playing a trained PPO policy with NumPy alone, so that evaluation needs no torch."""

from typing import Any

import numpy as np

from solitaire_agents._policies.baselines import WeightedPolicy
from solitaire_agents._policies.packed_rows import Features, Packed
from solitaire_agents._tokens.bags import sum_bags
from solitaire_agents._tokens.checks import checked_tables
from solitaire_agents._tokens.graph import Graph
from solitaire_agents._tokens.layers import Operations, embedding_shapes, encode, matrix_shapes
from solitaire_env import TRAINING_DEALS, Simulator, SolitaireError
from solitaire_env._for_agents import Weights
from solitaire_env._plumbing import meter
from solitaire_env._plumbing.arrays import Array
from solitaire_env._plumbing.errors import check_choice, check_keys

POLICY_OBSERVATIONS = {"scorer": "actions", "mlp": "features", "tokens": "tokens"}


class PpoPolicy(WeightedPolicy):
    """Plays the best action, or with `sample` one drawn from the policy. With `any_game`, tables may be of any size."""

    def __init__(self, weights: Weights, *, sample: bool = False, any_game: bool = False) -> None:
        super().__init__(samples=sample)
        self._is_shipped = bool(weights.details.get("shipped"))
        self._kind = check_choice("the weights' policy", weights.details.get("policy"), POLICY_OBSERVATIONS)
        self.env_options: dict[str, Any] = weights.details.get("env_options", {})
        check_keys("the weights' env_options", self.env_options, ("actions", "observation"))
        simulator = Simulator(weights.rules, **self.env_options)
        layout, observation = simulator.layout, simulator.env_options["observation"]
        if observation != POLICY_OBSERVATIONS[self._kind]:
            raise SolitaireError(f"a {self._kind} policy cannot read the observation {observation!r}")
        self._any_game = any_game and self._kind == "tokens"
        self._high = simulator.observation_space.high
        self._rows = layout.observation.get("actions")
        # Torch's names, without the one that SB3 gives to all of a policy's hidden layers.
        self._weights = {
            name.removeprefix("mlp_extractor."): tensor.astype(np.float32) for name, tensor in weights.tensors.items()
        }
        try:
            states = simulator.start(TRAINING_DEALS[:1])
            self.logits(simulator.observe(states), simulator.masks(states), fewest_actions=1)
        except (KeyError, ValueError):
            raise SolitaireError(
                f"the weights do not fit the {observation!r} observation of {weights.rules.name}"
            ) from None

    def logits(self, observations: Array, masks: Array, fewest_actions: int = 2) -> Array:
        """The network is asked only where so many actions are legal."""
        if self._is_shipped:
            meter.refuse_help("shipped weights")
        if not self._any_game and observations.shape[1:] != self._high.shape:
            raise SolitaireError(
                f"this policy reads batches of observations of shape {self._high.shape}, not an array of shape "
                f"{observations.shape}: make the environment for its game, with its env_options"
            )
        if self._kind == "tokens":
            observations = checked_tables(observations, masks)
        if self._kind == "mlp":
            hidden = np.tanh(self._layer("policy_net.2", np.tanh(self._layer("policy_net.0", observations))))
            return np.where(masks, self._layer("action_net", hidden), -np.inf)
        logits = np.where(masks, np.float32(0), np.float32(-np.inf))
        choosing = np.flatnonzero(np.count_nonzero(masks, axis=1) >= fewest_actions)
        seen = Packed.of(observations, masks, self._rows, choosing)
        owners = seen.owners()
        summaries, rows = self._encode_features(seen.inputs) if self._rows else self._encode_tokens(seen.inputs)
        hidden = _relu(self._layer("hidden", _relu(rows + self._layer("context", summaries)[owners])))
        logits[choosing[owners], seen.actions] = self._layer("score", hidden)[:, 0]
        return logits

    def _layer(self, name: str, inputs: Array) -> Array:
        outputs = inputs @ self._weights[f"{name}.weight"].T
        outputs += self._weights[f"{name}.bias"]
        return outputs

    def _encode_features(self, seen: Features) -> tuple[Array, Array]:
        start, width = seen.summaries.shape[1], seen.rows.shape[1]
        high = self._high[: start + width].astype(np.float32)
        return _relu(self._layer("summary", seen.summaries / high[:start])), self._layer(
            "row", seen.rows / high[start:]
        )

    def _encode_tokens(self, graph: Graph) -> tuple[Array, Array]:
        stored, width = self._weights, len(self._weights["hidden.bias"])
        weights = {name: stored[f"embeddings.{name}"].reshape(shape) for name, shape in embedding_shapes(width).items()}
        weights |= {key: stored[f"matrices.{key}.weight"].reshape(shape) for key, shape in matrix_shapes(width).items()}
        return encode(weights, graph, Operations(sum_bags, _relu))


def _relu(values: Array) -> Array:
    return np.maximum(values, 0, out=values)
