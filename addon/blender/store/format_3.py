"""Stamps of format 3. Their digests cover only a list of settings, so the others are compared with the model's."""

from functools import lru_cache
from operator import attrgetter
from typing import Any

from bpy.types import Object

from ...core.things.names import unnumbered
from .. import storage
from ..scene.family import Family
from ..scene.fcurves import active_curves
from ..storage import Stamp
from . import fingerprint
from .rna import Path
from .settings import settings_of

LISTED = (
    *("display_type", "empty_display_size", "empty_display_type", "hide_render", "hide_select", "instance_type"),
    *("is_holdout", "is_shadow_catcher", "parent_bone", "pass_index", "show_name", "visible_camera"),
    *("visible_diffuse", "visible_glossy", "visible_shadow", "visible_transmission", "visible_volume_scatter"),
)
COVERED = {*LISTED, "asset", "color", "instance_collection", "keys", "lock_location", "lock_rotation", "lock_scale"}
COVERED |= {"materials", "parent"}
# Each way of making an object sets these differently, so without its model they would keep any copy.
INCIDENTAL = {"empty_image_offset", "matrix_parent_inverse", "rotation_mode"}
STACKS = "modifiers", "constraints"


def is_as_stamped(obj: Object, stamp: Stamp, family: Family) -> bool:
    if stamp.digest != _digest(obj, stamp.known):
        return False
    unlisted = _unlisted(obj)
    if storage.has(obj, storage.MARKER):
        return unlisted <= {(("show_in_front",), "True")}
    if not unlisted:
        return True
    # With its model gone, another copy can show that a setting was the model's.
    others = [each for each in _by_model(family)[_model_of(obj)] if each != obj]
    witnesses = [each for each in others if not storage.has(each, storage.MADE)] or others
    return any(unlisted <= _unlisted(each) for each in witnesses)


def _digest(obj: Any, known: str) -> str:
    content = [
        fingerprint.build_of(obj, known),
        fingerprint.properties_in(obj),
        [fingerprint.top_settings(each, known) for each in obj.constraints],
        _animation(obj.animation_data),
        attrgetter(*LISTED)(obj),
        obj.color[:],
        obj.lock_location[:] + obj.lock_rotation[:] + obj.lock_scale[:],
        [each is None for each in (obj.parent, obj.rigid_body, obj.asset_data)],
    ]
    return fingerprint.digest(content)


def _animation(data: Any) -> list[Any]:
    if data is None or not (data.action or data.drivers or data.nla_tracks):
        return []
    return [[fingerprint.of_keys(curve) for curve in active_curves(data)], len(data.drivers), len(data.nla_tracks)]


def _unlisted(obj: Object) -> set[tuple[Path, str]]:
    """The settings that the digest does not cover."""
    custom = {("properties", key, repr(value)) for key, value in fingerprint.properties_in(obj)}
    found = set()
    for path, value in settings_of(obj).items():
        if path[0] in STACKS and path[2:] == ("sockets",):
            found |= {((*path, name), attribute) for name, _, _, attribute in value if attribute}
            continue
        is_listed = path in custom or path[0] in COVERED or (path[0] in STACKS and len(path) <= 3)
        if not is_listed and path[0] not in INCIDENTAL:
            found.add((path, repr(value)))
    return found


def _model_of(obj: Object) -> Any:
    """What a copy has in common with its model."""
    return obj.data or obj.instance_collection or unnumbered(obj.name)


@lru_cache(maxsize=1)
def _by_model(family: Family) -> dict[Any, list[Object]]:
    found: dict[Any, list[Object]] = {}
    for obj in family.objects:
        found.setdefault(_model_of(obj), []).append(obj)
    return found
