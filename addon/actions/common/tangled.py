"""Props that start tangled with an unselected one on the same floor, as a fresh duplicate does."""

import numpy as np

from ...blender import storage
from ...blender.family import ancestors
from ...core.arrays import among, flagged, length, pair_keys
from ...core.collide.penetration import MAX_NEIGHBOURS
from ...core.place.props import Props
from ...core.place.push import NEIGHBOUR_RATIO, Obstacles
from ...core.spatial.tree import meeting_boxes
from ...core.spatial.world import World, parts_of
from ...core.tolerances import STEP_SHARE
from .selection import Selection


def without_tangled(world: World, selection: Selection, props: Props) -> World:
    """The selection's world, in which a prop that will be pushed out of such a neighbour does not climb it first."""
    falling = np.array([each.toward == "DOWN" and each.offset >= 0 for each in props.options])[props.rule]
    own = props.shown[np.flatnonzero(falling & props.each("push_clear") & props.each("mode.solid") & ~props.passenger)]
    if not len(own):
        return world
    (low, high), snapshot = world.parts.boxes, selection.snapshot
    row, part = meeting_boxes(own.boxes, (low, high), MAX_NEIGHBOURS)
    alike = length(high - low)[part] <= NEIGHBOUR_RATIO * own.size[row]
    owners = {snapshot.owners[each] for each in selection.ground[part[alike]].tolist()}
    known = list({obj for owner in owners for obj in (owner, *ancestors(owner)) if storage.is_known_prop(obj)})
    if not known:
        return world
    holder, count = snapshot.holders(selection.family, known), len(known) + 1
    start, end = snapshot.boxes_around(holder, count)
    neighbour = holder[selection.ground] % count  # The last stands for the rest of the level.
    row, other = row[alike], neighbour[part[alike]]
    step = STEP_SHARE * np.minimum(own.extent[row, 2], (end - start)[other, 2])
    level = (step > 0) & (own.bases[row, 2] <= start[other, 2] + step)
    keys = np.unique(pair_keys(own.ids[row[level]], other[level], count))
    own = own[np.flatnonzero(flagged(row[level], len(own)))]
    for lift in (0, STEP_SHARE):  # What it is free of a step higher is a rug.
        body, triangle, _ = Obstacles(world).cuts(own.raised(lift * own.extent[:, 2]))
        keys = np.intersect1d(keys, pair_keys(own.ids[body], neighbour[parts_of(triangle)], count))
    if not len(keys):
        return world
    return world.narrowed(lambda ids, part: ~among(pair_keys(ids, neighbour[part], count), keys))
