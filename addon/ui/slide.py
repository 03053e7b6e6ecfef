"""The modal Slide operator and its toolbar tool."""

import math
import time
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

import bpy
import numpy as np
from bpy.props import BoolProperty
from bpy_extras.view3d_utils import location_3d_to_region_2d

from ..actions.slide import Drag
from ..blender.tools.slide.picking import prop_under
from ..blender.units import metres
from ..core.arrays import Array
from ..core.tolerances import GroundSnapError
from . import icons, overlay
from .gesture import Gesture, ray_through
from .options import PlacementOptions, TerrainOption, read_options
from .state import select_only
from .task import Status, active_first, redraw

FINE = 0.1
REST_SECONDS = 0.15  # Sketched props are seated once the cursor has been still for this long.
WHEEL_STEP, FINE_STEP, SNAP_STEP = math.radians(5), math.radians(1), math.radians(15)
WHEEL = {"WHEELUPMOUSE": 1, "WHEELDOWNMOUSE": -1}
NOTCH_PIXELS = 20  # Scrolling this far on a trackpad turns a prop as one notch of a wheel does.
NAVIGATION = ("MIDDLEMOUSE", "TRACKPADZOOM", "MOUSEROTATE", "MOUSESMARTZOOM", "NDOF", "NUMPAD_", "HOME")
ALT_NAVIGATION = ("LEFTMOUSE", "RIGHTMOUSE", "TRACKPADPAN")  # Industry Compatible, and an emulated middle button.
MOVERS = {"MOUSEMOVE", "TRACKPADPAN", "LEFT_CTRL", "RIGHT_CTRL", "X", "Y", "P", *WHEEL}
KEYS = (
    "Click: Confirm   Esc: Cancel   Scroll: Turn   Shift: Fine   Ctrl: Snap   X, Y: Axis   P: Pass Through   D: Stamp"
)


