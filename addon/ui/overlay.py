"""What is drawn over the viewport: boxes around findings, and the contacts of sliding props."""

import math
from contextlib import ExitStack
from functools import lru_cache
from itertools import combinations, compress, product
from typing import Any

import blf
import bpy
import gpu
import numpy as np
from bpy_extras.view3d_utils import location_3d_to_region_2d
from gpu_extras.batch import batch_for_shader

from ..actions.check import ERROR, WARNING
from ..actions.slide import Drag
from ..core.arrays import Array
from .settings import sidebar
from .state import listed, objects_by_uid, results

# These stay apart for colour-blind eyes, and from Blender's orange selection. The last is drawn on top.
COLOURS = {WARNING: (1.0, 0.9, 0.2, 0.6), ERROR: (1.0, 0.15, 0.2, 1.0)}
CONTACT_COLOUR = (1.0, 0.9, 0.2, 1.0)
NORMAL_COLOUR = (0.2, 0.7, 1.0, 1.0)
LINE_PIXELS = 2
CROSS_SHARE = 0.002  # Of the view's distance.
NORMAL_SHARE = 0.08
# The 24 ends of a box's edges, as multiples of its first corner and of its three sides.
_CORNERS = np.array([(1, *steps) for steps in product((0, 1), repeat=3)])
EDGE_ENDS = np.array([end for a, b in combinations(_CORNERS, 2) if np.abs(a - b).sum() == 1 for end in (a, b)])


def forget_findings() -> None:
    _lines_for.cache_clear()


def _draw_lines(ends: Array, colour: tuple[float, ...]) -> None:
    context: Any = bpy.context
    shader: Any = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR")
    shader.bind()
    shader.uniform_float("viewportSize", gpu.state.viewport_get()[2:])
    shader.uniform_float("lineWidth", LINE_PIXELS * context.preferences.system.ui_scale)
    shader.uniform_float("color", colour)
    gpu.state.blend_set("ALPHA")
    batch_for_shader(shader, "LINES", {"pos": np.ascontiguousarray(ends.reshape(-1, 3), np.float32)}).draw(shader)  # type: ignore[dict-item]
    gpu.state.blend_set("NONE")


def finding_lines(context: Any) -> dict[str, Array]:
    """By severity, the ends (n, 24, 3) of the boxes of listed findings. Deleting a prop ends its findings."""
    state = results(context)
    return _lines_for(frozenset(state.severities), state.show_ignored, len(context.view_layer.objects))


@lru_cache(maxsize=1)
def _lines_for(*_: Any) -> dict[str, Array]:
    """The arguments are whatever tells that they must be made again."""
    state, present = results(bpy.context), {0, *objects_by_uid(bpy.context)}  # Zero stands for no other object.
    rows = [row for row in compress(state.findings, listed(state)) if {row.uid, row.other_uid} <= present]
    boxes = {kind: [row.box[:] for row in rows if row.severity == kind] for kind in COLOURS}
    return {kind: EDGE_ENDS @ np.reshape(own, (-1, 4, 3)) for kind, own in boxes.items() if own}


def _draw_findings() -> None:
    context: Any = bpy.context
    if results(context).findings and sidebar(context).show_findings and context.space_data.overlay.show_overlays:
        for kind, ends in finding_lines(context).items():
            _draw_lines(ends, COLOURS[kind])


def _draw_contacts(drag: Drag) -> None:
    if drag.placements.placed.any():
        view: Any = bpy.context.region_data
        arms = np.eye(3)[:, None] * np.array([[-1], [1]]) * CROSS_SHARE * view.view_distance
        _draw_lines(drag.contacts()[:, None, None] + arms, CONTACT_COLOUR)
        _draw_lines(_normal_line(drag), NORMAL_COLOUR)


def _normal_line(drag: Drag) -> Array:
    view: Any = bpy.context.region_data
    pivot, normal, _ = drag.lead
    return np.array([pivot, pivot + normal * max(drag.size, NORMAL_SHARE * view.view_distance)])


def _draw_angles(drag: Drag) -> None:
    context: Any = bpy.context
    place = location_3d_to_region_2d(context.region, context.region_data, _normal_line(drag)[1].tolist())
    if drag.placements.placed.any() and place is not None:
        scale = context.preferences.system.ui_scale
        blf.size(0, 13 * scale)
        blf.enable(0, blf.SHADOW)
        blf.shadow(0, 5, 0, 0, 0, 1)
        blf.color(0, 1, 1, 1, 1)
        blf.position(0, place.x + 8 * scale, place.y, 0)
        heading = round(math.degrees(drag.start_heading + drag.yaw), 1) % 360
        blf.draw(0, f"Heading {heading:g}°   Slope {math.degrees(drag.lead[2]):.0f}°")
        blf.disable(0, blf.SHADOW)


def _add(undo: ExitStack, draw: Any, arguments: tuple[Any, ...], stage: str) -> None:
    handle = bpy.types.SpaceView3D.draw_handler_add(draw, arguments, "WINDOW", stage)
    undo.callback(bpy.types.SpaceView3D.draw_handler_remove, handle, "WINDOW")


def show_drag(undo: ExitStack, drag: Drag) -> None:
    _add(undo, _draw_contacts, (drag,), "POST_VIEW")
    _add(undo, _draw_angles, (drag,), "POST_PIXEL")


def install(undo: ExitStack) -> None:
    _add(undo, _draw_findings, (), "POST_VIEW")
    undo.callback(forget_findings)
