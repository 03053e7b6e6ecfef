"""A level file that is open in Blender, and the ways in which a result leaves it."""

import json
import math
import tempfile
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ..blender import current
from ..blender.table import Table
from ..core.arrays import Array, length
from ..core.tolerances import GroundSnapError
from . import disk
from .blend import Blend, saved_by
from .export import export
from .fbx import Fbx
from .gltf import Gltf
from .obj import Obj
from .source import Source

KINDS: tuple[type[Source], ...] = (Blend, Gltf, Fbx, Obj)
FORMATS = {suffix: kind for kind in KINDS for suffix in kind.suffixes}
FRAME_SLACK = 1e-3  # Times in seconds come back a hair off their frames.


def _format_of(path: Path) -> type[Source]:
    if path.suffix.lower() not in FORMATS:
        raise GroundSnapError(f"'{path}' is not in a known format. Use {', '.join(FORMATS)}")
    return FORMATS[path.suffix.lower()]


class Level:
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
            bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
            with tempfile.TemporaryDirectory() as scratch:
                self._source.read(Path(scratch))
        self.path, self.notes = self._source.path, self._source.notes
        if not current.scene().objects:
            raise GroundSnapError(f"'{self.path}' holds no objects")
        if not isinstance(self._source, Blend) and bpy.data.actions:
            ranges = np.array([action.frame_range[:] for action in bpy.data.actions])
            current.scene().frame_end = math.ceil(ranges.max() - FRAME_SLACK)
            current.scene().frame_start = math.floor(ranges.min() + FRAME_SLACK)
        self._before = self._poses()
        self.output: Path | None = None
        self.immovable: dict[Object, str] = {}
        self._patched = False

    def _poses(self) -> tuple[Array, Array, Array]:
        """The session ids (n,) of the scene's objects, and their world and basis matrices (n, 4, 4)."""
        current.update()
        table = Table(objects := list(current.scene().objects))
        return np.array([obj.session_uid for obj in objects]), table.matrices(), table.matrices("matrix_basis")

    def plan_output(self, output: Path | None, in_place: bool, only_moves: bool) -> None:
        """Check where the result goes before any work is done, and lock what that file could not take."""
        source = self._source
        if output is not None:
            _format_of(output)
            disk.require_writable(output, [self.path])
        if in_place and isinstance(source, Blend) and saved_by()[0] < bpy.app.version[0]:
            raise GroundSnapError(
                f"'{self.path}' is from Blender {saved_by()[0]}, which may not open it once {bpy.app.version_string} "
                "has overwritten it. Use --output, or the bpy module of your own Blender version"
            )
        self.output = self.path if in_place else output
        same = self.output is not None and self.output.suffix.lower() == self.path.suffix.lower()
        self._patched = same and (only_moves or isinstance(source, Blend))
        if self._patched:
            self.immovable = source.immovable
            obj: Any
            for obj in source.immovable:
                obj.lock_location = (True,) * 3
            for obj in source.unturnable:
                obj.lock_rotation = (True,) * 3

    def moves(self) -> dict[Object, tuple[Array, Array]]:
        """World matrices (4, 4), before and after, of the objects whose own channels have changed."""
        (old_ids, before, old), (ids, after, new) = self._before, self._poses()
        _, first, second = np.intersect1d(old_ids, ids, return_indices=True)  # A row may have gained or lost copies.
        changed, objects = ((old[first] != new[second]) & ~np.isnan(old[first])).any((1, 2)), current.scene().objects[:]
        return {objects[now]: (before[was], after[now]) for now, was in sorted(zip(second[changed], first[changed]))}

    def write(self) -> list[str]:
        """Write the planned output, if any. Returns notes on what it loses."""
        source, axes = self._source, self._source.to_blender
        if self.output is None:
            return []
        notes = []
        if isinstance(source, Blend) and self.output.suffix.lower() == ".blend" and saved_by() < bpy.app.version[:2]:
            notes.append(f"The output is a Blender {bpy.app.version_string} file, which is newer than the input")
        if not self._patched:
            lost = [f"Read through Blender's importer, which drops {source.lost_on_import}"] * bool(
                source.lost_on_import
            )
            return notes + lost + export(self.output)
        moves = {
            obj: np.linalg.solve(axes, new @ np.linalg.inv(old) @ axes) for obj, (old, new) in self.moves().items()
        }
        source.write_moves(moves, self.output)
        return notes + [
            f"'{obj.name}' was not turned: it {source.unturnable[obj]}" for obj in moves if obj in source.unturnable
        ]

    def write_moves(self, path: Path) -> None:
        """The moves as JSON, in the axes and unit of the level's own file."""
        source, units = self._source, current.scene().unit_settings
        axes = source.to_blender[:3, :3]
        up = int(np.abs(axes[2]).argmax())
        content: dict[str, Any] = {
            "file": str(self.path),
            "axes": {"up": "-" * bool(axes[2, up] < 0) + "XYZ"[up], "handedness": "right"},
            "metres_per_unit": float(length(axes[2])) * (1 if units.system == "NONE" else units.scale_length),
            "moves": [
                {
                    "object": obj.name,
                    **source.identity(obj),
                    "before": source.file_matrix(old).tolist(),
                    "after": source.file_matrix(new).tolist(),
                }
                for obj, (old, new) in self.moves().items()
            ],
        }
        disk.write(path, json.dumps(content, indent=1).encode())
