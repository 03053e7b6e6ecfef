"""Fixing the findings of the level check."""

from collections.abc import Sequence

import numpy as np
from bpy.types import Object

from ..geometry.arrays import Array, batches
from ..geometry.options import Options
from ..geometry.separation import level_ways, ways_apart
from ..geometry.steps import Steps, stretch
from ..scene.terrain import Source, find_terrain
from .cast import Cast
from .check import expected_settings
from .drop import placing
from .report import Report
from .stage import Stage

PRECISION_SHARE = 0.004  # Of a prop's size. The gap left is no wider, and allows for its new tilt.
TRIANGLES_AT_ONCE = 50_000

Problem = tuple[Object, Object | None]  # A prop, and the one that it overlaps if that is what is wrong.


def fixing(problems: Sequence[Problem], props: list[Object], terrain: Source | str | None) -> Steps[Report]:
    """Slide overlapping props apart in plan, then drop them along with those that float or are buried.

    `props` are all that were checked; the sound ones stay, and can be landed on.
    """
    cast = Cast(props, expected_settings(Options()), find_terrain(terrain))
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
    nudges = yield from stretch(_nudges(stage, moving), 0, 0.7)
    stage.held |= dict.fromkeys(set(row_of.values()) - moving.keys(), "it is sound")
    report = yield from stretch(placing(stage, nudges), 0.7, 1)
    report.skipped = [each for each in report.skipped if row_of.get(each.object) in moving]
    return report


def _nudges(stage: Stage, moving: dict[int, int | None]) -> Steps[Array]:
    bodies, nudges = stage.shown, np.zeros((len(stage.shown), 3))
    rows, others = np.array([pair for pair in moving.items() if pair[1] is not None], int).reshape(-1, 2).T
    for run in batches(bodies.triangle_counts[rows] + bodies.triangle_counts[others], TRIANGLES_AT_ONCE):
        a, b = bodies[rows[run]], bodies[others[run]]
        steps = ways_apart(a, b, level_ways(a, b), PRECISION_SHARE * a.size)
        nudges[rows[run]] = np.nan_to_num((yield from stretch(steps, run[0] / len(rows), (run[-1] + 1) / len(rows))))
    return nudges
