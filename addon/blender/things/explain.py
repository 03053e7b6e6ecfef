"""What the add-on takes one object for, and why, as the sidebar shows it."""

import numpy as np
from bpy.types import Object

from ...core.arrays import flagged
from ...core.things.kinds import Guess
from .. import storage
from ..scene.family import Family, as_objects
from ..scene.scatters import scatters_among
from ..scene.shapes import bodies_of
from ..scene.snapshot import Snapshot
from ..scene.terrain import find_terrain
from ..store.records import last_drops, read_records
from ..table import Table
from .helpers import Said
from .kinds import kinds_of
from .things import DROPPED, Things, whole_scene


def kind_of(obj: Object) -> str:
    """The preset that Auto picks for an object."""
    return explained_kind(obj).kind


def explained_kind(obj: Object) -> Guess:
    (obj,), family = as_objects([obj]), Family()
    snapshot = Snapshot(family, set(family.with_descendants([obj])), [obj])
    Things(family, snapshot)  # Leaves its companions out of its shape.
    world = Table([obj]).matrices()
    if snapshot.broken.any() or not abs(np.linalg.det(world[0])) > 0:
        return Guess("PROP", "it has no usable shape")
    holder, model = snapshot.holders(family, [obj]), obj
    for scatter in scatters_among(snapshot, [obj]):  # Its first instance speaks for it.
        holder = flagged(scatter.parts[scatter.instance == 0], len(holder)) - 1
        model, world = scatter.models(snapshot)[0], snapshot.matrices[scatter.parts[:1]]
    axis = last_drops(read_records([obj], []), [obj], 1).up_axes(world)
    return kinds_of([model], bodies_of(snapshot, holder, world, axis), family)[0]


def explained_thing(obj: Object) -> Said:
    if storage.is_known_prop(obj) and not storage.has(obj, storage.THING):  # Spares reading the scene.
        return DROPPED
    return whole_scene().explain(obj, find_terrain(None))
