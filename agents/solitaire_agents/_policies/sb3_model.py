"""A live Stable-Baselines3 model as a policy, which plays as it was trained as far as that can be known."""

import inspect
import itertools
from collections.abc import Iterator
from typing import Any

import gymnasium
import numpy as np

from solitaire_env import TRAINING_DEALS, Rules, Simulator, SolitaireError
from solitaire_env._plumbing.arrays import Array

_HARMLESS_WRAPPERS = ("VecMonitor", "VecNormalize", "VecCheckNan", "VecVideoRecorder")
_STATE_IT = "Set model.env_options to say otherwise."


def is_sb3_model(thing: Any) -> bool:
    return all(hasattr(thing, name) for name in ("predict", "observation_space", "action_space"))


class Sb3Policy:
    def __init__(self, model: Any, rules: Rules, *, sample: bool) -> None:
        self._model, self._sample = model, sample
        self._rng = np.random.default_rng()
        self._takes_masks = "action_masks" in inspect.signature(model.predict).parameters
        self.made = str(getattr(model, "made", f"{type(model).__name__}, as given"))
        self.assumed: list[str] = []

        venv = model.get_env() if hasattr(model, "get_env") else None
        layers = list(_layers_of(venv))
        self._normalisers = [layer for layer in reversed(layers) if hasattr(type(layer), "normalize_obs")]
        if not self._normalisers and _saw_other_observations(model):
            raise SolitaireError(
                "the model was trained on normalised observations, but has no VecNormalize to play with: load it with "
                "env=VecNormalize.load(path, venv), or wrap it in a policy that transforms observations the same way"
            )
        trained_with, stated = _attribute(venv, "env_options"), getattr(model, "env_options", None) or {}
        if trained_with is not None:
            self._note_differences(venv, layers, rules)
            # An episode cut short for training is no part of the policy, and would make its figures unlike others'.
            self.env_options = {**trained_with, "step_limit": None, **stated}
        else:
            self.env_options = stated or self._guess_options(rules)
        # Any-v0 pads its games to one size, which a policy other than ours then needs in every game.
        self._is_padded = _attribute(venv, "games") is not None and not _reads_any_game(model)
        if self._is_padded:
            simulator = Simulator(rules, **self.env_options)
            states = simulator.start(TRAINING_DEALS[:1])
            if min(self._padding(simulator.observe(states), simulator.masks(states))) < 0:
                raise SolitaireError(f"{rules.name} is larger than all the games that the model was trained on")

    def _padding(self, tables: Array, masks: Array) -> tuple[int, int]:
        """How many rows the model's tables have more than these, before the actions' and among them."""
        more_actions = int(self._model.action_space.n) - masks.shape[1]
        return self._model.observation_space.shape[0] - tables.shape[1] - more_actions, more_actions

    def _padded(self, tables: Array, masks: Array) -> tuple[Array, Array]:
        more = self._padding(tables, masks)
        parts = zip(np.split(tables, [-masks.shape[1]], axis=1), more, strict=True)
        padded = np.concatenate([np.pad(part, ((0, 0), (0, rows), (0, 0))) for part, rows in parts], axis=1)
        return padded, np.pad(masks, ((0, 0), (0, more[1])))

    def _note_differences(self, venv: Any, layers: list[Any], rules: Rules) -> None:
        if _attribute(venv, "games") is None and (trained_on := _attribute(venv, "rules")) != rules:
            self.assumed.append(f"it was trained on other rules, those of {trained_on.name}.")
        wrappers = [type(layer).__name__ for layer in layers[:-1] if type(layer).__name__ not in _HARMLESS_WRAPPERS]
        for kind in (gymnasium.ObservationWrapper, gymnasium.ActionWrapper):
            if any(venv.env_is_wrapped(kind)):
                wrappers.append(f"a Gymnasium {kind.__name__}")
        if wrappers:
            self.assumed.append(f"it plays without {' and '.join(wrappers)}, which is assumed to change nothing.")

    def _guess_options(self, rules: Rules) -> dict[str, Any]:
        """The first options that give the model's spaces."""
        if _reads_any_game(self._model):
            self.assumed.append(f"it has no environment to ask, so it is assumed that actions='progress'. {_STATE_IT}")
            return {"actions": "progress", "observation": "tokens"}
        fitting = []
        for peek, repeats, actions, observation in itertools.product(
            (False, True), (False, True), ("moves", "progress"), ("features", "cards", "actions", "tokens")
        ):
            chosen: dict[str, Any] = {"actions": actions, "observation": observation, "peek": peek, "repeats": repeats}
            simulator = Simulator(rules, **chosen)
            fits = getattr(self._model.action_space, "n", None) == simulator.action_space.n
            fits = fits and self._model.observation_space == simulator.observation_space
            if fits and not (repeats and actions == "progress"):
                fitting.append(chosen)
        if not fitting:
            raise SolitaireError(f"the model's observations and actions fit no environment of {rules.name}")
        guess = fitting[0]
        if unsure := [f"{key}={value!r}" for key, value in guess.items() if any(one[key] != value for one in fitting)]:
            self.assumed.append(f"it has no environment to ask, so it is assumed that {', '.join(unsure)}. {_STATE_IT}")
        return guess

    def seed(self, seed: int) -> None:
        self._rng = np.random.default_rng(seed)

    def __call__(self, observations: Array, masks: Array) -> Array:
        if self._is_padded:
            observations, masks = self._padded(observations, masks)
        for normaliser in self._normalisers:
            observations = normaliser.normalize_obs(observations)  # which leaves its statistics as they are
        masking = {"action_masks": masks} if self._takes_masks else {}
        if not self._sample:
            return self._model.predict(observations, deterministic=True, **masking)[0]
        from solitaire_agents._generators import OwnGenerators

        with OwnGenerators(int(self._rng.integers(2**32))):
            return self._model.predict(observations, deterministic=False, **masking)[0]


def _reads_any_game(model: Any) -> bool:
    return getattr(getattr(model, "policy", None), "reads_any_game", False)


def _layers_of(venv: Any) -> Iterator[Any]:
    """Outermost first."""
    while venv is not None:
        yield venv
        venv = vars(venv).get("venv")


def _attribute(venv: Any, name: str) -> Any:
    try:
        return venv.get_attr(name, [0])[0] if venv is not None and venv.has_attr(name) else None
    except (OSError, EOFError):  # its worker processes have been closed
        return None


def _saw_other_observations(model: Any) -> bool:
    """A saved model keeps its latest observations, and none of ours is below zero."""
    latest = getattr(model, "_last_obs", None)
    return isinstance(latest, np.ndarray) and bool((latest < 0).any())
