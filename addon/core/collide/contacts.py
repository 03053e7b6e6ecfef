"""Crossing curves as contacts, each with a point, a normal and a depth, and the response to one.

The normal is the curve's vector area, the direction in which the shared volume shrinks fastest. The depth is the
longest sampled ray through the shared volume along that normal.
"""

from typing import NamedTuple

import numpy as np

from ..arrays import (
    TINY,
    UP,
    Array,
    apply,
    columns_of,
    components,
    cross,
    dot,
    evenly_few,
    least,
    length,
    pair_keys,
    smallest_few,
    sums,
    unit,
)
from ..query.overlap import pair_margin
from ..query.ray import way_out
from ..spatial.bodies import Bodies
from ..spatial.ordering import BRANCHES
from ..spatial.tree import gathered
from .crossing import Crossings

NO_AREA_SHARE = 1e-6  # A curve that encloses less than this share of its length squared is a line.
RIM_SAMPLES = 8
VERTEX_SAMPLES = 48


class CurveContacts(NamedTuple):
    row: Array  # (c,) the pair of bodies
    point: Array  # (c, 3) the mean of its crossing points
    normal: Array  # (c, 3) pushes a out of b
    area: Array  # (c,) enclosed, seen along the normal
    label: Array  # (k,) the contact of each crossing point


def contacts_of(curves: Crossings, handedness: Array) -> CurveContacts:
    """One contact for each connected curve. `handedness` (n, 2) is -1 for a body whose faces point inwards.

    The normal is the vector area of the curve, which is the way in which the shared volume shrinks fastest.
    """
    roots, label = np.unique(components(len(curves.row), curves.start, curves.end), return_inverse=True)
    count, row, own = len(roots), curves.row[roots], label[curves.start]
    point = sums(label, curves.points, count) / np.bincount(label, minlength=count)
    start, end = curves.points[:, curves.start] - point[:, own], curves.points[:, curves.end] - point[:, own]
    area = sums(own, cross(start, end) * curves.weight, count) * handedness[row].prod(1) / 2
    span = length(end - start, 0) * curves.weight
    enclosing = length(area, 0) > NO_AREA_SHARE * np.bincount(own, span, count) ** 2
    normal = np.where(enclosing, area, sums(own, curves.facing * (span + TINY), count)).T
    normal[~normal.any(1)] = UP
    return CurveContacts(row, point.T, unit(normal), length(area, 0), label)


def depths(a: Bodies, b: Bodies, curves: Crossings, contacts: CurveContacts, chosen: Array) -> Array:
    """How far (m,) a must move along the normal to clear each of the chosen contacts.

    It is the longest way through the shared volume, sampled at the vertices in it and across the curve.
    """
    count = len(chosen)
    number = np.full(len(contacts.row), -1)
    number[chosen] = np.arange(count)
    row, centre, normal = contacts.row[chosen], contacts.point[chosen], contacts.normal[chosen]
    rim = np.flatnonzero(number[contacts.label] >= 0)
    own, points = number[contacts.label[rim]], curves.points.T[rim]
    radius = np.maximum(-least(own, -length(points - centre[own]), count), 0)
    few = evenly_few(own, RIM_SAMPLES)
    own = np.concatenate([own[few], own[few], np.arange(count)])
    points = np.concatenate([points[few], (points[few] + centre[own[: len(few)]]) / 2, centre])
    step = pair_margin(a, b)[row, None] * normal
    ahead = way_out(b, row[own], points + step[own], normal[own])
    behind = way_out(a, row[own], points - step[own], -normal[own])
    on_rim = np.arange(len(own)) < len(few)
    depth = -least(own, -np.where(on_rim | (np.minimum(ahead, behind) > 0), ahead + behind, 0), count)
    depth += np.where(depth > 0, 2 * length(step), 0)
    for pushed, other, way in [(a, b, normal), (b, a, -normal)]:
        own, points = _deepest_vertices(pushed[row], centre, way, radius)
        through = way_out(other, row[own], points, way[own])
        here = np.abs(((points - centre[own]) * way[own]).sum(1) + through) <= radius[own]
        np.maximum.at(depth, own[here], through[here])
    return depth


def _deepest_vertices(bodies: Bodies, centre: Array, normal: Array, radius: Array) -> tuple[Array, Array]:
    """Vertices (k, 3) in the cylinder behind each contact, and their contacts (k,)."""
    start, axis = apply(bodies.inverse, centre - bodies.origin), unit(apply(bodies.inverse, normal))
    table = np.column_stack([start, axis, radius * np.linalg.norm(bodies.inverse, 2, axis=(1, 2))])

    def test(query: Array, node: Array) -> Array:
        own = columns_of(table, query)[:, None]
        low, minus_high = columns_of(bodies.shapes.tree.boxes, node).reshape(2, 3, BRANCHES, -1)
        offset, reach = (low - minus_high) / 2 - own[:3], own[6] + length(low + minus_high, 0) / 2
        return ((length(cross(offset, own[3:6]), 0) <= reach) & (dot(offset, own[3:6]) <= reach)).T

    contact, face = gathered(bodies.shapes.tree.search(test, len(bodies), bodies.shape))
    stride = bodies.shapes.mesh.points.shape[1]
    contact, vertex = np.divmod(np.unique(pair_keys(contact[:, None], bodies.shapes.mesh.faces[face], stride)), stride)
    points = apply(bodies.linear[contact], bodies.shapes.mesh.points.T[vertex]) + bodies.origin[contact]
    offset = points - centre[contact]
    near = np.flatnonzero(length(cross(offset.T, normal[contact].T), 0) <= radius[contact])
    height = (offset * normal[contact]).sum(1)[near]
    # The deepest, and a spread of the rest in case those have come out on the far side.
    few = near[
        np.union1d(smallest_few(contact[near], height, VERTEX_SAMPLES // 4), evenly_few(contact[near], VERTEX_SAMPLES))
    ]
    return contact[few], points[few]


def bounce(incoming: Array, normal: Array) -> Array:
    """A direction (3,) mirrored in the contact planes with normals (c, 3)."""
    return incoming - 2 * (normal @ incoming)[:, None] * normal


def spin(centre_of_mass: Array, point: Array, normal: Array, margin: float) -> Array:
    """Unit axes (c, 3) about which pushes at points (c, 3) turn a body; zero for a push through its centre."""
    torque = cross((point - centre_of_mass).T, normal.T).T
    return unit(torque) * (length(torque) > margin)[:, None]
