"""A trained policy's weights, shipped or a run's, for those who want to go on from them."""

import dataclasses
import os
from pathlib import Path
from typing import Any

from solitaire_agents._runs.run_folder import RunFolder
from solitaire_agents._runs.sections import PpoConfig, Unstated
from solitaire_agents._stored.migrations import FIRST_RECIPE
from solitaire_env import Rules, SolitaireError
from solitaire_env._for_agents import Weights, read_weights
from solitaire_env._plumbing import meter
from solitaire_env._plumbing.errors import brief
from solitaire_env._plumbing.files import PathLike

GENERALIST = "generalist"
SHIPPED_POLICIES = Path(__file__).parent.parent / "data" / "ppo"
_KEPT = ("actions", "reward", "discount", "optimiser", "reward_scale", "pooling")  # which its critic depends on
_GENTLENESS = 0.1  # the share of its first learning rate that a policy goes on with


def shipped_path(name: str, rules: Rules) -> Path:
    if (stem := GENERALIST if name == GENERALIST else rules.built_in) is None:
        raise SolitaireError(
            f"no ppo agent ships for {rules.name}: use {GENERALIST}, or train one and give its folder as the agent"
        )
    return SHIPPED_POLICIES / f"{stem}.safetensors"


def policy_weights(source: PathLike, rules: Rules) -> Weights:
    """Of "ppo", "generalist", a run's folder or a weights file, if they can read this game."""
    if not isinstance(source, str | os.PathLike):
        raise SolitaireError(f'expected "ppo", "generalist", a run or a weights file, not {brief(source)}')
    if source in ("ppo", GENERALIST):
        meter.refuse_help("shipped weights")
        weights = read_weights(shipped_path(str(source), rules))
    else:
        weights = RunFolder(source).playing_weights() if os.path.isdir(source) else read_weights(source)  # noqa: PTH112
    if weights.agent != "ppo":
        raise SolitaireError(f"{source} holds a value net, and not a policy")
    if weights.details.get("policy") != "tokens" and weights.rules != rules:
        raise SolitaireError(f"{source} is for {weights.rules.name}, and only a tokens policy can change its game")
    if "value_net.weight" not in weights.tensors:
        raise SolitaireError(f"{source} has no critic")
    return weights


def settings_of(weights: Weights) -> PpoConfig:
    """Those that it was trained with, as far as it records them."""
    run, known = weights.details.get("run"), [field.name for field in dataclasses.fields(PpoConfig)]
    recorded = {name: run[f"ppo.{name}"] for name in known if isinstance(run, dict) and f"ppo.{name}" in run}
    shape = {"policy": weights.details.get("policy"), "width": weights.tensors["value_net.weight"].shape[1]}
    shape["actions"] = weights.details.get("env_options", {}).get("actions", "moves")
    first: dict[str, Any] = FIRST_RECIPE | {"entropy": 0.003, "learning_rate": 0.002}
    return PpoConfig(**first | recorded | shape)


def going_on_from(weights: Weights, settings: PpoConfig, *, is_same_game: bool) -> PpoConfig:
    """Whatever the settings leave out, as suits these weights. The usual first steps would undo what they learnt."""
    theirs = settings_of(weights)
    own = {name: getattr(theirs, name) for name in ("policy", "width", *_KEPT * is_same_game)}
    if is_same_game:
        own |= {"learning_rate": theirs.learning_rate * _GENTLENESS}
        own |= {"entropy": theirs.entropy * (1 - theirs.entropy_decay)}
    left_out = {name: value for name, value in own.items() if isinstance(getattr(settings, name), Unstated)}
    return dataclasses.replace(settings, **left_out)
