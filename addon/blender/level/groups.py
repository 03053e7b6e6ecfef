"""From roots to props: which of them can be placed at all, and which move as one body."""

import numpy as np
from bpy.types import Object

from ..report import Skipped
from ..storage import Settings
from ..store.anchors import anchor_groups
from ..table import Table
from ..things.things import Things
from ..things.unusable import unusable_matrices, unusable_surfaces


def unusable_among(things: Things, roots: list[Object], together: bool = False) -> list[Skipped]:
    table, holder = Table(roots), things.snapshot.holders(things.family, roots)
    reasons = unusable_matrices(table.matrices(), table.matrices("matrix_basis"))
    reasons |= unusable_surfaces(things.family, things.snapshot, roots, holder, together)
    return [Skipped(roots[row], reason) for row, reason in sorted(reasons.items())]


def grouped(
    things: Things, asked: dict[Object, Settings], notes: list[str], as_one: bool = False
) -> list[list[Object]]:
    """The roots of each prop, with the largest first. Those that were dropped together still share an anchor."""
    roots = list(asked)
    if not as_one and not any(each.options.together for each in set(asked.values())):
        return [[obj] for obj in roots]
    if as_one:
        props = np.zeros(len(roots), int)
    else:
        joinable = [each.options.together for each in asked.values()]
        props = anchor_groups(roots, Table(roots).matrices(), joinable, notes)
    sizes = things.snapshot.surface_sizes(things.snapshot.holders(things.family, roots), len(roots))
    groups: dict[int, list[Object]] = {}
    for row in np.lexsort((np.array([obj.name for obj in roots]), -sizes, props)).tolist():
        groups.setdefault(props[row], []).append(roots[row])
    return list(groups.values())
