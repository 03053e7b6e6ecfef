"""The vertical gaps between two triangles at the corners of their overlap in plan.

The gap is linear over the overlap, so its extremes are at these fifteen places: three prop vertices
over the ground face, three ground vertices under the prop face, and nine crossings of edges.
"""

import numpy as np

from ..arrays import NEXT, Array, cross, ratio, unit
from .mesh import area_vectors

VERTEX_PLACES = 6  # Those come first.
THIN = 1e-10  # A triangle whose plan is thinner than this share of its length is only its edges.


def overlay_gaps(prop: Array, ground: Array) -> tuple[Array, Array]:
    """For triangles (3, 3, n): gaps (15, n), NaN where there is no overlap, and the nine crossings'
    shares (9, n) of the way along their ground edges.
    """
    prop_edge, ground_edge = prop[:, NEXT] - prop, ground[:, NEXT] - ground
    apart = prop[:, :, None] - ground[:, None]  # (3, prop corner, ground corner, n)
    prop_side = ground_edge[0] * apart[1] - ground_edge[1] * apart[0]
    ground_side = prop_edge[1, :, None] * apart[0] - prop_edge[0, :, None] * apart[1]

    gaps = np.empty((15, prop.shape[2]))
    gaps[:3] = prop[2] - _heights(prop_side, ground[2], ground_edge)
    gaps[3:6] = _heights(ground_side.transpose(1, 0, 2), prop[2], prop_edge) - ground[2]

    skew = prop_side - prop_side[NEXT]
    parallel = THIN * np.abs(prop_edge[:2]).sum(0)[:, None] * np.abs(ground_edge[:2]).sum(0)
    skew[np.abs(skew) <= parallel] = np.nan
    along_prop, along_ground = prop_side / skew, -ground_side / skew
    crossing = (np.abs(along_prop - 0.5) <= 0.5 + THIN) & (np.abs(along_ground - 0.5) <= 0.5 + THIN)
    between = apart[2] + along_prop * prop_edge[2, :, None] - along_ground * ground_edge[2]
    gaps[6:] = np.where(crossing, between, np.nan).reshape(9, -1)
    return gaps, along_ground.reshape(9, -1)


def _heights(sides: Array, heights: Array, edges: Array) -> Array:
    """Heights (3, n) of a triangle at three points, given their sides (point, edge, n) of its edges."""
    area = edges[0, 0] * edges[1, 1] - edges[1, 0] * edges[0, 1]
    area[np.abs(area) <= THIN * (edges[:2] ** 2).sum((0, 1))] = 0
    weights = ratio(sides, area)
    found = weights[:, 1] * heights[0] + weights[:, 2] * heights[1] + weights[:, 0] * heights[2]
    return np.where((weights >= -THIN).all(1), found, np.nan)


def overlay_contacts(prop: Array, ground: Array, place: Array, gap: Array, along: Array) -> tuple[Array, Array]:
    """The point on the ground and the upward contact normal, (3, k) each, at one place (k,) of each pair."""
    row = np.arange(len(place))
    on_prop, on_ground = np.where(place < VERTEX_PLACES, place % 3, (place - VERTEX_PLACES) // 3), place % 3
    prop_start, ground_start = prop[:, on_prop, row], ground[:, on_ground, row]
    prop_edge = prop[:, (on_prop + 1) % 3, row] - prop_start
    ground_edge = ground[:, (on_ground + 1) % 3, row] - ground_start
    prop_start[2] -= gap
    point = np.where(place < 3, prop_start, ground_start + np.where(place < VERTEX_PLACES, 0, along) * ground_edge)
    normal = np.where(
        place < VERTEX_PLACES, area_vectors(np.where(place < 3, ground, prop)), cross(prop_edge, ground_edge)
    )
    return point, unit(normal * np.sign(normal[2]), 0)
