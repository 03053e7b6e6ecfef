"""Which of many bodies overlap, and how deeply."""

import numpy as np

from ..arrays import Array, Pairs, batches, chunks, length, pair_keys, smallest_few, world_boxes
from ..query.overlap import near_each_other, pair_margin
from ..spatial.bodies import Bodies
from ..spatial.tree import meeting_boxes
from ..steps import Steps, finish
from .contacts import contacts_of, depths
from .crossing import crossings
from .relation import Relation, relations

MAX_NEIGHBOURS = 64  # The search for one box's neighbours stops here, which keeps a heap near linear.
MAX_CLASHES = 8  # The neighbours of each prop, by the overlap of their boxes, that are measured exactly.
CONTACTS_MEASURED = 2  # The widest contacts of a pair, whose depth is its amount.
TRIANGLES_AT_ONCE = 200_000


def neighbours(bodies: Bodies, rows: Array, distance: float) -> Pairs:
    """(one of the rows, any other body) whose boxes are within a distance."""
    low, high = bodies[rows].boxes
    query, other = meeting_boxes((low - distance, high + distance), bodies.boxes, MAX_NEIGHBOURS)
    return rows[query[rows[query] != other]], other[rows[query] != other]


def box_overlap(a: Bodies, b: Bodies) -> Array:
    """The shortest move (n,) along an axis of either body that parts their boxes. Nothing overlaps by more."""
    found = np.full(len(a), np.inf)
    for own, other in [(a, b), (b, a)]:
        shift = np.einsum("nij,nj->ni", own.inverse, other.origin - own.origin)
        low, high = world_boxes(other.bounds, own.inverse @ other.linear, shift)
        shared = np.minimum(own.bounds[:, 1] - low, high - own.bounds[:, 0]) / length(own.inverse)
        found = np.minimum(found, shared.min(1))
    return found


def overlapping(
    bodies: Bodies, tolerance: float, rows: Array | None = None
) -> Steps[tuple[Array, Array, Array, Array]]:
    """The smaller body, the larger, the depth and the relation, (k,) each, of overlaps past a tolerance.

    With `rows`, only overlaps that one of those bodies is in.
    """
    first, second = neighbours(bodies, np.arange(len(bodies)) if rows is None else rows, 0)
    solid = np.minimum(bodies.size[first], bodies.size[second]) > 0
    first, second = first[solid], second[solid]
    deepest = np.empty(len(first))
    for some in chunks(len(first)):
        deepest[some] = box_overlap(bodies[first[some]], bodies[second[some]])
    # Flat copies, such as doubled decals, have no depth and are still a fault.
    flat_copies = (bodies.shape[first] == bodies.shape[second]) & (
        length(bodies.origin[first] - bodies.origin[second]) <= bodies.margin[first]
    )
    kept = np.flatnonzero((deepest > tolerance) | flat_copies)
    kept = kept[smallest_few(first[kept], -deepest[kept], MAX_CLASHES)]
    low, high = np.minimum(first, second)[kept], np.maximum(first, second)[kept]
    _, once = np.unique(pair_keys(low, high, len(bodies)), return_index=True)
    swap = bodies.size[low[once]] < bodies.size[high[once]] - bodies.margin[low[once]]
    small, large = np.where(swap, low[once], high[once]), np.where(swap, high[once], low[once])
    depth, relation = deepest[kept[once]], np.zeros(len(once), int)
    counts = bodies.triangle_counts
    for run in batches(counts[small] + counts[large], TRIANGLES_AT_ONCE):
        a, b = bodies[small[run]], bodies[large[run]]
        relation[run] = relations(a, b)
        crossing = np.flatnonzero(relation[run] == Relation.CROSSING)
        if len(crossing):
            depth[run[crossing]] = np.minimum(depth[run[crossing]], _widest_contact_depths(a[crossing], b[crossing]))
        yield (run[-1] + 1) / len(small)
    real = ((relation > Relation.TOUCHING) & (depth > tolerance)) | (relation == Relation.DUPLICATE)
    return small[real], large[real], np.maximum(depth[real], 0), relation[real]


def _widest_contact_depths(a: Bodies, b: Bodies) -> Array:
    margin = pair_margin(a, b)
    curves = finish(crossings(near_each_other(a, b, margin), margin))
    contacts = contacts_of(curves, np.sign(np.column_stack([np.linalg.det(a.linear), np.linalg.det(b.linear)])))
    chosen = smallest_few(contacts.row, -contacts.area, CONTACTS_MEASURED)
    found = np.zeros(len(a))
    np.maximum.at(found, contacts.row[chosen], depths(a, b, curves, contacts, chosen))
    return found
