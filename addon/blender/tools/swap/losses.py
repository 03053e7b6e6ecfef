"""The work that goes with a prop that is swapped out, since its successor has its model's instead."""

from typing import Any

from bpy.types import Object

from ...report import some_names
from ...store.rna import Path
from ...store.settings import settings_of

# Settings that start so are handed over, are what a swap is meant to change, or only come with others.
NO_LOSS = (
    *("parent", "matrix_parent_inverse", "properties"),
    *("type", "instance_", "empty_", "delta_", "rotation_mode"),
    *("held", "use_fake_user"),
)
# Where Blender's own label would not do.
LABELS = {
    "animation_data": "animation",
    "keys": "animation",
    "asset": "asset mark",
    "asset_data": "asset mark",
    "field": "force field",
    "materials": "per-object materials",
    "rigid_body": "rigid body",
}


def notes_on_losses(successor: dict[Object, Object]) -> list[str]:
    """One for each set of things that old props have and their successors lack."""
    by_loss: dict[str, list[Object]] = {}
    for old, new in successor.items():
        if lost := _lost(old, new):
            by_loss.setdefault(", ".join(lost), []).append(old)
    return [f"The new props do not have this of {some_names(olds)}: {lost}" for lost, olds in by_loss.items()]


def _lost(old: Any, new: Object) -> list[str]:
    kept = settings_of(new)
    lost = {_label(old, path) for path, value in settings_of(old).items() if path not in kept or kept[path] != value}
    if old.data != new.data and getattr(old.data, "shape_keys", None):
        lost.add("shape keys")
    return sorted(filter(None, lost))


def _label(obj: Any, path: Path) -> str | None:
    name = str(path[0])
    if name.startswith(NO_LOSS):
        return None
    return LABELS.get(name) or obj.bl_rna.properties[name].name.lower()
