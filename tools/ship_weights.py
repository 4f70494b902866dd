"""Copy a finished run's best weights into the package, beside a JSON record of how they were made.

python tools/ship_weights.py runs/selfplay/double-rail
"""

import dataclasses

import numpy as np

from solitaire_agents._commands.shell import command
from solitaire_agents._runs.config import TrainConfig, recipe_of
from solitaire_agents._runs.run_folder import RunFolder
from solitaire_agents._runs.trained_policies import GENERALIST, SHIPPED_POLICIES
from solitaire_env import Rules, SolitaireError
from solitaire_env._core.weights import WEIGHTS_FORMAT, write_weights
from solitaire_env._plumbing.files import read_json, write_json
from solitaire_env._search.net_records import (
    CHOOSER,
    SHIPPED_CHOOSERS,
    SHIPPED_FAMILY_NETS,
    SHIPPED_NETS,
    SHIPPED_RERANKERS,
    changed_rows,
    first_embedding,
    shipped_name,
    under_prefix,
)
from solitaire_env._search.reranker.records import as_shipped

_FOLDERS = {
    "selfplay": SHIPPED_NETS,
    "chooser": SHIPPED_CHOOSERS,
    "reranker": SHIPPED_RERANKERS,
    "ppo": SHIPPED_POLICIES,
}


@command
def main(arguments: list[str]) -> None:
    for run in arguments:
        ship(RunFolder(run))


def ship(folder: RunFolder) -> None:
    config, rules = folder.read_description()
    name, checkpoint = _name_for(config, rules), folder.read_checkpoint()
    if name is None or checkpoint is None or config.steps is None or checkpoint[2].steps < config.steps:
        raise SolitaireError(
            f"{folder.path} is not a finished run, with a budget in steps, of a built-in game or of the shipped lists"
        )
    weights = folder.playing_weights()
    halved = {name: tensor.astype(np.float16) for name, tensor in weights.tensors.items()}
    if config.agent in ("chooser", "reranker") and getattr(config, config.agent).teacher is not None:
        raise SolitaireError(f"a shipped {config.agent} is for the shipped net, and {folder.path} had another teacher")
    if config.agent == "chooser":
        halved = changed_rows(under_prefix(CHOOSER, halved), halved["embedding"])
    elif config.agent == "reranker":
        halved = as_shipped(rules, halved)
    elif config.agent == "selfplay":
        halved = changed_rows(halved, first_embedding(rules, of_family=config.games is not None))
    is_family_net = config.agent == "selfplay" and config.games is not None
    path = (SHIPPED_FAMILY_NETS if is_family_net else _FOLDERS[config.agent]) / f"{name}.safetensors"
    path.parent.mkdir(parents=True, exist_ok=True)
    write_weights(path, dataclasses.replace(weights, tensors=halved))
    stated = ("validation_deals", "validations", "games", "validation_games")
    whole = {key: getattr(config, key) for key in stated if getattr(config, key) is not None}
    game = {} if config.games else {"game": name}
    record = {
        "format": WEIGHTS_FORMAT,
        "command": f"python train.py --config configs/{config.agent}/{name}.toml",
        "config": {**game, "seed": config.seed, "steps": config.steps, **recipe_of(config), **whole},
        "training_seconds": round(checkpoint[2].seconds),
        "training_threads": config.ppo.threads * (config.workers or 1) if config.agent == "ppo" else config.workers,
        "validation": weights.details["validation"],
        "versions": read_json(folder.path / "run.json")["versions"],
    }
    write_json(path.with_suffix(".json"), record)
    print(f"Shipped {folder.path} as {path}")


def _name_for(config: TrainConfig, rules: Rules) -> str | None:
    if config.games is None:
        return shipped_name(rules)
    if config.agent == "ppo":
        return GENERALIST if config.games == ("train",) else None
    return config.family if {*config.games} <= {"train", "catalogue"} else None


if __name__ == "__main__":
    main()
