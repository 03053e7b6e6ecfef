"""The sidebar's settings, which are saved with the scene."""

from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import BoolProperty, FloatProperty, PointerProperty

from ..actions.follow import STEP_METRES
from ..blender.scene.terrain import TerrainChoice
from ..blender.units import TOLERANCE_METRES, metres
from .options import (
    CheckOptions,
    FollowOptions,
    MarkerOptions,
    PadOptions,
    RowOptions,
    SidebarPlacementOptions,
    each_property,
    instances_property,
    keep_tweaks_property,
    row_spacing_property,
)


def _in_scene_units(options: type, name: str) -> Any:
    """A distance that is stored in metres, so that its default suits a centimetre scene too."""
    stored = f"{name}_metres"
    return FloatProperty(
        **options.__annotations__[name].keywords,
        get=lambda self: metres(getattr(self, stored)),
        set=lambda self, value: setattr(self, stored, value / metres(1)),
    )


def _tell_live(settings: Any, _context: Any) -> None:
    settings.id_data.update_tag()


class GroundSnapSettings(
    TerrainChoice,
    SidebarPlacementOptions,
    MarkerOptions,
    CheckOptions,
    FollowOptions,
    RowOptions,
    PadOptions,
    bpy.types.PropertyGroup,
):
    if not TYPE_CHECKING:
        tolerance: _in_scene_units(CheckOptions, "tolerance")
        step_height: _in_scene_units(FollowOptions, "step_height")
        tolerance_metres: FloatProperty(default=TOLERANCE_METRES, options={"HIDDEN"})
        step_height_metres: FloatProperty(default=STEP_METRES, options={"HIDDEN"})
        instances: instances_property(for_sidebar=True)
        # Each is for the check here. A drop has a button of its own for it.
        check_each: BoolProperty(**each_property().keywords | {"name": "Check Each"})
        row_spacing: row_spacing_property()
        unselected: BoolProperty(**MarkerOptions.__annotations__["unselected"].keywords, update=_tell_live)
        keep_tweaks: keep_tweaks_property(default=True)
        show_findings: BoolProperty(name="Show in Viewport", description="Draw a box around each finding", default=True)


def sidebar(context: Any) -> Any:
    scene: Any = context.scene
    return scene.groundsnap


def install(undo: ExitStack) -> None:
    scene: Any = bpy.types.Scene
    scene.groundsnap = PointerProperty(type=GroundSnapSettings)
    undo.callback(delattr, scene, "groundsnap")


CLASSES = (GroundSnapSettings,)
