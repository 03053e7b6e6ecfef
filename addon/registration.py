"""Turning the add-on on and off."""

import atexit
from contextlib import ExitStack

import bpy

from . import cli, ui

_undo = ExitStack()  # Everything that `register` did, to be undone in reverse.


def register() -> None:
    """Add the operators, panels, menus, shortcut and command to Blender. A second call starts afresh."""
    unregister()
    ui.install(_undo)
    if bpy.app.binary_path:
        _undo.callback(bpy.utils.unregister_cli_command, bpy.utils.register_cli_command("groundsnap", cli.run))
    else:  # The bpy module hangs or crashes at exit while anything is registered.
        atexit.register(unregister)
        _undo.callback(atexit.unregister, unregister)


def unregister() -> None:
    _undo.close()
