"""The one seam for parallel work: this process, local threads or processes, or a Ray cluster.

Work is cut into fixed tasks and merged in order, so results never depend on who did them.
"""

import collections
import contextlib
import dataclasses
import functools
import multiprocessing
import multiprocessing.connection
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from typing import Any, TypeVar

from solitaire_agents._ray import connected_ray
from solitaire_env import SolitaireError
from solitaire_env._plumbing.errors import check_integer

Shared = TypeVar("Shared")
Task = TypeVar("Task")
Result = TypeVar("Result")

_TASKS_AHEAD = 8  # for each worker: enough that a slow task holds up nobody, few enough to keep memory flat
_MOST_ON_WINDOWS = 61  # processes in a pool
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


@dataclasses.dataclass(frozen=True)
class Workers:
    count: int = 1
    submit: Callable[..., Future[Any]] | None = None  # None does the work here
    share: Callable[[Any], Any] = lambda shared: shared
    is_cluster: bool = False

    def map(self, work: Callable[[Shared, Task], Result], shared: Shared, tasks: Iterable[Task]) -> Iterator[Result]:
        """`work(shared, task)` for each task, in order."""
        if self.submit is None:
            yield from (work(shared, task) for task in tasks)
            return
        handle = self.share(shared)
        pending: collections.deque[Future[Result]] = collections.deque()
        for task in tasks:
            pending.append(self.submit(work, handle, task))
            if len(pending) >= self.count * _TASKS_AHEAD:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def usable_cores() -> int:
    """The cores that this process may use, which in a container or a cluster job are fewer than the machine has."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def open_workers(
    count: int | None, ray: str | None = None, *, threads: bool = False
) -> contextlib.AbstractContextManager[Workers]:
    """`count` local workers (None for every core), or a Ray cluster. `threads` suits short work in kernels."""
    count = usable_cores() if count is None else check_integer("workers", count, 1, 1024)
    if ray is not None:
        return _ray_workers(ray, count)
    if count == 1:
        return contextlib.nullcontext(Workers())
    return _thread_workers(count) if threads else _process_workers(count)


@contextlib.contextmanager
def _thread_workers(count: int) -> Iterator[Workers]:
    pool = ThreadPoolExecutor(count)
    try:
        yield Workers(count, pool.submit)
    finally:
        pool.shutdown(cancel_futures=True)


@contextlib.contextmanager
def _process_workers(count: int) -> Iterator[Workers]:
    # Spawned, since a fork is unsafe beside threads and Windows has none.
    context = multiprocessing.get_context("spawn")
    count = min(count, _MOST_ON_WINDOWS) if sys.platform == "win32" else count
    lifeline, our_end = context.Pipe(duplex=False)
    pool = ProcessPoolExecutor(count, context, initializer=_start_worker, initargs=(lifeline,))
    added = {name: value for name, value in ONE_THREAD.items() if name not in os.environ}
    os.environ.update(added)
    try:
        yield Workers(count, functools.partial(_submit_uninterrupted, pool))
    except BrokenExecutor:
        raise SolitaireError(
            "a worker process died: it ran out of memory or was killed, or the script that started it lacks "
            "an `if __name__ == '__main__':` guard"
        ) from None
    finally:
        for name in added:
            del os.environ[name]
        our_end.close()
        pool.shutdown(cancel_futures=True)
        lifeline.close()


def _submit_uninterrupted(pool: ProcessPoolExecutor, *task: Any) -> Future[Any]:
    """A worker that this starts inherits the block on Ctrl-C, and so prints no traceback if one comes as it loads."""
    if not hasattr(signal, "pthread_sigmask"):
        return pool.submit(*task)
    blocked = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        return pool.submit(*task)
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, blocked)


def _start_worker(lifeline: Any) -> None:
    """Leave Ctrl-C to the parent, and end as soon as it closes the lifeline or dies."""

    def end_with_parent() -> None:
        multiprocessing.connection.wait([lifeline])
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()


@contextlib.contextmanager
def _ray_workers(address: str, local_count: int) -> Iterator[Workers]:
    with connected_ray(address, local_count) as ray:
        # A task is tried again if its node dies, but not if it raises.
        remote = functools.cache(lambda work: ray.remote(max_retries=10)(work))
        try:
            cores = max(1, int(ray.cluster_resources().get("CPU", 1)))
            yield Workers(cores, lambda work, *args: remote(work).remote(*args).future(), ray.put, is_cluster=True)
        except ray.exceptions.RayTaskError as error:
            raise error.cause from None
        except ray.exceptions.RayError as error:
            raise SolitaireError(f"Ray could not finish the work: {error}") from None
