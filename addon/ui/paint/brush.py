"""The Paint operator, the one that previews it, and their toolbar tool."""

from contextlib import ExitStack
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import bpy
import numpy as np
from bpy.props import CollectionProperty, FloatVectorProperty, StringProperty

from ...actions.erase import Eraser
from ...actions.paint import LEFT_OUT, Brush, Stroke, painted_at
from ...blender.report import Report, counted
from ...blender.scene.terrain import find_terrain
from ...blender.tools.palette import Models
from ...core.arrays import Array, length
from ...core.place.props import Outcome
from ...core.tolerances import GroundSnapError, near_matches
from .. import icons
from ..gesture import Gesture, ray_through
from ..options import FRESH, PlacementOptions, TerrainOption, read_options, without_limit
from ..settings import sidebar
from ..state import results, show_result
from ..task import Status, redraw
from . import cursor
from .cursor import Preview, hover
from .places import tints_for
from .settings import brush_settings, draw_brush, fit_to, read_brush, scale_property

NO_MODELS = "Select the props to paint (Shift-click), or choose a collection of models"
KEYS = "Click: Place One   Drag: Paint   Ctrl: Erase   [ ]: Radius   Esc: Cancel"
MOST_DABS = 4  # Along one move of the mouse, so that a quick stroke has no gaps and a slow machine keeps up.
CLICK_SLACK = 2  # Times Blender's drag threshold. A shaky click should not paint a whole dab.
RADIUS_STEPS = {"LEFT_BRACKET": 0.8, "RIGHT_BRACKET": 1.25}
ONLY_A_CLICK = {
    Outcome.ON_ROAD: "On a road: a drag leaves it bare",
    Outcome.UNDER_WATER: "Under water: only a stroke that begins here paints it",
}


class ModelsOption:
    if TYPE_CHECKING:
        models: str
    else:
        models: StringProperty(
            name="Models",
            description="The collection that the models are picked from",
            search=lambda _self, _context, _text: bpy.data.collections.keys(),
            options=FRESH,
        )

    def collection(self) -> bpy.types.Collection | None:
        if self.models and self.models not in bpy.data.collections:
            names = near_matches(self.models, bpy.data.collections.keys())
            raise GroundSnapError(f"No collection is called '{self.models}'{names}")
        return bpy.data.collections[self.models] if self.models else None


def _place(event: Any) -> Array:
    return np.array([event.mouse_x, event.mouse_y], float)


def _label(outcome: Outcome) -> str:
    return LEFT_OUT.get(outcome, "").removeprefix("with ").capitalize()


def _stroke(context: Any) -> Stroke:
    """A stroke with the brush's settings and the sidebar's, which is the last preview's if nothing has changed."""
    own = brush_settings(context)
    models: Models = own.models or context.selected_objects
    if not models:
        raise GroundSnapError(NO_MODELS)
    varied = {"random_yaw": own.random_yaw, "max_slope": without_limit(own.max_slope), "seed": own.seed}
    arguments = models, find_terrain(None), read_brush(context), replace(read_options(sidebar(context)), **varied)
    # A new rule, kind or flag is no change to Blender, but it comes from an operator.
    made_from = arguments, [each.as_pointer() for each in context.window_manager.operators]
    if hover.stroke is None or hover.made_from != made_from:
        hover.stroke, hover.made_from = Stroke(*arguments), made_from
        hover.tints = tints_for(hover.stroke)
        fit_to(hover.stroke)
        redraw(context)
    return hover.stroke


