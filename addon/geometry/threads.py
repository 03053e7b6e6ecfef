"""Running numpy work on several cores. numpy lets go of the interpreter lock inside its loops."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from .arrays import CHUNK, chunks

Item = TypeVar("Item")
Result = TypeVar("Result")

# More than this spend their time waiting for the lock. A process may be allowed fewer cores than exist.
WORKERS = min(4, len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)
WORTH_THREADS = 16  # Fewer runs than this are done before threads pay for themselves.


def in_parallel(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """The results in order. No thread outlives the call, which Blender requires."""
    items = list(items)
    if min(len(items), WORKERS) < 2:
        return [work(item) for item in items]
    with ThreadPoolExecutor(WORKERS) as pool:
        return list(pool.map(work, items))


def for_runs(fill: Callable[[slice], None], count: int, size: int = CHUNK) -> None:
    """Call `fill` for each run of `size` out of `count`, in any order."""
    runs = list(chunks(count, size))
    if len(runs) >= WORTH_THREADS:
        in_parallel(fill, runs)
    else:
        for run in runs:
            fill(run)
