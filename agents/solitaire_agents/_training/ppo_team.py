"""PPO on several workers. Each makes every call that the leader does, on its own share of the games."""

import contextlib
import dataclasses
import sys
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from solitaire_agents._runs.config import TrainConfig
from solitaire_agents._runs.run_folder import RunFolder
from solitaire_agents._training.learner import Round
from solitaire_agents._workers import usable_cores
from solitaire_env import Rules, SolitaireError
from solitaire_env._for_agents import Tensors
from solitaire_env._plumbing.errors import needs_extra

with needs_extra("train"):
    import torch

    from solitaire_agents._training.ppo import PpoLearner, checked_device
    from solitaire_agents._training.team import Team, WorkerDiedError, join_local_team, join_torchrun, local_team

# Of the games and of a minibatch. Every worker takes every step of the optimiser, so smaller shares gain little.
_LEAST_SHARE = 32


class Leader:
    def __init__(self, rules: Rules, config: TrainConfig, team: Team) -> None:
        if team.size > config.ppo.games:
            raise SolitaireError(f"{team.size} workers cannot share {config.ppo.games} games: raise ppo.games")
        teacher = config.ppo.teacher and RunFolder(config.ppo.teacher).value_net(rules)
        self._team, self._own = team, PpoLearner(rules, config, team, teacher or None)
        self.weights, self.optimiser_state = self._own.weights, self._own.optimiser_state
        team.exchange((rules, config, teacher or None))
        self.restore(self.weights().tensors, {})

    def _everyone(self, method: str, *arguments: Any) -> list[Any]:
        self._team.exchange((method, arguments))
        return self._team.exchange(getattr(self._own, method)(*arguments))

    def learn(self, round_number: int, done: float, steps_left: int = sys.maxsize) -> Round:
        rounds: list[Round] = self._everyone("learn", round_number, done, steps_left)
        means = {name: float(np.mean([each.figures[name] for each in rounds])) for name in rounds[0].figures}
        homes = [home for each in rounds for home in each.homes]
        return Round(sum(each.steps for each in rounds), homes, {k: v for k, v in means.items() if np.isfinite(v)})

    def validate(self, deals: range) -> Sequence[float]:
        return [home for homes in self._everyone("validate", deals) for home in homes]

    def restore(self, weights: Tensors, optimiser_state: Tensors) -> None:
        self._own.restore(weights, optimiser_state)  # first, so that only this one refuses weights that do not fit
        self._everyone("restore", weights, optimiser_state)


def with_every_core(config: TrainConfig) -> TrainConfig:
    """As many workers as are worth having. A GPU gets one."""
    settings, is_on_cpu = config.ppo, checked_device(config.device).type == "cpu"
    useful = min(usable_cores() // settings.threads, min(settings.games, settings.batch_size) // _LEAST_SHARE)
    return dataclasses.replace(config, workers=max(useful * is_on_cpu, 1))


@contextlib.contextmanager
def open_leader(rules: Rules, config: TrainConfig, given: Team | None) -> Iterator[Leader]:
    """Torch's count of threads is changed only while it is in use."""
    threads, size = torch.get_num_threads(), min(config.workers or 1, config.ppo.games)
    torch.set_num_threads(config.ppo.threads)
    try:
        with contextlib.nullcontext(given) if given else local_team(size) as team:
            yield Leader(rules, config, team)
            team.exchange(None)
    finally:
        torch.set_num_threads(threads)


def follow(team: Team) -> None:
    rules, config, teacher = team.exchange()[0]
    torch.set_num_threads(config.ppo.threads)
    learner = PpoLearner(rules, config, team, teacher)
    while call := team.exchange()[0]:
        method, arguments = call
        team.exchange(getattr(learner, method)(*arguments))


def lead_or_follow_torchrun() -> Team | None:
    """The leader gets its team. A follower gets None, once the run is over."""
    team = join_torchrun()
    if team.rank == 0:
        return team
    follow(team)
    return None


def main() -> None:
    """What a follower runs when `local_team` starts it."""
    store, rank, size = sys.argv[1:4]
    try:
        follow(join_local_team(store, int(rank), int(size)))
    except WorkerDiedError:
        pass  # the leader says so, unless it is the one that died
    except (SolitaireError, MemoryError) as error:
        sys.exit(f"worker {rank}: {error}")
