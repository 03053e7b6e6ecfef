"""Moving one object out of others."""

from collections.abc import Iterable

import numpy as np
from bpy.types import Object

from ..blender import current
from ..blender.edit.freedom import LINKED, is_linked, lock_animated, what_put_back
from ..blender.edit.transforms import Transforms, auto_key
from ..blender.report import some_names
from ..blender.scene.family import Family, ancestors, as_objects
from ..core.arrays import Array
from ..core.collide.pair import MeshPair
from ..core.collide.relation import Relation
from ..core.collide.separation import likely_ways, ways_apart
from ..core.mesh.mesh import joined
from ..core.steps import Steps, finish
from ..core.tolerances import GroundSnapError
from .collide import world_meshes

HINTS = 4  # The deepest contacts whose normals are tried.


def separate(a: Object, b: Object | Iterable[Object]) -> Array:
    """Move `a` out of one or several objects by the shortest way found. Returns the move (3,); zero if it was clear."""
    return finish(separating(a, b))


def separating(a: Object, b: Object | Iterable[Object]) -> Steps[Array]:
    others = as_objects(b)
    pairs = yield from _measured(a, others)
    hit = [obj for obj, pair in zip(others, pairs) if pair.relation > Relation.TOUCHING]
    if not hit:
        return np.zeros(3)
    (mover,) = Family().roots([a])
    if children := [obj for obj in hit if mover in ancestors(obj)]:
        raise GroundSnapError(
            f"'{a.name}' cannot leave '{children[0].name}', which is its child and would move with it"
        )
    if mover.matrix_world.determinant() == 0:
        raise GroundSnapError(f"'{mover.name}' has zero scale")
    if is_linked(mover):
        raise GroundSnapError(f"'{mover.name}' cannot be moved: {LINKED}")
    transforms = Transforms([mover])
    lock_animated(transforms)
    barred = transforms.inverse_frame[0][transforms.location_locks[0]]
    if len(barred) and np.linalg.matrix_rank(barred) == 3:
        raise GroundSnapError(f"'{mover.name}' cannot be moved: its location is locked or animated")
    allowed = np.eye(3) - np.linalg.pinv(barred) @ barred if len(barred) else np.eye(3)

    colliding = [pair for pair in pairs if pair.relation > Relation.TOUCHING]
    pushes = np.concatenate([pair.contacts.normal[:HINTS] for pair in colliding])
    together = sum(pair.contacts.depth[:1] @ pair.contacts.normal[:1] for pair in colliding)  # Out of a corner.
    whole = pairs[0] if len(pairs) == 1 else MeshPair(pairs[0].meshes[0], joined([pair.meshes[1] for pair in pairs]))
    ways = likely_ways(*whole.bodies, np.vstack([pushes, together]), allowed)
    if any(pair.sheet_sides[1, 0] for pair in colliding):  # Coming out under a sheet of ground is no way out.
        ways = ways[ways[:, 2] > 0]
    (move,) = yield from ways_apart(*whole.bodies, ways[None], whole.margin)
    if np.isnan(move).any():
        raise GroundSnapError(f"No way was found to move '{a.name}' out of {some_names(hit)}")
    world, clear = transforms.world.copy(), False
    world[0, :3, 3] += move
    try:  # The move is kept only if the scene as Blender then has it is clear.
        transforms.write(np.zeros(1, int), world)
        clear = all(pair.relation <= Relation.TOUCHING for pair in finish(_measured(a, others)))
    finally:
        if not clear:
            transforms.restore()
            current.update()
    if not clear:
        raise GroundSnapError(f"'{a.name}' cannot be moved out of {some_names(hit)}: {what_put_back(mover)}")
    if auto_key():
        transforms.insert_keys()
    return move


def _measured(a: Object, others: list[Object]) -> Steps[list[MeshPair]]:
    own, *meshes = world_meshes(a, others)
    pairs = [MeshPair(own, mesh) for mesh in meshes]
    for pair in pairs:
        yield from pair.measure()
    return pairs
