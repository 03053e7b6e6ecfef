"""Which of the chosen objects are swapped for which models, and why the others are not."""

import numpy as np
from bpy.types import Collection, Object

from ....core.place.options import Options
from ....core.things.terrain import DWARFING_RATIO
from ....core.tolerances import GroundSnapError
from ... import storage
from ...edit.copies import collections_shown_by
from ...level.picking import pick_with_options
from ...level.reading import AIMED_TYPES
from ...level.scope import Scope
from ...report import Report, Skipped
from ...scene.terrain import Source
from ...store.references import References, collections_of
from ...things.things import whole_scene
from ..palette import Palette
from . import old_props
from .old_props import Swap
from .parts import Anatomy, Dissection


def refuse_ground(palette: Palette, chosen: list[Object], terrain: Source | None) -> None:
    """Ground that dwarfs the props was only left active. A floor tile may still replace another."""
    sorting = whole_scene().sorting(terrain)
    hierarchy = sorting.hierarchy
    areas = hierarchy.area[hierarchy.mask(chosen)]
    models = hierarchy.mask(obj for model in palette.usable for obj in palette.roots[model])
    dwarfing = hierarchy.area >= DWARFING_RATIO * (np.median(areas) if len(areas) else np.inf)
    for obj in hierarchy.chosen(models & sorting.ground & dwarfing):
        raise GroundSnapError(f"'{obj.name}' is the ground, and cannot be the model. If it is a prop, mark it as one")


def plan_swaps(
    chosen: list[Object], palette: Palette, ground: Source | None, options: Options
) -> tuple[list[Swap], Report]:
    """The swaps that can be tried, and a report of the props that cannot be replaced."""
    scope, family = pick_with_options(chosen, ground, options), palette.family
    report = Report([], palette.skipped + scope.skipped, palette.notes + scope.notes)
    found = _dissected(scope, set(chosen))
    references = References([obj for parts in found.values() for obj in parts.going])
    homes, in_models = collections_of(found), {obj for own in palette.roots for obj in own}
    shown = [collections_shown_by(family.with_descendants(roots)) for roots in palette.roots]
    any_has_faces = any(old_props.holds_a_shape(root, family) for root in found)

    def why_not(root: Object, model: int) -> str | None:
        if root.type in AIMED_TYPES:
            return f"it is a {root.type.lower()}"
        if any_has_faces and not old_props.holds_a_shape(root, family):  # By themselves, empties are placeholders.
            return "it has no faces. Swap empties by themselves"
        if in_models.intersection(found[root].going):
            return "a model is a part of it"
        home: Collection
        for home in shown[model].intersection(homes[root]):
            return f"'{palette.roots[model][0].name}' is an instance of '{home.name}', so no copy can go in there"
        return old_props.why_it_stays(*found[root], family, references)

    picks = np.random.default_rng(options.seed % 2**32).choice(palette.usable, len(found)).tolist()
    swaps = []
    for root, model in zip(sorted(found, key=lambda obj: obj.name), picks):
        if reason := why_not(root, model):
            report.skipped.append(Skipped(root, reason))
        else:
            swaps.append(Swap(root, *found[root], model))
    return swaps, report


def _dissected(scope: Scope, asked: set[Object]) -> dict[Object, Dissection]:
    """The props with their companions. A child that was dropped by itself, and is `asked` for too, is one of them."""
    anatomy = Anatomy(scope.objects, scope.things.family, scope.things)
    companions: dict[Object, list[Object]] = {}
    for obj, prop in scope.companions.items():
        companions.setdefault(scope.leaders[prop], []).append(obj)
    roots, found = list(scope.roots), {}
    for root in roots:
        going, lodgers = anatomy.parts_of(root)
        for obj in companions.get(root, ()):
            if not anatomy.is_also_elsewhere(obj, root):
                own = anatomy.parts_of(obj)
                going, lodgers = going + own.going, lodgers + own.lodgers
        found[root] = Dissection(going, lodgers)
        roots += [obj for obj in lodgers if obj in asked and storage.is_known_prop(obj)]
    return found
