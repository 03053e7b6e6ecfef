"""Menu entries and the shortcut."""

from contextlib import ExitStack
from typing import Any

import bpy

from .icons import icon

ADDON_ID = __package__.removesuffix(".ui").removesuffix(".addon")
KEYMAP = "Object Mode"


class GROUNDSNAP_MT_object(bpy.types.Menu):
    """Place props on the ground and find collisions"""

    bl_label = "Ground Snap"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        layout.operator_context = "INVOKE_REGION_WIN"
        for section in (("drop", "align", "slide", "redrop", "follow"), ("mark_collisions", "separate", "check")):
            for name in section:
                layout.operator(f"groundsnap.{name}", icon_value=icon(name))
            layout.separator()
        for name in ("clear_markers", "set_rule", "clear_rule"):
            layout.operator(f"groundsnap.{name}")


class GroundSnapPreferences(bpy.types.AddonPreferences):
    bl_idname = ADDON_ID

    def draw(self, context: Any) -> None:
        keymap = context.window_manager.keyconfigs.user.keymaps.get(KEYMAP)
        for item in keymap.keymap_items if keymap else ():
            if item.idname == "groundsnap.drop":
                row = self.layout.row()
                row.prop(item, "active", text="Drop Shortcut")
                row.prop(item, "type", text="", full_event=True)


def _draw_entries(menu: Any, context: Any) -> None:
    layout = menu.layout
    layout.separator()
    layout.operator_context = "INVOKE_REGION_WIN"
    layout.operator("groundsnap.drop", text="Drop to Ground", icon_value=icon("drop"))
    layout.menu(GROUNDSNAP_MT_object.__name__)


def install(undo: ExitStack) -> None:
    menu: Any
    for menu in (bpy.types.VIEW3D_MT_object, bpy.types.VIEW3D_MT_object_context_menu):
        menu.append(_draw_entries)
        undo.callback(menu.remove, _draw_entries)
    if (config := _addon_keys()) is not None:
        config.keymaps.new(name=KEYMAP).keymap_items.new("groundsnap.drop", "END", "PRESS")
        undo.callback(_remove_shortcut)


def _addon_keys() -> Any:
    manager: Any = bpy.context.window_manager
    return manager.keyconfigs.addon


def _remove_shortcut() -> None:
    config = _addon_keys()
    keymap = config and config.keymaps.get(KEYMAP)
    for item in [item for item in keymap.keymap_items if item.idname == "groundsnap.drop"] if keymap else ():
        keymap.keymap_items.remove(item)


CLASSES = (GROUNDSNAP_MT_object, GroundSnapPreferences)
