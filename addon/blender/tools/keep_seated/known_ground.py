"""The ground as the props last stood on it. Hiding it or playing its animation is no edit: it is only away."""

from typing import NamedTuple

import numpy as np
from bpy.types import Object

from ....core.arrays import Array
from ....core.level.last_drop import LastDrop, pose_numbers
from ... import current, storage
from ...scene.family import Family
from ...scene.fcurves import is_animated
from ...scene.snapshot import Snapshot
from ...store.records import last_drops, read_records, tag_of
from ...table import Table
from .changes import Surfaces, changes, undropped_surfaces

POSE_DECIMALS = 6  # Numbers for the same pose agree to these, in whatever order they were summed.


class Look(NamedTuple):
    """The surfaces that are not away, at the last look and at this one."""

    before: Surfaces
    now: Surfaces
    away: list[Object]


class KnownGround:
    def __init__(self) -> None:
        self._surfaces: Surfaces = {}
        self._hidden: set[int] = set()  # Session ids, as are all the numbers here.
        self._home_frames: dict[int, float] = {}  # For what its animation has taken away, the frame that it left.
        self._frame = current.scene().frame_current_final
        self.look(Snapshot(Family(), None), set())

    def look(self, snapshot: Snapshot, animated: set[int]) -> Look:
        """Take in the present. `animated` has the objects that a change of frame has updated since the last look."""
        objects, known, now = current.scene().objects, self._surfaces, undropped_surfaces(snapshot)
        self._follow_time(now, animated)
        visible = {obj.session_uid for obj in current.visible_objects()}
        was_hidden, self._hidden = self._hidden, {obj.session_uid for obj in objects} - visible
        away = self._hidden | self._home_frames.keys()

        now = {uid: surfaces for uid, surfaces in now.items() if uid not in away}
        first_seen = {uid: now[uid] for uid in was_hidden & now.keys() if uid not in known}
        before = {uid: surfaces for uid, surfaces in known.items() if uid not in away} | first_seen
        self._surfaces = now | {uid: known[uid] for uid in away & known.keys()}
        return Look(before, now, [obj for obj in objects if obj.session_uid in away])

    def _follow_time(self, now: Surfaces, animated: set[int]) -> None:
        """An object is back when it is as it was, or when the timeline is. Any difference then is an edit."""
        before, after = ({uid: each[uid] for uid in animated & each.keys()} for each in (self._surfaces, now))
        moved, _ = changes(before, after)
        for uid in animated - moved:
            self._home_frames.pop(uid, None)
        for uid in moved:
            self._home_frames.setdefault(uid, self._frame)
        self._frame = current.scene().frame_current_final
        self._home_frames = {uid: frame for uid, frame in self._home_frames.items() if frame != self._frame}


def not_waiting(props: list[Object], away: list[Object]) -> list[Object]:
    """The props but for those that were dropped on something that is away. Those wait until it is back."""
    placed, hidden = storage.having(current.scene().objects, storage.PLACED), set(away)
    carriers = [obj for obj in placed if obj in hidden or is_animated(obj)]
    if not away and not carriers:
        return props
    last, matrices = _records(carriers)
    is_away = np.array([obj in hidden for obj in carriers], bool) | ~last.is_pose(matrices)
    poses = pose_numbers(last.poses[is_away & last.exists]).round(POSE_DECIMALS)
    tags = [tag_of(obj) for obj in away]

    last, _ = _records(props)
    on_a_carrier = (last.on_prop > 0) & np.isin(last.support.round(POSE_DECIMALS), poses)
    waits = last.exists & (on_a_carrier | np.isin(last.floor_tag, tags))
    return [obj for obj, is_waiting in zip(props, waits.tolist()) if not is_waiting]


def _records(objects: list[Object]) -> tuple[LastDrop, Array]:
    matrices = Table(objects).matrices()
    return last_drops(read_records(objects, []), objects, len(objects)), matrices
