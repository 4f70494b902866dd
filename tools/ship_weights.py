"""Copy a finished run's best weights into the package, beside a JSON record of how they were made.

python tools/ship_weights.py runs/selfplay/double-rail
"""

import dataclasses

import numpy as np

from solitaire_agents._commands.shell import command
from solitaire_agents._policies.loader import SHIPPED_POLICIES
from solitaire_agents._runs.config import recipe_of
from solitaire_agents._runs.run_folder import RunFolder
from solitaire_env import SolitaireError
from solitaire_env._core.weights import WEIGHTS_FORMAT, write_weights
from solitaire_env._plumbing.arrays import Array
from solitaire_env._plumbing.files import read_json, write_json
from solitaire_env._search.net_records import CHOOSER, SHIPPED_CHOOSERS, SHIPPED_NETS

_FOLDERS = {"selfplay": SHIPPED_NETS, "chooser": SHIPPED_CHOOSERS, "ppo": SHIPPED_POLICIES}


@command
def main(arguments: list[str]) -> None:
    for run in arguments:
        ship(RunFolder(run))


def ship(folder: RunFolder) -> None:
    config, rules = folder.read_description()
    game, checkpoint = rules.built_in, folder.read_checkpoint()
    if game is None or checkpoint is None or config.steps is None or checkpoint[2].steps < config.steps:
        raise SolitaireError(f"{folder.path} is not a finished run of a built-in game with a budget in steps")
    weights = folder.playing_weights()
    halved = {name: tensor.astype(np.float16) for name, tensor in weights.tensors.items()}
    if config.agent == "chooser":
        if config.chooser.teacher is not None:
            raise SolitaireError(f"a shipped chooser is for the shipped net, and {folder.path} had another teacher")
        halved = _chooser_alone(halved)
    path = _FOLDERS[config.agent] / f"{game}.safetensors"
    path.parent.mkdir(parents=True, exist_ok=True)
    write_weights(path, dataclasses.replace(weights, tensors=halved))
    record = {
        "format": WEIGHTS_FORMAT,
        "command": f"python train.py --config configs/{config.agent}/{game}.toml",
        "config": {"game": game, "seed": config.seed, "steps": config.steps, **recipe_of(config)},
        "training_seconds": round(checkpoint[2].seconds),
        "training_threads": config.ppo.threads if config.agent == "ppo" else config.workers,
        "validation": weights.details["validation"],
        "versions": read_json(folder.path / "run.json")["versions"],
    }
    write_json(path.with_suffix(".json"), record)
    print(f"Shipped {folder.path} as {path}")


def _chooser_alone(layers: dict[str, Array]) -> dict[str, Array]:
    """As `ValueNet.shipped` reads it: with only the rows that differ from the value net's."""
    chooser = {name.removeprefix(CHOOSER): layer for name, layer in layers.items() if name.startswith(CHOOSER)}
    rows = np.flatnonzero((chooser["embedding"] != layers["embedding"]).any(axis=1)).astype(np.int16)
    return {**chooser, "rows": rows, "embedding": chooser["embedding"][rows]}


if __name__ == "__main__":
    main()
