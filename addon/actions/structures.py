"""Which pieces are joined to each other."""

from collections.abc import Iterable

import numpy as np
from bpy.types import Object

from ..blender import current
from ..blender.level.inspection import pick_for_check
from ..blender.level.reading import never_mounts, read_level
from ..blender.scene.family import as_objects
from ..blender.things.things import whole_scene
from ..blender.units import TOLERANCE_METRES, metres
from ..core.arrays import components, length, members
from ..core.collide.penetration import MAX_NEIGHBOURS
from ..core.level.graph import Graph
from ..core.level.level import HAIRLINE_SHARE, NEAR_TOLERANCES
from ..core.place.options import Options
from ..core.spatial.tree import meeting_boxes


def structures(objects: Iterable[Object] | None = None) -> list[list[Object]]:
    """The structures of the scene, each as a list of its pieces; or those that any of some objects are in."""
    current.update()
    given = as_objects(current.scene().objects if objects is None else objects)
    wanted = set(given)
    return [pieces for pieces in structures_among(props_around(given)) if not wanted.isdisjoint(pieces)]


def props_around(objects: list[Object]) -> list[Object]:
    """The props whose boxes lead to those of some objects. No other can be in a structure with these."""
    sorting = whole_scene().sorting(None)
    hierarchy, rows = sorting.hierarchy, np.flatnonzero(sorting.props)
    low, high = hierarchy.low[rows], hierarchy.high[rows]
    reach = np.maximum(NEAR_TOLERANCES * metres(TOLERANCE_METRES), HAIRLINE_SHARE * length(high - low))[:, None]
    cluster = components(len(rows), *meeting_boxes((low - reach, high + reach), (low, high), MAX_NEIGHBOURS))
    near = rows[np.isin(cluster, cluster[hierarchy.mask(objects)[rows]])]
    return [hierarchy.objects[row] for row in near.tolist()]


def structures_among(props: list[Object]) -> list[list[Object]]:
    scope = pick_for_check(props, None, Options(), [])
    if len(scope.groups) < 2:
        return []
    level = read_level(scope, guess_kinds=True, may_mount=never_mounts, as_shown=True).level
    graph = Graph(level, level.traits.chosen)
    rows = np.flatnonzero(graph.in_structures)
    pieces = [rows[own].tolist() for _, own in members(graph.structure[rows])]
    return [[obj for row in own for obj in scope.groups[row]] for own in pieces]
