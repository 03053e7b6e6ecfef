"""Replacing props by linked copies of models. The old ones are deleted last, once all else has worked."""

from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

import bpy
import numpy as np
from bpy.types import ID, Object

from ..blender import current, storage
from ..blender.edit.rollback import restored_on_error
from ..blender.level.picking import pick_with_options
from ..blender.level.reading import AIMED_TYPES
from ..blender.report import Report, Skipped, some_names
from ..blender.scene.family import as_objects
from ..blender.scene.terrain import Source, find_terrain
from ..blender.store.references import References
from ..blender.things.things import without_folders
from ..blender.tools.palette import Models, Palette
from ..blender.tools.swap import old_props
from ..blender.tools.swap.successors import Attempt, MisfitError, Swap, collections_of
from ..core.place.options import Options, options_from
from ..core.tolerances import GroundSnapError

PARTS_NAMED = 12


def swap(
    objects: Iterable[Object], models: Models, seed: int = 0, terrain: Source | str | None = None, **options: Any
) -> Report:
    """Replace each prop by a linked copy of a random model, on the same spot and heading. Its load lands on that."""
    return swapped(objects, models, terrain, options_from(options | {"seed": seed}))


def swapped(objects: Iterable[Object], models: Models, terrain: Source | str | None, options: Options) -> Report:
    chosen, ground = as_objects(objects), find_terrain(terrain)
    palette = Palette(models, ground, options)
    options = replace(options, together=False)  # That is said of the model. Each prop is replaced by itself.
    in_models = set(palette.family.with_descendants(obj for roots in palette.roots for obj in roots))
    chosen = without_folders([obj for obj in chosen if obj not in in_models])
    if not chosen:
        raise GroundSnapError("There is nothing to replace but the models themselves")

    swaps, report = _planned(chosen, palette, ground, options)
    while swaps:  # What does not fit stays as it is, and the others are then placed again around it.
        try:
            with restored_on_error(), ExitStack() as undo:
                report.add(Attempt(swaps, palette, ground, options, undo).placed())
                undo.pop_all()
            break
        except MisfitError as cause:
            report.skipped += [Skipped(each.old, reason) for each, reason in cause.reasons.items()]
            swaps = [each for each in swaps if each not in cause.reasons]
    if swaps:
        report.notes += _hand_over(swaps)
    return report


def _planned(
    chosen: list[Object], palette: Palette, ground: Source | None, options: Options
) -> tuple[list[Swap], Report]:
    """The swaps that can be tried, and a report of the props that cannot be replaced."""
    family = palette.family
    scope = pick_with_options(chosen, ground, options)
    report = Report([], palette.skipped + scope.skipped, palette.notes + scope.notes)
    roots, asked, found = [obj for group in scope.groups for obj in group], set(chosen), {}
    siblings: dict[Object, list[Object]] = {}
    for obj in scope.companions:
        siblings.setdefault(scope.things.companions[obj], []).append(obj)
    for root in roots:
        parts, lodgers = old_props.parts_and_lodgers(root, family)
        found[root] = parts + family.with_descendants(siblings.get(root, [])), lodgers
        roots += [obj for obj in lodgers if obj in asked and storage.is_known_prop(obj)]

    references = References([obj for parts, _ in found.values() for obj in parts])
    in_models = {obj for own in palette.roots for obj in own}
    picks = np.random.default_rng(options.seed % 2**32).choice(palette.usable, len(found)).tolist()
    swaps = []
    for root, model in zip(sorted(found, key=lambda obj: obj.name), picks):
        parts, lodgers = found[root]
        reason = old_props.why_it_stays(parts, lodgers, family, references)
        if root.type in AIMED_TYPES:
            reason = f"it is a {root.type.lower()}"
        if reason or in_models.intersection(parts):
            report.skipped.append(Skipped(root, reason or "a model is a part of it"))
        else:
            swaps.append(Swap(root, parts, lodgers, model))
    return swaps, report


def _hand_over(swaps: list[Swap]) -> list[str]:
    """Give the new props the old ones' place in the scene, and delete those. Returns notes."""
    layer = current.view_layer()
    successor = {part: each.new[0] for each in swaps for part in each.parts}
    selected = [each.new[0] for each in swaps if each.old.select_get()]
    active = successor.get(layer.objects.active) if layer.objects.active else None
    notes = _losses(swaps)
    for each in swaps:
        old_props.copy_properties(each.old, each.new[0])
    if children := _hand_over_parents(swaps):
        notes.append(f"These children stayed, and are now those of the new props: {some_names(children)}")
    if dependants := _hand_over_references(successor):
        notes.append(f"These pointed at the old props, and now point at the new ones: {some_names(dependants)}")

    bpy.data.batch_remove(list(successor))
    current.update()
    for obj in selected:
        obj.select_set(True)
    if active is not None:
        layer.objects.active = active
    return notes


def _losses(swaps: list[Swap]) -> list[str]:
    """Notes on what goes with the old props."""
    notes = []
    if parts := [part for each in swaps for part in each.parts[1:]]:
        notes.append(f"Deleted as parts of the old props: {some_names(parts, PARTS_NAMED)}")
    if lively := [each.old for each in swaps if old_props.has_behaviour(each.old)]:
        notes.append(f"The new props do not have the animation, constraints or rigid body of {some_names(lively)}")
    return notes


def _hand_over_parents(swaps: list[Swap]) -> list[Object]:
    """Give the new props the old ones' parents and lodgers. Returns the lodgers that are not replaced themselves."""
    new_parent = {lodger: each.new[0] for each in swaps for lodger in each.lodgers}
    for each in swaps:
        parent = new_parent.pop(each.old, None)
        for obj in each.new:
            if parent is not None:
                old_props.put_under(obj, parent)
            elif each.old.parent is not None:
                old_props.put_beside(obj, each.old)
    for lodger, parent in new_parent.items():
        old_props.put_under(lodger, parent)
    return list(new_parent)


def _hand_over_references(successor: dict[Object, Object]) -> list[Any]:
    """Make all that stays point at the successors of the objects that go. Returns what did so."""
    references = References(list(successor))
    dependants: dict[Object, list[ID]] = {}
    for old in successor:
        if staying := [user for user in references.dependants(old) if user not in successor]:
            dependants[old] = staying
    for old, collections in collections_of(list(dependants)).items():
        for collection in collections:  # Or the remap would put the successor into them a second time.
            collection.objects.unlink(old)
        old.user_remap(successor[old])
    return sorted({user for users in dependants.values() for user in users}, key=lambda user: user.name)
