""".blend files, which Blender itself reads and writes."""

from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ..core.tolerances import GroundSnapError
from . import disk
from .source import OPS, Moves, Source, attempt


class Blend(Source):
    suffixes = (".blend",)
    _mode = "OBJECT"

    def read(self, scratch: Path) -> None:
        self.run_importer(OPS.wm.open_mainfile, self.path, load_ui=True, use_scripts=False)
        self.adopt()

    def adopt(self) -> None:
        """Take the file that Blender has open."""
        self.to_blender = np.eye(4)
        if self.up == "Y":
            raise GroundSnapError(f"'{self.path}' is a .blend, in which Z is always up. Leave out --up")
        if saved_by() > bpy.app.version[:2]:
            saved = ".".join(map(str, saved_by()))
            raise GroundSnapError(
                f"'{self.path}' was saved by Blender {saved}, and is too new for {bpy.app.version_string}"
            )
        # Data that is packed in the file needs no library, so go by what is missing.
        for block in bpy.data.user_map() if bpy.data.libraries else ():
            if block.is_missing and block.library is not None:
                raise GroundSnapError(
                    f"'{self.path}' links to '{block.name}' in '{block.library.filepath}', which does not exist"
                )
        active = bpy.context.view_layer and bpy.context.view_layer.objects.active
        if active and active.mode != "OBJECT":  # It was saved in the middle of sculpting or editing.
            self._mode = active.mode
            OPS.object.mode_set(mode="OBJECT")

    def write_moves(self, moves: Moves, output: Path) -> None:
        if self._mode != "OBJECT":
            OPS.object.mode_set(mode=self._mode)
        save(output, remap=output.resolve() != self.path.resolve())


def saved_by() -> tuple[int, int]:
    version: Any = bpy.data.version
    return version[0], version[1]


def save(path: Path, remap: bool = True) -> None:
    """`remap` keeps relative paths valid from another folder."""
    with disk.whole(path) as scratch:
        attempt(f"'{path}' cannot be written", OPS.wm.save_as_mainfile, scratch, copy=True, relative_remap=remap)
