"""The base of a prop: its underside near its lowest level. Meshes here have their up axis on +Z."""

from typing import NamedTuple

import numpy as np

from ..arrays import NEXT, Array, length, ratio, unit
from .mesh import Mesh, area_vectors, per_mesh

BASE_SHARE = 0.05  # The base reaches this far up the prop's height, or its width if that is less.
LEVEL_SHARE = 0.1  # Within this share of the base's own depth, a vertex is at the lowest level.
STEM_SHARE = 0.4  # A stem is narrower than this share of what it carries.
STEM_HEIGHT_SHARE = 0.15  # It is measured this far up.
DOWNWARD_COSINE = 0.5
OPEN_SHARE = 0.8  # Seen from above, a shell with no bottom has this share of its area facing up.
DIAGONALS = np.array([(1.0, 0.9), (-0.9, 1.0), (-1.0, -0.9), (0.9, -1.0)])  # Skewed, to break ties.


class Base(NamedTuple):
    centre: Array  # (3,), at the lowest level
    half: Array  # (2,), of the rectangle around it
    feet: Array  # (4, 3), its outermost vertices


def base_depth(mesh: Mesh) -> float:
    extent = mesh.bounds[1] - mesh.bounds[0]
    return BASE_SHARE * float(min(extent[2], extent[:2].max()))


@per_mesh
def base_of(mesh: Mesh) -> Base:
    bottom = mesh.bounds[0, 2]
    low = mesh.points[:, mesh.points[2] <= bottom + base_depth(mesh)]
    start, end = low[:2].min(1), low[:2].max(1)
    feet = low[:, (DIAGONALS @ low[:2] - low[2]).argmax(1)].T
    return Base(np.append((start + end) / 2, bottom), (end - start) / 2, feet)


@per_mesh
def underside_point(mesh: Mesh) -> Array:
    """The middle (3,) of the face that is nearest to the base's centre."""
    middles = mesh.corners().mean(1)
    return middles[:, length(middles - base_of(mesh).centre[:, None], 0).argmin()]


@per_mesh
def has_stem(mesh: Mesh) -> bool:
    """Whether it stands on something much thinner than its top, as a tree or a street light does."""
    low, high = mesh.bounds
    corners = mesh.corners()
    level = low[2] + STEM_HEIGHT_SHARE * (high[2] - low[2])
    share = ratio(level - corners[2], corners[2][NEXT] - corners[2])
    outline = (corners + share * (corners[:, NEXT] - corners))[:2, (share >= 0) & (share <= 1)]
    return bool(outline.size and np.ptp(outline, axis=1).max() < STEM_SHARE * (high - low)[:2].max())


@per_mesh
def is_open_below(mesh: Mesh) -> bool:
    upward = area_vectors(mesh.corners())[2]
    return bool(upward.sum() > OPEN_SHARE * np.abs(upward).sum())


@per_mesh
def has_open_rim(mesh: Mesh) -> bool:
    """Whether it is a shell with no bottom, whose hollow inside shows wherever its rim is off the ground."""
    extent = mesh.bounds[1] - mesh.bounds[0]
    return bool(is_open_below(mesh) and extent[2] > BASE_SHARE * extent.max() and not has_stem(mesh))


@per_mesh
def sole_of(mesh: Mesh) -> Mesh:
    """What must be under ground for no daylight to show: the base's faces, or its rim if it is open."""
    corners = mesh.corners()
    height, depth = corners[2] - mesh.bounds[0, 2], base_depth(mesh)
    lowest = height <= LEVEL_SHARE * depth
    downward = (height <= depth).all(0) & (unit(area_vectors(corners), 0)[2] < -DOWNWARD_COSINE)
    whole = downward | lowest.all(0)
    faces = mesh.faces[whole]
    # The rim and lone tips become triangles with repeated corners.
    corner, face = np.nonzero(lowest & ~whole)
    following = np.take(NEXT, corner)
    start = mesh.faces[face, corner]
    end = np.where(lowest[following, face], mesh.faces[face, following], start)
    rim = np.unique(np.stack([start, end, end], axis=1), axis=0)
    rim = rim[~np.isin(rim, faces).all(1)]
    return Mesh(mesh.points, np.concatenate([faces, rim])).without_loose_points()
