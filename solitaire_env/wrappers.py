"""Wrappers that put the action mask in the observation as a library expects it, or turn a game into a conversation."""

from typing import Any, Literal

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Dict
from gymnasium.vector.utils import batch_space

from solitaire_env._envs.text_play import TextPlay
from solitaire_env._plumbing.arrays import Array
from solitaire_env._plumbing.errors import check_choice

__all__ = ["MaskInObservation", "TextPlay", "VectorMaskInObservation"]

_Library = Literal["rllib", "tianshou", "torchrl"]
_Observation = dict[str, Array]
_KEYS = {
    "rllib": ("observations", "action_mask"),
    "tianshou": ("obs", "mask"),
    "torchrl": ("observation", "action_mask"),
}


class _Packer:
    def __init__(self, library: str, observation_space: Any, action_space: Any) -> None:
        library = check_choice("library", library, _KEYS)
        self._keys = _KEYS[library]
        mask_type: Any = np.float32 if library == "rllib" else np.bool_
        self._seen, self._mask = observation_space, Box(0, 1, (action_space.n,), mask_type)
        if library == "rllib":  # its default encoder takes flat float32 alone
            low, high = (bound.ravel().astype(np.float32) for bound in (observation_space.low, observation_space.high))
            self._seen = Box(low, high)
        self.space = Dict(dict(zip(self._keys, (self._seen, self._mask), strict=True)))

    def pack(self, observation: Array, mask: Array) -> _Observation:
        """One game's observation and mask, or a batch of them."""
        seen = observation.reshape(*mask.shape[:-1], *self._seen.shape).astype(self._seen.dtype, copy=False)
        return dict(zip(self._keys, (seen, mask.astype(self._mask.dtype)), strict=True))


def _without_mask(info: dict[str, Any]) -> dict[str, Any]:
    """The mask moves, and is not copied: TorchRL would overwrite the observation's with the info's."""
    kept = {key: value for key, value in info.items() if key not in ("action_mask", "_action_mask")}
    return kept | ({"final_info": _without_mask(info["final_info"])} if "final_info" in info else {})


class MaskInObservation(gymnasium.Wrapper[Any, Any, Any, Any], gymnasium.utils.RecordConstructorArgs):
    """Observations become a Dict of the observation and the mask, which leaves `info`.

    The keys are `observations` and `action_mask` for "rllib" (both flat float32), `obs` and `mask` for "tianshou",
    and `observation` and `action_mask` for "torchrl".

    Args:
        env: A solitaire environment.
        library: Whose keys and types to use. Any other raises `SolitaireError`.
    """

    def __init__(self, env: gymnasium.Env[Array, Any], library: _Library) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(self, library=library)
        super().__init__(env)
        self._packer = _Packer(library, env.observation_space, env.action_space)
        self.observation_space = self._packer.space

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[_Observation, dict[str, Any]]:
        """As the environment's, with the mask moved into the observation."""
        observation, info = self.env.reset(seed=seed, options=options)
        return self._packer.pack(observation, info["action_mask"]), _without_mask(info)

    def step(self, action: Any) -> tuple[_Observation, Any, bool, bool, dict[str, Any]]:
        """As the environment's, with the mask moved into the observation."""
        observation, reward, terminated, truncated, info = self.env.step(action)
        return self._packer.pack(observation, info["action_mask"]), reward, terminated, truncated, _without_mask(info)


class VectorMaskInObservation(gymnasium.vector.VectorWrapper):
    """`MaskInObservation` for a vector environment, in any autoreset mode.

    Args:
        env: A vector environment of solitaire, native or not.
        library: Whose keys and types to use. Any other raises `SolitaireError`.
    """

    def __init__(self, env: gymnasium.vector.VectorEnv[Any, Any, Any], library: _Library) -> None:
        super().__init__(env)
        self._packer = _Packer(library, env.single_observation_space, env.single_action_space)
        self.single_observation_space = self._packer.space
        self.observation_space = batch_space(self._packer.space, env.num_envs)
        self.autoreset_mode = env.metadata.get("autoreset_mode")

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        """As the environment's, with the masks moved into the observations."""
        # A partial reset's info may lack the other games' masks, so they are asked for.
        observations, info = self.env.reset(seed=seed, options=options)
        inner: Any = self.env.unwrapped
        masks = inner.action_masks() if hasattr(inner, "action_masks") else np.stack(inner.call("action_masks"))
        return self._packer.pack(observations, masks), _without_mask(info)

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        """As the environment's, with the masks moved into the observations, final ones too."""
        observations, rewards, terminated, truncated, info = self.env.step(actions)
        if "final_obs" in info:
            finals = info["final_obs"].copy()
            for index in np.flatnonzero(info["_final_obs"]):
                finals[index] = self._packer.pack(finals[index], info["final_info"]["action_mask"][index])
            info = {**info, "final_obs": finals}
        return self._packer.pack(observations, info["action_mask"]), rewards, terminated, truncated, _without_mask(info)
