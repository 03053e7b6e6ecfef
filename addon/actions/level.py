"""Telling the props of a whole level from its terrain."""

import numpy as np
from bpy.types import Object

from ..scene import storage
from ..scene import terrain as terrains
from ..scene.family import Family, ancestors
from ..scene.survey import Survey
from .report import some_names

WRAPPER_SHARE = 0.5  # An empty that spans this share of the level in plan is a folder, not a prop.


def level_props(objects: list[Object], terrain: terrains.Source | None) -> tuple[list[Object], list[str]]:
    """The top-level objects with a surface among these, other than the terrain; and notes on what was assumed.

    Empties that hold a whole level, as importers make them, are looked through. With no terrain named,
    objects that dwarf the others are left out, and so become the ground.
    """
    family = Family()
    survey = Survey(family, None)
    level_area = survey.plan_areas(np.where(survey.counts, 0, -1), 1)[0]
    left_out = terrains.never_ground(family, terrain) | set(filter(terrains.is_helper, objects))
    left_out = {obj for obj in left_out if not _is_known_prop(obj)}
    folders: set[Object] = set()
    if terrain is not None:
        named = [terrain] if isinstance(terrain, Object) else list(terrain.all_objects)
        folders = {ancestor for obj in named for ancestor in ancestors(obj)}
        left_out |= {obj for obj in family.with_descendants(named) if obj == terrain or not _is_known_prop(obj)}
    solid = set(survey.owners)
    chosen = [obj for obj in objects if obj.visible_get() or obj not in solid]
    while True:
        roots = family.roots([obj for obj in chosen if obj not in folders and obj not in left_out])
        holder = survey.holders(family, roots)
        areas = survey.plan_areas(holder, len(roots))
        wide = [roots[row] for row in np.flatnonzero(areas >= WRAPPER_SHARE * level_area)]
        wide = [obj for obj in wide if obj in family.children and not _is_known_prop(obj)]
        if terrain is not None:  # Beside a small terrain, a real prop can be wide too.
            wide = [
                obj
                for obj in wide
                if obj not in solid and len(family.children[obj]) > 1 and _is_sparse(survey, family, obj)
            ]
        if not wide:
            break
        folders.update(wide)
    rows = np.unique(holder[holder >= 0])
    if terrain is not None or not len(rows):
        return [roots[row] for row in rows], []
    unknown = np.array([not _is_known_prop(root) for root in roots])
    huge = terrains.terrain_sized(areas) & unknown
    if not huge.any() and not (survey.counts & (holder < 0)).any():
        huge = unknown & (areas >= WRAPPER_SHARE * areas.max())
    ground = [obj for obj in folders if obj in solid] + [roots[row] for row in np.argsort(-areas) if huge[row]]
    notes = [f"No terrain was named, so {some_names(ground)} counted as ground"] if ground else []
    return [roots[row] for row in rows if not huge[row]], notes


def _is_known_prop(obj: Object) -> bool:
    return storage.PLACED in obj or storage.rule_holder(obj) is not None


def _is_sparse(survey: Survey, family: Family, parent: Object) -> bool:
    """Whether the children lie scattered over the parent's box, rather than making up one thing."""
    children = family.children[parent]
    holder = survey.holders(family, children)
    return (
        survey.plan_areas(holder, len(children)).sum() < WRAPPER_SHARE * survey.plan_areas(np.minimum(holder, 0), 1)[0]
    )
