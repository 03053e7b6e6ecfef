"""How far a prop sinks until no daylight shows under its base."""

import numpy as np

from .arrays import Array, length
from .floors import Columns, Floors, sunk_reach
from .ground import Ground
from .rest import slimmed
from .shapes import Bodies
from .tolerances import APART
from .touch import widest_gap

DEEPEST_SHARE = 3.0  # A hollow deeper than this many base widths is a drop beside the prop, not under it.


def embed_gaps(ground: Ground, bodies: Bodies, floors: Floors) -> tuple[Array, Array]:
    """How far (n,) bodies go down, infinite with no ground; and where (n, 3) the last daylight closes."""
    to_floor = np.nan_to_num(bodies.to_world(bodies.base_centres)[:, 2] - floors.height)
    bodies = bodies.raised(-to_floor)
    soles = slimmed(bodies.wearing(bodies.shapes.soles))
    limit = DEEPEST_SHARE * length(soles.extent) + bodies.margin
    reach = sunk_reach(bodies)

    def in_daylight(body: Array, point: Array, gap: Array) -> Array:
        """Whether points (k, 3) are on the top floor under the base, and not on a storey below it."""
        columns = Columns(ground, point, bodies.noise[body], bodies.ids[body])
        top = columns.heights(columns.standing(point[:, 2] + np.maximum(gap, 0) + reach[body]))
        return ~(top > point[:, 2] + APART * bodies.margin[body])

    def search(rows: Array, check_each: bool) -> tuple[Array, Array]:
        def counts(body: Array, triangle: Array, point: Array, gap: Array) -> Array:
            real = floors.carry(rows[body], ground.normals(triangle)) & (gap >= -limit[rows[body]])
            if check_each:
                real[real] = in_daylight(rows[body[real]], point.T[real], gap[real])
            return real

        return widest_gap(ground, soles[rows], limit[rows], counts=counts)

    gap, point = search(np.arange(len(bodies)), check_each=False)
    found = np.flatnonzero(np.isfinite(gap))
    hidden = found[~in_daylight(found, point[found], gap[found])]
    if len(hidden):
        gap[hidden], point[hidden] = search(hidden, check_each=True)
    missed = np.where(floors.triangle >= 0, 0, np.inf)
    return to_floor + np.where(np.isfinite(gap), gap, missed), point
