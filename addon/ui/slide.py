"""The modal Slide operator and its toolbar tool."""

import math
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

import bpy
import numpy as np
from bpy.props import BoolProperty
from bpy_extras.view3d_utils import region_2d_to_origin_3d, region_2d_to_vector_3d

from ..actions.report import metres
from ..actions.slide import Drag
from ..geometry.tolerances import GroundSnapError
from . import icons, overlay
from .options import PlacementOptions, TerrainOption, read_options
from .task import Action, Status, active_first, redraw

FINE = 0.1
WHEEL_STEP, FINE_STEP, SNAP_STEP = math.radians(5), math.radians(1), math.radians(15)
WHEEL = {"WHEELUPMOUSE": 1, "WHEELDOWNMOUSE": -1}
NAVIGATION = ("MIDDLEMOUSE", "TRACKPAD", "MOUSEROTATE", "MOUSESMARTZOOM", "NDOF", "NUMPAD_", "HOME")
MOVERS = {"MOUSEMOVE", "LEFT_CTRL", "RIGHT_CTRL", "X", "Y", *WHEEL}
KEYS = (
    "Click: Confirm    Esc: Cancel    Wheel: Turn    Shift: Fine    Ctrl: Snap    X, Y: Along Axis    D: Stamp a Copy"
)


class GROUNDSNAP_OT_slide(TerrainOption, PlacementOptions, Action):
    """Drag the selected props over the ground, seated exactly at every move"""

    bl_idname = "groundsnap.slide"
    bl_label = "Slide"
    bl_options = {"UNDO"}

    if TYPE_CHECKING:
        release_confirm: bool
    else:
        release_confirm: BoolProperty(
            name="Confirm on Release", description="Finish when the button is let go", options={"SKIP_SAVE", "HIDDEN"}
        )

    @classmethod
    def problem(cls, context: Any) -> str | None:
        in_view = context.area is not None and context.area.type == "VIEW_3D" and not bpy.app.background
        return super().problem(context) if in_view else "Sliding needs a 3D viewport"

    def invoke(self, context: Any, event: Any) -> Status:
        self.use_sidebar(context)
        try:
            self._drag = Drag(active_first(context), self.terrain, read_options(self))
        except GroundSnapError as cause:
            return self.refuse(cause)
        self._area, self._yaw, self._axis, self._on_ground = context.area, 0.0, "", True
        self._mouse = np.array([event.mouse_x, event.mouse_y], float)
        self._cursor = self._mouse.copy()  # Lags behind the mouse after fine movement.
        self.cleanup = ExitStack()
        overlay.show_drag(self.cleanup, self._drag)
        context.window.cursor_modal_set("SCROLL_XY")
        self.cleanup.callback(context.window.cursor_modal_restore)
        self.cleanup.callback(context.workspace.status_text_set, None)
        self._show_keys(context)
        return self.go_modal(context)

    def modal(self, context: Any, event: Any) -> Status:
        if self.interrupted:
            return {"CANCELLED"}
        try:
            return self._respond(context, event)
        except Exception as cause:  # Whatever went wrong, the user's scene comes first.
            self.cancel(context)
            self.report({"ERROR"}, f"Sliding stopped and the props were put back: {cause}")
            return {"CANCELLED"}

    def cancel(self, context: Any) -> None:
        self.cleanup.close()
        self._drag.cancel()
        redraw(context)

    def _respond(self, context: Any, event: Any) -> Status:
        pressed = event.value == "PRESS"
        if event.type in ("ESC", "RIGHTMOUSE") and pressed:
            self.cancel(context)
            return {"CANCELLED"}
        if event.type == "LEFTMOUSE" and event.alt and pressed:  # An emulated middle button.
            return {"PASS_THROUGH"}
        clicked = event.type == "LEFTMOUSE" and event.value == ("RELEASE" if self.release_confirm else "PRESS")
        if clicked or (event.type in ("RET", "NUMPAD_ENTER") and pressed):
            self.cleanup.close()
            redraw(context)
            return self.tell(context, self._drag.confirm()) if self._drag.seats.placed.any() else {"CANCELLED"}
        if event.type.startswith(NAVIGATION):
            return {"PASS_THROUGH"}
        if event.type in ("X", "Y") and pressed:
            self._axis = "" if self._axis == event.type else event.type
        elif event.type == "D" and pressed and not event.is_repeat:
            self._drag.stamp()
        self._yaw += WHEEL.get(event.type, 0) * (SNAP_STEP if event.ctrl else FINE_STEP if event.shift else WHEEL_STEP)
        if event.type in MOVERS:
            mouse = np.array([event.mouse_x, event.mouse_y], float)
            self._cursor += (mouse - self._mouse) * (FINE if event.shift else 1)
            self._mouse = mouse
            self._on_ground = self._follow_cursor(event.ctrl)
            self._show_keys(context)
            self._area.tag_redraw()
        return {"RUNNING_MODAL"}

    def _follow_cursor(self, snap: bool) -> bool:
        views = [region for region in self._area.regions if region.type == "WINDOW"]
        x, y = self._cursor
        region = next(
            (each for each in views if 0 <= x - each.x < each.width and 0 <= y - each.y < each.height), views[-1]
        )
        ray = (
            along(region, region.data, (x - region.x, y - region.y))
            for along in (region_2d_to_origin_3d, region_2d_to_vector_3d)
        )
        hit = self._drag.ground.cast(*map(np.array, ray))
        if hit is None:
            return False
        point, normal = hit
        yaw = self._yaw
        if snap:
            grid = metres(self._area.spaces.active.overlay.grid_scale) or 1.0
            point[:2], yaw = np.round(point[:2] / grid) * grid, round(yaw / SNAP_STEP) * SNAP_STEP
        if self._axis:
            held = "YX".index(self._axis)
            point[held] = self._drag.start[held]
        return self._drag.move(point, normal, yaw)

    def _show_keys(self, context: Any) -> None:
        notes = [f"Along {self._axis}"] * bool(self._axis) + ["No ground here"] * (not self._on_ground)
        context.workspace.status_text_set("    |    ".join([KEYS, *notes]))


class SlideTool(bpy.types.WorkSpaceTool):
    bl_space_type = "VIEW_3D"
    bl_context_mode = "OBJECT"
    bl_idname = "groundsnap.slide_tool"
    bl_label = "Slide on Ground"
    bl_description = "Click a prop to select it, and drag to slide the selection over the ground"
    bl_icon = str(icons.FOLDER / "slide_tool")
    bl_widget = None
    bl_keymap = (
        ("groundsnap.slide", {"type": "LEFTMOUSE", "value": "CLICK_DRAG"}, {"properties": [("release_confirm", True)]}),
        ("view3d.select", {"type": "LEFTMOUSE", "value": "CLICK"}, {"properties": [("deselect_all", True)]}),
        ("view3d.select", {"type": "LEFTMOUSE", "value": "CLICK", "shift": True}, {"properties": [("toggle", True)]}),
    )


def install(undo: ExitStack) -> None:
    if not bpy.app.background:
        bpy.utils.register_tool(SlideTool, after={"builtin.transform"}, separator=True)
        undo.callback(bpy.utils.unregister_tool, SlideTool)


CLASSES = (GROUNDSNAP_OT_slide,)
