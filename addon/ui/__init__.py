"""Operators, panels, menus, the toolbar tool and overlays."""

import atexit
from contextlib import ExitStack

import bpy

from .. import cli
from . import check, collisions, icons, menus, overlay, panels, place, presets, rules, settings, slide, state

MODULES = (settings, state, place, presets, rules, collisions, check, slide, menus, panels)

_undo = ExitStack()  # Everything that `register` did, to be undone in reverse.


def register() -> None:
    """Add the operators, panels, menus and shortcut to Blender. A second call starts afresh."""
    unregister()
    for module in MODULES:
        for kind in module.CLASSES:
            bpy.utils.register_class(kind)
            _undo.callback(bpy.utils.unregister_class, kind)
    for install in (icons.install, settings.install, state.install, menus.install, slide.install, overlay.install):
        install(_undo)
    if bpy.app.binary_path:
        _undo.callback(bpy.utils.unregister_cli_command, bpy.utils.register_cli_command("groundsnap", cli.run))
    else:  # The bpy module hangs or crashes at exit while anything is registered.
        atexit.register(unregister)
        _undo.callback(atexit.unregister, unregister)


def unregister() -> None:
    _undo.close()
