"""Generated scenes for the benchmarks."""

from collections.abc import Callable, Sequence

import bmesh
import bpy
import numpy as np
from bpy.types import Object
from numpy.typing import NDArray

from addon.cli import sample_level


def mesh_object(name: str, points: NDArray, faces: NDArray) -> Object:
    mesh = bpy.data.meshes.new(name)
    mesh.vertices.add(len(points))
    mesh.loops.add(faces.size)
    mesh.polygons.add(len(faces))
    mesh.attributes["position"].data.foreach_set("vector", points.astype(np.float32).ravel())
    mesh.attributes[".corner_vert"].data.foreach_set("value", faces.astype(np.int32).ravel())
    mesh.polygons.foreach_set("loop_start", np.arange(0, faces.size, faces.shape[1], dtype=np.int32))
    mesh.update(calc_edges=True)
    return sample_level.add(name, mesh)


def sheet(height: Callable, size: float, cells: tuple[int, int]) -> tuple[NDArray, NDArray]:
    """The points and quads of a square height field."""
    lines = [np.linspace(-size / 2, size / 2, count + 1) for count in cells]
    x, y = (axis.ravel() for axis in np.meshgrid(*lines, indexing="ij"))
    first = (np.arange(cells[0])[:, None] * (cells[1] + 1) + np.arange(cells[1])).ravel()
    return np.c_[x, y, height(x, y) + 0 * x], first[:, None] + [0, cells[1] + 1, cells[1] + 2, 1]


def hills(x: NDArray, y: NDArray) -> NDArray:
    return 8 * np.sin(x / 37) * np.cos(y / 29) + 1.2 * np.sin(x / 5 + y / 7)


def terrain(scale: int = 1) -> Object:
    """A million triangles on a square kilometre, or `scale` times as many on as many times the area."""
    return mesh_object("Terrain", *sheet(hills, 1000 * scale**0.5, (round(708 * scale**0.5),) * 2))


def props(places: NDArray, kinds: Sequence[str] = ()) -> list[Object]:
    meshes = [mesh for name, mesh in sample_level.models().items() if name in kinds or not kinds]
    for mesh in meshes:  # Closer to the triangle counts of game props.
        built = bmesh.new()
        built.from_mesh(mesh)
        bmesh.ops.subdivide_edges(built, edges=built.edges[:], cuts=2, use_grid_fill=True)
        built.to_mesh(mesh)
    made = [sample_level.add(f"Prop{row:06}", meshes[row % len(meshes)], at) for row, at in enumerate(places.tolist())]
    for row, obj in enumerate(made):
        obj.rotation_euler.z = row * 2.4 % 6.28
    return made


def scattered(count: int, size: float, low: float = 30, high: float = 30) -> NDArray:
    return np.random.default_rng(0).uniform((-size / 2, -size / 2, low), (size / 2, size / 2, high), (count, 3))


def spaced(count: int, size: float) -> NDArray:
    """On a jittered grid, so that no two props meet."""
    side = int(np.ceil(count**0.5))
    cells = np.c_[np.transpose(np.divmod(np.arange(count), side)) + 0.5 - side / 2, np.zeros(count)]
    return cells * size / side + scattered(count, size / side / 3)


def ball(name: str, triangles: int, centre: Sequence[float], radius: float = 1, phase: float = 0) -> Object:
    """A closed sphere with a faint ripple."""
    rows = round((triangles / 4) ** 0.5)
    points, faces = sheet(lambda x, y: 0, 1, (rows, 2 * rows))
    down, around = (points[:, 0] + 0.5) * np.pi, points[:, 1] * 2 * np.pi
    points = np.c_[np.sin(down) * np.cos(around), np.sin(down) * np.sin(around), np.cos(down)]
    return mesh_object(name, points * radius * (1 + 1e-3 * np.sin(9 * points[:, :1] + phase)) + centre, faces)
