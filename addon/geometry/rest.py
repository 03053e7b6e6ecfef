"""How far a prop falls or rises to rest on its floor, whatever walls and ceilings it cuts into."""

import numpy as np

from .arrays import Array, flagged, length
from .floors import Columns, Floors
from .ground import Ground
from .nearby import ground_cuts
from .shapes import Bodies
from .tolerances import STEP_SHARE
from .touch import first_touch
from .tree import gathered

SKIN_SHARE = 1.5e-5  # Props fall this much narrower, so that one flush with a wall slides past it.
MAX_SKIN = 3e-5  # In scene units.
STEEPEST_COSINE = 0.02  # Bounds the correction for the skin at a contact that is all but vertical.
MAX_LIFTS = 8


def _skin(bodies: Bodies) -> tuple[Array, Array]:
    """The centres (n, 3) about which bodies are slimmed, and the share (n, 1) that they lose."""
    low, high = bodies.boxes
    radius = length(high - low)[:, None] / 2
    return (low + high) / 2, np.minimum(SKIN_SHARE, MAX_SKIN / np.maximum(radius, MAX_SKIN))


def slimmed(bodies: Bodies) -> Bodies:
    centre, share = _skin(bodies)
    scale = 1 - share * (1, 1, 0)
    return bodies.posed(bodies.linear * scale[:, :, None], centre + (bodies.origin - centre) * scale)


def rest_gaps(ground: Ground, bodies: Bodies, floors: Floors) -> tuple[Array, Array, Array]:
    """How far (n,) bodies fall, infinite with no ground; and the points and normals (n, 3) that they touch."""
    (centre, share), bodies = _skin(bodies), slimmed(bodies)

    def with_skin() -> Array:
        """The gaps of the bodies at full width, which differ where the contact slopes."""
        sideways = ((point - centre) * share * normal)[:, :2].sum(1)
        return gap + np.nan_to_num(sideways / np.maximum(normal[:, 2], STEEPEST_COSINE))

    top = np.where(floors.layered, bodies.boxes[1][:, 2] + bodies.margin, np.inf)
    gap, point, normal, *_ = first_touch(ground, bodies, top=top)
    rows = np.flatnonzero(np.maximum(gap, with_skin()) < -bodies.margin)
    if len(rows):
        rows = rows[~_on_open_terrain(ground, bodies[rows], floors.at(rows), point[rows])]
    if len(rows):
        gap[rows], point[rows], normal[rows] = _among_obstacles(ground, bodies[rows], floors.at(rows))
    return with_skin(), point, normal


def _on_open_terrain(ground: Ground, bodies: Bodies, floors: Floors, deepest: Array) -> Array:
    """Whether the ground around is one sheet with no walls, so that all of it is floor."""
    open_terrain = ~floors.layered & ~Columns(ground, deepest, bodies.noise, bodies.ids).layered
    rows = np.flatnonzero(open_terrain)
    if len(rows):
        low, high = bodies[rows].boxes
        open_terrain[rows[gathered(ground.walls.overlaps(low.T[:2], high.T[:2], bodies.ids[rows]))[0]]] = False
    return open_terrain


def _among_obstacles(ground: Ground, bodies: Bodies, floors: Floors) -> tuple[Array, Array, Array]:
    lift = 2 * bodies.margin
    cutting = np.zeros(len(bodies), bool)
    rows = np.arange(len(bodies))
    for _ in range(MAX_LIFTS):
        cutting[rows], depth = _sunk_depths(ground, bodies.raised(lift)[rows], floors.at(rows))
        rows, depth = rows[depth > 0], depth[depth > 0]
        if not len(rows):
            break
        lift[rows] += depth + 2 * bodies.margin[rows]
    bodies = bodies.raised(lift)
    lid = _lids(bodies)

    def holds(body: Array, triangle: Array, point: Array, gap: Array) -> Array:
        """A prop that is clear stops at anything. One that cuts in stops only when its foot meets a floor."""
        return ~cutting[body] | (floors.carry(body, ground.normals(triangle)) & (point[2] + gap <= lid[body]))

    gap, point, normal, *_ = first_touch(ground, bodies, reach=bodies.margin, counts=holds)
    return gap - lift, point, normal


def _sunk_depths(ground: Ground, bodies: Bodies, floors: Floors) -> tuple[Array, Array]:
    """Which bodies cut the ground, and how deep (n,) each is in floor that it can step onto."""
    body, triangle = ground_cuts(ground, bodies)
    floor, lid = floors.carry(body, ground.normals(triangle)), _lids(bodies)
    touch = first_touch(
        ground,
        bodies,
        among=(body[floor], triangle[floor]),
        counts=lambda body, triangle, point, gap: point[2] <= lid[body],
    )
    return flagged(body, len(bodies)), -touch.gap


def _lids(bodies: Bodies) -> Array:
    """The heights (n,) up to which ground is under the bodies rather than beside them."""
    feet = bodies.to_world(bodies.shapes.base.feet[bodies.shape])[:, :, 2].max(1)
    return feet + STEP_SHARE * np.maximum(bodies.extent[:, 2], STEP_SHARE**2 * bodies.size) + bodies.margin
