"""The weights that `ppo.start_from` names."""

from pathlib import Path

import numpy as np

from solitaire_agents._policies.loader import GENERALIST, SHIPPED_POLICIES
from solitaire_agents._runs.run_folder import RunFolder
from solitaire_agents._runs.sections import PpoConfig
from solitaire_env import Rules, SolitaireError
from solitaire_env._for_agents import Tensors, read_weights
from solitaire_env._plumbing import meter
from solitaire_env._plumbing.files import blame

_SHRINK = 0.6
_HEADS = ("mlp_extractor.score.", "value_net.")


def first_weights(source: str, settings: PpoConfig, rules: Rules) -> Tensors:
    with blame("ppo.start_from"):
        if source == GENERALIST:
            meter.refuse_help("shipped weights")
            weights = read_weights(SHIPPED_POLICIES / f"{GENERALIST}.safetensors")
        else:
            weights = RunFolder(source).playing_weights() if Path(source).is_dir() else read_weights(source)
        if weights.agent != "ppo":
            raise SolitaireError(f"{source} holds a value net, and not a policy")
        if (policy := weights.details.get("policy")) != settings.policy:
            raise SolitaireError(f"{source} is a {policy} policy, so set ppo.policy to that")
        if policy != "tokens" and weights.rules != rules:
            raise SolitaireError(f"{source} is for {weights.rules.name}, and only a tokens policy can change its game")
        if (width := weights.tensors["value_net.weight"].shape[1]) != settings.width:
            raise SolitaireError(f"{source} has a width of {width}, so set ppo.width to that")
    return _shrunk(weights.tensors) if source == GENERALIST else weights.tensors


def _shrunk(tensors: Tensors) -> Tensors:
    """Its long training left the hidden layers' weights so large that a new game's updates would barely move them."""
    return {name: values * np.float32(1 if name.startswith(_HEADS) else _SHRINK) for name, values in tensors.items()}
