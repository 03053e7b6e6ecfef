"""Finding the unselected props that the selected ones must be pushed out of as props, and not as walls or floors."""

import numpy as np
from bpy.types import Object

from ...blender import storage
from ...blender.family import ancestors
from ...core.arrays import flagged, length, pair_keys
from ...core.collide.penetration import MAX_NEIGHBOURS
from ...core.place.push import NEIGHBOUR_RATIO, Obstacles
from ...core.spatial.tree import meeting_boxes
from ...core.spatial.world import parts_of
from ...core.tolerances import STEP_SHARE
from .edit import Edit
from .selection import Selection


def tangled_neighbours(selection: Selection, edit: Edit) -> list[Object]:
    """The dropped props that one starts in on the same floor, as a fresh duplicate does, and plants under a plant.

    The selection is the edit's before any riders were added, since those may be such props.
    """
    props, snapshot = edit.unaimed, selection.snapshot
    pushed = np.array([each.toward == "DOWN" and each.push_clear for each in props.options])[props.rule] & edit.selected
    if not pushed.any():
        return []
    own, solids = props.shown[np.flatnonzero(pushed)], selection.solids()
    (low, high), reach = solids.parts.boxes, np.where(props.foliage[own.ids, None], (0, 0, np.inf), 0)
    row, part = meeting_boxes((own.boxes[0] - reach, own.boxes[1] + reach), (low, high), MAX_NEIGHBOURS)
    alike = length(high - low)[part] <= NEIGHBOUR_RATIO * own.size[row]
    owners = dict.fromkeys(snapshot.owners[each] for each in selection.solid[part[alike]].tolist())
    known = storage.having(dict.fromkeys(obj for each in owners for obj in (each, *ancestors(each))), storage.PLACED)
    above = {ancestor for obj in selection.objects for ancestor in ancestors(obj)} if known else set()
    known = selection.family.roots(obj for obj in known if obj not in above)
    holder = snapshot.holders(selection.family, known)
    (low, high), holder = snapshot.boxes_around(holder, len(known)), holder[selection.solid]
    row, other = (side[alike & (holder[part] >= 0)] for side in (row, holder[part]))

    plant = np.array([getattr(storage.read(obj, storage.PLACED, []), "kind", None) == "TREE" for obj in known], bool)
    step = STEP_SHARE * np.minimum(own.extent[row, 2], (high - low)[other, 2])
    level = (np.abs(own.boxes[0][row, 2] - low[other, 2]) <= step) & props.each("mode.solid")[own.ids[row]]
    asked = np.unique(row[level])
    body, triangle, within = Obstacles(solids).cuts(own[asked])
    cut = np.isin(pair_keys(other, row, len(own)), pair_keys(holder[parts_of(triangle)], asked[body], len(own)))
    cut |= flagged(asked[within], len(own))[row]
    found = flagged(other[(level & cut) | (props.foliage[own.ids[row]] & plant[other])], len(known))
    return [known[each] for each in np.flatnonzero(found).tolist()]