class GROUNDSNAP_OT_preview_paint(bpy.types.Operator):
    """Show where a click would place a copy"""

    bl_idname = "groundsnap.preview_paint"
    bl_label = "Preview Paint"
    bl_options = {"INTERNAL"}

    def invoke(self, context: Any, event: Any) -> Status:
        cursor.wake()
        start, direction = ray_through(context.region, _place(event))
        try:
            hover.preview = self._preview(_stroke(context), start, direction, event.ctrl)
        except GroundSnapError as cause:
            ahead = start + direction * context.region_data.view_distance
            hover.preview = None if event.ctrl else Preview(ahead, direction, text=str(cause), has_ring=False)
        context.region.tag_redraw()
        return {"PASS_THROUGH"}

    def _preview(self, stroke: Stroke, start: Array, direction: Array, erases: bool) -> Preview | None:
        if (found := stroke.preview(start, direction)) is None:
            return None
        spot, seated = found
        if erases:
            return Preview(spot.point, spot.normal, text="Erase", is_red=True)
        ghost = seated.bodies[seated.rows]
        if not len(seated.kept):
            return Preview(spot.point, spot.normal, ghost, _label(seated.placements.outcome[-1]), is_red=True)
        return Preview(spot.point, spot.normal, ghost, ONLY_A_CLICK.get(stroke.place_that_a_drag_shuns(seated), ""))


class GroundSnapPoint(bpy.types.PropertyGroup):
    if not TYPE_CHECKING:
        location: FloatVectorProperty()


class GROUNDSNAP_OT_paint(TerrainOption, PlacementOptions, ModelsOption, Gesture):
    """Place linked copies of the selected props, or of a collection's, each seated and clear of the rest"""

    bl_idname = "groundsnap.paint"
    bl_label = "Paint"
    bl_options = {"UNDO"}
    needs_selection = False
    failure = "Painting stopped and the stroke was taken back"

    if TYPE_CHECKING:
        points: Any
        scale_min: float
        scale_max: float
    else:
        points: CollectionProperty(
            type=GroundSnapPoint, description="Where a script paints", options={"SKIP_SAVE", "HIDDEN"}
        )
        scale_min: scale_property("Scale Min", 1, options=FRESH)
        scale_max: scale_property("Scale Max", 1, options=FRESH)

    def run(self, context: Any) -> Status:
        """From a script: at the points, or else at the 3D cursor."""
        points = [each.location[:] for each in self.points] or [context.scene.cursor.location[:]]
        options = read_options(self)
        brush = Brush(0, options.spacing, sorted((self.scale_min, self.scale_max)))
        models = self.collection() or context.selected_objects
        return self._tell_painted(context, painted_at(points, models, self.terrain, brush, options))

    def _tell_painted(self, context: Any, report: Report) -> Status:
        status = self.tell(context, report, "painted")
        results(context).has_skipped |= not report.placed  # It gets a warning sign, and no tick.
        return status

    def invoke(self, context: Any, event: Any) -> Status:
        if event.type != "LEFTMOUSE" or context.region_data is None or self.points:
            return self.execute(context)
        self._view, self._pressed_at = context.region, _place(event)
        cursor.wake()
        self._last_dab: tuple[Array, Array] | None = None  # Its place in the window, and its point in the world.
        self._is_drag = False
        try:
            self._work: Stroke | Eraser = Eraser(brush_settings(context).radius) if event.ctrl else _stroke(context)
        except GroundSnapError as cause:
            return self.refuse(cause)
        hover.stroke = None
        self.cleanup = ExitStack()
        if isinstance(self._work, Stroke):
            cursor.show_stroke(self.cleanup, self._work)
        self.cleanup.callback(redraw, context)
        self.cleanup.callback(cursor.forget_preview)
        self.cleanup.callback(context.workspace.status_text_set, None)
        context.workspace.status_text_set(KEYS)
        return self.go_modal(context)

    def cancel(self, context: Any) -> None:
        self.cleanup.close()
        if isinstance(self._work, Eraser):
            self._work.cancel()

    def respond(self, context: Any, event: Any) -> Status:
        if event.type in ("ESC", "RIGHTMOUSE") and event.value == "PRESS":
            self.cancel(context)
            return {"CANCELLED"}
        if event.type == "LEFTMOUSE" and event.value == "RELEASE":
            return self._finish(context)
        if event.type in RADIUS_STEPS and event.value == "PRESS":
            brush_settings(context).radius *= RADIUS_STEPS[event.type]
            self._work.radius = brush_settings(context).radius
        if event.type == "MOUSEMOVE":
            inputs = context.preferences.inputs
            pixels = inputs.drag_threshold_tablet if event.is_tablet else inputs.drag_threshold_mouse
            threshold = CLICK_SLACK * pixels * context.preferences.system.ui_scale
            if not self._is_drag and length(_place(event) - self._pressed_at) > threshold:
                self._is_drag = True
                self._dab(self._pressed_at)
            if self._is_drag:
                self._drag_to(_place(event))
                self._view.tag_redraw()
        return {"RUNNING_MODAL"}

    def _drag_to(self, place: Array) -> None:
        spot = self._work.canvas_at(*ray_through(self._view, place))
        if spot is None or self._last_dab is None:
            self._dab(place)
        else:
            start, point = self._last_dab
            count = min(int(length(spot.point - point) / self._work.stride), MOST_DABS)
            for step in range(1, count + 1):
                self._dab(start + (place - start) * step / count)
        if isinstance(self._work, Eraser):
            hover.preview = spot and Preview(spot.point, spot.normal, is_red=True)
        else:
            hover.preview = spot and Preview(spot.point, spot.normal, text=_label(self._work.hindrance))

    def _dab(self, place: Array) -> None:
        spot = self._work.dab(*ray_through(self._view, place))
        self._last_dab = spot and (place, spot.point)

    def _finish(self, context: Any) -> Status:
        """A stroke that has changed nothing is no undo step."""
        work = self._work
        if not self._is_drag:
            work.click(*ray_through(self._view, self._pressed_at))
        if isinstance(work, Eraser):
            changed, notes = work.confirm()
            summary = f"{counted(changed, 'painted prop')} erased"
            show_result(context, summary)
            self.report({"WARNING" if notes else "INFO"}, ". ".join([summary, *notes]))
        else:
            report = work.confirm()
            changed = len(report.placed)
            brush_settings(context).seed += bool(changed)
            self._tell_painted(context, report)
        self.cleanup.close()
        return {"FINISHED" if changed else "CANCELLED"}


