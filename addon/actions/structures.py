"""Which pieces are joined to each other."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from bpy.types import Object

from ..blender import current
from ..blender.level.inspection import pick_for_check
from ..blender.level.reading import never_mounts, read_level
from ..blender.level.scope import Scope
from ..blender.scene.family import as_objects
from ..blender.things.things import whole_scene
from ..blender.units import TOLERANCE_METRES, metres
from ..core.arrays import components, length, members
from ..core.collide.penetration import MAX_NEIGHBOURS
from ..core.level.graph import Graph
from ..core.level.level import HAIRLINE_SHARE, NEAR_TOLERANCES
from ..core.place.options import Options
from ..core.spatial.tree import meeting_boxes


class Standing(NamedTuple):
    is_piece: bool
    is_soft: bool
    structure: int  # How many pieces its structure has, or zero.


def structures(objects: Iterable[Object] | None = None) -> list[list[Object]]:
    """The structures of the scene, each as a list of its pieces; or those that any of some objects are in."""
    current.update()
    given = as_objects(current.scene().objects if objects is None else objects)
    scope, graph = _graph_of(props_around(given))
    if graph is None:
        return []
    wanted = set(given)
    rows = np.flatnonzero(
        graph.in_structures & graph.whole(np.array([not wanted.isdisjoint(own) for own in scope.groups]))
    )
    pieces = [rows[own].tolist() for _, own in members(graph.structure[rows])]
    return [[obj for row in own for obj in scope.groups[row]] for own in pieces]


def props_around(objects: list[Object]) -> list[Object]:
    """The props whose boxes lead to those of some objects. No other can be in a structure with these."""
    sorting = whole_scene().sorting(None)
    hierarchy, rows = sorting.hierarchy, np.flatnonzero(sorting.props)
    low, high = hierarchy.low[rows], hierarchy.high[rows]
    reach = np.maximum(NEAR_TOLERANCES * metres(TOLERANCE_METRES), HAIRLINE_SHARE * length(high - low))[:, None]
    cluster = components(len(rows), *meeting_boxes((low - reach, high + reach), (low, high), MAX_NEIGHBOURS))
    near = rows[np.isin(cluster, cluster[hierarchy.mask(objects)[rows]])]
    return [hierarchy.objects[row] for row in near.tolist()]


def standing_of(obj: Object, props: list[Object]) -> Standing:
    """How one of the props around it is held."""
    scope, graph = _graph_of(props)
    row = next((row for row, group in enumerate(scope.groups) if obj in group), None)
    if graph is None or row is None:
        return Standing(False, False, 0)
    pieces = np.count_nonzero(graph.structure == graph.structure[row])
    return Standing(bool(graph.pieces[row]), bool(graph.level.soft[row]), int(pieces) * bool(graph.in_structures[row]))


def _graph_of(props: list[Object]) -> tuple[Scope, Graph | None]:
    scope = pick_for_check(props, None, Options(), [])
    if not scope.groups:
        return scope, None
    level = read_level(scope, guess_kinds=True, may_mount=never_mounts, as_shown=True).level
    return scope, Graph(level, level.traits.chosen)
