"""Menu entries, the pie menu and the shortcuts."""

from contextlib import ExitStack
from typing import Any

import bpy

from . import buttons

ADDON_ID = __package__.removesuffix(".ui").removesuffix(".addon")
KEYMAP = "Object Mode"


class GROUNDSNAP_MT_object(bpy.types.Menu):
    """Place props on the ground and find collisions"""

    bl_label = "Ground Snap"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        layout.operator_context = "INVOKE_REGION_WIN"
        for section in (
            (buttons.DROP, buttons.DROP_EACH, buttons.ALIGN, buttons.MARK),
            (buttons.TO_WALL, buttons.TO_CEILING, buttons.PILE),
            (buttons.SLIDE, buttons.REDROP, buttons.SEPARATE, buttons.CHECK),
            (buttons.SWAP, buttons.PLACE_ALONG, buttons.FLATTEN, buttons.FOLLOW),
        ):
            for button in section:
                button.draw(layout)
            layout.separator()
        for name in ("unflatten", "clear_markers", "set_rule", "clear_rule"):
            layout.operator(f"groundsnap.{name}")


class GROUNDSNAP_MT_pie(bpy.types.Menu):
    """Place props and check the level"""

    bl_label = "Ground Snap"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        pie = layout.menu_pie()
        pie.operator_context = "INVOKE_REGION_WIN"
        west, east, south, north = buttons.SLIDE, buttons.TO_WALL, buttons.DROP, buttons.TO_CEILING
        north_west, south_west, south_east = buttons.CHECK, buttons.ALIGN, buttons.MARK
        for button in (west, east, south, north, north_west):
            button.draw(pie)
        north_east = pie.column()  # A pie has only eight places.
        for button in (buttons.DROP_EACH, buttons.PILE):
            button.draw(north_east)
        for button in (south_west, south_east):
            button.draw(pie)


class GroundSnapPreferences(bpy.types.AddonPreferences):
    bl_idname = ADDON_ID

    def draw(self, context: Any) -> None:
        for item in _shortcuts(context.window_manager.keyconfigs.user):
            row = self.layout.row()
            row.prop(item, "active", text="Drop Each" if _drops_each(item) else item.name)
            row.prop(item, "type", text="", full_event=True)


def _draw_entries(menu: Any, context: Any) -> None:
    layout = menu.layout
    layout.separator()
    layout.operator_context = "INVOKE_REGION_WIN"
    buttons.DROP.draw(layout, "Drop to Ground")
    layout.menu(GROUNDSNAP_MT_object.__name__)


def install(undo: ExitStack) -> None:
    menu: Any
    for menu in (bpy.types.VIEW3D_MT_object, bpy.types.VIEW3D_MT_object_context_menu):
        menu.append(_draw_entries)
        undo.callback(menu.remove, _draw_entries)
    if (config := _addon_keys()) is not None:
        items = config.keymaps.new(name=KEYMAP).keymap_items
        items.new("groundsnap.drop", "END", "PRESS")
        items.new("groundsnap.drop", "END", "PRESS", alt=True).properties.each = True
        items.new("groundsnap.slide", "END", "PRESS", shift=True)
        items.new("wm.call_menu_pie", "END", "PRESS", ctrl=True).properties.name = GROUNDSNAP_MT_pie.__name__
        # Many laptops have no End key. These are free in the default keymap and in Industry Compatible.
        items.new("groundsnap.drop", "V", "PRESS", alt=True)
        items.new("wm.call_menu_pie", "V", "PRESS", shift=True).properties.name = GROUNDSNAP_MT_pie.__name__
        undo.callback(_remove_shortcuts)


def drop_hint(context: Any) -> str:
    """It names the keys as the user has set them."""
    items = [
        item for item in _shortcuts(context.window_manager.keyconfigs.user) if item.active and not _drops_each(item)
    ]
    sentences = []
    for operator, effect in [("groundsnap.drop", "drops the selection"), ("wm.call_menu_pie", "opens the pie menu")]:
        if keys := sorted((item.to_string() for item in items if item.idname == operator), key=len):
            sentences.append(f"{' or '.join(keys)} {effect}.")
    return " ".join(sentences)


def _drops_each(item: Any) -> bool:
    return bool(getattr(item.properties, "each", False))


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
