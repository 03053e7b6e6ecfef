"""Fixing the findings of the level check."""

from collections.abc import Sequence

import numpy as np
from bpy.types import Object

from ..geometry.arrays import Array, batches, flagged, length
from ..geometry.options import Options
from ..geometry.overlaps import overlapping
from ..geometry.separation import level_ways, ways_apart
from ..geometry.shapes import Bodies
from ..geometry.stack import candidates, rests_on
from ..geometry.steps import Steps, finish, stretch
from ..scene.terrain import Source, find_terrain
from .cast import Cast
from .check import expected_settings
from .drop import placing
from .report import Report
from .stage import Stage

PRECISION_SHARE = 0.004  # Of a prop's size. The gap left is no wider, and allows for its new tilt.
ROUNDS = 6
TRIANGLES_AT_ONCE = 50_000

Problem = tuple[Object, Object | None]  # A prop, and the one that it overlaps if that is what is wrong.


def fixing(problems: Sequence[Problem], props: list[Object], terrain: Source | str | None) -> Steps[Report]:
    """Slide overlapping props apart in plan, then drop them along with those that float or are buried.

    `props` are all that were checked; the sound ones stay, and can be landed on.
    """
    cast = Cast(props, expected_settings(Options(), bool(terrain), []), find_terrain(terrain))
    if not cast.groups:
        return Report([], cast.skipped, cast.notes)
    stage = Stage(cast)
    row_of = {obj: row for row, obj in enumerate(stage.leaders)}
    moving: dict[int, int | None] = {}
    for obj, other in problems:
        if obj in row_of:
            row, other_row = row_of[obj], row_of.get(other) if other else None
            if other_row is not None and row in stage.held:
                row, other_row = other_row, row
            if moving.get(row) is None:
                moving[row] = other_row
    moving |= dict.fromkeys(_riders(stage.shown, list(moving)))
    nudges = yield from stretch(_nudges(stage, moving), 0, 0.7)
    stage.held |= dict.fromkeys(set(row_of.values()) - moving.keys(), "it is sound")
    report = yield from stretch(placing(stage, nudges), 0.7, 1)
    report.skipped = [each for each in report.skipped if row_of.get(each.object) in moving]
    return report


def _riders(bodies: Bodies, rows: list[int]) -> list[int]:
    """The other props that stand on these, or on those in turn, and so must come along."""
    upper, lower = candidates(bodies, np.arange(len(bodies)))
    moving = fresh = flagged(rows, len(bodies))
    while fresh.any():
        pairs = np.flatnonzero(fresh[lower] & ~moving[upper])
        fresh = flagged(upper[pairs[rests_on(bodies[upper[pairs]], bodies[lower[pairs]])]], len(bodies))
        moving = moving | fresh
    return np.setdiff1d(np.flatnonzero(moving), rows).tolist()


def _nudges(stage: Stage, moving: dict[int, int | None]) -> Steps[Array]:
    """Moves in plan (n, 3) that clear the overlaps. A prop that is pushed into a third goes on the same way."""
    bodies, nudges = stage.shown, np.zeros((len(stage.shown), 3))
    rows, others = np.array([pair for pair in moving.items() if pair[1] is not None], int).reshape(-1, 2).T
    movers = flagged(rows, len(bodies))
    for done in range(ROUNDS):
        if not len(rows):
            break
        for run in batches(bodies.triangle_counts[rows] + bodies.triangle_counts[others], TRIANGLES_AT_ONCE):
            a, b, so_far = bodies[rows[run]], bodies[others[run]], nudges[rows[run], None]
            ways = np.where(so_far.any(2, keepdims=True), so_far, level_ways(a, b))
            ways[so_far.any((1, 2)), 1:] = 0
            nudges[rows[run]] += np.nan_to_num(finish(ways_apart(a, b, ways, PRECISION_SHARE * a.size)))
            yield 1 - 0.5**done * (1 - run[-1] / len(rows) / 2)
        bodies = stage.shown.posed(stage.shown.linear, stage.shown.origin + nudges)
        small, large, *_ = finish(overlapping(bodies, 0.0, rows))
        # Of two that were both moved, the one that went further goes on.
        ahead = np.where(movers, length(nudges), -1)
        rows, others = np.where(ahead[small] >= ahead[large], [small, large], [large, small])
        rows, first = np.unique(rows, return_index=True)
        others = others[first]
    return nudges
