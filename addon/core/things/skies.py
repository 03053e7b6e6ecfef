"""Telling a sky by its shape: a plain shell around a whole level, ground and all, that nothing comes near."""

import numpy as np

from ..arrays import Array
from ..query.ray import DIRECTIONS, first_hits
from ..spatial.ordering import FLAT_SHARE
from ..spatial.world import World

MOST_SKIES = 3  # One inside the other.
CLEARANCE_SHARE = 0.1  # Of its size: a sky is at least this far from the level on every side, and overhead.
VAST_RATIO = 4  # Around ground that is not wide, a sky is this many times as high as wide ground is wide.
PLAIN_SHARE = 0.7  # Seen from the level, a sky is at least this share of the way to the sides of its box.
UP_AND_AROUND = DIRECTIONS[[0, 2, 3, 4, 5]]


def skies(world: World, wide: float) -> Array:
    """The parts (k,) of a world that are skies. A terrain is at least so `wide`."""
    low, high = world.parts.boxes
    extent = high - low
    largest_first = np.argsort(-extent.min(1, initial=np.inf))
    found = []
    for count, part in enumerate(largest_first[: min(MOST_SKIES, max(len(low) - 1, 0))].tolist(), 1):
        inner = largest_first[count:]
        start, end = low[inner].min(0), high[inner].max(0)
        clearance = CLEARANCE_SHARE * extent[part]
        is_around = (start > low[part] + clearance)[:2].all() and (end < high[part] - clearance).all()

        # Without ground of its own in it, it is a room.
        ground = inner[extent[inner, :2].prod(1).argmax()]
        width = extent[ground, :2].max()
        is_vast = extent[part, 2] >= VAST_RATIO * wide and len(inner) > 1
        has_ground = extent[ground, 2] <= FLAT_SHARE * width and (width >= wide or is_vast)
        if not (is_around and has_ground and _is_plain_shell(world, part, (start + end) / 2)):
            break
        found.append(part)
    return np.array(found, np.intp)


def _is_plain_shell(world: World, part: int, point: Array) -> bool:
    """Whether it is overhead and all around a point (3,), and far off. A valley or a cave is not."""
    low, high = (side[part] for side in world.parts.boxes)
    shell, rays = world.as_bodies(np.array([part]), np.zeros(1, int)), len(UP_AND_AROUND)
    hits = np.minimum(*first_hits(shell, np.zeros(rays, int), np.tile(point, (rays, 1)), UP_AND_AROUND))
    to_the_box = np.maximum((high - point) / UP_AND_AROUND, (low - point) / UP_AND_AROUND).min(1)
    return bool((np.isfinite(hits) & (hits >= PLAIN_SHARE * to_the_box)).all())
