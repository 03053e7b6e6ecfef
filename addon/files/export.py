"""Writing the scene through Blender's exporters, which rebuild the file and so lose things."""

import shutil
from pathlib import Path
from typing import Any

import bpy

from ..blender import current
from ..blender.report import some_names
from . import blend, clips, disk, textures
from .source import OPS, attempt

LOST = {
    ".gltf": "modifiers are applied, animation is resampled, and constraints and procedural materials are lost",
    ".fbx": "modifiers are applied, animation is resampled into one take, and most material settings are lost",
    ".obj": "it holds no hierarchy, rules or animation",
}
LOST[".glb"] = LOST[".gltf"]
TEXTURES = "_textures"
BESIDE = {".glb": (), ".gltf": (".bin", TEXTURES), ".fbx": (TEXTURES,), ".obj": (".mtl", TEXTURES)}  # Ends of names.


def export(path: Path) -> list[str]:
    """Write the scene in the format of the path's extension. Returns notes on what that changes."""
    suffix, units, home = path.suffix.lower(), current.scene().unit_settings, path.resolve().parent
    notes = []
    if suffix != ".blend":
        notes.append(f"Blender's exporter wrote the {suffix}: {LOST[suffix]}")
    if missing := [image for image in textures.used_images() if textures.is_missing(image)]:
        notes.append(f"The output lacks textures that have no file to be found: {some_names(missing)}")
    if suffix == ".blend":
        textures.refer_from(home)
        blend.save(path, remap=False)
        return notes
    if suffix != ".fbx" and units.system != "NONE" and units.scale_length != 1:
        notes.append(f"The scene's unit is {units.scale_length:.6g} m, but {suffix} takes every unit for a metre")
    stem = _free_stem(home, path.stem, BESIDE[suffix])
    folder = disk.beside(home / "export")
    try:
        with disk.whole(path) as scratch:
            folder.mkdir()
            _run_exporter(f"'{path}' cannot be written", folder / f"{stem}{suffix}")
            (folder / f"{stem}{suffix}").rename(scratch)
        for companion in sorted(folder.iterdir()):
            if companion.is_file() or any(companion.iterdir()):
                companion.rename(home / companion.name)
                notes.append(f"'{companion.name}' was written beside it")
    finally:
        shutil.rmtree(folder, ignore_errors=True)
    return notes


def _free_stem(folder: Path, stem: str, ends: tuple[str, ...]) -> str:
    """The files beside an output are named after it, or after a variant of its name if that would overwrite any."""
    return next(each for each in disk.variants(stem) if not any((folder / f"{each}{end}").exists() for end in ends))


def _run_exporter(what: str, path: Path) -> None:
    if path.suffix in (".obj", ".fbx"):
        textures.copy_into(path.with_name(path.stem + TEXTURES))
    if path.suffix == ".obj":
        operator, settings = OPS.wm.obj_export, {"path_mode": "RELATIVE"}
    elif path.suffix == ".fbx":
        operator, settings = OPS.export_scene.fbx, _fbx_settings()
    else:
        operator, settings = OPS.export_scene.gltf, _gltf_settings(path)
    # A command inside Blender starts with no window in its context, which the exporters need.
    context: Any = bpy.context
    with context.temp_override(window=context.window_manager.windows[0]):
        attempt(what, operator, path, **settings)


def _fbx_settings() -> dict[str, Any]:
    # By default every action is played on every object, as a take of its own.
    takes = {"bake_anim_use_all_actions": False, "bake_anim_use_nla_strips": False, "bake_anim_simplify_factor": 0}
    return {"use_custom_props": True, "add_leaf_bones": False, "path_mode": "RELATIVE", **takes}


def _gltf_settings(path: Path) -> dict[str, Any]:
    settings: dict[str, Any] = dict.fromkeys(
        ["export_extras", "export_cameras", "export_lights", "export_gn_mesh"], True
    )
    if path.suffix == ".glb":
        settings["export_format"] = "GLB"
    else:
        settings |= {"export_format": "GLTF_SEPARATE", "export_texture_dir": path.stem + TEXTURES}
    if bpy.data.filepath:
        # Props were placed with their modifiers. An imported file has none, and applying would lose its shape keys.
        settings["export_apply"] = True
    elif any(clips.strips_of(obj) for obj in current.scene().objects):
        # A clip is what its tracks hold, and not the actions that a bake has replaced there.
        settings["export_anim_single_armature"] = False
        if bpy.app.version >= (4, 4):
            settings["export_merge_animation"] = "NLA_TRACK"
    return settings
