"""Which of many bodies overlap, and how deeply."""

from collections.abc import Callable

import numpy as np

from ..arrays import Array, Pairs, batches, chunks, determinants, length, pair_keys, smallest_few, world_boxes
from ..query.overlap import near_each_other
from ..spatial.bodies import Bodies
from ..spatial.tree import meeting_boxes
from ..steps import Steps, finish
from .contacts import contacts_of, depths
from .crossing import crossings
from .relation import Relation, RelationTest

MAX_NEIGHBOURS = 64  # The search for one box's neighbours stops here, which keeps a heap near linear.
MAX_CLASHES = 8  # The neighbours of each prop, by the overlap of their boxes, that are measured exactly.
CONTACTS_MEASURED = 2  # The widest contacts of a pair, whose depth is its amount.
TRIANGLES_AT_ONCE = 200_000


def neighbours(bodies: Bodies, rows: Array, distance: Array | float, seen: Array | None = None) -> Pairs:
    """(one of the rows, any other body) whose boxes are within a distance. Given `seen` (k,), the other is of those."""
    low, high = bodies[rows].boxes
    others = bodies if seen is None else bodies[seen]
    query, other = meeting_boxes((low - distance, high + distance), others.boxes, MAX_NEIGHBOURS)
    other = other if seen is None else seen[other]
    return rows[query[rows[query] != other]], other[rows[query] != other]


def near_pairs(bodies: Bodies, rows: Array, others: Array, distance: float) -> Pairs:
    """(one of the rows, one of the others) whose boxes are within a distance."""
    low, high = bodies.boxes
    row, other = meeting_boxes((low[rows] - distance, high[rows] + distance), (low[others], high[others]))
    return rows[row], others[other]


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
    bodies: Bodies,
    tolerance: Array | float,
    rows: Array | None = None,
    seen: Array | None = None,
    asked: Callable[[Array, Array], Array] | None = None,
) -> Steps[tuple[Array, Array, Array, Array]]:
    """The smaller body, the larger, the depth and the relation, (k,) each, of overlaps past a tolerance.

    With `rows`, only overlaps that one of those bodies is in. With `seen`, only those that one of these is in too.
    Each body may have its own tolerance (n,), and a pair then has the smaller. Only pairs that are `asked` count.
    """
    tolerance = np.broadcast_to(tolerance, len(bodies))
    first, second = neighbours(bodies, np.arange(len(bodies)) if rows is None else rows, 0, seen)
    solid = np.minimum(bodies.size[first], bodies.size[second]) > 0
    if asked is not None:
        solid &= asked(first, second)
    first, second = first[solid], second[solid]
    deepest = np.empty(len(first))
    for some in chunks(len(first)):
        deepest[some] = box_overlap(bodies[first[some]], bodies[second[some]])
    # Flat copies, such as doubled decals, have no depth and are still a fault.
    flat_copies = (bodies.shape[first] == bodies.shape[second]) & (
        length(bodies.origin[first] - bodies.origin[second]) <= bodies.margin[first]
    )
    kept = np.flatnonzero((deepest > np.minimum(tolerance[first], tolerance[second])) | flat_copies)
    kept = kept[smallest_few(first[kept], -deepest[kept], MAX_CLASHES)]
    low, high = np.minimum(first, second)[kept], np.maximum(first, second)[kept]
    _, once = np.unique(pair_keys(low, high, len(bodies)), return_index=True)
    swap = bodies.size[low[once]] < bodies.size[high[once]] - bodies.margin[low[once]]
    small, large = np.where(swap, low[once], high[once]), np.where(swap, high[once], low[once])
    depth, relation = deepest[kept[once]], np.zeros(len(once), int)
    counts = bodies.triangle_counts
    for run in batches(counts[small] + counts[large], TRIANGLES_AT_ONCE):
        relation[run], widest = _measured(bodies[small[run]], bodies[large[run]])
        depth[run] = np.minimum(depth[run], widest)
        yield (run[-1] + 1) / len(small)
    real = ((relation > Relation.TOUCHING) & (depth > tolerance[small])) | (relation == Relation.DUPLICATE)
    return small[real], large[real], np.maximum(depth[real], 0), relation[real]


def cut_depths(a: Bodies, b: Bodies) -> Array:
    """How deeply (n,) the pairs (a[i], b[i]) overlap. It is zero for those that only touch."""
    if not len(a):
        return np.empty(0)
    relation, widest = _measured(a, b)
    return np.where(relation > Relation.TOUCHING, np.minimum(box_overlap(a, b), widest), 0)


def _measured(a: Bodies, b: Bodies) -> tuple[Array, Array]:
    """The relation (n,) of each pair, and the depth (n,) of its widest contacts: infinite unless they cross."""
    test = RelationTest(a, b)
    reach = test.reach.copy()  # The test would stop at the first crossing, but the curves need them all.
    curves = finish(crossings(map(test.see, near_each_other(a, b, reach)), test.margin))
    relation = test.verdict()

    contacts = contacts_of(curves, np.sign(np.column_stack([determinants(a.linear), determinants(b.linear)])))
    chosen = smallest_few(contacts.row, -contacts.area, CONTACTS_MEASURED)
    chosen = chosen[relation[contacts.row[chosen]] == Relation.CROSSING]
    depth = np.where(relation == Relation.CROSSING, 0, np.inf)
    if len(chosen):
        np.maximum.at(depth, contacts.row[chosen], depths(a, b, curves, contacts, chosen))
    return relation, depth
