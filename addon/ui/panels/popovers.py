"""The options of one tool, behind the gear on its button."""

from typing import Any

from ...blender import storage
from .. import options
from ..options import form
from ..paint.settings import brush_settings, draw_brush, draw_weights
from ..presets import GROUNDSNAP_MT_presets
from ..settings import sidebar
from .widgets import Popover


class GROUNDSNAP_PT_drop(Popover):
    """How props are dropped. Slide, rows and Follow Ground use these too"""

    bl_label = "Drop Options"

    def draw(self, context: Any) -> None:
        row = self.layout.row(align=True)
        row.menu(GROUNDSNAP_MT_presets.__name__, text=GROUNDSNAP_MT_presets.bl_label)
        row.operator("groundsnap.save_preset", text="", icon="ADD")
        row.operator("groundsnap.save_preset", text="", icon="REMOVE").remove_active = True
        column = form(self.layout.column())
        if context.object is not None and storage.rule_holder(context.object) is not None:
            column.label(text="The active prop's rule beats these", icon="PINNED")
        options.draw_placement(column, sidebar(context))


class GROUNDSNAP_PT_align(Popover):
    """How props tilt, here and in a drop"""

    bl_label = "Align Options"

    def draw(self, context: Any) -> None:
        options.draw_tilt(form(self.layout.column()), sidebar(context))


class GROUNDSNAP_PT_markers(Popover):
    """What is compared, and what the empties mark"""

    bl_label = "Collision Options"

    def draw(self, context: Any) -> None:
        options.draw_markers(form(self.layout.column()), sidebar(context))


class GROUNDSNAP_PT_redrop(Popover):
    """What Re-drop does with props that were moved by hand"""

    bl_label = "Re-drop Options"
    bl_ui_units_x = 8

    def draw(self, context: Any) -> None:
        self.layout.prop(sidebar(context), "keep_tweaks")


class GROUNDSNAP_PT_criteria(Popover):
    """Which props are checked, and what counts as a fault"""

    bl_label = "What to Check"

    def draw(self, context: Any) -> None:
        column = form(self.layout.column())
        for name in ("scope", "tolerance", "buried", "clearance", "check_each"):
            column.prop(sidebar(context), name)


class GROUNDSNAP_PT_paint(Popover):
    """What is painted, how densely, and how much the copies vary"""

    bl_label = "Paint Options"

    def draw(self, context: Any) -> None:
        draw_brush(form(self.layout.column()), context)
        draw_weights(form(self.layout.column()), context)


class GROUNDSNAP_PT_swap(Popover):
    """What the selected props are replaced by"""

    bl_label = "Swap Options"

    def draw(self, context: Any) -> None:
        layout, settings = form(self.layout.column()), brush_settings(context)
        layout.prop(settings, "swap_models", placeholder="The active object")
        layout.prop(settings, "swap_fit")


CLASSES = (
    GROUNDSNAP_PT_paint,
    GROUNDSNAP_PT_swap,
    GROUNDSNAP_PT_drop,
    GROUNDSNAP_PT_align,
    GROUNDSNAP_PT_markers,
    GROUNDSNAP_PT_redrop,
    GROUNDSNAP_PT_criteria,
)
