"""Training a run for each of a benchmark's tasks and several seeds, side by side."""

import dataclasses
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from solitaire_agents._benchmark import protocol_of
from solitaire_agents._locks import sole_writer
from solitaire_agents._runs.config import TrainConfig, training_games, with_recipe_of
from solitaire_agents._runs.run_folder import RunFolder
from solitaire_agents._training.loop import train
from solitaire_agents._workers import open_workers
from solitaire_env import SolitaireError
from solitaire_env._plumbing.errors import warn
from solitaire_env._plumbing.files import write_atomically

Files = dict[str, bytes]  # by path within a run's folder


def configs_for(config: TrainConfig, seeds: Sequence[int], out: Path, track: str = "learning") -> list[TrainConfig]:
    """A run's config for each task and seed. Those that take longest come first, so that the cores finish together."""
    if config.agent != "ppo":
        raise SolitaireError(f"--benchmark trains policies, so --agent must be ppo, not {config.agent}")
    if len(set(seeds)) < len(seeds) or not seeds:
        raise SolitaireError("--seeds must name each seed once, and at least one")
    protocol = protocol_of(track)
    too_long = config.steps is not None and config.steps > protocol.steps
    if config.ppo.imitation or config.ppo.start_from or config.ppo.actions != "progress" or too_long:
        fate = "can enter only the open track" if track == "learning" else "will be refused there"
        warn(f"these runs will break the {track} track's rules, and so {fate}")
    for begun in sorted(out.glob("*/run.json" if protocol.lists else "*/*/run.json"))[:1]:
        config = with_recipe_of(RunFolder(begun.parent).read_description()[0], config)  # as the entry began
    configs = []
    for task in reversed(protocol.tasks):
        steps = config.steps or task.steps  # PPO steps all its games at once, so whole steps must fit
        steps = max(steps - steps % config.ppo.games, 1)
        games: dict[str, Any] = {"games": ("train",)} if protocol.lists else {"game": task.game}
        run = dataclasses.replace(config, steps=steps, resume=True, workers=None, **games)
        folder = out if protocol.lists else out / task.game
        configs += [dataclasses.replace(run, seed=seed, out=str(folder / str(seed))) for seed in seeds]
    return configs


def train_all(configs: Sequence[TrainConfig], workers: int | None, ray: str | None) -> Iterator[TrainConfig]:
    """Yield each config once its run is finished. What is finished already stays, and the rest goes on."""
    waiting = []
    for config in configs:
        folder = RunFolder(str(config.out))
        folder.check_usable(config, training_games(config)[0])
        counters = folder.read_counters()
        if counters and counters.share_of(config) == 1:
            yield config
        else:
            waiting.append(config)
    if not waiting:
        return
    with open_workers(workers, ray) as pool:
        if ray is None:
            yield from pool.map(_train_here, None, waiting)
            return
        sent = ((config, _files_of(Path(str(config.out)))) for config in waiting)
        for config, files in zip(waiting, pool.map(_train_elsewhere, None, sent), strict=True):
            with sole_writer(Path(str(config.out))):
                _write_files(Path(str(config.out)), files)
            yield config


def _train_here(shared: None, config: TrainConfig) -> TrainConfig:
    train(config)
    return config


def _train_elsewhere(shared: None, task: tuple[TrainConfig, Files]) -> Files:
    """Other nodes don't have the folder, so it travels with the task."""
    config, files = task
    with tempfile.TemporaryDirectory() as scratch:
        _write_files(Path(scratch), files)
        train(dataclasses.replace(config, out=scratch))
        RunFolder(scratch).write_description(config, training_games(config)[0])
        return _files_of(Path(scratch))


def _files_of(folder: Path) -> Files:
    paths = (path for path in folder.rglob("[!.]*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def _write_files(folder: Path, files: Files) -> None:
    # The description makes the folder a run, and the checkpoint says how far that has come.
    for name in sorted(files, key=lambda name: (name != "run.json", name.startswith("checkpoint"))):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(folder / name, files[name])
