"""A live Stable-Baselines3 model as a policy."""

import inspect
import itertools
from typing import Any

from solitaire_env import Rules, SolitaireError
from solitaire_env._engine.jit import Array
from solitaire_env._envs.options import Options, lay_out, observation_space


def is_sb3_model(thing: Any) -> bool:
    return all(hasattr(thing, name) for name in ("predict", "observation_space", "action_space"))


class Sb3Policy:
    def __init__(self, model: Any, rules: Rules, *, sample: bool) -> None:
        self._model, self._sample = model, sample
        self._takes_masks = "action_masks" in inspect.signature(model.predict).parameters
        self.env_options = getattr(model, "env_options", None) or _options_that_fit(model, rules)

    def seed(self, seed: int) -> None:
        if self._sample:
            import torch

            torch.manual_seed(seed)

    def __call__(self, observations: Array, masks: Array) -> Array:
        masking = {"action_masks": masks} if self._takes_masks else {}
        return self._model.predict(observations, deterministic=not self._sample, **masking)[0]


def _options_that_fit(model: Any, rules: Rules) -> dict[str, Any]:
    """Work out from a model's spaces what it was trained on. Set `model.env_options` where they can't tell."""
    for peek, actions, observation in itertools.product(
        (False, True), ("moves", "progress"), ("features", "cards", "actions")
    ):
        options = Options(actions=actions, observation=observation, peek=peek)
        layout = lay_out(rules, options)
        same_actions = getattr(model.action_space, "n", None) == len(layout.actions)
        if same_actions and model.observation_space == observation_space(rules, options, layout):
            return {"actions": actions, "observation": observation, "peek": peek}
    raise SolitaireError(f"the model's observations and actions fit no environment of {rules.name}")
