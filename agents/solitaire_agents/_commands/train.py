"""`solitaire-train`."""

import argparse
import dataclasses
import os
import shlex
from pathlib import Path

from solitaire_agents._benchmark import FEWEST_SEEDS, FROM_SCRATCH
from solitaire_agents._commands.shell import command, progress_bar, read_flags, refuse_flags
from solitaire_agents._evaluation.statistics import describe_rate
from solitaire_agents._ray import LOCAL_RAY
from solitaire_agents._runs.config import TrainConfig, load_config
from solitaire_agents._runs.run_folder import RunFolder
from solitaire_agents._training.loop import TrainProgress, train_in
from solitaire_agents._training.suite import configs_for, train_all
from solitaire_env import SolitaireError
from solitaire_env._plumbing.errors import check_choice

_TORCHRUN = "TORCHELASTIC_RUN_ID"
_DESCRIPTION = """Train an agent. `--config FILE` reads these settings from a TOML file, which flags then override.

`--benchmark --seeds 0 1 2 --out FOLDER` trains an entry for Solitaire-1M's learning track: a run of ppo for each game
and seed, on `--workers` processes or `--ray`. The same command goes on after a kill. With `--track any` it
trains an entry for Solitaire-Any, which is one run on the training list for each seed."""


@command
def main(arguments: list[str]) -> None:
    if "--benchmark" in arguments:
        _train_for_benchmark([argument for argument in arguments if argument != "--benchmark"])
        return
    refuse_flags(arguments, ["seeds"], "one run has one --seed, and only --benchmark trains several")
    refuse_flags(arguments, ["track"], "only --benchmark has tracks")
    config, team = _read_config(arguments), None
    if _TORCHRUN in os.environ:
        if config.agent != "ppo" or config.workers is not None:
            raise SolitaireError("torchrun starts the workers of ppo, so leave out --agent and --workers")
        from solitaire_agents._training.ppo_team import lead_or_follow_torchrun

        if (team := lead_or_follow_torchrun()) is None:
            return
    elif config.agent == "ppo" and config.workers is None:
        from solitaire_agents._training.ppo_team import with_every_core

        config = with_every_core(config)
    with progress_bar() as show:

        def on_progress(now: TrainProgress) -> None:
            show(now.done, f"{now.win_rate:.1%} of recent training games won, {now.games:,} games, {now.steps:,} steps")

        try:
            result = train_in(team, config, on_progress)
        except (KeyboardInterrupt, OSError) as stop:
            stop.add_note("The same command with --resume goes on from the last checkpoint.")
            raise
    print(f"Trained for {result.steps:,} steps in {result.seconds / 60:.1f} minutes. The run is in {result.folder}")
    if result.best_won is not None and result.best_played is not None:
        where = "on validation deals" if config.games is None else "of the validation games"
        print(f"Its best checkpoint won {describe_rate(result.best_won, result.best_played)} {where}.")


def _train_for_benchmark(arguments: list[str]) -> None:
    fixed = ["game", "games", "validation_games", "family", "seed", "minutes"]
    refuse_flags(arguments, fixed, "--benchmark fixes the games and the budget, and takes --seeds")
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--seeds", type=int, nargs="+", default=range(FEWEST_SEEDS))
    parser.add_argument("--ray", nargs="?", const=LOCAL_RAY)
    parser.add_argument("--track", default="learning")
    named, arguments = parser.parse_known_args(arguments)
    track = check_choice("--track", named.track, FROM_SCRATCH)
    # A short run keeps its last weights: few games would pick a checkpoint badly, and many would take as long as it.
    defaults = TrainConfig(validations=1, validation_deals=200)
    config = _read_config(arguments, TrainConfig(validation_deals=3200) if track == "any" else defaults)
    if config.out is None:
        raise SolitaireError("--benchmark needs --out, a folder for the runs")
    configs = configs_for(config, named.seeds, Path(config.out), track)
    with progress_bar() as show:
        try:
            for finished, _ in enumerate(train_all(configs, config.workers, named.ray), start=1):
                show(finished / len(configs), f"{finished} of {len(configs)} runs are finished")
        except (KeyboardInterrupt, OSError) as stop:
            stop.add_note("The same command goes on from the last checkpoints.")
            raise
    print(f"All {len(configs)} runs are in {config.out}. To score them:")
    print(f"solitaire-evaluate --benchmark {track} --agents {shlex.quote(config.out)} --out reports/NAME")


def _read_config(arguments: list[str], defaults: TrainConfig | None = None) -> TrainConfig:
    """Flags override the config file, which overrides the settings of the run that is being resumed."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--config")
    named, arguments = parser.parse_known_args(arguments)
    for flag in ("--out", "--minutes"):
        parser.add_argument(flag)
    given = parser.parse_known_args(arguments)[0]

    defaults = defaults or TrainConfig()
    if "--resume" in arguments and given.out and RunFolder(given.out).exists():
        defaults = RunFolder(given.out).resumed_config()
    if named.config:
        defaults = load_config(named.config, defaults)
    if given.minutes:
        defaults = dataclasses.replace(defaults, steps=None)
    return read_flags(TrainConfig, arguments, default=defaults, description=_DESCRIPTION)
