"""Live re-drop: seated props follow edits to the ground.

It pushes no undo step. An undo changes the ground like any edit, and the props follow it back.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ..blender import current, storage
from ..blender.level.picking import pick_props
from ..blender.level.placing import placing
from ..blender.report import Report
from ..blender.scene.family import Family, ancestors
from ..blender.scene.snapshot import Snapshot
from ..blender.storage import Settings
from ..blender.store.records import Record
from ..blender.things.things import Things
from ..blender.tools.keep_seated.adoption import AS_BUILT, Adoption, Memory, adoptable, key_of
from ..blender.tools.keep_seated.changes import changes, is_undropped
from ..blender.tools.keep_seated.known_ground import KnownGround, not_waiting
from ..blender.tools.rows.again import seating_with_rows
from ..blender.units import TOLERANCE_METRES, metres
from ..core.arrays import Array, components
from ..core.collide.penetration import MAX_NEIGHBOURS
from ..core.spatial.tree import meeting_boxes
from ..core.steps import Steps, finish
from ..core.tolerances import GroundSnapError
from .redrop import as_placed, objects_over

POLL_SECONDS = 0.05  # While an edit is going on, this is how soon its end is noticed.
MOST_REGIONS = 256  # That are looked at again after an undo.


def keep_seated(on: bool = True, on_report: Callable[[Report], None] | None = None) -> None:
    """While on, seated props follow when the ground under them changes, dropped or not. Loading a file turns it off."""
    global _watch
    _stop()
    if _on_load in bpy.app.handlers.load_pre:
        bpy.app.handlers.load_pre.remove(_on_load)
    if on:
        _watch = _Watch(on_report)
        bpy.app.handlers.load_pre.append(_on_load)


def _on_load(*_: Any) -> None:
    """This stays in its list, which Blender is walking: removing it would skip the next. The load itself removes it."""
    _stop()


def _stop() -> None:
    global _watch
    if _watch is not None:
        _watch.stop()
    _watch = None


def is_keeping_seated() -> bool:
    return _watch is not None


class _Watch:
    """Waits for the end of each edit."""

    def __init__(self, on_report: Callable[[Report], None] | None) -> None:
        self._scene, self._follower = current.scene().session_uid, _Follower()
        self._undone, self._working = False, False
        self._frame = current.scene().frame_current_final
        self._visible_count = len(current.visible_objects())
        self._animated: set[int] = set()  # The session ids of what changes of frame have updated.
        self._tell = on_report or (lambda _: None)
        self._timer = self._when_idle  # Blender knows a timer by this very object.
        handlers: Any = bpy.app.handlers
        self._handlers: list[tuple[Any, Any]] = [
            (handlers.depsgraph_update_post, self._on_update),
            (handlers.frame_change_post, self._on_update),
            (handlers.undo_post, self._on_undo),
            (handlers.redo_post, self._on_undo),
        ]
        listed: Any
        for listed, handler in self._handlers:
            listed.append(handler)

    def stop(self) -> None:
        for listed, handler in self._handlers:
            if handler in listed:
                listed.remove(handler)
        if bpy.app.timers.is_registered(self._timer):
            bpy.app.timers.unregister(self._timer)

    def _on_update(self, scene: Any, graph: Any) -> None:
        ours = self._working or current.is_updating() or scene.session_uid != self._scene or graph.mode != "VIEWPORT"
        if ours:
            return
        updated = {update.id.original.session_uid for update in graph.updates if _may_change_ground(update)}
        if scene.frame_current_final != self._frame:
            self._frame = scene.frame_current_final
            self._animated |= updated
        has_shown_or_hidden = graph.id_type_updated("SCENE") and self._has_shown_or_hidden()
        if self._undone or updated or has_shown_or_hidden:
            self._schedule()

    def _has_shown_or_hidden(self) -> bool:
        """Opening an eye updates no object, but what it shows must be known before that is edited."""
        before, self._visible_count = self._visible_count, len(current.visible_objects())
        return before != self._visible_count

    def _on_undo(self, *_: Any) -> None:
        self._undone = True
        if not bpy.app.background:
            self._schedule()

    def _schedule(self) -> None:
        if bpy.app.background:
            self._reseat()
        elif not bpy.app.timers.is_registered(self._timer):
            bpy.app.timers.register(self._timer, first_interval=POLL_SECONDS)

    def _when_idle(self) -> float | None:
        manager: Any = bpy.context.window_manager
        is_playing = any(window.screen.is_animation_playing for window in manager.windows)
        if current.is_being_edited() or is_playing or bpy.app.is_job_running("RENDER"):
            return POLL_SECONDS
        self._reseat()
        return None

    def _reseat(self) -> None:
        if current.scene().session_uid != self._scene:
            return
        self._working, active = True, current.view_layer().objects.active
        try:
            if active is not None and active.mode == "SCULPT":  # A stroke is drawn without being evaluated.
                active.update_tag(refresh={"DATA"})
            undone, self._undone = self._undone, False
            animated, self._animated = self._animated, set()
            if (report := self._follower.catch_up(undone, animated)) is not None:
                self._tell(report)
        except GroundSnapError as cause:
            self._tell(Report(notes=[f"Props could not follow the ground: {cause}"]))
        finally:
            self._working = False


_watch: _Watch | None = None


def _may_change_ground(update: Any) -> bool:
    block = update.id.original
    if not isinstance(block, Object):
        return isinstance(block, bpy.types.Collection)
    is_edited = update.is_updated_geometry or update.is_updated_transform or block.mode == "SCULPT"
    return is_edited and is_undropped(block)


class _Follower:
    """Takes the props along with the ground."""

    def __init__(self) -> None:
        self._ground = KnownGround()
        self._regions = np.empty((0, 2, 2))  # Of the latest edits, in plan.
        self._memory: Memory = {}

    def catch_up(self, undone: bool, animated: set[int]) -> Report | None:
        """Take the props along with what has changed since. Returns None if no prop is over that."""
        family = Family()
        snapshot = Snapshot(family, None)
        before, now, away = self._ground.look(snapshot, animated)
        changed, regions = changes(before, now)
        self._regions = np.concatenate([regions, self._regions[:MOST_REGIONS]])
        if undone:  # It brings props back as they were saved, which is before they followed the edit of that step.
            regions = self._regions
        if not len(regions):
            return None

        near = set(objects_over(snapshot, regions[:, 0], regions[:, 1]))
        # A prop that was edited itself is where the user wants it, and is as much ground to the others as before.
        edited = {top for obj in family.objects if obj.session_uid in changed for top in (obj, *ancestors(obj))}
        has_others = undone or len(now) > len(changed & now.keys())
        undropped = set(adoptable(Things(family, snapshot))).difference(away) if has_others else set()
        restored = {obj for obj in undropped & edited if undone and key_of(obj) in self._memory}
        adoption = Adoption(self._memory, before, (undropped - edited) | restored, undropped - edited)

        props = [obj for obj in family.objects if obj in adoption.props or storage.was_placed(obj)]
        props = [obj for obj in _with_what_touches(snapshot, family, props, near) if obj.mode == "OBJECT"]
        props = not_waiting(props, away)
        if not props:
            return None
        poses = {obj: key_of(obj) for obj in props if obj in adoption.props}
        with _without_auto_keying():
            report = finish(_following(props, adoption, [obj for obj in away if obj.visible_get()]))
        stayed = {obj for obj, pose in poses.items() if key_of(obj) == pose}
        report.placed = [obj for obj in report.placed if obj not in stayed]
        report.risen.clear()  # To rise with the ground is no surprise here.
        if report.carried or len(stayed) < len(poses):  # Our own moves are no edit of the ground.
            self._ground.look(Snapshot(Family(), None), set())
        return report if report.placed or report.carried or report.skipped else None


@contextmanager
def _without_auto_keying() -> Iterator[None]:
    """Nobody asked for these moves at this frame, so they must not become an animation."""
    tools: Any = current.scene().tool_settings
    was_on, tools.use_keyframe_insert_auto = tools.use_keyframe_insert_auto, False
    try:
        yield
    finally:
        tools.use_keyframe_insert_auto = was_on


def _with_what_touches(snapshot: Snapshot, family: Family, props: list[Object], near: set[Object]) -> list[Object]:
    """The props that are `near`, and those whose boxes lead to them. What is built as one is never taken in part."""
    is_near = np.array([obj in near for obj in props], bool)
    low, high = snapshot.boxes_around(snapshot.holders(family, props), len(props))
    is_scatter = np.array([storage.has(obj, storage.SCATTERED) for obj in props], bool)
    rows = np.flatnonzero((low < high).any(1) & ~is_scatter)
    reach = metres(TOLERANCE_METRES)
    first, second = meeting_boxes((low[rows] - reach, high[rows] + reach), (low[rows], high[rows]), MAX_NEIGHBOURS)
    cluster: Array = components(len(props), rows[first], rows[second])
    return [props[row] for row in np.flatnonzero(np.isin(cluster, cluster[is_near])).tolist()]


def _following(props: list[Object], adoption: Adoption, passing: list[Object]) -> Steps[Report]:
    """A re-drop that keeps tweaks, and lays no row again. What is only `passing` in its animation is not seen."""
    recorded = as_placed(on_new_terrain=False)
    adopted = [obj for obj in props if obj in adoption.props]

    def settings_of(obj: Object, record: Record | None) -> Settings:
        return AS_BUILT if obj in adoption.props else recorded(obj, record)

    def seating(placed: list[Object], unseen: list[Object]) -> Steps[Report]:
        pick = partial(pick_props, settings_of=settings_of, ground=None, scatters=True, unseen=unseen + passing)
        chosen = placed + adopted
        adopted.clear()  # What stands on a row is seated a second time, when these have followed already.
        return placing(pick, chosen, adoption.dropping, adoption.read)

    return seating_with_rows(props, None, seating, laying=False)
