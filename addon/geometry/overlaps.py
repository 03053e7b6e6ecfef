"""Which of many bodies overlap, and how deeply."""

import numpy as np

from . import tree
from .arrays import Array, batches, length, smallest_few
from .contacts import contacts_of, depths
from .crossing import crossings
from .ordering import space_order
from .relation import Relation, relations
from .shapes import Bodies
from .steps import Steps, finish
from .terrain import world_boxes

MAX_NEIGHBOURS = 64  # The search for one prop's neighbours stops here, which keeps a heap near linear.
MAX_CLASHES = 8  # The neighbours of each prop, by the overlap of their boxes, that are measured exactly.
CONTACTS_MEASURED = 2  # The widest contacts of a pair, whose depth is its amount.
TRIANGLES_AT_ONCE = 400_000


def neighbours(bodies: Bodies, rows: Array, distance: float, others: Bodies | None = None) -> tree.Pairs:
    """(one of the rows, any other body) whose boxes are within a distance. `others` has other poses for the latter."""
    low, high = (side.T.copy() for side in (bodies if others is None else others).boxes)
    index = tree.build(low, high, space_order(low + high))
    in_box = index.box_test(bodies.boxes[0].T[:, rows] - distance, bodies.boxes[1].T[:, rows] + distance)
    met, found = np.zeros(len(rows), int), []
    for query, item in index.search(
        lambda query, node: in_box(query, node) & (met[query] <= MAX_NEIGHBOURS), len(rows)
    ):
        np.add.at(met, query, 1)
        other = rows[query] != item
        found.append((rows[query[other]], item[other]))
    return tree.gathered(iter(found))


def box_overlap(a: Bodies, b: Bodies) -> Array:
    """The shortest move (n,) along an axis of either body that parts their boxes. Nothing overlaps by more."""
    found = np.full(len(a), np.inf)
    for own, other in [(a, b), (b, a)]:
        shift = np.einsum("nij,nj->ni", own.inverse, other.origin - own.origin)
        low, high = world_boxes(other.bounds, own.inverse @ other.linear, shift)
        shared = np.minimum(own.bounds[:, 1] - low, high - own.bounds[:, 0]) / length(own.inverse)
        found = np.minimum(found, shared.min(1))
    return found


def overlapping(bodies: Bodies, tolerance: float) -> Steps[tuple[Array, Array, Array, Array]]:
    """The smaller body, the larger, the depth and the relation, (k,) each, of overlaps past a tolerance."""
    first, second = neighbours(bodies, np.flatnonzero(bodies.size > 0), 0)
    solid = bodies.size[second] > 0
    first, second = first[solid], second[solid]
    deepest = np.empty(len(first))
    for run in batches(np.ones(len(first), int), 65536):
        deepest[run] = box_overlap(bodies[first[run]], bodies[second[run]])
    # Flat copies, such as doubled decals, have no depth and are still a fault.
    flat_copies = (bodies.shape[first] == bodies.shape[second]) & (
        length(bodies.origin[first] - bodies.origin[second]) <= bodies.margin[first]
    )
    kept = np.flatnonzero((deepest > tolerance) | flat_copies)
    kept = kept[smallest_few(first[kept], -deepest[kept], MAX_CLASHES)]
    low, high = np.minimum(first, second)[kept], np.maximum(first, second)[kept]
    _, once = np.unique(low * len(bodies) + high, return_index=True)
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
        yield run[-1] / len(small)
    real = ((relation > Relation.TOUCHING) & (depth > tolerance)) | (relation == Relation.DUPLICATE)
    return small[real], large[real], np.maximum(depth[real], 0), relation[real]


def _widest_contact_depths(a: Bodies, b: Bodies) -> Array:
    curves = finish(crossings(a, b))
    contacts = contacts_of(curves, np.sign(np.column_stack([np.linalg.det(a.linear), np.linalg.det(b.linear)])))
    chosen = smallest_few(contacts.row, -contacts.area, CONTACTS_MEASURED)
    found = np.zeros(len(a))
    np.maximum.at(found, contacts.row[chosen], depths(a, b, curves, contacts, chosen))
    return found
