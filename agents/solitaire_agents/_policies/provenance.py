"""What a trained agent's labels say of its training: in words for people, and as records that a benchmark checks."""

import dataclasses
import hashlib
import json

from solitaire_agents._policies.agent import Agent
from solitaire_agents._runs.config import TrainConfig, recipe_of
from solitaire_agents._runs.curves import curve_of
from solitaire_agents._runs.run_folder import RunFolder, came_from
from solitaire_env import SolitaireError
from solitaire_env._for_agents import Weights
from solitaire_env._plumbing.errors import warn

_RULE_SETS = {"train": "the training list", "validation": "the validation list", "test": "the test list"}
_RULE_SETS |= {"catalogue": "the catalogue"}


def with_labels_of_weights(agent: Agent, weights: Weights) -> Agent:
    games, steps = weights.details.get("games"), _steps_of(weights)
    made = agent.made if weights.agent == "selfplay" else _ppo_method(weights)
    made += f" on {_RULE_SETS.get(str(games), str(games).partition(' (')[0])}" if games else ""
    made += "" if steps is None else f"; {steps:,} steps"
    record = {"imitated": bool(weights.details.get("imitation")), "steps": steps or 0}
    record["pretrained"] = bool(weights.details.get("pretrained"))
    digest = _digest(b"".join(weights.tensors[key].tobytes() for key in sorted(weights.tensors)))
    return dataclasses.replace(agent, made=made, training={"weights": digest, **_lists_of(weights)}, _trained=record)


def with_labels_of_run(agent: Agent, weights: Weights, folder: RunFolder) -> Agent:
    """Those of its weights, and whatever the run that holds them adds, if they are its own."""
    config, _ = folder.read_description()
    own, steps, record, curve = came_from(weights, config), _steps_of(weights) or 0, {}, {}
    try:
        if counters := folder.read_counters():
            record = {"steps": max(steps, counters.steps), "finished": counters.share_of(config) == 1}
            own = False if record["finished"] and steps > counters.steps else own
        curve = curve_of(folder.read_metrics())
    except SolitaireError as error:
        warn(f"{agent.name} plays, but without its record and its learning curve: {error}")
        record = {}
    if own is False:
        doubt = "its weights came from another run, so its own record is left out."
        warn(f"{agent.name}: {doubt}")
        agent = with_labels_of_weights(agent, weights)
        return dataclasses.replace(agent, assumed=(doubt,), _trained=agent._trained | {"own_weights": own})
    weights.details.setdefault("imitation", config.ppo.imitation)
    agent = with_labels_of_weights(agent, weights)
    training = agent.training | {"recipe": _digest_of_recipe(config), "seed": config.seed}
    has_positions = any(isinstance(deal, str) for deal in config.deals or ())
    starts = "deals and positions" if has_positions else "deals"
    made = agent.made + ("" if config.deals is None else f" on {len(set(config.deals)):,} {starts}")
    trained = agent._trained | record | {"own_weights": own, "from_positions": has_positions}
    return dataclasses.replace(agent, made=made, training=training, _trained=trained, _curve=curve)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:12]


def _digest_of_recipe(config: TrainConfig) -> str:
    return _digest(json.dumps({**recipe_of(config), "budget": config.steps or f"{config.minutes:g} minutes"}).encode())


def _lists_of(weights: Weights) -> dict[str, str]:
    """The games that a run on many trained on, and any others than the usual that it validated on."""
    run = weights.details.get("run")
    return {key: str(run[key]) for key in ("games", "validation_games") if isinstance(run, dict) and key in run}


def _ppo_method(weights: Weights) -> str:
    if weights.details.get("pretrained"):
        imitation = "imitated the hint, then " if weights.details.get("imitation") else ""
        return f"began with trained weights, then {imitation}PPO"
    if "imitation" not in weights.details:
        return "PPO, perhaps after imitating the hint"
    if weights.details["imitation"] and not weights.details.get("reinforced", True):
        return "imitated the hint, with no PPO yet"
    return "imitated the hint, then PPO" if weights.details["imitation"] else "PPO from scratch"


def _steps_of(weights: Weights) -> int | None:
    counted = weights.details.get("validation") or weights.details.get("counters")
    steps = counted.get("steps") if isinstance(counted, dict) else None
    return steps if isinstance(steps, int) else None
