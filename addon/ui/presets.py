"""Presets for the sidebar's options: the built-in ones, and the user's own through Blender's preset system."""

from dataclasses import fields
from typing import TYPE_CHECKING, Any

import bpy
from bl_operators.presets import AddPresetBase
from bpy.props import EnumProperty

from ..actions.rules import preset_options
from ..geometry.options import Options
from .options import write_options
from .settings import sidebar
from .task import Action, Status

FOLDER = "groundsnap"
PRESETS = [
    ("PROP", "Prop", "Rests on the ground, tilted to its footprint", 1),
    ("TREE", "Tree", "Stands upright, sunk until no daylight shows under the trunk", 2),
    ("BUILDING", "Building", "Stands upright, sunk until no daylight shows, on other props too", 3),
    ("VEHICLE", "Vehicle", "Stands on its wheels", 4),
    ("RUBBLE", "Rubble", "Tips over into a stable pose", 5),
    ("FENCE", "Fence", "Tilts along its length only, sunk until no daylight shows", 6),
    ("CAMERA", "Camera", "Keeps its aim, at eye height over the ground", 7),
]


class GROUNDSNAP_OT_use_preset(Action):
    """Set the sidebar's options from a preset"""

    bl_idname = "groundsnap.use_preset"
    bl_label = "Use Preset"
    bl_options = {"UNDO", "INTERNAL"}
    needs_selection = False

    if TYPE_CHECKING:
        preset: str
    else:
        preset: EnumProperty(name="Preset", description="The kind of prop", items=PRESETS)

    def run(self, context: Any) -> Status:
        write_options(sidebar(context), preset_options(self.preset))
        return {"FINISHED"}


class GROUNDSNAP_MT_presets(bpy.types.Menu):
    """Load options for a kind of prop"""

    bl_label = "Presets"
    preset_subdir = FOLDER
    preset_operator = "script.execute_preset"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        layout.operator_enum(GROUNDSNAP_OT_use_preset.bl_idname, "preset")
        if bpy.utils.preset_paths(FOLDER):
            layout.separator()
            self.draw_preset(context)


class GROUNDSNAP_OT_save_preset(AddPresetBase, bpy.types.Operator):  # type: ignore[misc]
    """Save the options as a preset of your own, or remove the one that is loaded"""

    bl_idname = "groundsnap.save_preset"
    bl_label = "Save Preset"
    preset_menu = GROUNDSNAP_MT_presets.__name__
    preset_subdir = FOLDER
    preset_values = [f"bpy.context.scene.groundsnap.{field.name}" for field in fields(Options)]


CLASSES = (GROUNDSNAP_OT_use_preset, GROUNDSNAP_MT_presets, GROUNDSNAP_OT_save_preset)
