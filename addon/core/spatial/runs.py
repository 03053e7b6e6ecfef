"""A mesh's faces in runs, which are the leaves of its tree.

Most meshes list neighbouring faces together already. So only runs that are scattered need sorting, and no box is kept
for a single face. Vertices here are rows (v, 4) of single precision, which numpy gathers fastest.
"""

import numpy as np

from ..arrays import Array, chunks
from ..mesh.mesh import Mesh
from .ordering import space_order

RUN = 8  # Faces.
SCATTERED_RATIO = 2 * RUN  # The box of a scattered run has this many times the surface of its first face's.
QUICKLY_SORTED = 4096  # Faces. All of a mesh this small are sorted, since a prop is often searched as a whole.
RUNS_AT_ONCE = 6000  # No power of two, at which the rows of a gather would share their places in the cache.


def fill_rows(rows: Array, mesh: Mesh) -> None:
    """Write the mesh's vertices into rows (v, 4)."""
    for some in chunks(len(rows)):
        rows[some] = 0
        for axis in range(3):
            rows[some, axis] = mesh.points[axis, some]


def pack(rows: Array, faces: Array, sort_all: bool = False) -> Array:
    """Reorder faces (f, 3) in place so that each run is compact. Returns the runs' low and high corners (2, 3, r)."""
    boxes, scattered = _boxes(rows, faces)
    runs = np.flatnonzero(scattered | (sort_all or len(faces) <= QUICKLY_SORTED))
    if len(runs) > 1:
        places = (runs[:, None] * RUN + np.arange(RUN)).ravel()
        places = places[places < len(faces)]  # The last run may be short.
        loose = faces.take(places, axis=0)
        faces[places] = loose = loose.take(space_order(_centres(rows, loose)), axis=0)
        boxes[:, :, runs] = _boxes(rows, loose)[0]
    return boxes


def _boxes(rows: Array, faces: Array) -> tuple[Array, Array]:
    """The boxes (2, 3, r) of the runs, and which (r,) are scattered."""
    count = -(-len(faces) // RUN)
    boxes, scattered = np.empty((2, 3, count), np.float32), np.empty(count, bool)
    for runs in chunks(count, RUNS_AT_ONCE):
        vertices = faces[RUN * runs.start : RUN * runs.stop].ravel()
        if short := -len(vertices) % (3 * RUN):
            vertices = np.append(vertices, vertices[-1:].repeat(short))
        corners = rows.take(vertices.reshape(-1, 3 * RUN).T.astype(np.intp, order="C"), axis=0)
        low, high, first = corners.min(0), corners.max(0), np.ptp(corners[:3], axis=0)
        boxes[0, :, runs], boxes[1, :, runs] = low.T[:3], high.T[:3]
        scattered[runs] = _surfaces(high - low) > SCATTERED_RATIO * _surfaces(first)
    return boxes, scattered


def _surfaces(extents: Array) -> Array:
    x, y, z, _ = extents.T
    return x * y + (x + y) * z


def _centres(rows: Array, faces: Array) -> Array:
    """Twice the centres (3, f) of the faces' boxes."""
    centres = np.empty((3, len(faces)), np.float32)
    for some in chunks(len(faces)):
        corners = rows.take(faces[some].T, axis=0)
        centres[:, some] = (corners.min(0) + corners.max(0)).T[:3]
    return centres
