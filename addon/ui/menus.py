"""Menu entries, the pie menu and the shortcuts."""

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
        for name in ("place_along", "flatten", "unflatten", "clear_markers", "set_rule", "clear_rule"):
            layout.operator(f"groundsnap.{name}")


def drop_variants(layout: Any) -> None:
    """The buttons that drop in another way than the options say."""
    layout.operator("groundsnap.drop", text="Wall").toward = "WALL"
    layout.operator("groundsnap.drop", text="Ceiling").toward = "UP"
    layout.operator("groundsnap.drop", text="Pile").contact = "PILE"


class GROUNDSNAP_MT_pie(bpy.types.Menu):
    """Place props and check the level"""

    bl_label = "Ground Snap"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        pie = layout.menu_pie()  # It fills west, east, south, north, and then the corners.
        pie.operator_context = "INVOKE_REGION_WIN"
        pie.operator("groundsnap.slide", icon_value=icon("slide"))
        pie.operator("groundsnap.drop", text="To Wall", icon="TRIA_RIGHT_BAR").toward = "WALL"
        pie.operator("groundsnap.drop", icon_value=icon("drop"))
        pie.operator("groundsnap.drop", text="To Ceiling", icon="TRIA_UP_BAR").toward = "UP"
        pie.operator("groundsnap.check", icon_value=icon("check"))
        pie.operator("groundsnap.drop", text="Pile", icon="RIGID_BODY").contact = "PILE"


class GroundSnapPreferences(bpy.types.AddonPreferences):
    bl_idname = ADDON_ID

    def draw(self, context: Any) -> None:
        for item in _shortcuts(context.window_manager.keyconfigs.user):
            row = self.layout.row()
            row.prop(item, "active", text=item.name)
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
        items = config.keymaps.new(name=KEYMAP).keymap_items
        items.new("groundsnap.drop", "END", "PRESS")
        items.new("groundsnap.slide", "END", "PRESS", shift=True)
        items.new("wm.call_menu_pie", "END", "PRESS", ctrl=True).properties.name = GROUNDSNAP_MT_pie.__name__
        undo.callback(_remove_shortcuts)


def _addon_keys() -> Any:
    manager: Any = bpy.context.window_manager
    return manager.keyconfigs.addon


def _shortcuts(config: Any) -> list[Any]:
    keymap = config and config.keymaps.get(KEYMAP)
    return [
        item
        for item in (keymap.keymap_items if keymap else ())
        if item.idname.startswith("groundsnap.") or getattr(item.properties, "name", "") == GROUNDSNAP_MT_pie.__name__
    ]


def _remove_shortcuts() -> None:
    for item in _shortcuts(_addon_keys()):
        _addon_keys().keymaps[KEYMAP].keymap_items.remove(item)


CLASSES = (GROUNDSNAP_MT_object, GROUNDSNAP_MT_pie, GroundSnapPreferences)
