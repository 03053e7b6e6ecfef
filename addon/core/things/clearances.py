"""The shapes of the places that are kept clear: of a zone, of a door's doorway, and of a road. All in world space."""

import numpy as np

from ..arrays import UP, Array, cross, dot, length, pair_keys, unit
from ..mesh.mesh import CLOSED_SHARE, FLAT_VOLUME_SHARE, Mesh, area_vectors

UPRIGHT_COSINE = 1e-6  # A face whose normal has no more of the vertical than this has no area in plan.
DOOR_METRES = 0.5, 1.5  # A door is at least so wide and so high. A cupboard's or a car's is lower.
DOOR_THICKNESS_SHARE = 0.5  # Of its width, with its handles and its frame.
DOORSTEP_SHARE = 0.1  # Of a door's height: the floor on one side may be this much lower than the door.
ROAD_RISE_SHARE = 0.5  # A road is lower than this share of its length. A road sign is not.

_CORNERS = np.indices((2, 2, 2)).reshape(3, -1) * 2.0 - 1
_SIDES = np.array([(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)], np.int32)
BOX = Mesh(_CORNERS, _SIDES[:, [(0, 1, 2), (0, 2, 3)]].reshape(-1, 3))  # From -1 to 1.


def zone_from(mesh: Mesh, heights: tuple[float, float]) -> Mesh | None:
    """A closed mesh is its own zone. An open or flat one is an outline in plan, whose zone spans the `heights`.

    One that has neither a volume nor an area in plan gives None.
    """
    corners = mesh.corners() - mesh.bounds.mean(0)[:, None, None]
    areas = area_vectors(corners)
    volume = dot(corners[:, 0], areas).sum() / 6
    is_closed = length(areas.sum(1)) <= CLOSED_SHARE * length(areas, 0).sum()
    if is_closed and abs(volume) > FLAT_VOLUME_SHARE * mesh.size**3:
        return mesh if volume > 0 else mesh.flipped()

    in_plan = np.abs(areas[2]) > UPRIGHT_COSINE * length(areas, 0)
    if not in_plan.any():
        return None
    return _extruded(mesh.points, np.where(areas[2, :, None] > 0, mesh.faces, mesh.faces[:, ::-1])[in_plan], heights)


def _extruded(points: Array, faces: Array, heights: tuple[float, float]) -> Mesh:
    """Faces (f, 3) that go anticlockwise in plan, at both heights, with a wall all round their rim."""
    count = points.shape[1]
    start, end = faces.ravel(), np.roll(faces, -1, axis=1).ravel()
    is_rim = ~np.isin(pair_keys(end, start, count), pair_keys(start, end, count))
    start, end = start[is_rim], end[is_rim]
    walls = np.column_stack([start, end, end + count, start, end + count, start + count]).reshape(-1, 3)
    both = np.vstack([np.tile(points[:2], 2), np.repeat(heights, count)])
    return Mesh(both, np.concatenate([faces[:, ::-1], faces + count, walls])).without_loose_points()


def doorway_of(door: Mesh, metre: float) -> Mesh | None:
    """The box on both sides of a door, each as deep as the door is wide. None if it is not shaped as a door."""
    areas = area_vectors(door.corners())[:2]
    # Most of a door's area faces the way through it, however its own axes lie.
    through = np.append(np.linalg.eigh(unit(areas, 0) * length(areas, 0) @ unit(areas, 0).T)[1][:, -1], 0)
    axes = np.array([through, cross(UP, through), UP])
    along = axes @ door.points
    low, high = along.min(1), along.max(1)
    thickness, width, height = high - low
    if width < DOOR_METRES[0] * metre or height < DOOR_METRES[1] * metre or thickness > DOOR_THICKNESS_SHARE * width:
        return None
    low, high = low - (width, 0, DOORSTEP_SHARE * height), high + np.array([width, 0, 0])
    return Mesh(axes.T @ np.where(BOX.points > 0, high[:, None], low[:, None]), BOX.faces)


def lie_as_roads(extent: Array) -> Array:
    """Which things (k,) are low enough, by the sides (k, 3) of their boxes."""
    return extent[:, 2] < ROAD_RISE_SHARE * extent[:, :2].max(1)


def road_along(stations: Array, half_width: float) -> Mesh:
    """A strip to both sides of a line (k, 3)."""
    aside = np.cross(UP, unit(np.gradient(stations, axis=0) * (1, 1, 0))) * half_width
    points = np.stack([stations - aside, stations + aside], axis=1).reshape(-1, 3)
    faces = np.array([(0, 2, 3), (0, 3, 1)]) + 2 * np.arange(len(stations) - 1)[:, None, None]
    return Mesh(np.ascontiguousarray(points.T), faces.reshape(-1, 3).astype(np.int32))