def _radius_key(key: str, factor: float) -> Any:
    properties = [("data_path", "scene.groundsnap_brush.radius"), ("value", factor)]
    return "wm.context_scale_float", {"type": key, "value": "PRESS", "repeat": True}, {"properties": properties}


class PaintTool(bpy.types.WorkSpaceTool):
    bl_space_type = "VIEW_3D"
    bl_context_mode = "OBJECT"
    bl_idname = cursor.TOOL
    bl_label = "Paint Props"
    bl_description = "Click to place a copy of a selected prop, drag to paint many, and hold Ctrl to erase them"
    bl_icon = str(icons.FOLDER / "paint_tool")
    bl_widget = None
    bl_keymap = (
        ("groundsnap.paint", {"type": "LEFTMOUSE", "value": "PRESS"}, None),
        ("groundsnap.paint", {"type": "LEFTMOUSE", "value": "PRESS", "ctrl": True}, None),
        ("view3d.select", {"type": "LEFTMOUSE", "value": "CLICK", "shift": True}, {"properties": [("toggle", True)]}),
        ("groundsnap.preview_paint", {"type": "MOUSEMOVE", "value": "ANY", "any": True}, None),
        *(_radius_key(key, factor) for key, factor in RADIUS_STEPS.items()),
    )

    @staticmethod
    def draw_settings(context: Any, layout: Any, _tool: Any) -> None:
        draw_brush(layout, context)


def draw_button(layout: Any, context: Any) -> None:
    """The sidebar's button takes up the tool, and puts it down again."""
    is_active = cursor.is_tool_active(context)
    call = layout.operator("wm.tool_set_by_id", text="Paint", icon_value=icons.icon("paint"), depress=is_active)
    call.name = "builtin.select_box" if is_active else cursor.TOOL


def install(undo: ExitStack) -> None:
    if not bpy.app.background:
        bpy.utils.register_tool(PaintTool, after={"groundsnap.slide_tool"})
        undo.callback(bpy.utils.unregister_tool, PaintTool)


CLASSES = (GroundSnapPoint, GROUNDSNAP_OT_paint, GROUNDSNAP_OT_preview_paint)
