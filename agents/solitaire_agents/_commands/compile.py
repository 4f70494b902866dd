"""`solitaire-compile`."""

import dataclasses
import itertools
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np

from solitaire_agents._commands.shell import command, progress_bar, read_flags
from solitaire_agents._policies.loader import load_agent
from solitaire_agents._tokens.bags import Bags, spread_bags
from solitaire_agents._workers import open_workers
from solitaire_env import (
    TRAINING_DEALS,
    Game,
    Simulator,
    SolitaireEnv,
    SolitaireVectorEnv,
    ValueNet,
    analyse,
    hint,
    load_rules,
    puzzles,
    solve,
)
from solitaire_env._for_agents import PUZZLE_GAMES, RerankerTrainer
from solitaire_env._plumbing.files import cache_folder, check_writable

# For each family, a game that calls on all its kernels.
_STAND_INS = {"talon": "klondike", "piles": "yukon", "slots": "golf", "general": "canfield"}
_DEALS = TRAINING_DEALS[:16]  # among which the solver wins some, and outgrows its first tables in others


@dataclasses.dataclass(frozen=True)
class Flags:
    """Compile the kernels into the cache now, as for a container image or a cluster's shared folder."""

    game: tuple[str, ...] = tuple(_STAND_INS.values())
    """Compile only what these games need. The games of one family share their kernels."""
    workers: int | None = None
    """Processes. By default, one for each core."""


@command
def main(arguments: list[str]) -> None:
    flags = read_flags(Flags, arguments)
    cache_folder().mkdir(parents=True, exist_ok=True)
    check_writable(cache_folder() / "kernels")
    games = {_STAND_INS[load_rules(game).family] for game in flags.game}
    tasks = list(itertools.product((_use_searches, _use_environments), sorted(games)))
    with progress_bar() as show, open_workers(flags.workers) as pool:
        for done, _ in enumerate(pool.map(_use, None, tasks), start=1):
            show(done / len(tasks), "compiling")
    print(f"The kernels are compiled, in {cache_folder()}")


def _use(shared: None, task: tuple[Callable[[str], None], str]) -> None:
    use, name = task
    use(name)


def _use_searches(name: str) -> None:
    game = Game.from_position(name, Game(name, TRAINING_DEALS[0]).position()).resample(0)
    game.play(game.legal_moves()[0])
    hint(game)
    analyse(game, 1, positions=1)
    for deal in _DEALS:
        solve(Game(name, deal), 30_000)
    net = ValueNet.untrained(name).with_new_chooser()
    for experience in (net.play(_DEALS[:1]), net.compare(_DEALS[:1])):
        net.learn([experience], {})
    if game.rules.build is not None:
        trainer, deals = RerankerTrainer.untrained(net, 0), np.array(_DEALS[:1])
        trainer.learn([trainer.gather(deals, 8, 1, 0, imitates=False)], 1, 0.001, 1, np.random.default_rng(0))
        trainer.play(deals, 8)
        hint(game, net=trainer.net)
        hint(game, net=net)
    for relative in PUZZLE_GAMES:
        if load_rules(relative).family == game.rules.family:
            puzzles(relative, count=1)


def _use_environments(name: str) -> None:
    for actions, observation in itertools.product(("moves", "progress"), ("features", "cards", "actions", "tokens")):
        options: dict[str, Any] = {"actions": actions, "observation": observation}
        env, envs = SolitaireEnv(name, **options), SolitaireVectorEnv(name, 2, **options)
        env.reset(seed=0)
        envs.reset(seed=0)
        env.actions_of(env.moves_of(int(env.action_masks().argmax())))
        simulator, states = Simulator(name, **options), envs.get_state()
        chosen = simulator.masks(states).argmax(axis=1)
        simulator.observe(simulator.successors(simulator.step(states, chosen)[0]).states)
        simulator.keys(simulator.resample(simulator.start(_DEALS), 0))
        simulator.moves_of(states, chosen)
        if (actions, observation) == ("progress", "actions"):
            simulator.observe_packed(states)
            simulator.rate_actions(states)
        if (actions, observation) == ("progress", "tokens"):
            simulator.observe_packed(states)
            load_agent("generalist", name)
            for width in (16, 32, 64):  # those of the default network
                spread_bags(np.empty((0, width), np.float32), Bags.with_room(0, 0), 0)
        if observation == "tokens":
            gymnasium.make("Solitaire/Any-v0", games=name, actions=actions).unwrapped.reset(seed=0)
    _ = env.game.stuck
