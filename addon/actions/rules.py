"""Pinning placement options on props, and the flags that objects carry."""

from collections.abc import Iterable
from dataclasses import asdict, replace
from typing import Any

from bpy.types import ID, Collection, Object

from ..blender import current, storage
from ..blender.scene.family import Family, as_objects
from ..blender.scene.roles import is_collision_model
from ..blender.scene.terrain import Source, find_terrain, name_of
from ..blender.store.anchors import store_anchors
from ..blender.table import Table
from ..blender.units import metres
from ..core.place.options import Options, options_from
from ..core.things.engines import engine_name
from ..core.things.kinds import PRESETS
from ..core.tolerances import GroundSnapError


def set_rule(
    holders: Iterable[Object | Collection],
    terrain: Source | str | None = None,
    preset: str | None = None,
    **options: Any,
) -> int:
    """Pin options, over those of a preset, on props or on collections for their instances. Returns how many."""
    if preset is not None and preset not in PRESETS:
        raise GroundSnapError(f"preset is {preset!r}, but must be one of {', '.join(PRESETS)}")
    return pin(holders, terrain, options_from(asdict(preset_options(preset or "PROP")) | options))


def preset_options(name: str) -> Options:
    return replace(PRESETS[name].options, offset=metres(PRESETS[name].options.offset))


def pin(holders: Iterable[Object | Collection], terrain: Source | str | None, options: Options) -> int:
    objects, collections = _sorted_out(holders)
    objects = Family().roots(objects)
    text = storage.Settings(options, name_of(find_terrain(terrain)) if terrain else None).text
    for holder in [*objects, *collections]:
        storage.require_editable(holder)
    if options.together and objects:
        current.update()
        store_anchors(objects, Table(objects).matrices())
    for holder in [*objects, *collections]:
        storage.store(holder, storage.RULE, text)
    return len(objects) + len(collections)


def clear_rule(holders: Iterable[Object | Collection]) -> int:
    """Remove the rules of props or collections. Returns how many had one."""
    objects, collections = _sorted_out(holders)
    return set_flag(
        [holder for holder in [*objects, *collections] if storage.has(holder, storage.RULE)], storage.RULE, False
    )


def set_kind(objects: Iterable[Object], kind: str | None) -> int:
    """Tell Auto the kind of some props and of all their copies in the scene, or with None let it guess again."""
    family = Family()

    def model(obj: Object) -> frozenset[Any]:
        return frozenset(each.data or each.instance_collection for each in family.with_descendants([obj]))

    chosen = family.roots(as_objects(objects))
    for obj in chosen:
        storage.require_editable(obj)
    models = {(obj.type, model(obj)) for obj in chosen if model(obj) != {None}}
    copies = {
        *chosen,
        *(obj for obj in current.scene().objects if (obj.type, model(obj)) in models and obj.is_editable),
    }
    for obj in copies:
        storage.store(obj, storage.KIND, kind)
    return len(copies)


def set_thing(objects: Iterable[Object], thing: str | None) -> int:
    """Say what some objects are, or with None let the add-on decide again."""
    chosen = as_objects(objects)
    for obj in chosen:
        storage.require_editable(obj)
    storage.store_each(storage.THING, ((obj, thing) for obj in chosen))
    return len(chosen)


def set_flag(holders: Iterable[ID], key: str, value: bool) -> int:
    holders = list(holders)
    for holder in holders:
        storage.require_editable(holder)
    for holder in holders:
        storage.store(holder, key, value or None)
    return len(holders)


def offered_collision_models(props: list[Object]) -> list[Object]:
    """The props' children that are named as collision models, or marked as such."""
    children = props[0].children if len(props) == 1 else Family().with_descendants(props)[len(props) :]
    return [child for child in children if engine_name(child.name).is_hull or is_collision_model(child)]


def instanced_collections(objects: Iterable[Object]) -> list[Collection]:
    found = list(dict.fromkeys(obj.instance_collection for obj in objects if obj.instance_collection))
    if not found:
        raise GroundSnapError("None of the selected objects is an instance of a collection")
    return found


def _sorted_out(holders: Any) -> tuple[list[Object], list[Collection]]:
    listed = list(holders) if isinstance(holders, Iterable) and not isinstance(holders, str) else [holders]
    collections = [holder for holder in listed if isinstance(holder, Collection)]
    return as_objects([holder for holder in listed if not isinstance(holder, Collection)]), collections
