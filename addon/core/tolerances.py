"""Tolerances and limits that more than one module uses, and how bad input is refused."""

import difflib
import math
from collections.abc import Iterable
from numbers import Real

import numpy as np

from .arrays import Array

FLOAT32_STEP = 2.0**-23  # Blender stores positions with this relative step.
ROUNDING = 1e-12  # Relative error allowed for a chain of float64 operations.
TOUCH_SHARE = 1e-5  # Surfaces this close, as a share of a prop's size, touch.
APART = 4  # In touching margins: things this far from each other are clearly apart, whatever the rounding.
WELL_APART = 16  # In touching margins: a contact that a drop made is within this once it is written and read back.
SUNK_SHARE = 0.5  # A floor this far up a prop's height is one that it has sunk into, not a ceiling.
WALL_COSINE = math.cos(math.radians(70))  # Ground steeper than this is a wall.
STEP_SHARE = 0.25  # Ground this far up a prop's height is a step under it; higher, it is beside it.
WALKABLE_METRES = 2.4  # What is this wide can be walked on or in, as a floor or a room can.
HEADROOM_METRES = 2  # A room or its wall is at least this high.

PAIRS_AT_ONCE = 20_000  # Of triangles. More leave the cache.
MAX_GROUND_TRIANGLES = 16_000_000
MAX_PROP_TRIANGLES = 8_000_000
MAX_PROPS = 250_000
MAX_CROSSINGS = 4_000_000
MAX_COORDINATE = 1e9


class GroundSnapError(ValueError):
    """The input cannot be used. The message names the object and the cause."""


def noise(position: Array, size: Array | float) -> Array:
    """How far Blender's own rounding can move things of this size at these (n, 3) positions."""
    return FLOAT32_STEP * (np.maximum.reduce(np.abs(position.T, order="C")) + 8 * size) + ROUNDING


def is_wall(normal: Array) -> Array:
    """Which surfaces, by their unit normals (3, n), are too steep to be a floor or a ceiling."""
    return np.abs(normal[2]) < WALL_COSINE


def require_number(name: str, value: object, low: float, high: float) -> None:
    # Blender hands over a limit such as pi rounded up.
    if not isinstance(value, Real) or not low <= float(value) <= high + FLOAT32_STEP * abs(high):
        raise GroundSnapError(f"{name} is {value!r}, but must be a number from {low:g} to {high:g}")


def refuse_above(count: int, limit: int, what: str, advice: str = "") -> None:
    if count > limit:
        raise GroundSnapError(f"Too many {what}: {count:,}, and the limit is {limit:,}{advice and '. ' + advice}")


def near_matches(name: str, names: Iterable[str]) -> str:
    """A sentence that suggests names like this one, or nothing."""
    by_lower = {known.casefold(): known for known in names}
    close = [f"'{by_lower[match]}'" for match in difflib.get_close_matches(name.casefold(), by_lower, 5)]
    return f". Did you mean {' or '.join(close)}?" if close else ""
