"""Reading the records of props' last drops from their objects, in any format."""

import zlib
from typing import NamedTuple

import numpy as np
from bpy.types import Object

from ...core.arrays import TINY, UP, Array, apply, length, unit
from ...core.level.last_drop import GOES_BY_FLOOR, NEVER_THE_SAME, NUMBERS, LastDrop
from ...core.mesh.upright import AXES, EXACTLY_UP
from ...core.rotation import tilt_of, turn_between
from .. import storage
from ..storage import Settings
from ..table import Table

SAME_SHARE = 1e-5  # In formats 1 and 2, a position this near to the stored one, or this share of it, is the same.


class Record(NamedTuple):
    """What an object remembers of its last drop."""

    settings: Settings | None  # None if it was only aligned, or they are damaged.
    numbers: Array  # (NUMBERS,) its row of a `LastDrop`
    untouched: bool  # It is as that drop left it.


def tag_of(obj: Object) -> int:
    """The number that stands for the name of a floor in a record."""
    return zlib.crc32(obj.name.encode())


def read_records(objects: list[Object], notes: list[str]) -> dict[Object, Record]:
    """For those of the objects that have one."""
    objects = [obj for obj in objects if storage.has(obj, storage.POSE) or storage.has(obj, storage.PLACED)]
    if not objects:
        return {}
    matrices, last = Table(objects).matrices(), LastDrop.none(len(objects))
    by_length: dict[int, dict[int, list[float]]] = {}
    for row, obj in enumerate(objects):
        if numbers := storage.read(obj, storage.POSE, notes):
            by_length.setdefault(len(numbers), {})[row] = numbers
    for count, poses in by_length.items():
        rows, stored = list(poses), np.array(list(poses.values()))
        last.numbers[rows] = stored if count == NUMBERS else _migrated(stored, matrices[rows]).numbers
    # One that was only aligned remembers its up axis, and nothing else.
    last.matrix[[not storage.has(obj, storage.PLACED) for obj in objects]] = 0
    settings = [storage.read(obj, storage.PLACED, []) for obj in objects]
    return dict(zip(objects, map(Record, settings, last.numbers, last.is_pose(matrices).tolist())))


def last_drops(records: dict[Object, Record], objects: list[Object], count: int) -> LastDrop:
    """A row for each of `count` props. The first of them are these objects; instances have no record."""
    last = LastDrop.none(count)
    if found := {row: records[obj].numbers for row, obj in enumerate(objects) if obj in records}:
        last.numbers[list(found)] = list(found.values())
    return last


def is_where_placed(obj: Object, record: Record | None) -> bool:
    """Whether the object, or each of its instances, is as its last drop left it."""
    return (record is not None and record.untouched) or storage.has(obj, storage.SCATTERED)


def _migrated(stored: Array, matrices: Array) -> LastDrop:
    """Records from formats 1 and 2, which have no matrix and no checksum. The heading is the present one."""
    axis, tilt, position = stored[:, 0].clip(-1, 5).astype(int), stored[:, 1], stored[:, 2:5]
    shift, floor, floor_tag, propped = stored[:, 5:9].T
    up_now = apply(matrices[:, :3, :3], AXES[axis])
    up_then = _tilted(up_now, tilt)
    if stored.shape[1] > 9:  # Format 2 has the up axis as a vector, unless it was migrated from format 1 itself.
        up_then = np.where(stored[:, 9:].any(1, keepdims=True), stored[:, 9:], up_then)

    scale = length(up_then) / np.maximum(length(up_now), TINY)
    linear = turn_between(unit(up_now), unit(up_then)) @ matrices[:, :3, :3] * scale[:, None, None]
    last = LastDrop.none(len(stored))
    last.matrix[:, :, :3] = np.where(_is_same(up_now, up_then)[:, None, None], matrices[:, :3, :3], linear)
    last.matrix[:, :, 3] = np.where(_is_same(matrices[:, :3, 3], position)[:, None], matrices[:, :3, 3], position)
    last.axis[:], last.tilt[:], last.shift[:], last.floor[:], last.floor_tag[:] = axis, tilt, shift, floor, floor_tag
    # A pose that came from the ground alone is found again by placing the prop, so only the others need be left.
    last.on_prop[:] = (propped > 0) & (floor_tag < 0)
    last.checksum[:] = np.where(propped > 0, GOES_BY_FLOOR, NEVER_THE_SAME)
    return last


def _tilted(up: Array, tilt: Array) -> Array:
    """Vectors (n, 3) turned in their vertical planes until they have these tilts (n,)."""
    side = unit(np.where(up[:, :2].any(1, keepdims=True), up * (1, 1, 0), AXES[0]))
    turned = (side * np.sin(tilt)[:, None] + UP * np.cos(tilt)[:, None]) * length(up)[:, None]
    return np.where((np.abs(tilt_of(unit(up)) - tilt) <= EXACTLY_UP)[:, None], up, turned)


def _is_same(now: Array, then: Array) -> Array:
    return length(now - then) <= SAME_SHARE * (1 + length(then))
