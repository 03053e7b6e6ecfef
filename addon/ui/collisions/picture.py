"""Collisions as lines, dots and labels for the viewport."""

from dataclasses import dataclass, field

import numpy as np
from bpy.types import Object

from ...actions.collisions import Collisions
from ...blender.table import Table
from ...blender.units import distance_text
from ...core.arrays import Array
from .. import drawing

MOST_DOTS = 5000  # More than this run together into the curves anyway.
MOST_LABELS = 12  # The deepest contacts get them.
LIVE_DOT_PIXELS, MARKER_DOT_PIXELS = 2.5, 4


def _no_points() -> Array:
    return np.empty((0, 3))


@dataclass(frozen=True)
class Picture:
    curves: Array = field(default_factory=_no_points)  # (2 s, 3) the ends of their segments
    arrows: Array = field(default_factory=_no_points)  # (2 c, 3) their tails and tips
    dots: Array = field(default_factory=_no_points)  # (k, 3)
    dot_colour: drawing.Colour = drawing.YELLOW
    dot_pixels: float = LIVE_DOT_PIXELS
    labels: list[tuple[Array, str]] = field(default_factory=list)

    def draw_in_world(self) -> None:
        drawing.lines(self.curves, drawing.RED)
        drawing.lines(self.arrows, drawing.BLUE)

    def draw_on_screen(self) -> None:
        drawing.dots(self.dots, self.dot_colour, self.dot_pixels)
        drawing.labels(self.labels)


def of_collisions(found: Collisions) -> Picture:
    """Where there is no curve, as when one object is inside another, the smaller one's box is drawn."""
    if not found:
        return Picture()
    crossing = [collision for collision in found if len(collision.points)]
    enclosed = [collision for collision in found if not len(collision.points)]
    lines = [collision.segments for collision in crossing]
    lines += [drawing.box_lines(collision.smaller_box) for collision in enclosed]
    points = np.concatenate([collision.points for collision in found])

    starts, normals, depths = map(np.concatenate, zip(*(collision.pushes for collision in found)))
    ends = starts + normals * depths[:, None]
    labels = [(collision.place[0], collision.gist) for collision in enclosed[:MOST_LABELS]]
    labels += [(ends[row], distance_text(depths[row])) for row in np.argsort(-depths)[:MOST_LABELS]]
    return Picture(
        curves=np.concatenate([each.reshape(-1, 3) for each in lines]),
        arrows=np.stack([starts, ends], axis=1).reshape(-1, 3),
        dots=points[:: len(points) // MOST_DOTS + 1],
        labels=labels,
    )


def of_markers(markers: list[Object], is_stale: bool) -> Picture:
    """Blender draws empties as thin black lines, so each marker gets a dot, and each arrow a coloured shaft."""
    if not markers:
        return Picture()
    matrices = Table(markers).matrices()
    points = matrices[:, :3, 3]
    if is_stale:
        top = points[points[:, 2].argmax()]
        return Picture(dots=points, dot_colour=drawing.GREY, labels=[(top, "Out of date")])
    lengths = np.array([obj.empty_display_size * (obj.empty_display_type == "SINGLE_ARROW") for obj in markers])
    shafts = np.stack([points, points + matrices[:, :3, 2] * lengths[:, None]], axis=1)[lengths > 0]
    return Picture(arrows=shafts.reshape(-1, 3), dots=points, dot_colour=drawing.RED, dot_pixels=MARKER_DOT_PIXELS)
