"""The scene and view layer that actions work on. Blender always has them, though its stubs doubt it."""

from typing import cast

import bpy
from bpy.types import Scene, ViewLayer


def scene() -> Scene:
    return cast(Scene, bpy.context.scene)


def view_layer() -> ViewLayer:
    return cast(ViewLayer, bpy.context.view_layer)
