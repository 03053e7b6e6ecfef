"""What the brush shows under the cursor: its ring, a ghost of the copy that a click would place, and why not."""

from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import bpy
import numpy as np

from ...actions.paint import Stroke
from ...core.arrays import UP, Array
from ...core.rotation import turn_between
from ...core.spatial.bodies import Bodies
from .. import drawing
from ..handlers import listen
from .settings import brush_settings

TOOL = "groundsnap.paint_tool"
RING_SIDES = 48
MOST_TRIANGLES = 50_000  # A finer model is shown as its box.
GHOST_OPACITY = 0.75
_BOX_SIDES = np.array([(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)])
BOX_FACES = _BOX_SIDES[:, [(0, 1, 2), (0, 2, 3)]].reshape(-1, 3)


@dataclass
class Preview:
    point: Array  # (3,)
    normal: Array  # (3,)
    ghost: Bodies | None = None
    text: str = ""
    is_red: bool = False  # It erases, or a click would place nothing.
    has_ring: bool = True


@dataclass
class Hover:
    """Reading the scene takes a while, so the stroke that gave the last preview is kept until the scene changes."""

    preview: Preview | None = None
    stroke: Stroke | None = None
    made_from: Any = None  # All that the stroke was given.
    tints: list[Any] = field(default_factory=list)  # Of its places to keep clear.
    handlers: ExitStack | None = None  # There are any only while the tool is in hand.


hover = Hover()


def is_tool_active(context: Any) -> bool:
    return context.mode == "OBJECT" and _has_the_tool(context.workspace)


def _has_the_tool(workspace: Any) -> bool:
    tool = workspace.tools.from_space_view3d_mode("OBJECT")
    return bool(tool) and tool.idname == TOOL


def _ring(preview: Preview, radius: float) -> Array:
    """The ends (n, 2, 3) of its sides."""
    angles = (np.arange(RING_SIDES)[:, None] + (0, 1)) * 2 * np.pi / RING_SIDES
    flat = np.stack([np.cos(angles), np.sin(angles), 0 * angles], axis=2) * radius
    return preview.point + flat @ turn_between(UP[None], preview.normal[None])[0].T


def _draw_shapes() -> None:
    if not is_tool_active(bpy.context):
        _sleep_soon()
        return
    for batch in hover.tints:
        drawing.tint(batch)
    if (preview := hover.preview) is None:
        return
    colour = drawing.RED if preview.is_red else drawing.BLUE
    if preview.has_ring:
        drawing.lines(_ring(preview, brush_settings(bpy.context).radius), colour)
    if preview.ghost is not None:
        # One that has no room is seen through what is in its way.
        drawing.solids(_shaded(preview.ghost, colour), np.eye(4)[None], hidden_by_scene=not preview.is_red)


def _shaded(body: Bodies, colour: drawing.Colour) -> Any:
    """One body in world space, as a batch to draw."""
    if body.triangle_counts[0] > MOST_TRIANGLES:
        return drawing.shaded(body.box_corners[0][BOX_FACES], (*colour[:3], GHOST_OPACITY))
    faces = body.shapes.face_starts[body.shape[0]] + np.arange(body.triangle_counts[0])
    return drawing.shaded(body.corners(0 * faces, faces).T, (*colour[:3], GHOST_OPACITY))


def show_stroke(undo: ExitStack, stroke: Stroke) -> None:
    """Its copies are ghosts too, until it ends."""
    batch_of = cache(lambda model: _shaded(stroke.models[[model]], drawing.BLUE))

    def draw() -> None:
        copies = stroke.painted.copies
        for model in np.unique(copies.model).tolist():
            drawing.solids(batch_of(model), copies.change[copies.model == model], hidden_by_scene=True)

    drawing.add_handler(undo, "POST_VIEW", draw)


def _draw_text() -> None:
    if (preview := hover.preview) is not None and preview.text and is_tool_active(bpy.context):
        drawing.label(preview.point, preview.text)


@bpy.app.handlers.persistent
def _forget_stroke(*_: Any) -> None:
    """The tints stay until the next move of the mouse has read the scene again, or they would blink."""
    hover.stroke = None
    _sleep_soon()


def forget_preview() -> None:
    hover.stroke = hover.preview = None


@bpy.app.handlers.persistent
def _forget_all(*_: Any) -> None:
    hover.preview, hover.tints = None, []
    _forget_stroke()


def wake() -> None:
    """The tool's operators call this. Blender tells nobody when a tool is taken up or put down."""
    if hover.handlers is None:
        hover.handlers = undo = ExitStack()
        drawing.add_handler(undo, "POST_VIEW", _draw_shapes)
        drawing.add_handler(undo, "POST_PIXEL", _draw_text)
        listen(undo, _forget_stroke, "depsgraph_update_post")
        listen(undo, _forget_all, "frame_change_post", "undo_pre", "redo_pre", "load_pre")


def _sleep_soon() -> None:
    """A handler cannot be removed while Blender is calling it, so a timer does that."""
    if hover.handlers is not None and not _is_in_hand() and not bpy.app.timers.is_registered(_sleep):
        bpy.app.timers.register(_sleep, persistent=True)


def _is_in_hand() -> bool:
    manager: Any = bpy.context.window_manager
    return bpy.context.mode == "OBJECT" and any(_has_the_tool(window.workspace) for window in manager.windows)


def _sleep() -> None:
    if hover.handlers is not None:
        hover.handlers.close()
        hover.handlers = None
    _forget_all()


def _sleep_now() -> None:
    if bpy.app.timers.is_registered(_sleep):
        bpy.app.timers.unregister(_sleep)
    _sleep()


def install(undo: ExitStack) -> None:
    undo.callback(_sleep_now)
