"""Marking collisions with empties."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from bpy.types import Object

from ..blender import current
from ..blender.edit import markers as scene_markers
from ..blender.edit.markers import Marker, Replaced
from ..blender.report import counted
from ..blender.store import marked
from ..blender.store.marked import Marked
from ..core.arrays import Array, length, rank_in_group
from ..core.spatial.ordering import space_order
from ..core.steps import Steps, finish, stretch
from ..core.tolerances import GroundSnapError, require_number
from .collide import DOWN, Collision, Contact, colliding
from .collisions import Collisions, Compared, finding_collisions

KINDS = ("AUTO", "POINTS", "CONTACTS", "AVERAGE")
FEW_PAIRS = 10  # Auto marks the points of up to so many pairs. Of more, it gives each pair one marker...
DEEPEST_PAIRS = 100  # ...and only so many of the deepest.
DEFAULT_CAP = 1000
MAX_CAP = 20_000  # Blender deletes many objects in more than linear time.
# The sizes of markers, as shares of the smaller object.
POINT_SHARES = (0.008, 0.02)  # The least and the most. Between those, points are as large as their spacing.
AVERAGE_SHARE = 0.1
CONTACT_SHARE, BOUNCE_SHARE, SPIN_SHARE = 0.4, 0.55, 0.25


@dataclass(frozen=True)
class Style:
    """What the empties mark."""

    kind: str
    cap: int
    response: bool  # Adds bounce and spin arrows.

    def __post_init__(self) -> None:
        if self.kind not in KINDS:
            raise GroundSnapError(f"markers is {self.kind!r}, but must be one of {', '.join(KINDS)}")
        require_number("max_markers", self.cap, 1, MAX_CAP)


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
    style = Style(markers, max_markers, response)
    collision = finish(colliding(a, b, direction))
    return Marking(collision, *_mark(Collisions([collision]), [a, b], False, style))


def marking(props: list[Object], with_unselected: bool, style: Style, direction: Sequence[float]) -> Steps[str]:
    """The same for every pair among the props that collides. Returns the summary."""
    if len(props) == 2 and not with_unselected:  # This also tells touching from apart, and builds fewer trees.
        found = Collisions([(yield from colliding(props[0], props[1], direction))])
    else:
        found = yield from stretch(finding_collisions(props, direction, with_unselected), 0, 0.5)
        yield from stretch(found.measuring_depths(), 0.5, 1)
    return _mark(found, props, with_unselected, style)[1]


def clear_markers() -> int:
    """Remove the scene's markers, but for those that were changed by hand. Returns how many were removed."""
    return clear().removed


def clear() -> Replaced:
    replaced = scene_markers.replace([])
    marked.write(current.scene(), None)
    return replaced


def changed_since(record: Marked) -> list[str]:
    """The names of the objects that have moved, changed, come or gone since they were marked."""
    names = set(record.props)
    props = [obj for obj in current.view_layer().objects if obj is not None and obj.name in names]
    before, now = record.checksums, Compared(props, record.with_unselected).checksums()
    return [name for name in before | now if before.get(name) != now.get(name)]


def _mark(found: Collisions, props: list[Object], with_unselected: bool, style: Style) -> tuple[list[Object], str]:
    """Returns the markers and the summary."""
    is_overview = style.kind == "AUTO" and len(found) > FEW_PAIRS
    kind = {"AUTO": "AVERAGE" if is_overview else "POINTS"}.get(style.kind, style.kind)
    crossing = [collision for collision in found if len(collision.points)]
    chosen = sorted(crossing, key=lambda each: -each.depth)[:DEEPEST_PAIRS] if is_overview else crossing
    counts = [_place_count(collision, kind) for collision in chosen]
    quotas = _shared_out(counts, int(style.cap))
    total, kept = sum(counts), sum(quotas)
    groups = [_markers(collision, kind, quota) for collision, quota in zip(chosen, quotas)]
    if style.response:
        room = min(int(style.cap), (MAX_CAP - kept) // 2)
        for group, collision, quota in zip(groups, chosen, _shared_out([len(each.contacts) for each in chosen], room)):
            group += _responses(collision, quota)

    summary = found.summary()
    if kind == "CONTACTS" and total:
        summary += f", in {counted(total, 'contact')}"
    if is_overview and kept:
        summary += ". One marker for each" + (
            f" of the {kept:,} deepest" if kept < len(crossing) else " pair that crosses"
        )
    elif kept < total:
        summary += f". Thinned evenly to {counted(kept, 'marker')}"
    summary = ". ".join([summary, *found.notes()])
    checksums = Compared(props, with_unselected).checksums()
    record = Marked(summary, found.pairs(), [obj.name for obj in props], with_unselected, checksums)

    replaced = scene_markers.replace([(collision.title, group) for collision, group in zip(chosen, groups) if group])
    marked.write(current.scene(), record)
    return replaced.made, ". ".join([summary, *replaced.notes])


def _place_count(collision: Collision, kind: str) -> int:
    if kind == "CONTACTS":
        return len(collision.contacts)
    if kind == "POINTS":
        return len(collision.points)
    return int(collision.average is not None)


def _shared_out(counts: list[int], cap: int) -> list[int]:
    """How many of its markers each pair gets. They take turns, so that a large collision crowds out no small one."""
    pair = np.repeat(np.arange(len(counts)), np.minimum(np.array(counts, int), cap))
    in_turns = pair[np.argsort(rank_in_group(pair), kind="stable")]
    return np.bincount(in_turns[:cap], minlength=len(counts)).tolist()


def _markers(collision: Collision, kind: str, quota: int) -> list[Marker]:
    size = collision.size
    if not quota:
        return []
    if kind == "CONTACTS":
        return [_arrow("Contact", each, each.normal, CONTACT_SHARE * size) for each in _contacts(collision, quota)]
    if kind == "AVERAGE":
        return [Marker("Collision Average", collision.points.mean(0), AVERAGE_SHARE * size)]
    points = collision.points[_thinned(collision.points, quota)]
    spacing = length(np.ptp(points, axis=0)) * 3 / len(points)  # As if they lay on a ring.
    radius = float(np.clip(spacing, *np.multiply(POINT_SHARES, size)))
    return [Marker("Collision", point, radius) for point in points]


def _responses(collision: Collision, quota: int) -> list[Marker]:
    contacts, size = _contacts(collision, quota), collision.size
    bounces = [_arrow("Bounce", each, each.bounce, BOUNCE_SHARE * size) for each in contacts]
    spins = [_arrow("Spin", each, each.spin, SPIN_SHARE * size) for each in contacts if each.spin.any()]
    return bounces + spins


def _contacts(collision: Collision, quota: int) -> list[Contact]:
    points = np.array([contact.point for contact in collision.contacts])
    return [collision.contacts[row] for row in _thinned(points, quota)] if quota else []


def _thinned(points: Array, cap: int) -> Array:
    if len(points) <= cap:
        return np.arange(len(points))
    return space_order(points.T)[np.arange(cap, dtype=np.int64) * len(points) // cap]


def _arrow(name: str, contact: Contact, direction: Array, size: float) -> Marker:
    figures = {name: getattr(contact, name).tolist() for name in ("normal", "bounce", "spin")}
    return Marker(name, contact.point, size, direction, {"depth": contact.depth, **figures})
