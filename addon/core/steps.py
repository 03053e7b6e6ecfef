"""Running long work: in steps that a caller can show or give up, and on several cores."""

import os
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from .arrays import CHUNK, chunks

Item = TypeVar("Item")
Result = TypeVar("Result")
Steps = Generator[float, None, Result]  # Yields the share that is done.

# More than this spend their time waiting for the interpreter lock. A process may be allowed fewer cores than exist.
WORKERS = min(4, len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)
WORTH_THREADS = 4  # Fewer chunks than this are done before threads pay for themselves.


def finish(steps: Steps[Result]) -> Result:
    while True:
        try:
            next(steps)
        except StopIteration as end:
            return end.value


def stretch(steps: Steps[Result], start: float, end: float) -> Steps[Result]:
    """The steps as one part of a longer job."""
    while True:
        try:
            yield start + (end - start) * next(steps)
        except StopIteration as stop:
            return stop.value


def in_parallel(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """The results in order, for a few items. Blender forbids threads beside its API, so none outlives the call."""
    if min(len(items), WORKERS) < 2:
        return [work(item) for item in items]
    with ThreadPoolExecutor(WORKERS - 1) as pool:
        others = pool.map(work, items[1:])
        return [work(items[0]), *others]


def in_rounds(work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[list[tuple[Item, Result]]]:
    """The items with their results, one for each core at a time, so that a caller can show progress in between."""
    for some in chunks(len(items), WORKERS):
        yield list(zip(items[some], in_parallel(work, items[some])))


def for_chunks(fill: Callable[[slice], object], count: int, size: int = CHUNK) -> None:
    """Call `fill` for each chunk of `size` out of `count`, in any order."""
    pending = iter(list(chunks(count, size)))  # Threads can share a list's iterator, but no generator.
    in_parallel(lambda _: list(map(fill, pending)), range(WORKERS if count > (WORTH_THREADS - 1) * size else 1))
