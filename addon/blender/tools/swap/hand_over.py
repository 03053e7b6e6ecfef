"""Giving new props the place that old ones have in the scene. Every step can be undone, and nothing is deleted."""

from contextlib import ExitStack
from typing import Any

from bpy.types import ID, Collection, Object

from ... import current, storage
from ...report import some_names
from ...store import rna
from ...store.references import References, collections_of
from . import old_props
from .losses import notes_on_losses
from .old_props import Swap

PARTS_NAMED = 12
OWN_PREFIX = "groundsnap_"  # Of the custom properties that describe the old shape, or its past.


def hand_over(swaps: list[Swap], undo: ExitStack) -> list[str]:
    """Returns notes."""
    notes = []
    if parts := [part for each in swaps for part in each.parts[1:]]:
        notes.append(f"Deleted as parts of the old props: {some_names(parts, PARTS_NAMED)}")
    notes += notes_on_losses({each.old: each.new[0] for each in swaps})
    for each in swaps:
        _copy_properties(each.old, each.new[0])
    if children := _hand_over_parents(swaps, undo):
        notes.append(f"These children stayed, and are now those of the new props: {some_names(children)}")
    _hand_over_selection(swaps, undo)
    if dependants := _hand_over_references(swaps, undo):
        notes.append(f"These pointed at the old props, and now point at the new ones: {some_names(dependants)}")
    return notes


def _copy_properties(old: Any, new: Any) -> None:
    """The custom ones, and those that add-ons register."""
    custom, *registered = rna.property_groups(old)
    for key, value in custom.items():
        if not key.startswith(OWN_PREFIX):
            storage.store(new, key, value)
            if isinstance(value, int | float | str) or hasattr(value, "typecode"):  # Only these have limits and tips.
                new.id_properties_ui(key).update_from(old.id_properties_ui(key))
    for group in registered:
        target = rna.property_groups(new, create=True)[-1]
        for key, value in group.items():
            if not key.startswith(OWN_PREFIX):
                target.pop(key, None)  # Blender would refuse a value of another type.
                target[key] = value


def _hand_over_parents(swaps: list[Swap], undo: ExitStack) -> list[Object]:
    """Give the new props the old ones' parents and lodgers. Returns the lodgers that are not replaced themselves."""
    carrier = {lodger: each for each in swaps for lodger in each.lodgers}
    for each in swaps:
        under = carrier.pop(each.old, None)
        for obj in each.new:
            if under is not None:
                old_props.put_under(obj, under.new[0], undo)
            elif each.old.parent is not None:
                old_props.put_beside(obj, each.old)
    for lodger, each in carrier.items():
        old_props.put_under(lodger, each.new[0], undo, each.shears.get(lodger))
    return list(carrier)


def _hand_over_selection(swaps: list[Swap], undo: ExitStack) -> None:
    objects = current.view_layer().objects
    undo.callback(setattr, objects, "active", objects.active)
    for each in swaps:
        if each.old.select_get():
            undo.callback(each.old.select_set, True)  # Taking it out of its collections deselects it.
            each.new[0].select_set(True)
        if objects.active in each.parts:
            objects.active = each.new[0]


def _hand_over_references(swaps: list[Swap], undo: ExitStack) -> list[Any]:
    """Make all that stays point at the successors of the objects that go. Returns what did so."""
    successor = {part: each.new[0] for each in swaps for part in each.parts}
    references = References(list(successor))
    staying = {old: [user for user in references.dependants(old) if user not in successor] for old in successor}
    # Only the prop's own children may point at its parts.
    for user in {user for each in swaps for part in each.parts[1:] for user in staying[part]}:
        for target, point_at in rna.pointers_of(user):
            if target in successor:
                undo.callback(point_at, target)
                point_at(successor[target])
    wanted = [each.old for each in swaps if staying[each.old]]
    for old, homes in collections_of(wanted, with_simulations=True).items():
        undo.callback(_take_back, old, successor[old], homes)
        for home in homes:  # Or the remap would put the successor into them a second time.
            home.objects.unlink(old)
        old.user_remap(successor[old])
    users: set[ID] = {user for each in staying.values() for user in each}
    return sorted(users, key=lambda user: user.name)


def _take_back(old: Object, new: Object, homes: list[Collection]) -> None:
    for home in new.users_collection:
        home.objects.unlink(new)
    new.user_remap(old)
    for home in homes:
        if old not in home.objects.values():
            home.objects.link(old)
