"""Each prop's parts as one mesh in the prop's own space, shared between props that are alike."""

import numpy as np
from bpy.types import Object

from ...core.arrays import Array, length, snapped
from ...core.mesh.mesh import POINT, Mesh, per_mesh
from ...core.spatial.bodies import Bodies, Shapes
from ...core.spatial.world import Parts
from ...core.tolerances import MAX_PROP_TRIANGLES, noise, refuse_above
from .roles import wheels_among
from .snapshot import Snapshot

SORTING_CELL = 0.01  # Only puts the parts of copies in the same order.
MAX_VARIANTS = 16  # Arrangements of the same parts that are looked for, before each prop gets its own mesh.
TOO_MANY = "triangles in the props' distinct meshes"


def bodies_of(snapshot: Snapshot, holder: Array, world: Array, axis: Array) -> Bodies:
    """Bodies for props with matrices (n, 4, 4) and up axes (n,). `holder` (parts,) is each part's prop."""
    meshes, wheels, own = _merged(snapshot, holder, world)
    return Bodies(
        Shapes(meshes, wheels), own, world[:, :3, :3], world[:, :3, 3].copy(), np.arange(len(world))
    ).stood_on(axis)


_trimmed = per_mesh(Mesh.without_loose_points)


def _merged(snapshot: Snapshot, holder: Array, world: Array) -> tuple[list[Mesh], list[Array | None], Array]:
    """The distinct meshes, their faces' wheel numbers, and each prop's mesh (n,)."""
    own = np.zeros(len(world), np.intp)
    parts = np.flatnonzero(holder >= 0)
    alone = np.bincount(holder[parts], minlength=len(world))[holder[parts]] == 1
    plain = alone & (snapshot.matrices[parts] == world[holder[parts]]).all((1, 2))
    used, number = np.unique(snapshot.mesh[parts[plain]], return_inverse=True)
    triangles = sum(len(snapshot.meshes[index]) for index in used)
    refuse_above(triangles, MAX_PROP_TRIANGLES, TOO_MANY)
    own[holder[parts[plain]]] = number + 1
    meshes = [POINT, *(_trimmed(snapshot.meshes[index]) for index in used)]
    wheels: list[Array | None] = [None] * len(meshes)

    parts = parts[~plain]
    relative = np.linalg.inv(world[holder[parts]]) @ snapshot.matrices[parts]
    order = np.lexsort((*snapped(relative[:, :3, 3], SORTING_CELL).T, snapshot.mesh[parts], holder[parts]))
    alike: dict[bytes, list[Array]] = {}
    for rows in np.split(order, np.flatnonzero(np.diff(holder[parts[order]])) + 1) if len(order) else ():
        alike.setdefault(snapshot.mesh[parts[rows]].tobytes(), []).append(rows)
    for listed in alike.values():
        copies = np.array(listed)
        part_meshes = [snapshot.meshes[index] for index in snapshot.mesh[parts[copies[0]]]]
        props = holder[parts[copies[:, 0]]]
        for same in _same_arrangements(part_meshes, relative[copies], world[props]):
            first = parts[copies[same[0]]]
            triangles += sum(map(len, part_meshes))
            refuse_above(triangles, MAX_PROP_TRIANGLES, f"{TOO_MANY}, counting '{snapshot.owners[first[0]].name}'")
            own[props[same]] = len(meshes)
            merged, part = Parts(snapshot.meshes, snapshot.mesh[first], relative[copies[same[0]]]).flattened()
            meshes.append(merged.without_loose_points())
            wheels.append(_wheel_numbers([snapshot.sources[index] for index in first], part))
    return meshes, wheels, own


def _same_arrangements(part_meshes: list[Mesh], relative: Array, world: Array) -> list[Array]:
    """Group props by the matrices (n, parts, 4, 4) of their parts, as far as Blender's rounding can tell."""
    rows = np.arange(len(world))
    if len(rows) == 1:
        return [rows]
    reach = np.array([[*np.abs(mesh.bounds).max(0), 1] for mesh in part_meshes])
    scale = length(world[:, :3, :3], 1).max(1)
    allowed = noise(world[:, :3, 3], scale * np.einsum("npij,pj->npi", np.abs(relative[:, :, :3]), reach).max((1, 2)))
    groups: list[Array] = []
    while len(rows) and len(groups) < MAX_VARIANTS:
        error = np.einsum("npij,pj->npi", np.abs(relative[rows] - relative[rows[0]]), reach).max((1, 2))
        same = error * scale[rows] <= allowed[rows]
        groups.append(rows[same])
        rows = rows[~same]
    return groups + list(rows[:, None])


def _wheel_numbers(sources: list[Object], part: Array) -> Array | None:
    """For each face, its part if that is marked as a wheel or, with none marked, named like one; else -1."""
    is_wheel = np.array(wheels_among(sources))
    return np.where(is_wheel[part], part, -1) if is_wheel.any() else None
