"""The scene and view layer that actions work on. Blender always has them, though its stubs doubt it."""

from typing import Any, cast

import bpy
from bpy.types import Object, Scene, ViewLayer

_updates = 0


def scene() -> Scene:
    return cast(Scene, bpy.context.scene)


def view_layer() -> ViewLayer:
    return cast(ViewLayer, bpy.context.view_layer)


def visible_objects() -> list[Object]:
    """A window lists its own far faster than Blender answers for each."""
    window = bpy.context.window
    if bpy.context.screen is not None and window is not None and window.view_layer == view_layer():
        return list(bpy.context.visible_objects)
    return [obj for obj in view_layer().objects if obj.visible_get()]


def is_being_edited() -> bool:
    """Whether a move, a sculpt stroke or another such edit is going on in any window."""
    manager: Any = bpy.context.window_manager
    running = (operator for window in manager.windows for operator in window.modal_operators)
    return any("UNDO" in each.bl_options or "_stroke" in each.bl_idname for each in running)


def update() -> None:
    """Evaluate our own changes. Handlers can tell this from an edit by the user."""
    global _updates
    _updates += 1
    try:
        view_layer().update()
    finally:
        _updates -= 1


def is_updating() -> bool:
    return _updates > 0
