"""Reading and writing level files through Blender's own importers and exporters."""

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import bpy

from ..geometry.tolerances import GroundSnapError
from ..scene import current

_ops: Any = bpy.ops
READERS: dict[str, Callable[[str], Any]] = {
    ".blend": lambda path: _ops.wm.open_mainfile(filepath=path, load_ui=False, use_scripts=False),
    ".glb": lambda path: _ops.import_scene.gltf(filepath=path, disable_bone_shape=True),
    ".gltf": lambda path: _ops.import_scene.gltf(filepath=path, disable_bone_shape=True),
    ".fbx": lambda path: _ops.import_scene.fbx(filepath=path),
    ".obj": lambda path: _ops.wm.obj_import(filepath=path),
}
WRITERS: dict[str, Callable[[str], Any]] = {
    ".glb": lambda path: _write_gltf(path, "GLB"),
    ".gltf": lambda path: _write_gltf(path, "GLTF_SEPARATE"),
    ".fbx": lambda path: _ops.export_scene.fbx(filepath=path, use_custom_props=True, add_leaf_bones=False),
    ".obj": lambda path: _ops.wm.obj_export(filepath=path),
}


def _write_gltf(path: str, layout: str) -> Any:
    # Props were placed with their modifiers. An imported file has none, and applying would lose its shape keys.
    return _ops.export_scene.gltf(
        filepath=path,
        export_format=layout,
        export_extras=True,
        export_cameras=True,
        export_lights=True,
        export_apply=bool(bpy.data.filepath),
    )


def _require_format(path: Path) -> None:
    if path.suffix.lower() not in READERS:
        raise GroundSnapError(f"'{path}' is not in a known format. Use {', '.join(READERS)}")


def _attempt(what: str, call: Callable[[str], Any], path: Path, hint: str = "") -> None:
    try:
        if "FINISHED" not in call(str(path.absolute())):
            raise RuntimeError("Blender gave up")
    except RuntimeError as cause:
        lines = [line for line in str(cause).splitlines() if line.strip() and not line.startswith("Location:")]
        raise GroundSnapError(f"{what}: {lines[-1].removeprefix('Error: ').rstrip('.')}{hint}") from None


def load(path: Path | None) -> Path:
    """Open a file, or with None keep the one that Blender has open. Returns its path."""
    if path is None:
        if not bpy.data.filepath:
            raise GroundSnapError("No file is open. Name one to read, after the command")
        path = Path(bpy.data.filepath)
    else:
        if not path.is_file():
            raise GroundSnapError(f"'{path}' {'is a folder, not a file' if path.is_dir() else 'does not exist'}")
        _require_format(path)
        bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
        hint = f". It may be cut off, damaged, or too new for Blender {bpy.app.version_string}"
        _attempt(f"'{path}' cannot be read", READERS[path.suffix.lower()], path, hint)
    if bpy.data.filepath and _saved_by() > bpy.app.version[:2]:
        saved = ".".join(map(str, _saved_by()))
        raise GroundSnapError(f"'{path}' was saved by Blender {saved}, and is too new for {bpy.app.version_string}")
    for library in bpy.data.libraries:
        if not Path(bpy.path.abspath(library.filepath, library=library.library)).is_file() and not library.packed_file:
            raise GroundSnapError(f"'{path}' links to '{library.filepath}', which does not exist")
    if not current.scene().objects:
        raise GroundSnapError(f"'{path}' holds no objects")
    if bpy.context.mode != "OBJECT":  # It was saved in the middle of sculpting or editing.
        bpy.ops.object.mode_set(mode="OBJECT")
    return path


def require_writable(path: Path, inputs: list[Path]) -> None:
    if not path.absolute().parent.is_dir():
        raise GroundSnapError(f"'{path}' cannot be written: its folder does not exist")
    if path.is_dir():
        raise GroundSnapError(f"'{path}' cannot be written: it is a folder")
    if any(path.exists() and each.exists() and path.samefile(each) for each in inputs):
        raise GroundSnapError(f"'{path}' is the input. To overwrite a level, use --in-place")


def destination(source: Path, output: Path | None, in_place: bool) -> Path | None:
    """Where the result goes, checked before any work is done."""
    if output is not None:
        _require_format(output)
        require_writable(output, [source])
    if in_place and bpy.data.filepath and _saved_by()[0] < bpy.app.version[0]:
        raise GroundSnapError(
            f"'{source}' is from Blender {_saved_by()[0]}, which may not open it once {bpy.app.version_string} has "
            "overwritten it. Use --output, or the bpy module of your own Blender version"
        )
    return source if in_place else output


def losses(path: Path | None) -> list[str]:
    """Notes on what writing the open level to this path changes."""
    suffix, units = path.suffix.lower() if path else "", current.scene().unit_settings
    notes = []
    if suffix == ".blend" and bpy.data.filepath and _saved_by() < bpy.app.version[:2]:
        notes.append(f"The output is a Blender {bpy.app.version_string} file, which is newer than the input")
    if suffix in (".glb", ".gltf", ".obj") and units.system != "NONE" and units.scale_length != 1:
        notes.append(f"The scene's unit is {units.scale_length:.6g} m, but {suffix} takes every unit for a metre")
    if suffix == ".obj":
        notes.append(".obj holds no hierarchy, rules or animation")
    return notes


def _saved_by() -> tuple[int, int]:
    version: Any = bpy.data.version
    return version[0], version[1]


@contextmanager
def whole(path: Path) -> Iterator[Path]:
    """A scratch path. It and any files written beside it move into place only if all goes well."""
    with tempfile.TemporaryDirectory(dir=path.absolute().parent, prefix=".groundsnap-") as folder:
        scratch = Path(folder, path.stem + path.suffix.lower())
        yield scratch
        for companion in set(Path(folder).iterdir()) - {scratch}:
            os.replace(companion, path.with_name(companion.name))
        os.replace(scratch, path)


def save(path: Path) -> None:
    what = f"'{path}' cannot be written"
    if path.suffix.lower() == ".blend":  # Blender itself writes a scratch file first, and remaps relative paths.
        _attempt(what, lambda name: _ops.wm.save_as_mainfile(filepath=name, copy=True), path)
    else:
        # A command inside Blender starts with no window in its context, which the exporters need.
        context: Any = bpy.context
        with whole(path) as scratch, context.temp_override(window=context.window_manager.windows[0]):
            _attempt(what, WRITERS[path.suffix.lower()], scratch)
