"""Our own modifiers. One that the user has disabled, or whose nodes they have edited, is theirs and is left alone."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import bpy
from bpy.types import Object

from .. import storage
from ..report import some_names
from ..store import ownership

PADS = "Ground Snap Pads"
SEATS = "Ground Snap Instances"
FORMAT_2_SIZES = {PADS: (18, 20), SEATS: (35, 48)}  # Nodes and links. These groups have no stamps.


def own(obj: Object, name: str) -> Any:
    """The object's last modifier of this kind that is still ours, or None."""
    return next(filter(_is_ours, reversed(_tagged(obj, name))), None)


def notes_on(objects: Iterable[Object], name: str) -> list[str]:
    """Names the objects with a modifier of this kind that is no longer ours."""
    found = [obj for obj in objects if not all(map(_is_ours, _tagged(obj, name)))]
    return [f"The modifier '{name}' of {some_names(found)} was disabled or edited, so kept as yours"] if found else []


def release(objects: list[Object], name: str) -> list[str]:
    """Make those modifiers the user's for good. Returns the notes."""
    notes = notes_on(objects, name)
    for obj in objects:
        groups = [modifier.node_group for modifier in _tagged(obj, name) if not _is_ours(modifier)]
        # A group that is only disabled here may still be at work on a duplicate.
        ownership.release([group for group in groups if group.users == 1])
    return notes


def after(obj: Object, modifier: Any) -> list[Any]:
    """The enabled modifiers further down the stack."""
    stack: list[Any] = list(obj.modifiers)
    return [each for each in stack[stack.index(modifier) + 1 :] if each.show_viewport]


def add(obj: Object, name: str, group: Any) -> Any:
    """A modifier at the end of the stack. The user's active one stays active."""
    active = obj.modifiers.active
    made: Any = obj.modifiers.new(name, "NODES")
    made.node_group, made.show_expanded = group, False
    if active is not None:
        obj.modifiers.active = active
    return made


def install(obj: Object, name: str, group: Any, modifier: Any) -> None:
    """Put a new node group into a modifier of ours, or with None into a new one. Do it within `restored_on_error`."""
    group[storage.MODIFIER] = name
    ownership.claim_data(group)
    if modifier is None:
        add(obj, name, group)
    else:
        modifier.node_group = group


def object_sockets(group: Any) -> list[Any]:
    """Where it names its helpers, in the order that they were added."""
    nodes = sorted((node for node in group.nodes if node.type == "OBJECT_INFO"), key=lambda node: node.name)
    return [node.inputs["Object"] for node in nodes]


@contextmanager
def restored_on_error(objects: Iterable[Object]) -> Iterator[None]:
    """If the block does not finish, our modifiers are as before. Either way, the groups that it left unused go."""
    objects = list(objects)
    before = {obj: {each.name: each.node_group for each in _tagged(obj)} for obj in objects if obj.modifiers}
    old_groups = set(bpy.data.node_groups)
    old_helpers = {block for block in (*bpy.data.objects, *bpy.data.meshes) if not block.users}
    held = {group for groups in before.values() for group in groups.values() if not group.use_fake_user}
    try:
        for group in held:  # A block within this one must not delete them.
            group.use_fake_user = True
        yield
    except BaseException:
        for obj in objects:
            _restore(obj, before.get(obj, {}), old_groups)
        raise
    finally:
        for group in held:
            group.use_fake_user = False
        _discard([*held, *(group for group in bpy.data.node_groups if group not in old_groups)], old_helpers)


def _restore(obj: Object, groups: dict[str, Any], old_groups: set[Any]) -> None:
    stack: list[Any] = list(obj.modifiers)
    for modifier in stack:
        if modifier.name in groups:
            modifier.node_group = groups[modifier.name]
        elif modifier.type == "NODES" and _is_named_as_ours(modifier) and modifier.node_group not in old_groups:
            obj.modifiers.remove(modifier)


def _discard(groups: list[Any], old_helpers: set[Any]) -> None:
    """Delete those that nothing uses, and then the helpers that this leaves unused."""
    unused = [group for group in groups if not group.users and _is_named_as_ours(group)]
    if unused:
        bpy.data.batch_remove(unused)
    for blocks in (bpy.data.objects, bpy.data.meshes):
        unused = [block for block in blocks if not block.users and block not in old_helpers]
        if helpers := list(filter(_is_named_as_ours, unused)):
            bpy.data.batch_remove(helpers)


def _is_named_as_ours(block: Any) -> bool:
    return ownership.unnumbered(block) in (PADS, SEATS)


def _tagged(obj: Object, name: str | None = None) -> list[Any]:
    stack: list[Any] = list(obj.modifiers)
    tags = [(each, each.node_group.get(storage.MODIFIER)) for each in stack if getattr(each, "node_group", None)]
    return [each for each, tag in tags if tag in ((name,) if name else (PADS, SEATS))]


def _is_ours(modifier: Any) -> bool:
    group = modifier.node_group
    if not modifier.show_viewport or not _is_named_as_ours(group):
        return False
    if storage.has(group, storage.MADE):
        return ownership.is_alike(group)  # Appending an object to another file may number its group anew.
    helpers = [socket.default_value for socket in object_sockets(group)]
    is_whole = (len(group.nodes), len(group.links)) == FORMAT_2_SIZES[group[storage.MODIFIER]]
    return is_whole and all(helper and _is_named_as_ours(helper) for helper in helpers)
