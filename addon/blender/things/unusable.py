"""Why some objects cannot be props at all."""

import bpy
import numpy as np
from bpy.types import Object

from ...core.arrays import Array, determinants, flagged, length
from ...core.tolerances import MAX_COORDINATE
from ..report import some_names
from ..scene.family import Family
from ..scene.roles import is_hidden_shape, metaball_family
from ..scene.snapshot import DISABLED, NOT_FINITE, Snapshot

NO_VOLUME_SHARE = 1e-9  # A matrix that keeps less than this share of a cube's volume has zero scale.


def unusable_matrices(world: Array, basis: Array) -> dict[int, str]:
    """By row, for objects with these world and local matrices (n, 4, 4)."""
    reasons: dict[int, str] = {}
    finite = (np.abs(world) < MAX_COORDINATE).all((1, 2))
    for matrices in (world[finite, :3, :3], basis[finite, :3, :3]):
        flat = ~(np.abs(determinants(matrices)) > NO_VOLUME_SHARE * length(matrices, 1).prod(1))
        reasons |= dict.fromkeys(np.flatnonzero(finite)[flat].tolist(), "it has zero scale, or its parent has")
    return reasons | dict.fromkeys(np.flatnonzero(~finite).tolist(), f"it {NOT_FINITE}")


def unusable_surfaces(
    family: Family, snapshot: Snapshot, roots: list[Object], holder: Array, together: bool
) -> dict[int, str]:
    """By row, for roots that hold the snapshot's parts (parts,) and may all move `together`."""
    reasons: dict[int, str] = {}
    for part in np.flatnonzero(snapshot.broken & (holder >= 0)):
        owner, row = snapshot.owners[part], int(holder[part])
        reasons[row] = f"it {NOT_FINITE}" if owner == roots[row] else f"its child '{owner.name}' {NOT_FINITE}"
    for row in np.flatnonzero(~flagged(holder[holder >= 0], len(roots))).tolist():
        if not snapshot.is_evaluated(roots[row]):
            reasons[row] = f"it {DISABLED}"
        elif any(map(is_hidden_shape, family.with_descendants([roots[row]]))):
            reasons[row] = "all of its surface is hidden"
    for row, root in enumerate(roots if bpy.data.metaballs else ()):
        moving = family.with_descendants(roots if together else [root])
        if apart := [obj for obj in metaball_family(root) if obj not in moving]:
            reasons[row] = f"it has one surface with {some_names(apart)}. Select them all and turn on Together"
    return reasons
