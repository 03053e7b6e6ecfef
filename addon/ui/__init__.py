"""Operators, panels, menus, the toolbar tool and overlays."""

from contextlib import ExitStack

import bpy

from . import (
    after_moving,
    check,
    groups,
    icons,
    landscape,
    menus,
    overlay,
    panels,
    place,
    presets,
    rules,
    settings,
    slide,
    state,
    task,
)
from .collisions import operators as collisions
from .collisions import watch
from .paint import brush, cursor, swap
from .paint import settings as brush_settings

MODULES = (
    settings,
    state,
    place,
    landscape,
    presets,
    rules,
    collisions,
    check,
    groups,
    slide,
    after_moving,
    menus,
    panels,
)


def install(undo: ExitStack) -> None:
    """Register everything, and put on the stack how to take each thing out again."""
    for module in (*MODULES, brush_settings, brush, swap):
        for kind in module.CLASSES:
            bpy.utils.register_class(kind)
            undo.callback(bpy.utils.unregister_class, kind)
    for installer in (icons, settings, state, task, menus, slide, after_moving, landscape, overlay, watch):
        installer.install(undo)
    for installer in (brush_settings, brush, cursor):  # The brush goes after Slide in the toolbar.
        installer.install(undo)
