"""The operators for outdoor work: rows, pads and live re-drop."""

from contextlib import ExitStack
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import bpy

from ..actions.flatten import flatten, unflatten
from ..actions.keep_seated import keep_seated
from ..actions.place_along import placing_along
from ..blender.edit import pad_duplicates
from ..blender.report import Report
from ..core.steps import Steps
from .handlers import listen
from .options import (
    PadOptions,
    PlacementOptions,
    RowOptions,
    TerrainOption,
    form,
    read_options,
    row_spacing_property,
)
from .settings import sidebar
from .state import show_report
from .task import Action, Status, Task, active_first
from .toggle import Toggle


def _curve_and_prop(context: Any) -> list[Any]:
    """If both are curves, the active one is the prop."""
    chosen = active_first(context)
    return sorted((obj for obj in reversed(chosen) if obj.parent not in chosen), key=lambda obj: obj.type != "CURVE")


class GROUNDSNAP_OT_place_along(RowOptions, TerrainOption, PlacementOptions, Task):
    """Put linked copies of the selected prop on the ground along the selected curve"""

    bl_idname = "groundsnap.place_along"
    bl_label = "Place Along Curve"

    if not TYPE_CHECKING:
        spacing: row_spacing_property()

    @classmethod
    def problem(cls, context: Any) -> str | None:
        pair = _curve_and_prop(context) if len(context.selected_objects) < 100 else []
        return None if len(pair) == 2 and pair[0].type == "CURVE" else "Select one curve and one prop"

    def use_sidebar(self: Any, context: Any) -> None:
        if self.given("spacing") is None:
            self.spacing = sidebar(context).row_spacing
        super().use_sidebar(context)

    def steps(self: Any, context: Any) -> Steps[Status]:
        curve, prop = _curve_and_prop(context)
        options = replace(read_options(self), spacing=0.0, align="UPRIGHT" if self.stepped else self.align)
        report = yield from placing_along(
            curve, prop, self.terrain, self.spacing or None, self.side, self.turn, options
        )
        return self.tell(context, report, "placed")

    def draw(self, context: Any) -> None:
        layout = form(self.layout)
        for name in ("terrain", "spacing", "side", "turn", "stepped", "contact", "offset", "random_yaw", "seed"):
            layout.prop(self, name)


class GROUNDSNAP_OT_flatten(TerrainOption, PadOptions, Action):
    """Level the terrain under the selected buildings and stand them on it, or grade it under the selected curves"""

    bl_idname = "groundsnap.flatten"
    bl_label = "Flatten"

    def invoke(self, context: Any, event: Any) -> Status:
        self.use_sidebar(context)
        return self.execute(context)

    def run(self: Any, context: Any) -> Status:
        report = flatten(context.selected_objects, self.terrain, self.blend or None, self.width or None)
        return self.tell(context, report, "levelled")


class GROUNDSNAP_OT_unflatten(Action):
    """Take back the pads of the selected buildings and curves, or all the pads of the selected terrain"""

    bl_idname = "groundsnap.unflatten"
    bl_label = "Unflatten"

    def run(self, context: Any) -> Status:
        return self.tell(context, unflatten(context.selected_objects), "restored")


class GROUNDSNAP_OT_keep_seated(Toggle, Action):
    """While this is on, seated props follow the ground at the end of each sculpt stroke or edit"""

    bl_idname = "groundsnap.keep_seated"
    bl_label = "Keep Seated"

    def run(self, context: Any) -> Status:
        keep_seated(self.on, _show)
        return {"FINISHED"}


def _show(report: Report) -> None:
    show_report(bpy.context, report, report.summary("followed the ground"))


def install(undo: ExitStack) -> None:
    listen(undo, pad_duplicates.watch, "load_post")
    undo.callback(pad_duplicates.stop)


CLASSES = (GROUNDSNAP_OT_place_along, GROUNDSNAP_OT_flatten, GROUNDSNAP_OT_unflatten, GROUNDSNAP_OT_keep_seated)
