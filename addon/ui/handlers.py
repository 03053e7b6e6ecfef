"""Application handlers that stay until the add-on is unregistered."""

from collections.abc import Callable
from contextlib import ExitStack

import bpy


def listen(undo: ExitStack, handler: Callable[..., None], *signals: str) -> None:
    """Add a handler to each of the named lists in `bpy.app.handlers`, until `undo` is closed."""
    for signal in signals:
        handlers = getattr(bpy.app.handlers, signal)
        handlers.append(handler)
        undo.callback(handlers.remove, handler)
