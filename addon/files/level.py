"""A level file that is open in Blender, and the ways in which a result leaves it."""

import json
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ..blender import current
from ..blender.table import Table
from ..core.arrays import Array, length
from ..core.tolerances import GroundSnapError
from . import clips, disk
from .blend import Blend, saved_by
from .export import export
from .fbx import Fbx
from .gltf import Gltf
from .obj import Obj
from .source import ANIMATED, Source

KINDS: tuple[type[Source], ...] = (Blend, Gltf, Fbx, Obj)
FORMATS = {suffix: kind for kind in KINDS for suffix in kind.suffixes}
ON_EDGE_RATIO = 2  # A level that shows this many times more surface from the front than otherwise stands on edge.


def _format_of(path: Path) -> type[Source]:
    if path.suffix.lower() not in FORMATS:
        raise GroundSnapError(f"'{path}' is not in a known format. Use {', '.join(FORMATS)}")
    return FORMATS[path.suffix.lower()]


class LevelFile:
    def __init__(self, path: Path | None, up: str | None = None) -> None:
        """Open a file, or with None take the one that Blender has open."""
        self._source: Source
        if path is None:
            if not bpy.data.filepath:
                raise GroundSnapError("No file is open. Name one to read, after the command")
            self._source = Blend(Path(bpy.data.filepath), up)
            self._source.adopt()
        else:
            if not path.is_file():
                raise GroundSnapError(f"'{path}' {'is a folder, not a file' if path.is_dir() else 'does not exist'}")
            self._source = _format_of(path)(path, up)
            self._source.require_content(path)
            bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
            with tempfile.TemporaryDirectory() as scratch:
                self._source.read(Path(scratch))
        self.path, self.notes, self.clips = self._source.path, self._source.notes, self._source.clips
        if not current.scene().objects:
            raise GroundSnapError(f"'{self.path}' holds no objects")
        if not isinstance(self._source, Blend):
            clips.cover(list(bpy.data.actions))
        self._before = self._poses()
        self.hint = ""  # What to try if the result makes no sense.
        if up is None and self._source.to_blender[2, 1] > 0 and _stands_on_edge():
            self.hint = "The level stands on its edge, as if Z were up in this file. If so, add --up z"
            self.notes.append(self.hint)
        self.output: Path | None = None
        self.immovable: dict[Object, str] = {}
        self._unturnable: set[Object] = set()
        self._patched = False

    def _poses(self) -> tuple[Array, Array, Array]:
        """The session ids (n,) of the scene's objects, and their world and basis matrices (n, 4, 4)."""
        current.update()
        table = Table(objects := list(current.scene().objects))
        return np.array([obj.session_uid for obj in objects]), table.matrices(), table.matrices("matrix_basis")

    def plan_output(self, output: Path | None, in_place: bool, only_moves: bool) -> None:
        """Check where the result goes before any work is done, and find the moves that it could not hold.

        With no output, the plan is that of --in-place, so that a dry run tells what a real one would do.
        """
        source = self._source
        if in_place:
            disk.require_writable(self.path, [])
            if self.hint:
                raise GroundSnapError(f"'{self.path}' was not overwritten. {self.hint}, and if not, --up y")
        elif output is not None:
            _format_of(output)
            disk.require_writable(output, [self.path])
        if in_place and isinstance(source, Blend) and saved_by()[0] < bpy.app.version[0]:
            raise GroundSnapError(
                f"'{self.path}' is from Blender {saved_by()[0]}, which may not open it once {bpy.app.version_string} "
                "has overwritten it. Use --output, or the bpy module of your own Blender version"
            )
        self.output = self.path if in_place else output
        same_format = (self.output or self.path).suffix.lower() == self.path.suffix.lower()
        self._patched = same_format and (only_moves or isinstance(source, Blend))
        if self._patched:
            self.immovable |= source.immovable
            self._unturnable.update(source.unturnable)
        if only_moves:
            self.immovable |= dict.fromkeys(source.animated, ANIMATED)
            self._unturnable.update(source.spinning)

    @contextmanager
    def editing(self) -> Iterator[None]:
        """Meanwhile, what the output could not hold is locked, and the file's Auto Keying is off."""
        with ExitStack() as undo:
            set_until(undo, current.scene().tool_settings, "use_keyframe_insert_auto", False)
            for obj in self.immovable:
                set_until(undo, obj, "lock_location", (True, True, True))
            for obj in self._unturnable:
                set_until(undo, obj, "lock_rotation", (True, True, True))
            yield

    def moves(self) -> dict[Object, tuple[Array, Array]]:
        """World matrices (4, 4), before and after, of the objects whose own channels have changed."""
        (old_ids, before, old), (ids, after, new) = self._before, self._poses()
        _, first, second = np.intersect1d(old_ids, ids, return_indices=True)  # A row may have gained or lost copies.
        changed, objects = ((old[first] != new[second]) & ~np.isnan(old[first])).any((1, 2)), current.scene().objects[:]
        return {objects[now]: (before[was], after[now]) for now, was in sorted(zip(second[changed], first[changed]))}

    def write(self) -> list[str]:
        """Write the planned output, if any. Returns notes on what it loses."""
        return self._write_patched() if self._patched else self._write_converted()

    def _write_patched(self) -> list[str]:
        source = self._source
        moves = {obj: self._change(old, new) for obj, (old, new) in self.moves().items()}
        notes = [
            f"'{obj.name}' was not turned: it {source.unturnable[obj]}" for obj in moves if obj in source.unturnable
        ]
        if self.output is not None:
            if isinstance(source, Blend) and saved_by() < bpy.app.version[:2]:
                notes.append(f"The output is a Blender {bpy.app.version_string} file, which is newer than the input")
            source.write_moves(moves, self.output)
        return notes

    def _write_converted(self) -> list[str]:
        source = self._source
        if self.output is None:
            return []
        notes = []
        if source.lost_on_import:
            notes.append(f"Read through Blender's importer, which drops {source.lost_on_import}")
        return notes + source.conversion_notes + export(self.output)

    def _change(self, old: Array, new: Array) -> Array:
        """The matrix (4, 4), in the file's axes, of a move between two of Blender's world matrices."""
        axes = self._source.to_blender
        return np.linalg.solve(axes, new @ np.linalg.inv(old) @ axes)

    def write_moves(self, path: Path) -> None:
        """The moves as JSON, in the axes and unit of the level's own file."""
        source, units = self._source, current.scene().unit_settings
        upward = source.to_blender[2, :3]
        axis = int(np.abs(upward).argmax())
        moves = []
        for obj, (old, new) in self.moves().items():
            before = source.file_matrix(obj, old)
            after = self._change(old, new) @ before
            moves.append(
                {"object": obj.name, **source.identity(obj), "before": before.tolist(), "after": after.tolist()}
            )
        content = {
            "file": str(self.path),
            "axes": {"up": ("-" if upward[axis] < 0 else "") + "XYZ"[axis], "handedness": "right"},
            "metres_per_unit": float(length(upward)) * (1 if units.system == "NONE" else units.scale_length),
            "moves": moves,
        }
        disk.write(path, json.dumps(content, indent=1).encode())


def set_until(undo: ExitStack, owner: Any, name: str, value: Any) -> None:
    """Set one of Blender's properties until the stack is closed."""
    old = getattr(owner, name)
    undo.callback(setattr, owner, name, tuple(old) if isinstance(value, tuple) else old)
    setattr(owner, name, value)


def _stands_on_edge() -> bool:
    """Whether the ground faces the front, as it does when a Z-up file is read as Y-up."""
    objects = current.scene().objects
    corners = np.empty((len(objects), 8, 3), np.float32)
    objects.foreach_get("bound_box", corners.ravel())
    turned = corners @ Table(list(objects)).matrices()[:, :3, :3].swapaxes(1, 2)
    width, depth, height = np.ptp(turned, axis=1).T
    return bool(width @ height > ON_EDGE_RATIO * max(width @ depth, depth @ height))
