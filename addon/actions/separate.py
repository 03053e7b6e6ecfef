"""Moving one object out of another."""

import numpy as np
from bpy.types import Object

from ..geometry.arrays import Array
from ..geometry.relation import Relation
from ..geometry.separation import likely_ways, ways_apart
from ..geometry.steps import Steps, finish
from ..geometry.tolerances import GroundSnapError
from ..scene import current
from ..scene.family import Family, ancestors
from ..scene.freedom import LINKED, is_linked, reasons_to_stay, what_put_back
from ..scene.table import Table
from ..scene.transforms import Transforms, auto_key
from .collide import encounter_of

HINTS = 4  # The deepest contacts whose normals are tried.


def separate(a: Object, b: Object) -> Array:
    """Move `a` out of `b` by the shortest way found. Returns the move (3,), which is zero if they were clear."""
    return finish(separating(a, b))


def separating(a: Object, b: Object) -> Steps[Array]:
    encounter = encounter_of(a, b)
    yield from encounter.measure()
    if encounter.relation <= Relation.TOUCHING:
        return np.zeros(3)
    (mover,) = Family().roots([a])
    if mover in ancestors(b):
        raise GroundSnapError(f"'{a.name}' cannot leave '{b.name}', which is its child and would move with it")
    if mover.matrix_world.determinant() == 0:
        raise GroundSnapError(f"'{mover.name}' has zero scale")
    transforms = Transforms([mover], Table([mover]))
    reasons_to_stay(transforms)
    if is_linked(mover):
        raise GroundSnapError(f"'{mover.name}' cannot be moved: {LINKED}")
    barred = transforms.inverse_frame[0][transforms.location_locks[0]]
    if len(barred) and np.linalg.matrix_rank(barred) == 3:
        raise GroundSnapError(f"'{mover.name}' cannot be moved: its location is locked or animated")
    allowed = np.eye(3) - np.linalg.pinv(barred) @ barred if len(barred) else np.eye(3)
    ways = likely_ways(*encounter.bodies, encounter.contacts[1][:HINTS], allowed)
    if encounter.sheet_sides[1]:  # Coming out under a sheet of ground is no way out.
        ways = ways[ways[:, 2] > 0]
    (move,) = yield from ways_apart(*encounter.bodies, ways[None], encounter.margin)
    if np.isnan(move).any():
        raise GroundSnapError(f"No way was found to move '{a.name}' out of '{b.name}'")
    _move(transforms, move, a, b)
    return move


def _move(transforms: Transforms, move: Array, a: Object, b: Object) -> None:
    """Write the move, and keep it only if the scene as Blender then has it is clear."""
    world, clear = transforms.world.copy(), False
    world[0, :3, 3] += move
    try:
        transforms.write(np.zeros(1, int), world)
        after = encounter_of(a, b)
        finish(after.measure())
        clear = after.relation <= Relation.TOUCHING
    finally:
        if not clear:
            transforms.restore()
            current.view_layer().update()
    if not clear:
        raise GroundSnapError(f"'{a.name}' cannot be moved out of '{b.name}': {what_put_back(transforms.objects[0])}")
    if auto_key():
        transforms.insert_keys()
