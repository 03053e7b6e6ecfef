"""A curve object as lines of points."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ...core.arrays import Array, length
from ...core.tolerances import MAX_COORDINATE, GroundSnapError, noise
from ..table import read_array
from .snapshot import NOT_FINITE

RESOLUTION = 32  # Points to a segment, at least.


def lines_of(curve: Object) -> list[Array]:
    """World points (n, 3) along the middle of each spline, with none over another. A closed one repeats its first."""
    with line_reader() as read:
        return read(curve)


@contextmanager
def line_reader() -> Iterator[Callable[[Object], list[Array]]]:
    """The same for many curves. Their scratch copies go at once, because each removal walks the whole file."""
    scratch: list[Any] = []
    try:
        yield partial(_read, scratch)
    finally:
        bpy.data.batch_remove(scratch)


def _read(scratch: list[Any], curve: Object) -> list[Array]:
    if curve.type != "CURVE":
        raise GroundSnapError(f"'{curve.name}' is not a curve")
    data: Any = curve.data.copy()  # type: ignore[union-attr]
    bare = bpy.data.objects.new(curve.name, data)
    scratch += [bare, data]
    data.bevel_depth = data.extrude = data.offset = 0
    data.bevel_object, data.dimensions = None, "3D"
    for spline in data.splines:
        spline.resolution_u = max(spline.resolution_u, RESOLUTION)
    mesh: Any = bare.to_mesh()
    points = read_array(mesh.vertices, "co", 3, np.float32) if mesh else np.empty((0, 3))
    edges = np.sort(read_array(mesh.edges, "vertices", 2, np.uint32).astype(int)) if mesh else np.empty((0, 2), int)
    world = np.array(curve.matrix_world, float)
    points = points @ world[:3, :3].T + world[:3, 3]
    if not (np.abs(points) < MAX_COORDINATE).all():
        raise GroundSnapError(f"The curve '{curve.name}' {NOT_FINITE}")
    onward = edges[:, 1] == edges[:, 0] + 1
    lines = []
    for rows in np.split(np.arange(len(points)), np.setdiff1d(np.arange(1, len(points)), edges[onward, 1])):
        line = points[np.append(rows, rows[:1][np.isin(rows[:1], edges[~onward, 0])])]
        moves_on = length(np.diff(line[:, :2], axis=0)) > noise(line[1:], 1.0)
        lines += [line[np.append(True, moves_on)]] if moves_on.any() else []
    if not lines:
        raise GroundSnapError(f"The curve '{curve.name}' has no length, seen from above")
    return lines
