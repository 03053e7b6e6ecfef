"""Marking a collision with empties."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from bpy.types import Object

from ..blender.edit import markers as scene_markers
from ..blender.edit.markers import Marker
from ..blender.report import counted
from ..core.arrays import Array, length
from ..core.spatial.ordering import space_order
from ..core.steps import Steps, finish
from ..core.tolerances import GroundSnapError, require_number
from .collide import DOWN, Collision, Contact, colliding

KINDS = ("POINTS", "CONTACTS", "AVERAGE")
DEFAULT_CAP = 1000
MAX_CAP = 20_000  # Blender deletes many objects in more than linear time.
POINT_SHARE = 0.025  # Marker sizes, as shares of the smaller object.
ARROW_SHARE = 0.4


class Marking(NamedTuple):
    collision: Collision
    markers: list[Object]
    summary: str


def mark_collisions(
    a: Object,
    b: Object,
    markers: str = "POINTS",
    max_markers: int = DEFAULT_CAP,
    response: bool = False,
    direction: Sequence[float] = DOWN,
) -> Marking:
    """Replace the scene's markers with empties for this pair. `response` adds bounce and spin arrows."""
    return finish(marking(a, b, markers, max_markers, response, direction))


def marking(a: Object, b: Object, kind: str, cap: int, response: bool, direction: Sequence[float]) -> Steps[Marking]:
    if kind not in KINDS:
        raise GroundSnapError(f"markers is {kind!r}, but must be one of {', '.join(KINDS)}")
    require_number("max_markers", cap, 1, MAX_CAP)
    cap = int(cap)
    collision = yield from colliding(a, b, direction)
    size, total, wanted = collision.size, len(collision.points), []
    contacts = collision.contacts if response or kind == "CONTACTS" else []
    chosen = [contacts[row] for row in _thinned(np.array([contact.point for contact in contacts]), cap)]
    if kind == "CONTACTS":
        total, wanted = len(contacts), [_arrow("Contact", each, each.normal, size) for each in chosen]
    elif kind == "POINTS" and total:
        points = collision.points[_thinned(collision.points, cap)]
        spacing = length(np.ptp(points, axis=0)) * 3 / len(points)
        wanted = [
            Marker("Collision", point, np.clip(spacing, POINT_SHARE * size / 5, POINT_SHARE * size)) for point in points
        ]
    elif collision.average is not None:
        total, wanted = 1, [Marker("Collision Average", collision.average, 4 * POINT_SHARE * size)]
    summary = str(collision) + (f", in {counted(total, 'contact')}" if kind == "CONTACTS" and total else "")
    if len(wanted) < total:
        summary += f". Thinned evenly to {counted(len(wanted), 'marker')}"
    if response:
        chosen = chosen[: (MAX_CAP - len(wanted)) // 2]
        wanted += [_arrow("Bounce", each, each.bounce, 1.4 * size) for each in chosen]
        wanted += [_arrow("Spin", each, each.spin, 0.6 * size) for each in chosen if each.spin.any()]
    replaced = scene_markers.replace(wanted)
    return Marking(collision, replaced.made, ". ".join([summary, *replaced.notes]))


def clear_markers() -> int:
    """Remove the scene's markers, but for those that were changed by hand. Returns how many were removed."""
    return scene_markers.replace([]).removed


def _thinned(points: Array, cap: int) -> Array:
    if len(points) <= cap:
        return np.arange(len(points))
    return space_order(points.T)[np.arange(cap, dtype=np.int64) * len(points) // cap]


def _arrow(name: str, contact: Contact, direction: Array, size: float) -> Marker:
    figures = {name: getattr(contact, name).tolist() for name in ("normal", "bounce", "spin")}
    return Marker(name, contact.point, ARROW_SHARE * size, direction, {"depth": contact.depth, **figures})
