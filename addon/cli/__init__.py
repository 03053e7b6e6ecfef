"""The `groundsnap` command, on its own or as `blender -b level.blend -c groundsnap ...`."""

import os
import sys
from typing import NoReturn

from ..core.tolerances import GroundSnapError
from .console import CLEAN, MISTAKE, Console
from .parser import make_parser

NO_BLENDER = (
    "Blender's Python module, bpy, cannot be loaded: {cause}.\n"
    "It exists for Python 3.11 and 3.13, and this is {version}. Install Ground Snap with one of those,\n"
    "or run it inside Blender: blender -b level.blend -c groundsnap ...\n"
    "On Linux, bpy also needs the system libraries that the README lists"
)


def run(arguments: list[str]) -> int:
    """Run one command and return its exit status. Blender's own output stays silenced afterwards."""
    try:
        request = make_parser().parse_args(arguments)
    except SystemExit as stop:
        return MISTAKE if stop.code else CLEAN
    console = Console(request.json)
    try:
        try:
            from .commands import carry_out
        except ImportError as cause:
            raise GroundSnapError(NO_BLENDER.format(cause=cause, version=sys.version.split()[0])) from None
        return carry_out(request, console)
    except KeyboardInterrupt:
        message = "Interrupted"
    except (GroundSnapError, OSError) as cause:
        message = str(cause)
    except Exception as cause:  # A build server must not take a crash for a finding.
        message = f"Unexpected {type(cause).__name__}: {cause}"
    console.complain(message)
    console.data({"error": message})
    return MISTAKE


def main() -> NoReturn:
    status = run(sys.argv[1:])
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)  # The bpy module can hang or crash in the interpreter's own exit.
