"""Running long work in steps that a caller can show or give up."""

from collections.abc import Generator
from typing import TypeVar

Result = TypeVar("Result")
Steps = Generator[float, None, Result]  # Yields the share that is done.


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