class GROUNDSNAP_OT_slide(TerrainOption, PlacementOptions, Gesture):
    """Drag the selected props over the ground, seated exactly at every move"""

    bl_idname = "groundsnap.slide"
    bl_label = "Slide"
    bl_options = {"UNDO"}
    failure = "Sliding stopped and the props were put back"

    if TYPE_CHECKING:
        release_confirm: bool
    else:
        release_confirm: BoolProperty(
            name="Confirm on Release", description="Finish when the button is let go", options={"SKIP_SAVE", "HIDDEN"}
        )

    @classmethod
    def problem(cls, context: Any) -> str | None:
        in_view = context.area is not None and context.area.type == "VIEW_3D" and not bpy.app.background
        return None if in_view else "Sliding needs a 3D viewport"

    def invoke(self, context: Any, event: Any) -> Status:
        self.use_sidebar(context)
        pressed_at = event.mouse_prev_press_x, event.mouse_prev_press_y
        self._mouse = np.array(pressed_at if self.release_confirm else (event.mouse_x, event.mouse_y), float)
        self._area, self._yaw, self._axis, self._on_ground, self._through = context.area, 0.0, "", True, False
        self._view = self._region(self._mouse)
        try:
            props = self._grab(context, self._mouse) if self.release_confirm else active_first(context)
            if self.release_confirm and not props:
                return {"CANCELLED"}
            self._drag = Drag(props, self.terrain, read_options(self))
            pivot = location_3d_to_region_2d(self._view, self._view.data, self._drag.begin().tolist())
        except GroundSnapError as cause:
            return self.refuse(cause)
        # The cursor steers the pivot from where that is on the screen, so the props keep their offset from it.
        self._cursor = self._mouse.copy() if pivot is None else np.add(pivot[:], (self._view.x, self._view.y))
        self.cleanup = ExitStack()
        overlay.show_drag(self.cleanup, self._drag)
        context.window.cursor_modal_set("SCROLL_XY")
        self.cleanup.callback(context.window.cursor_modal_restore)
        self.cleanup.callback(context.workspace.status_text_set, None)
        manager, self._moved_at = context.window_manager, time.monotonic()
        self.cleanup.callback(manager.event_timer_remove, manager.event_timer_add(REST_SECONDS, window=context.window))
        self._show_keys(context)
        return self.go_modal(context)

    def cancel(self, context: Any) -> None:
        self.cleanup.close()
        self._drag.cancel()
        redraw(context)

    def respond(self, context: Any, event: Any) -> Status:
        if event.type == "TIMER":
            if self._drag.is_sketched and time.monotonic() - self._moved_at > REST_SECONDS:
                self._drag.seat()
                self._area.tag_redraw()
            return {"RUNNING_MODAL"}
        pressed = event.value == "PRESS"
        if event.alt and event.type in ALT_NAVIGATION and (pressed or event.type == "TRACKPADPAN"):
            return {"PASS_THROUGH"}
        if event.type in ("ESC", "RIGHTMOUSE") and pressed:
            self.cancel(context)
            return {"CANCELLED"}
        clicked = event.type == "LEFTMOUSE" and event.value == ("RELEASE" if self.release_confirm else "PRESS")
        if clicked or (event.type in ("RET", "NUMPAD_ENTER") and pressed):
            self.cleanup.close()
            redraw(context)
            return self.tell(context, self._drag.confirm()) if self._drag.is_placed else {"CANCELLED"}
        if event.type.startswith(NAVIGATION):
            return {"PASS_THROUGH"}
        if event.type in ("X", "Y") and pressed:
            self._axis = "" if self._axis == event.type else event.type
        elif event.type == "P" and pressed and not event.is_repeat:
            self._through = not self._through
        elif event.type == "D" and pressed and not event.is_repeat:
            self._drag.stamp()
        self._yaw += _notches(event) * (SNAP_STEP if event.ctrl else FINE_STEP if event.shift else WHEEL_STEP)
        if event.type in MOVERS:
            mouse = np.array([event.mouse_x, event.mouse_y], float)
            self._cursor += (mouse - self._mouse) * (FINE if event.shift else 1)
            self._mouse = mouse
            self._on_ground = self._follow_cursor(event.ctrl)
            self._moved_at = time.monotonic()
            self._show_keys(context)
            self._area.tag_redraw()
        return {"RUNNING_MODAL"}

    def _region(self, place: Array) -> Any:
        views, (x, y) = [region for region in self._area.regions if region.type == "WINDOW"], place
        return next(
            (each for each in views if 0 <= x - each.x < each.width and 0 <= y - each.y < each.height), views[-1]
        )

    def _grab(self, context: Any, place: Array) -> list[Any]:
        """The props to drag. One that is grabbed and is not selected becomes the selection."""
        selected = active_first(context)
        grabbed = prop_under(*ray_through(self._view, place), selected)
        if grabbed is not None and grabbed not in selected:
            selected = select_only(context, [grabbed.session_uid])
        return [] if grabbed is None else sorted(selected, key=lambda obj: obj != grabbed)

    def _follow_cursor(self, snap: bool) -> bool:
        drag = self._drag
        if (target := drag.target(*ray_through(self._view, self._cursor))) is None:
            return False
        (point, normal), yaw = target, self._yaw
        if snap:
            grid, along = (
                metres(self._area.spaces.active.overlay.grid_scale) or 1.0,
                np.abs(normal) < np.abs(normal).max(),
            )
            point = np.where(along, np.round(point / grid) * grid, point)
            yaw = round((drag.start_heading + yaw) / SNAP_STEP) * SNAP_STEP - drag.start_heading
        if self._axis:
            point = np.where(np.arange(3) == "YX".index(self._axis), drag.start, point)
        return drag.move(point, normal, yaw, self._through)

    def _show_keys(self, context: Any) -> None:
        states = {
            f"Along {self._axis}": self._axis,
            "Passing through": self._through,
            "No ground here": not self._on_ground,
        }
        context.workspace.status_text_set("    |    ".join([KEYS, *(text for text, holds in states.items() if holds)]))


def _notches(event: Any) -> float:
    if event.type == "TRACKPADPAN":
        return (event.mouse_y - event.mouse_prev_y) / NOTCH_PIXELS
    return WHEEL.get(event.type, 0)


class SlideTool(bpy.types.WorkSpaceTool):
    bl_space_type = "VIEW_3D"
    bl_context_mode = "OBJECT"
    bl_idname = "groundsnap.slide_tool"
    bl_label = "Slide on Ground"
    bl_description = "Drag a prop to slide it over the ground, with the others that are selected"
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
