"""Splitting a kernel's work between threads, safely across a fork."""

import functools
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait

from solitaire_env._plumbing.arrays import Array
from solitaire_env._plumbing.interrupts import kernel_interrupts

_FEWEST_PER_THREAD = 256  # below this, waking a thread costs more than it saves


def run_split(work: Callable[[Array], None], indices: Array, threads: int) -> None:
    threads = min(threads, len(indices) // _FEWEST_PER_THREAD)
    with kernel_interrupts():
        if threads <= 1:
            work(indices)
            return
        share = -(-len(indices) // threads)
        pool = _pool(threads - 1, os.getpid())
        others = [pool.submit(work, indices[start : start + share]) for start in range(share, len(indices), share)]
        try:
            work(indices[:share])
        finally:
            wait(others)
        for other in others:
            other.result()


@functools.cache
def _pool(threads: int, process_id: int) -> ThreadPoolExecutor:
    """A forked child has none of its parent's threads, so each process gets a pool of its own."""
    return ThreadPoolExecutor(threads, thread_name_prefix="solitaire-env")
