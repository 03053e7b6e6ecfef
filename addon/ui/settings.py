"""The sidebar's settings, which are saved with the scene."""

from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, PointerProperty

from ..actions.check import TOLERANCE_METRES
from ..actions.follow import STEP_METRES
from ..actions.report import metres
from ..scene.terrain import Source
from .options import CheckOptions, FollowOptions, MarkerOptions, PlacementOptions

TERRAIN_KINDS = [
    ("OBJECT", "Object", "The terrain is an object with its children", "OBJECT_DATA", 0),
    ("COLLECTION", "Collection", "The terrain is a collection", "OUTLINER_COLLECTION", 1),
]
TERRAIN_HELP = "What counts as ground. Leave empty to use every visible surface"


def _in_scene_units(options: type, name: str) -> Any:
    """A distance that is stored in metres, so that its default suits a centimetre scene too."""
    stored = f"{name}_metres"
    return FloatProperty(
        **options.__annotations__[name].keywords,
        get=lambda self: metres(getattr(self, stored)),
        set=lambda self, value: setattr(self, stored, value / metres(1)),
    )


class GroundSnapSettings(PlacementOptions, MarkerOptions, CheckOptions, FollowOptions, bpy.types.PropertyGroup):
    if TYPE_CHECKING:
        terrain_kind: str
        terrain_object: bpy.types.Object | None
        terrain_collection: bpy.types.Collection | None
    else:
        terrain_kind: EnumProperty(name="Terrain Type", description="What the terrain is", items=TERRAIN_KINDS)
        terrain_object: PointerProperty(name="Terrain", description=TERRAIN_HELP, type=bpy.types.Object)
        terrain_collection: PointerProperty(name="Terrain", description=TERRAIN_HELP, type=bpy.types.Collection)
        tolerance: _in_scene_units(CheckOptions, "tolerance")
        step_height: _in_scene_units(FollowOptions, "step_height")
        tolerance_metres: FloatProperty(default=TOLERANCE_METRES, options={"HIDDEN"})
        step_height_metres: FloatProperty(default=STEP_METRES, options={"HIDDEN"})
        show_findings: BoolProperty(name="Show in Viewport", description="Draw a box around each finding", default=True)

    def chosen_terrain(self) -> Source | None:
        return self.terrain_object if self.terrain_kind == "OBJECT" else self.terrain_collection


def sidebar(context: Any) -> Any:
    scene: Any = context.scene
    return scene.groundsnap


def install(undo: ExitStack) -> None:
    scene: Any = bpy.types.Scene
    scene.groundsnap = PointerProperty(type=GroundSnapSettings)
    undo.callback(delattr, scene, "groundsnap")


CLASSES = (GroundSnapSettings,)
