"""The subcommands by name."""

from argparse import Namespace
from typing import Any

import bpy
from bpy.props import PointerProperty

from ..blender.scene.terrain import TerrainChoice
from .check import check
from .collide import collide
from .console import Console
from .demo import demo
from .fix import fix
from .place import drop, follow, redrop

COMMANDS = {each.__name__: each for each in (drop, redrop, follow, collide, check, fix, demo)}


def carry_out(request: Namespace, console: Console) -> int:
    scene: Any = bpy.types.Scene
    if not hasattr(scene, "groundsnap"):  # The terrain that a file's sidebar names can only be read as a setting.
        choice = type("GroundSnapTerrain", (TerrainChoice, bpy.types.PropertyGroup), {})
        bpy.utils.register_class(choice)
        scene.groundsnap = PointerProperty(type=choice)
    return COMMANDS[request.command](request, console)
