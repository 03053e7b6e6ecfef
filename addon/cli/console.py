"""The command's own output, kept apart from Blender's chatter."""

import json
import os
import sys
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from ..core.steps import Result, Steps

CLEAN, FINDINGS, MISTAKE = 0, 1, 2


def plain(text: str) -> str:
    """Text with control characters spelled out, so that a name cannot break a line or an XML file."""
    return "".join(ascii(each)[1:-1] if unicodedata.category(each) in ("Cc", "Cs", "Cn") else each for each in text)


def _width(text: str) -> int:
    return sum(0 if unicodedata.combining(each) else 1 + (unicodedata.east_asian_width(each) in "WF") for each in text)


class Console:
    def __init__(self, as_json: bool) -> None:
        self.as_json = as_json
        sys.stderr.flush()
        self._out, self._errors = (os.fdopen(os.dup(number), "w", errors="backslashreplace") for number in (1, 2))
        # Blender prints from C, so only the descriptors themselves can silence it.
        with open(os.devnull, "w") as nowhere:
            os.dup2(nowhere.fileno(), 1)
            os.dup2(nowhere.fileno(), 2)

    def say(self, line: str = "") -> None:
        if not self.as_json:
            self._print(plain(line))

    def _print(self, text: str) -> None:
        with suppress(BrokenPipeError):  # A reader such as `head` has seen enough. The work goes on.
            print(text, file=self._out, flush=True)

    def table(self, heading: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
        cells = [[plain(cell) for cell in row] for row in (heading, *rows)]
        widths = [max(map(_width, column)) for column in zip(*cells)]
        for row in cells if rows else ():
            self.say("  ".join(cell + " " * (width - _width(cell)) for cell, width in zip(row, widths)).rstrip())

    def data(self, content: dict[str, Any]) -> None:
        if self.as_json:
            self._print(json.dumps(content, indent=2, allow_nan=False))

    def complain(self, message: str) -> None:
        print("groundsnap:", "\n".join(map(plain, message.split("\n"))), file=self._errors, flush=True)

    def watch(self, label: str, steps: Steps[Result]) -> Result:
        """Run the steps, with progress on a terminal."""
        terminal = self._errors.isatty()
        try:
            while True:
                share = next(steps)
                if terminal:
                    print(f"\r{label} {share:4.0%}", end="", file=self._errors, flush=True)
        except StopIteration as end:
            return end.value
        finally:
            if terminal:
                print("\r" + " " * (len(label) + 5), end="\r", file=self._errors, flush=True)
