"""What is drawn over the viewport: boxes around findings, and what sliding props touch."""

import math
from contextlib import ExitStack
from functools import lru_cache
from itertools import compress
from typing import Any

import bpy
import gpu
import numpy as np

from ..actions.check import ERROR, WARNING
from ..actions.slide import Drag
from ..core.arrays import Array
from . import drawing
from .handlers import listen
from .settings import sidebar
from .state import listed, objects_by_uid, results

COLOURS = {WARNING: (*drawing.YELLOW[:3], 0.6), ERROR: drawing.RED}  # The last is drawn on top.
BLOCKER_COLOUR = (*drawing.RED[:3], 0.5)
CROSS_SHARE = 0.002  # Of the view's distance.
NORMAL_SHARE = 0.08
LIFT_SHARE = 0.001  # A tint is drawn this much nearer to the eye than its surface, which would hide it otherwise.


_findings_handler = ExitStack()


def show_findings(on: bool) -> None:
    """Draw the boxes of the findings as they are now. With none, no handler is registered."""
    _lines_for.cache_clear()
    _findings_handler.close()
    if on:
        drawing.add_handler(_findings_handler, "POST_VIEW", _draw_findings)


@bpy.app.handlers.persistent
def _hide_findings(*_: Any) -> None:
    show_findings(False)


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
    return {kind: drawing.box_lines(np.reshape(own, (-1, 4, 3))) for kind, own in boxes.items() if own}


def _draw_findings() -> None:
    context: Any = bpy.context
    state = results(context)
    if sidebar(context).show_findings and context.space_data.overlay.show_overlays:
        for kind, ends in finding_lines(context).items():
            drawing.lines(ends, COLOURS[kind])
        if 0 <= state.active_finding < len(state.findings):
            box = np.reshape(state.findings[state.active_finding].box, (4, 3))
            drawing.lines(drawing.box_lines(box), drawing.WHITE)


def _draw_contacts(drag: Drag) -> None:
    if drag.is_placed:
        view: Any = bpy.context.region_data
        arms = np.eye(3)[:, None] * np.array([[-1], [1]]) * CROSS_SHARE * view.view_distance
        drawing.lines(drag.contacts()[:, None, None] + arms, drawing.YELLOW)
        drawing.lines(_normal_line(drag), drawing.BLUE)


def _normal_line(drag: Drag) -> Array:
    view: Any = bpy.context.region_data
    pivot, normal, _ = drag.lead
    return np.array([pivot, pivot + normal * max(drag.size, NORMAL_SHARE * view.view_distance)])


def _draw_angles(drag: Drag) -> None:
    if drag.is_placed:
        heading = round(math.degrees(drag.start_heading + drag.yaw), 1) % 360
        drawing.label(_normal_line(drag)[1], f"Heading {heading:g}°   Slope {math.degrees(drag.lead[2]):.0f}°")


def _draw_blocker(drag: Drag) -> None:
    if (found := drag.blocker()) is not None:
        view: Any = bpy.context.region_data
        to_eye = np.array(view.view_matrix)[2, :3] * LIFT_SHARE * view.view_distance
        gpu.state.depth_test_set("LESS_EQUAL")  # So that it does not tint the prop in front of it.
        drawing.triangles(found[1].triangles + to_eye, BLOCKER_COLOUR)
        gpu.state.depth_test_set("NONE")


def _name_blocker(drag: Drag) -> None:
    if (found := drag.blocker()) is not None:
        obj, blocker = found
        drawing.label(blocker.point, f"P: Pass through '{obj.name}'")


def show_drag(undo: ExitStack, drag: Drag) -> None:
    drawing.add_handler(undo, "POST_VIEW", _draw_blocker, drag)
    drawing.add_handler(undo, "POST_PIXEL", _name_blocker, drag)
    drawing.add_handler(undo, "POST_VIEW", _draw_contacts, drag)
    drawing.add_handler(undo, "POST_PIXEL", _draw_angles, drag)


def install(undo: ExitStack) -> None:
    listen(undo, _hide_findings, "load_pre")
    undo.callback(_hide_findings)
