"""Live re-drop: placed props follow edits to the ground.

It pushes no undo step. An undo changes the ground like any edit, and the props follow it back.
"""

from collections.abc import Callable
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ..blender import current, storage
from ..blender.family import Family, ancestors
from ..blender.report import Report
from ..blender.snapshot import Snapshot
from ..core.arrays import Array, world_boxes
from ..core.mesh.mesh import Mesh, changed_bounds
from ..core.steps import finish
from ..core.tolerances import GroundSnapError
from .redrop import objects_over, redropping

POLL_SECONDS = 0.05  # While an edit is going on, this is how soon its end is noticed.
MOST_REGIONS = 256  # That are looked at again after an undo.

Ground = dict[int, list[tuple[Mesh, Array]]]  # By session id, an object's meshes and their matrices (4, 4).


def keep_seated(on: bool = True, on_report: Callable[[Report], None] | None = None) -> None:
    """While on, placed props are seated again when the ground under them changes. Loading a file turns it off."""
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
    def __init__(self, on_report: Callable[[Report], None] | None) -> None:
        self._scene, self._ground = current.scene().session_uid, _read_ground(Snapshot(Family(), None))
        self._regions, self._undone, self._working = np.empty((0, 2, 2)), False, False
        self._tell = on_report or (lambda _: None)
        self._timer = self._when_idle  # Blender knows a timer by this very object.
        handlers: Any = bpy.app.handlers
        self._handlers: list[tuple[Any, Any]] = [
            (handlers.depsgraph_update_post, self._on_update),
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
        if not ours and (self._undone or any(map(_may_change_ground, graph.updates))):
            self._schedule()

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
        for window in manager.windows:
            editing = any("UNDO" in each.bl_options or "_stroke" in each.bl_idname for each in window.modal_operators)
            if editing or window.screen.is_animation_playing or bpy.app.is_job_running("RENDER"):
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
            snapshot = Snapshot(Family(), None)
            before, self._ground = self._ground, _read_ground(snapshot)
            regions = _changes(before, self._ground)
            # An undo brings props back as they were saved, which is before they followed the edit of that step.
            self._regions = np.concatenate([regions, self._regions[:MOST_REGIONS]])
            regions, self._undone = self._regions if self._undone else regions, False
            near = objects_over(snapshot, regions[:, 0], regions[:, 1])
            props = [obj for obj in near if storage.was_placed(obj) and obj.mode == "OBJECT"]
            if props:
                self._tell(finish(redropping(props, None, keep_tweaks=True, laying=False)))
        except GroundSnapError as cause:
            self._tell(Report(notes=[f"Props could not follow the ground: {cause}"]))
        finally:
            self._working = False


_watch: _Watch | None = None


def _is_ground(obj: Object) -> bool:
    return not storage.has(obj, storage.PLACED) and not any(
        storage.has(each, storage.PLACED) for each in ancestors(obj)
    )


def _may_change_ground(update: Any) -> bool:
    block = update.id.original
    if not isinstance(block, Object):
        return isinstance(block, bpy.types.Collection)
    return (update.is_updated_geometry or update.is_updated_transform or block.mode == "SCULPT") and _is_ground(block)


def _read_ground(snapshot: Snapshot) -> Ground:
    found: Ground = {}
    seated = {part for obj, own in snapshot.node_instances.items() if storage.was_placed(obj) for part, _, _ in own}
    for part, owner in enumerate(snapshot.owners):
        if _is_ground(owner) and part not in seated and not snapshot.broken[part]:
            found.setdefault(owner.session_uid, []).append(
                (snapshot.meshes[snapshot.mesh[part]], snapshot.matrices[part])
            )
    return found


def _changes(before: Ground, after: Ground) -> Array:
    """Rectangles (n, 2, 2) in plan around all that differs."""
    boxes = []
    for uid in before.keys() | after.keys():
        old, new = before.get(uid, []), after.get(uid, [])
        if len(old) != len(new):
            boxes += [(mesh.bounds, matrix) for mesh, matrix in old + new]
        for (first, was), (second, now) in zip(old, new) if len(old) == len(new) else ():
            if not np.array_equal(was, now):
                boxes += [(first.bounds, was), (second.bounds, now)]
            elif first is not second:
                boxes += [(bounds, now) for bounds in changed_bounds(first, second)]
    bounds, matrices = (
        np.array([each[side] for each in boxes]).reshape(-1, *shape) for side, shape in enumerate([(2, 3), (4, 4)])
    )
    return np.stack(world_boxes(bounds, matrices[:, :3, :3], matrices[:, :3, 3]), axis=1)[:, :, :2]
