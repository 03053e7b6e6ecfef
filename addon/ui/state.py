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

from ..actions.check import ERROR, WARNING
from ..actions.keep_seated import keep_seated
from ..blender import storage
from ..blender.report import Group, Report, some_names
from ..blender.scene.meshes import forget_world
from .handlers import listen
from .viewing import look_at

SEVERITIES = [
    (ERROR, "Errors", "What a designer would fix", "CANCEL", 1),
    (WARNING, "Warnings", "What may be meant", "ERROR", 2),
]
RESULT = ("result", "notes", "groups")
FINDINGS = ("check_result", "check_call", "check_notes", "findings", "search")
COLLISIONS = ("live", "collision", "pairs")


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
    if 0 <= state.active_finding < len(state.findings):
        finding = state.findings[state.active_finding]
        objects = select_only(context, [finding.uid, finding.other_uid])
        look_at(context, np.array(finding.point), np.reshape(finding.box, (4, 3)), objects[:1])


def _show_pair(state: Any, context: Any) -> None:
    if 0 <= state.active_pair < len(state.pairs):
        pair = state.pairs[state.active_pair]
        objects = list(filter(None, map(context.view_layer.objects.get, (pair.name, pair.other_name))))
        if not state.live:  # Live lists the selection's pairs, so selecting one would take the others away.
            select_only(context, [obj.session_uid for obj in objects])
        spot, side = np.array(pair.point), pair.size / np.sqrt(3)
        look_at(context, spot, np.vstack([spot - side / 2, side * np.eye(3)]), objects[:1])


class GroundSnapRow(bpy.types.PropertyGroup):
    """A finding or a note."""

    if not TYPE_CHECKING:
        text: StringProperty()
        kind: StringProperty()
        uid: IntProperty()
        other_uid: IntProperty()
        ignored: BoolProperty()
        severity: StringProperty()
        group: IntProperty()
        alike: (
            IntProperty()
        )  # How many of its group are ignored as it is, or not, if it is the first of those; else zero.
        point: FloatVectorProperty()
        box: FloatVectorProperty(size=12)


class GroundSnapGroup(bpy.types.PropertyGroup):
    """Objects that an action has one thing to say of. Its name lists a few of them."""

    if not TYPE_CHECKING:
        text: StringProperty()
        uids: StringProperty()  # Separated by spaces.
        was_left: BoolProperty()


class GroundSnapPair(bpy.types.PropertyGroup):
    """Two objects that collide. They go by name, as a marked result outlasts the session."""

    if not TYPE_CHECKING:
        other_name: StringProperty()
        text: StringProperty()
        point: FloatVectorProperty()
        size: FloatProperty()


class GroundSnapState(bpy.types.PropertyGroup):
    if not TYPE_CHECKING:
        result: StringProperty()
        notes: CollectionProperty(type=GroundSnapRow)
        groups: CollectionProperty(type=GroundSnapGroup)
        has_skipped: BoolProperty()
        live: BoolProperty()
        collision: StringProperty()
        collision_is_stale: BoolProperty()
        pairs: CollectionProperty(type=GroundSnapPair)
        active_pair: IntProperty(name="Pair", description="Click to go to it", default=-1, update=_show_pair)
        check_result: StringProperty()
        checked: IntProperty()  # How many props.
        check_is_stale: BoolProperty()
        check_call: StringProperty()  # The last check's props and settings as JSON, to repeat it after a fix.
        check_notes: CollectionProperty(type=GroundSnapRow)
        findings: CollectionProperty(type=GroundSnapRow)
        active_finding: IntProperty(name="Finding", description="Click to select and frame it", update=_show_finding)
        severities: EnumProperty(
            name="Show",
            description="The findings to list. Shift-click for both",
            items=SEVERITIES,
            options={"ENUM_FLAG"},
            default={ERROR, WARNING},
        )
        search: StringProperty(name="Search", description="List only these names", options={"TEXTEDIT_UPDATE"})
        folded: BoolProperty(name="Fold", description="List findings that are alike as one row", default=True)
        show_ignored: BoolProperty(name="Show Ignored", description="List ignored findings too")
        progress: FloatProperty(default=-1)
        running: StringProperty()  # The key of the button that the progress belongs to.


def results(context: Any) -> Any:
    manager: Any = context.window_manager
    return manager.groundsnap


def listed(state: Any) -> list[bool]:
    """Which findings pass the filter."""
    severities, show_ignored = state.severities, state.show_ignored
    return [row.severity in severities and (show_ignored or not row.ignored) for row in state.findings]


def show_result(context: Any, summary: str) -> None:
    show_report(context, Report(), summary)


def _groups(report: Report) -> list[Group]:
    """The skipped props by their reasons, the commonest first, and then what else happened to props."""
    by_reason: dict[str, list[bpy.types.Object]] = {}
    for obj, reason in report.skipped:
        by_reason.setdefault(reason, []).append(obj)
    groups = [Group(f"{len(objects):,} skipped: {reason}", objects) for reason, objects in by_reason.items()]
    return sorted(groups, key=lambda group: -len(group.objects)) + report.groups()


def show_report(context: Any, report: Report, summary: str) -> None:
    forget(context, RESULT)
    state = results(context)
    state.result, state.has_skipped = summary, bool(report.skipped)
    for group in _groups(report):
        row = state.groups.add()
        row.text, row.name = group.text, some_names(group.objects)
        row.was_left = group.was_left
        row.uids = " ".join(str(obj.session_uid) for obj in group.objects)
    for note in report.notes:
        state.notes.add().text = note


def forget(context: Any, names: Iterable[str]) -> None:
    for name in names:
        results(context).property_unset(name)


@bpy.app.handlers.persistent
def _on_undo(*_: Any) -> None:
    """The findings stay listed, as someone who works through them by hand undoes a move now and then."""
    forget(bpy.context, RESULT)
    results(bpy.context).check_is_stale = True


@bpy.app.handlers.persistent
def _start_afresh(*_: Any) -> None:
    keep_seated(False)
    forget_world()
    storage.recall_overrides()
    forget(bpy.context, [*RESULT, *FINDINGS, *COLLISIONS, "progress"])


def install(undo: ExitStack) -> None:
    manager: Any = bpy.types.WindowManager
    manager.groundsnap = PointerProperty(type=GroundSnapState)
    undo.callback(delattr, manager, "groundsnap")
    undo.callback(_start_afresh)
    listen(undo, _start_afresh, "load_post")
    listen(undo, _on_undo, "undo_post", "redo_post")


CLASSES = (GroundSnapRow, GroundSnapGroup, GroundSnapPair, GroundSnapState)
