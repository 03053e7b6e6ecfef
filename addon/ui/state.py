"""The last results, which the sidebar lists. They live on the window manager and are not saved."""

from collections.abc import Iterable
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

import bpy
import numpy as np
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)

from ..actions.report import Report
from ..scene import storage

FRAMING = 3  # The view's distance from a prop, in diagonals of its box.
KINDS = [
    ("FLOATING", "Floating", "Props that hang over their ground", "EXPORT", 1),
    ("BURIED", "Buried", "Props that are mostly under ground", "IMPORT", 2),
    ("OVERLAP", "Overlap", "Props that cut into each other", "SELECT_INTERSECT", 4),
    ("NO_GROUND", "No Ground", "Props with no ground above or below", "GHOST_DISABLED", 8),
]


def objects_by_uid(context: Any) -> dict[int, bpy.types.Object]:
    """Session ids outlive renaming and undo, which names and references do not."""
    return {obj.session_uid: obj for obj in context.view_layer.objects if obj is not None}


def select_only(context: Any, uids: Iterable[int]) -> list[bpy.types.Object]:
    """Select these objects; the first becomes active."""
    known = objects_by_uid(context)
    found = [known[uid] for uid in uids if uid in known]
    if found and context.mode == "OBJECT":
        for obj in context.selected_objects:
            obj.select_set(False)
        for obj in found:
            obj.select_set(True)
        context.view_layer.objects.active = found[0]
    return found


def _show_finding(state: Any, context: Any) -> None:
    if not 0 <= state.active_finding < len(state.findings):
        return
    finding = state.findings[state.active_finding]
    select_only(context, [finding.uid, finding.other_uid])
    corner, *edges = np.reshape(finding.box, (4, 3))
    views = (
        [area.spaces.active.region_3d for area in context.screen.areas if area.type == "VIEW_3D"]
        if context.screen
        else []
    )
    for view in views:
        view.view_perspective = view.view_perspective.replace("CAMERA", "PERSP")
        view.view_location = corner + sum(edges) / 2
        view.view_distance = FRAMING * float(np.linalg.norm(edges)) or view.view_distance


def _select_skipped(state: Any, context: Any) -> None:
    if 0 <= state.active_skipped < len(state.skipped):
        select_only(context, [state.skipped[state.active_skipped].uid])


class GroundSnapRow(bpy.types.PropertyGroup):
    """A skipped prop, a finding or a note."""

    if not TYPE_CHECKING:
        text: StringProperty()
        kind: StringProperty()
        uid: IntProperty()
        other_uid: IntProperty()
        ignored: BoolProperty()
        box: FloatVectorProperty(size=12)


class GroundSnapState(bpy.types.PropertyGroup):
    if not TYPE_CHECKING:
        result: StringProperty()
        notes: CollectionProperty(type=GroundSnapRow)
        skipped: CollectionProperty(type=GroundSnapRow)
        active_skipped: IntProperty(name="Skipped Prop", description="Click to select it", update=_select_skipped)
        collision: StringProperty()
        check_result: StringProperty()
        check_call: StringProperty()  # The last check's props and settings as JSON, to repeat it after a fix.
        findings: CollectionProperty(type=GroundSnapRow)
        active_finding: IntProperty(name="Finding", description="Click to select and frame it", update=_show_finding)
        kinds: EnumProperty(
            name="Show",
            description="The kinds of finding to list. Shift-click for several",
            items=KINDS,
            options={"ENUM_FLAG"},
            default={kind[0] for kind in KINDS},
        )
        show_ignored: BoolProperty(name="Show Ignored", description="List ignored findings too")
        progress: FloatProperty(default=-1)


def results(context: Any) -> Any:
    manager: Any = context.window_manager
    return manager.groundsnap


def listed(state: Any) -> list[bool]:
    """Which findings pass the filter."""
    kinds, show_ignored = state.kinds, state.show_ignored
    return [row.kind in kinds and (show_ignored or not row.ignored) for row in state.findings]


def show_report(context: Any, report: Report, summary: str) -> None:
    state = results(context)
    state.result, state.active_skipped = summary, -1
    state.skipped.clear()
    state.notes.clear()
    for obj, reason in report.skipped:
        row = state.skipped.add()
        row.name, row.uid, row.text = obj.name, obj.session_uid, reason
    for note in report.notes:
        state.notes.add().text = note


@bpy.app.handlers.persistent
def _forget(*_: Any) -> None:
    storage.recall_overrides()
    state = results(bpy.context)
    for name in ("result", "notes", "skipped", "collision", "check_result", "check_call", "findings", "progress"):
        state.property_unset(name)


def install(undo: ExitStack) -> None:
    manager: Any = bpy.types.WindowManager
    manager.groundsnap = PointerProperty(type=GroundSnapState)
    undo.callback(delattr, manager, "groundsnap")
    undo.callback(_forget)
    bpy.app.handlers.load_post.append(_forget)
    undo.callback(bpy.app.handlers.load_post.remove, _forget)


CLASSES = (GroundSnapRow, GroundSnapState)
