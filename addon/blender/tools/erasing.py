"""Which painted copies there are, and deleting those that nothing needs."""

from collections.abc import Iterable

import bpy
import numpy as np
from bpy.types import Object

from ...core.level.contacts import GROUND
from ...core.level.loads import with_loads
from ...core.level.plan import Plan
from ...core.place.options import Options
from .. import current, storage
from ..level.picking import pick_props
from ..level.reading import never_mounts, read_level
from ..level.surroundings import with_neighbours
from ..scene.family import Family
from ..storage import Settings
from ..store import ownership
from ..things.companions import loose_companions
from .copies import is_painted

Copies = dict[Object, list[Object]]  # The root of each, with itself and its companions that are no children.


def painted_among(objects: Iterable[Object], companions: dict[Object, Object]) -> Copies:
    """Those in the scene, changed since or not."""
    in_scene = set(current.scene().objects)
    found = {obj: [obj] for obj in storage.having(objects, storage.MADE) if obj in in_scene and is_painted(obj)}
    for obj, root in loose_companions(companions, found).items():
        found[root].append(obj)
    return found


def delete(copies: Copies, family: Family) -> tuple[list[Object], list[Object]]:
    """Returns those that were kept for being changed or in use, and those kept for what stands on them."""
    removable = ownership.removable([obj for roots in copies.values() for obj in roots], family)
    changed = [copy for copy, roots in copies.items() if not removable.issuperset(roots)]
    free = [copy for copy, roots in copies.items() if removable.issuperset(roots)]
    bearing = _bearing(free)
    if doomed := [obj for copy in free if copy not in bearing for obj in copies[copy]]:
        bpy.data.batch_remove(family.with_descendants(doomed))
    return changed, sorted(bearing, key=lambda obj: obj.name)


def _bearing(copies: list[Object]) -> set[Object]:
    """Those that hold something else off the ground, and the copies that those stand on in turn."""
    if not copies:
        return set()
    current.update()
    carrying = Settings(Options(carry=True))  # So that all that may be a load is read.
    scope = pick_props(copies, lambda *_: carrying, None, guess_terrain=False)
    if not scope.groups:
        return set()
    reading = read_level(with_neighbours(scope), guess_kinds=True, may_mount=never_mounts)
    level, chosen = reading.level, reading.scope.chosen
    carrier_of = with_loads(level, Plan.freeing(level, chosen), chosen, np.zeros_like(chosen)).carrier_of
    staying = set(np.flatnonzero(~chosen).tolist())
    fresh = sorted(staying)
    while fresh:
        rests = level.rests(level.props.shown, np.array(fresh), np.full(len(level), level.tolerance))
        holders = {carrier_of[prop] for prop in fresh if prop in carrier_of}
        for prop in fresh:
            underfoot = {lower for lower, hold in rests.holders(prop).items() if hold.underfoot}
            holders |= set() if GROUND in underfoot else underfoot
        fresh = sorted(holders - staying)
        staying |= holders
    return {reading.scope.leaders[row] for row in staying if chosen[row]}
