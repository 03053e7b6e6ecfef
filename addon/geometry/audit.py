"""The level check: which bodies float, are buried, overlap or have no ground."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from . import stack
from .arrays import Array, components, flagged
from .floors import Columns, find_floors, sunk_reach
from .ground import Ground
from .job import Job
from .nearby import near_each_other, near_ground
from .overlaps import neighbours, overlapping
from .relation import Relation
from .seat import unconstrained
from .shapes import Bodies
from .steps import Steps, finish, stretch
from .triangles import within


class Fault(NamedTuple):
    body: int
    kind: str
    amount: float
    other: int | None = None
    relation: Relation | None = None


def audit(ground: Ground, job: Job, shown: Bodies, tolerance: float, buried_share: float) -> Steps[list[Fault]]:
    """Compare where bodies are shown with where their options would put them, without turning them."""
    job = replace(job, options=[options.unturned() for options in job.options], constrain=unconstrained)
    low, high = job.regions(job.bodies)
    slack = tolerance + 2 * shown.margin
    seats = yield from stretch(job.seats(ground, job.risen), 0, 0.5)
    gap = np.where(seats.placed, shown.origin[:, 2] - seats.origin[:, 2], np.inf)
    faults = _buried(
        ground, shown, -gap, np.broadcast_to(job.rise, len(gap)), np.maximum(buried_share * shown.extent[:, 2], slack)
    )

    aloft = gap > slack
    upper, lower = stack.candidates(shown, np.flatnonzero(aloft))
    for some in stack.in_runs(shown, upper, lower):
        rows = np.unique(some[0])
        supported = stack.with_supports(ground, low[rows], high[rows], shown[np.unique(some[1])], some)
        landed = finish(job.seats(supported, job.bodies[rows]))
        gap[rows] = np.where(landed.placed, shown.origin[rows, 2] - landed.origin[:, 2], gap[rows])
        yield 0.5
    loose = np.flatnonzero((gap > slack) & ~_attached(ground, shown, aloft, gap > slack, slack))
    faults += [
        Fault(row, "FLOATING", gap[row]) if gap[row] < np.inf else Fault(row, "NO_GROUND", 0.0)
        for row in loose.tolist()
    ]

    # A prop that its options sink into the prop beneath is meant to overlap it.
    sunk = (
        aloft & (np.abs(gap) <= slack) & ((job.each("offset") < 0) | np.isin(job.each("contact"), ["EMBED", "ORIGIN"]))
    )
    meant = {frozenset(pair) for pair in zip(upper[sunk[upper]], lower[sunk[upper]])}
    clashes = yield from stretch(overlapping(shown, tolerance), 0.6, 1)
    for small, large, depth, relation in zip(*clashes):
        if frozenset((small, large)) not in meant:
            faults.append(Fault(small, "OVERLAP", depth, large, Relation(relation)))
    return faults


def _buried(ground: Ground, bodies: Bodies, rise: Array, floor_rise: Array, allowed: Array) -> list[Fault]:
    """One corner deep in a slope is not buried, so most of the base must be too deep as well."""
    rows = np.flatnonzero(rise > allowed)
    if not len(rows):
        return []
    sunk = bodies[rows]
    centres = sunk.to_world(sunk.base_centres)
    columns = Columns(ground, centres, sunk.noise)
    _, depth = find_floors(ground, columns, sunk, centres[:, 2], sunk_reach(sunk), use_feet=True)
    return [Fault(row, "BURIED", rise[row]) for row in rows[np.maximum(depth, floor_rise[rows]) > allowed[rows]]]


def _attached(ground: Ground, bodies: Bodies, aloft: Array, unsupported: Array, slack: Array) -> Array:
    """Which bodies (n,) hang on the ground or on a grounded body, as a torch does, by a chain of touches."""
    grounded = ~aloft
    if not unsupported.any():
        return grounded
    rows = np.flatnonzero(aloft)
    touches = np.zeros(len(rows), bool)
    for near in near_ground(ground, bodies[rows], slack[rows], touches):
        touches[near.row[within(near.own, near.other, slack[rows[near.row]])]] = True
    grounded[rows[touches]] = True
    first, second = neighbours(bodies, rows[~touches], float(slack.max()))
    touches = np.zeros(len(first), bool)
    for near in near_each_other(bodies[first], bodies[second], slack[first], touches):
        touches[near.row[within(near.own, near.other, slack[first[near.row]])]] = True
    group = components(len(bodies), first[touches], second[touches])
    return flagged(group[grounded], len(bodies))[group]
