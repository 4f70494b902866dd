"""Processes that learn one policy together, joined by torch.distributed's gloo. The first of them leads.

The group is the team's own, so a program's default process group is left alone.
"""

import contextlib
import datetime
import itertools
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, distributed

from solitaire_agents._workers import ONE_THREAD
from solitaire_env import SolitaireError

_PATIENCE = datetime.timedelta(days=7)  # on one machine, where a death closes a socket and so is noticed at once
# Followers are not spawned by multiprocessing, which would run the user's script again in each of them.
_FOLLOW = "import sys; sys.path[:] = sys.argv[4:]; import solitaire_agents._training.ppo_team as p; p.main()"


class WorkerDiedError(SolitaireError):
    def __init__(self) -> None:
        super().__init__("a worker process died: it ran out of memory or was killed. The last checkpoint is whole")


def _joined_group(store: Any, rank: int, size: int, is_local: bool) -> Any:
    """Call this in a thread of its own, whose scheduling gloo's threads then inherit."""
    # Its socket thread spins on a lock, and so wastes milliseconds whenever it has preempted the thread that holds it.
    with contextlib.suppress(AttributeError, OSError):  # only Linux has this policy
        os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
    gloo: Any = distributed.ProcessGroupGloo
    if not is_local:
        return gloo(store, rank, size, distributed.default_pg_timeout)
    options = gloo._Options()  # by default it would listen on the address that the host's name has
    options._devices, options._timeout = [gloo.create_device(hostname="127.0.0.1")], _PATIENCE
    return gloo(store, rank, size, options)


class Team:
    """Every member must make the same calls, in the same order. Without a store, it is this process alone."""

    def __init__(self, store: Any = None, rank: int = 0, size: int = 1, *, is_local: bool = True) -> None:
        self.rank, self.size = rank, size
        if size > 1:
            with ThreadPoolExecutor(1) as apart:
                self._group = apart.submit(_joined_group, store, rank, size, is_local).result()

    def share_of(self, count: int) -> int:
        return len(range(self.rank, count, self.size))

    def _add_up(self, values: Tensor) -> None:
        """Replace each member's values by the sum of them all."""
        try:
            self._group.allreduce([values]).wait()
        except RuntimeError:
            raise WorkerDiedError from None

    def average_gradients(self, parameters: Sequence[Tensor]) -> None:
        """From now on, a backward pass leaves every member with their mean gradient. It must reach every parameter."""
        if self.size == 1:
            return
        arrivals, sizes = itertools.count(1), [each.numel() for each in parameters]
        means = parameters[0].new_empty(sum(sizes))
        parts = [part.view_as(each) for part, each in zip(means.split(sizes), parameters, strict=True)]

        def on_arrival(_: Tensor) -> None:
            if next(arrivals) % len(parameters) == 0:
                gradients: list[Any] = [each.grad for each in parameters]
                self._add_up(sums := torch.cat([gradient.ravel() for gradient in gradients]).cpu())
                means.copy_(sums.div_(self.size))
                for parameter, part in zip(parameters, parts, strict=True):
                    parameter.grad = part

        for parameter in parameters:
            parameter.register_post_accumulate_grad_hook(on_arrival)

    def exchange(self, own: Any = None) -> list[Any]:
        """What each member gave, by rank."""
        if self.size == 1:
            return [own]
        # Each writes its own part of a row of zeros, so that the sum has all the parts.
        packed, sizes = bytearray(pickle.dumps(own)), torch.zeros(self.size, dtype=torch.int64)
        sizes[self.rank] = len(packed)
        self._add_up(sizes)
        joined = torch.zeros(int(sizes.sum()), dtype=torch.uint8)
        parts = torch.split(joined, sizes.tolist())
        parts[self.rank].copy_(torch.frombuffer(packed, dtype=torch.uint8))
        self._add_up(joined)
        return [pickle.loads(part.numpy().data) for part in parts]


@contextlib.contextmanager
def local_team(size: int) -> Iterator[Team]:
    """Start the followers on this machine, and end them on leaving."""
    if size == 1:
        yield Team()
        return
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:
        store = distributed.FileStore(path := str(Path(folder, "store")), size)
        followers = []
        for rank in range(1, size):
            command = [sys.executable, "-c", _FOLLOW, path, str(rank), str(size), *map(str, sys.path)]
            # In a session of its own, it doesn't hear the terminal's Ctrl-C.
            started = subprocess.Popen(
                command, stdin=subprocess.PIPE, env=ONE_THREAD | os.environ, start_new_session=True
            )
            followers.append(stack.enter_context(started))
            stack.callback(started.kill)
        while store.add("loaded", 0) < len(followers):
            if any(follower.poll() is not None for follower in followers):
                raise WorkerDiedError
            time.sleep(0.02)
        yield Team(store, 0, size)


def join_local_team(path: str, rank: int, size: int) -> Team:
    """In a follower that `local_team` started. It ends with its leader, however that does."""

    def end_with_leader() -> None:
        os.read(sys.stdin.fileno(), 1)
        os._exit(0)

    threading.Thread(target=end_with_leader, daemon=True).start()
    _leave_signals_to_leader()
    store = distributed.FileStore(path, size)
    store.add("loaded", 1)
    return Team(store, rank, size)


def join_torchrun() -> Team:
    store, rank, size = next(distributed.rendezvous("env://"))
    if torch.cuda.is_available():  # so that "cuda" is another GPU for each of a machine's workers
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]) % torch.cuda.device_count())
    if rank:
        _leave_signals_to_leader()
    # The store outlives a team that torchrun starts again, and would give the next one its addresses.
    store = distributed.PrefixStore(f"solitaire-{os.environ['TORCHELASTIC_RESTART_COUNT']}", store)
    return Team(store, rank, size, is_local=os.environ["LOCAL_WORLD_SIZE"] == str(size))


def _leave_signals_to_leader() -> None:
    """A scheduler signals every process of a job, and the leader needs them all to finish its round."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
