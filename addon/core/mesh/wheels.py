"""Finding a vehicle's wheels. Meshes here have their up axis on +Z and their long side on Y."""

import numpy as np

from ..arrays import Array, least
from .mesh import Mesh, pieces

GROUNDED_SHARE = 0.1  # A wheel starts this near the bottom, by height; spares and steering wheels do not.
WHEEL_LENGTH_SHARE = 0.5  # A piece longer than this share of the vehicle is its body.
TREAD_SHARE = 0.03  # The part of the wheels, by the vehicle's height, that shows where they stand.
BARE_WHEEL_SHARE = 0.15  # Where wheels are welded to the body, this much of the height is taken.
SINGLE_TRACK_SHARE = 0.15  # Treads narrower than this share of the wheelbase are one wheel.
ROLLER_SHARE = 0.5  # One tread wider than this share of the wheelbase is no two-wheeler's.


def find_wheels(mesh: Mesh, named: Array | None) -> list[Mesh]:
    """The wheels in two, three or four groups, rear first and left first; none if it is no vehicle.

    `named` (f,) numbers the faces of each object that is called a wheel, and is -1 elsewhere.
    """
    extent = mesh.bounds[1] - mesh.bounds[0]
    if not extent.all():
        return []
    corners = mesh.corners()
    height = (corners[2] - mesh.bounds[0, 2]) / extent[2]
    if named is not None and (groups := _grouped(mesh.subset(_grounded(named, height) & (named >= 0)), extent[2])):
        return groups
    piece = pieces(mesh)
    count = piece.max() + 1
    span = -least(piece, -corners[1].max(0), count) - least(piece, corners[1].min(0), count)
    short = _grounded(piece, height) & (span[piece] < WHEEL_LENGTH_SHARE * extent[1])
    bare = height.min(0) < BARE_WHEEL_SHARE
    return _grouped(mesh.subset(short), extent[2]) or _grouped(mesh.subset(bare), extent[2])


def _grounded(label: Array, height: Array) -> Array:
    return least(label + 1, height.min(0), label.max() + 2)[label + 1] < GROUNDED_SHARE


def _grouped(wheels: Mesh, vehicle_height: float) -> list[Mesh]:
    if not len(wheels):
        return []
    corners = wheels.corners()
    low = corners[2].min(0) <= wheels.bounds[0, 2] + GROUNDED_SHARE * vehicle_height
    rear, front = corners[1][:, low].min(), corners[1][:, low].max()
    divide = _widest_gap(corners[1][:, _tread(corners, vehicle_height, low)], rear, front)
    if divide is None:
        return []
    groups = []
    for axle in (corners[1].mean(0) < divide, corners[1].mean(0) >= divide):
        if not axle.any():
            return []
        across = corners[0][:, _tread(corners, vehicle_height, axle)]
        width = np.ptp(across) / (front - rear)
        middle = _widest_gap(across, across.min(), across.max()) if width > SINGLE_TRACK_SHARE else None
        if middle is None and width > ROLLER_SHARE:
            return []
        left = corners[0].mean(0) < (np.inf if middle is None else middle)
        groups += [wheels.subset(side) for side in (axle & left, axle & ~left) if side.any()]
    return groups


def _tread(corners: Array, vehicle_height: float, among: Array) -> Array:
    bottom = corners[2].min(0)
    return among & (bottom <= bottom[among].min() + TREAD_SHARE * vehicle_height)


def _widest_gap(values: Array, start: float, end: float) -> float | None:
    """The middle of the widest stretch, favouring central ones, that triangles (3, n) leave free."""
    order = values.min(0).argsort()
    opens, closes = np.maximum.accumulate(values.max(0)[order])[:-1], values.min(0)[order][1:]
    middles = (opens + closes) / 2
    merit = (closes - opens) * np.minimum(middles - start, end - middles)
    return float(middles[merit.argmax()]) if (merit > 0).any() else None
