"""`solitaire-train`."""

import argparse
import dataclasses

from solitaire_agents._commands.progress_bar import progress_bar
from solitaire_agents._commands.shell import command, read_flags
from solitaire_agents._evaluation.statistics import describe_rate
from solitaire_agents._runs.config import TrainConfig, load_config
from solitaire_agents._runs.run_folder import RunFolder
from solitaire_agents._training.loop import TrainProgress, train

_DESCRIPTION = "Train an agent. `--config FILE` reads these settings from a TOML file, which flags then override."


@command
def main(arguments: list[str]) -> None:
    config = _read_config(arguments)
    with progress_bar() as show:

        def on_progress(now: TrainProgress) -> None:
            show(now.done, f"{now.win_rate:.1%} of recent training games won, {now.games:,} games, {now.steps:,} steps")

        try:
            result = train(config, on_progress)
        except (KeyboardInterrupt, OSError) as stop:
            stop.add_note("The same command with --resume goes on from the last checkpoint.")
            raise
    print(f"Trained for {result.steps:,} steps in {result.seconds / 60:.1f} minutes. The run is in {result.folder}")
    if result.best_won is not None and result.best_played is not None:
        print(f"Its best checkpoint won {describe_rate(result.best_won, result.best_played)} on validation deals.")


def _read_config(arguments: list[str]) -> TrainConfig:
    """Flags override the config file, which overrides the settings of the run that is being resumed."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--config")
    named, arguments = parser.parse_known_args(arguments)
    for flag in ("--out", "--minutes"):
        parser.add_argument(flag)
    given = parser.parse_known_args(arguments)[0]

    defaults = TrainConfig()
    if "--resume" in arguments and given.out and RunFolder(given.out).exists():
        defaults = RunFolder(given.out).resumed_config()
    if named.config:
        defaults = load_config(named.config, defaults)
    if given.minutes:
        defaults = dataclasses.replace(defaults, steps=None)
    return read_flags(TrainConfig, arguments, default=defaults, description=_DESCRIPTION)
