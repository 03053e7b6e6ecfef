"""Finding the unselected props that the selected ones must be pushed out of as props, and not as walls or floors."""

import numpy as np
from bpy.types import Object

from ...core.arrays import NO_INDICES, Array, flagged, length, pair_keys
from ...core.collide.penetration import MAX_NEIGHBOURS
from ...core.place.push import NEIGHBOUR_RATIO, Obstacles
from ...core.spatial.bodies import Bodies
from ...core.spatial.tree import meeting_boxes
from ...core.spatial.world import parts_of
from ...core.tolerances import STEP_SHARE
from .. import storage
from ..family import ancestors
from ..terrain import by_name, objects_of
from .edit import Edit
from .selection import Selection


def tangled_neighbours(selection: Selection, edit: Edit) -> tuple[Array, list[Object]]:
    """The edit's props (k,) that start tangled with dropped ones, and those.

    That is in one on the same floor, as a fresh duplicate is, or for a plant over a plant. The selection is the
    edit's before any riders were added, since those may be such neighbours.
    """
    props, snapshot = edit.unaimed, selection.snapshot
    pushed = np.array([each.toward == "DOWN" and each.push_clear for each in props.options])[props.rule] & edit.selected
    if not pushed.any():
        return NO_INDICES, []
    own, solids = props.shown[np.flatnonzero(pushed)], selection.solids()
    (low, high), reach = solids.parts.boxes, np.where(props.foliage[own.ids, None], (0, 0, np.inf), 0)
    row, part = meeting_boxes((own.boxes[0] - reach, own.boxes[1] + reach), (low, high), MAX_NEIGHBOURS)
    alike = length(high - low)[part] <= NEIGHBOUR_RATIO * own.size[row]
    known = _dropped_owners(selection, selection.solid[part[alike]])
    if not known:
        return NO_INDICES, []
    holder = snapshot.holders(selection.family, known)
    (low, high), holder = snapshot.boxes_around(holder, len(known)), holder[selection.solid]
    row, other = (side[alike & (holder[part] >= 0)] for side in (row, holder[part]))

    step = STEP_SHARE * np.minimum(own.extent[row, 2], (high - low)[other, 2])
    tangled = (np.abs(own.boxes[0][row, 2] - low[other, 2]) <= step) & props.each("mode.solid")[own.ids[row]]
    for lift in (0, STEP_SHARE):  # What it is free of a step higher, it steps onto.
        asked = np.unique(row[tangled])
        body, triangle, within = Obstacles(solids).cuts(own[asked].raised(lift * own.extent[asked, 2]))
        cut = np.isin(pair_keys(other, row, len(own)), pair_keys(holder[parts_of(triangle)], asked[body], len(own)))
        tangled &= cut | flagged(asked[within], len(own))[row]
    plant = np.array([getattr(storage.read(obj, storage.PLACED, []), "kind", None) == "TREE" for obj in known])
    tangled |= props.foliage[own.ids[row]] & plant[other]
    return np.unique(own.ids[row[tangled]]), [known[each] for each in np.unique(other[tangled]).tolist()]


def _dropped_owners(selection: Selection, parts: Array) -> list[Object]:
    """The dropped props that parts (k,) of the snapshot belong to. A named terrain stays ground."""
    owners = dict.fromkeys(selection.snapshot.owners[part] for part in parts.tolist())
    found = storage.having(dict.fromkeys(obj for each in owners for obj in (each, *ancestors(each))), storage.PLACED)
    if not found:
        return []
    barred = {ancestor for obj in selection.objects for ancestor in ancestors(obj)}
    for terrain in filter(None, map(by_name, {each.terrain for each in selection.settings if each.terrain})):
        barred.update(objects_of(selection.family, terrain))
    return selection.family.roots(obj for obj in found if obj not in barred and obj.matrix_world.determinant())


def with_those_over(bodies: Bodies, rows: Array) -> Array:
    """Some rows, with the bodies that start over them, directly or through others."""
    (low, high), found = bodies.boxes, flagged(rows, len(bodies))
    while len(rows):
        sky = high[rows] + (0, 0, np.inf)
        lower, upper = meeting_boxes((low[rows], sky), (low, high), MAX_NEIGHBOURS)
        rows = np.unique(upper[(low[upper, 2] > low[rows[lower], 2]) & ~found[upper]])
        found[rows] = True
    return np.flatnonzero(found)
