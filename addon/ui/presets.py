"""Presets for the sidebar's options: the user's own, through Blender's preset system."""

from dataclasses import fields
from typing import TYPE_CHECKING, Any

import bpy
from bl_operators.presets import AddPresetBase
from bpy.props import EnumProperty

from ..actions.rules import preset_options
from ..core.place.options import AUTO, DECLARED, Options
from ..core.things.kinds import PRESETS
from .options import write_options
from .settings import sidebar
from .task import Action, Status

FOLDER = "groundsnap"
# Every kind is a prop, and a wall itself is a building or a fence.
KIND_LABELS = {"CHARACTER": "Upright", "PROP": "Plain", "WALL": "Wall-Mounted", "CEILING": "Ceiling-Mounted"}


def kind_label(kind: str) -> str:
    return KIND_LABELS.get(kind) or kind.title()


PRESET_ITEMS = [(name, kind_label(name), preset.description, preset.number) for name, preset in PRESETS.items()]


class GROUNDSNAP_OT_use_preset(Action):
    """Set the sidebar's options from a preset"""

    bl_idname = "groundsnap.use_preset"
    bl_label = "Use Preset"
    bl_options = {"UNDO", "INTERNAL"}
    needs_selection = False

    if TYPE_CHECKING:
        preset: str
    else:
        preset: EnumProperty(
            name="Preset",
            description="The kind of prop",
            items=[*PRESET_ITEMS, (AUTO, "Auto", "As a new scene has them", 0)],
        )

    def run(self, context: Any) -> Status:
        if self.preset == AUTO:
            for name in DECLARED:
                sidebar(context).property_unset(name)
        else:
            write_options(sidebar(context), preset_options(self.preset))
        return {"FINISHED"}


class GROUNDSNAP_MT_presets(bpy.types.Menu):
    """Load options that you saved"""

    bl_label = "Saved Options"
    preset_subdir = FOLDER
    preset_operator = "script.execute_preset"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        layout.operator(GROUNDSNAP_OT_use_preset.bl_idname, text="Defaults").preset = AUTO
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
