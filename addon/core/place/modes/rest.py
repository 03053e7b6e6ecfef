"""Rest: a prop falls or rises to its first touch with its floor, whatever walls and ceilings it cuts into."""

import numpy as np

from ...arrays import Array, dot, flagged, length
from ...mesh.mesh import area_vectors
from ...query.overlap import overlap
from ...query.sweep import sweep
from ...spatial.bodies import Bodies
from ...spatial.world import World
from ...tolerances import WELL_APART, is_wall
from ..floors import Columns, Floors
from .mode import Mode

SKIN_SHARE = 1.5e-5  # Props fall this much narrower, so that one flush with a wall slides past it.
MAX_SKIN = 3e-5  # In scene units.
STEEPEST_COSINE = 0.02  # Bounds the correction for the skin at a contact that is all but vertical.
MAX_LIFTS = 8


class Rest(Mode):
    name, number, description = "REST", 0, "Stop at the first exact touch"

    def fall(self, world: World, bodies: Bodies, floors: Floors) -> tuple[Array, Array]:
        """A mere point goes by its floor, which does not leak at the ground's border."""
        bodies = self.contact_shapes(bodies)
        point = bodies.bases
        gap = point[:, 2] - floors.height
        point[:, 2] = floors.height
        solid = np.flatnonzero(bodies.size > 0)
        if len(solid):
            gap[solid], point[solid], _ = rest_gaps(world, bodies[solid], floors.at(solid))
        return gap, point


def _skin(bodies: Bodies) -> tuple[Array, Array]:
    """The centres (n, 3) about which bodies are slimmed, and the share (n, 1) that they lose."""
    low, high = bodies.boxes
    radius = length(high - low)[:, None] / 2
    return (low + high) / 2, np.minimum(SKIN_SHARE, MAX_SKIN / np.maximum(radius, MAX_SKIN))


def slimmed(bodies: Bodies) -> Bodies:
    centre, share = _skin(bodies)
    scale = 1 - share * (1, 1, 0)
    return bodies.posed(bodies.linear * scale[:, :, None], centre + (bodies.origin - centre) * scale)


def rest_gaps(world: World, bodies: Bodies, floors: Floors) -> tuple[Array, Array, Array]:
    """How far (n,) bodies fall, infinite with no ground; and the points and normals (n, 3) that they touch."""
    (centre, share), bodies = _skin(bodies), slimmed(bodies)

    def with_skin() -> Array:
        """The gaps of the bodies at full width, which differ where the contact slopes."""
        sideways = ((point - centre) * share * normal)[:, :2].sum(1)
        return gap + np.nan_to_num(sideways / np.maximum(normal[:, 2], STEEPEST_COSINE))

    top = np.where(floors.layered, bodies.boxes[1][:, 2] + bodies.margin, np.inf)
    gap, point, normal, *_ = sweep(world, bodies, top=top, floor=np.fmax(floors.height, -np.inf))
    rows = np.flatnonzero(np.maximum(gap, with_skin()) < -bodies.margin)
    if len(rows):
        rows = rows[~_on_open_terrain(world, bodies[rows], floors.at(rows), point[rows])]
    if len(rows):
        gap[rows], point[rows], normal[rows] = _among_obstacles(world, bodies[rows], floors.at(rows))
    return with_skin(), point, normal


def _on_open_terrain(world: World, bodies: Bodies, floors: Floors, deepest: Array) -> Array:
    """Whether the ground around is one sheet with no walls, so that all of it is floor."""
    open_terrain = ~floors.layered & ~Columns(world, deepest, bodies.noise, bodies.ids).layered
    rows = np.flatnonzero(open_terrain)
    low, high = bodies[rows].boxes
    open_terrain[rows] = ~meets_walls(world, low.T[:2], high.T[:2], bodies.ids[rows])
    return open_terrain


def meets_walls(world: World, low: Array, high: Array, ids: Array) -> Array:
    """Which rectangles (2, n) in plan hold any ground that is too steep for a floor."""
    found = np.zeros(len(ids), bool)
    for query, triangle in world.triangles(low, high, ids):
        normal = world.normals(triangle, ids[query])
        found[query[is_wall(normal) & normal.any(0)]] = True  # A collapsed triangle has no normal.
    return found


def _among_obstacles(world: World, bodies: Bodies, floors: Floors) -> tuple[Array, Array, Array]:
    lift = 2 * bodies.margin
    cuts = np.zeros(len(bodies), bool)
    rows = np.arange(len(bodies))
    for _ in range(MAX_LIFTS):
        cuts[rows], depth = _sunk_depths(world, bodies.raised(lift)[rows], floors.at(rows))
        rows, depth = rows[depth > 0], depth[depth > 0]
        if not len(rows):
            break
        lift[rows] += depth + 2 * bodies.margin[rows]
    bodies = bodies.raised(lift)
    step = bodies.step_heights

    def holds(body: Array, triangle: Array, point: Array, gap: Array) -> Array:
        """A prop that is clear stops at anything below. One that cuts in, only on a prop or a floor at its foot."""
        at_foot = floors.is_floor(body, world.normals(triangle, bodies.ids[body])) & (point[2] + gap <= step[body])
        return np.where(cuts[body], at_foot | world.is_prop(triangle), gap >= 0)

    gap, point, normal, *_ = sweep(world, bodies, reach=bodies.margin, counts=holds)
    return gap - lift, point, normal


def _sunk_depths(world: World, bodies: Bodies, floors: Floors) -> tuple[Array, Array]:
    """Which bodies cut the world, and how deep (n,) each is in its own floor, one that it can step onto, or a prop."""
    body, triangle = overlap(world, bodies)
    under, step = floors.is_floor(body, world.normals(triangle, bodies.ids[body])), bodies.step_heights
    under |= world.is_prop(triangle)

    def lifts(body: Array, triangle: Array, point: Array, gap: Array) -> Array:
        own_plane = floors.plane_heights(body, point[:2].T - bodies.bases[body, :2])
        on_own_floor = np.abs(point[2] - own_plane) <= WELL_APART * bodies.margin[body]
        # A slope that comes down to its feet, and would pass under them, is climbed as far as it is cut.
        corners = world.corners(triangle, bodies.ids[body])
        normal, feet = area_vectors(corners), np.vstack([bodies.bases[body, :2].T, step[body]])
        climbed = (corners[2].min(0) <= step[body]) & (dot(normal, feet - point) * normal[2] >= 0)
        return (point[2] <= step[body]) | on_own_floor | climbed | world.is_prop(triangle)

    touch = sweep(world, bodies, among=(body[under], triangle[under]), counts=lifts)
    return flagged(body, len(bodies)), -touch.gap
