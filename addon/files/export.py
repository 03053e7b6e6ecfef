"""Writing the scene through Blender's exporters, which rebuild the file and so lose things."""

import shutil
from itertools import count
from pathlib import Path
from typing import Any

import bpy

from ..blender import current
from . import blend, disk
from .source import OPS, attempt

LOST = {
    ".gltf": "modifiers are applied, animation is resampled, and constraints and procedural materials are lost",
    ".fbx": "modifiers are applied, animation is resampled into one take, and most material settings are lost",
    ".obj": "it holds no hierarchy, rules or animation",
}
LOST[".glb"] = LOST[".gltf"]


def export(path: Path) -> list[str]:
    """Write the scene in the format of the path's extension. Returns notes on what that changes."""
    suffix, units = path.suffix.lower(), current.scene().unit_settings
    if suffix == ".blend":
        blend.save(path)
        return []
    notes = [f"Blender's exporter wrote the {suffix}: {LOST[suffix]}"]
    if suffix != ".fbx" and units.system != "NONE" and units.scale_length != 1:
        notes.append(f"The scene's unit is {units.scale_length:.6g} m, but {suffix} takes every unit for a metre")
    home = path.resolve().parent
    # The files beside it are named after it, or after a variant of its name if that would overwrite any.
    stems = (path.stem + f"-{number}" * (number > 1) for number in count(1))
    stem = next(each for each in stems if not any((home / f"{each}{end}").exists() for end in _BESIDE.get(suffix, ())))
    folder = disk.beside(home / "export")
    try:
        with disk.whole(path) as scratch:
            folder.mkdir()
            _run_exporter(f"'{path}' cannot be written", folder / f"{stem}{suffix}")
            (folder / f"{stem}{suffix}").rename(scratch)
        for companion in sorted(folder.iterdir()):
            notes.append(f"'{companion.rename(home / companion.name).name}' was written beside it")
    finally:
        shutil.rmtree(folder, ignore_errors=True)
    return notes


_BESIDE = {".gltf": (".bin", "_textures"), ".obj": (".mtl",)}


def _run_exporter(what: str, path: Path) -> None:
    operator, settings = OPS.wm.obj_export, dict[str, Any]()
    if path.suffix == ".fbx":
        # By default every action is played on every object, as a take of its own.
        takes = {"bake_anim_use_all_actions": False, "bake_anim_use_nla_strips": False, "bake_anim_simplify_factor": 0}
        operator, settings = OPS.export_scene.fbx, {"use_custom_props": True, "add_leaf_bones": False, **takes}
    elif path.suffix != ".obj":
        operator = OPS.export_scene.gltf
        settings = dict.fromkeys(["export_extras", "export_cameras", "export_lights", "export_gn_mesh"], True)
        # Props were placed with their modifiers. An imported file has none, and applying would lose its shape keys.
        settings["export_apply"] = bool(bpy.data.filepath)
        settings["export_format"] = "GLB" if path.suffix == ".glb" else "GLTF_SEPARATE"
        settings["export_texture_dir"] = f"{path.stem}_textures" * bool(bpy.data.images and path.suffix == ".gltf")
    # A command inside Blender starts with no window in its context, which the exporters need.
    context: Any = bpy.context
    with context.temp_override(window=context.window_manager.windows[0]):
        attempt(what, operator, path, **settings)
