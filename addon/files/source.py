"""What every format has in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ..core.arrays import Array
from ..core.tolerances import GroundSnapError

OPS: Any = bpy.ops
Y_UP = np.array([(1.0, 0, 0, 0), (0, 0, -1, 0), (0, 1, 0, 0), (0, 0, 0, 1)])  # From Y-up axes to Blender's.
LFS_POINTER = b"version https://git-lfs"  # How the text starts that Git leaves in place of a large file.
ANIMATED = "the file animates its location, which would put it back. Use follow"

Moves = dict[Object, Array]  # For each moved object, the change (4, 4) of its world matrix, in the file's axes.


def attempt(what: str, operator: Callable[..., Any], path: Path, hint: str = "", **settings: Any) -> None:
    """Run one of Blender's importers or exporters."""
    try:
        if "FINISHED" not in operator(filepath=str(path.absolute()), **settings):
            raise RuntimeError("Blender gave up")
    except RuntimeError as cause:
        lines = [line for line in str(cause).splitlines() if line.strip() and not line.startswith("Location:")]
        raise GroundSnapError(f"{what}: {lines[-1].removeprefix('Error: ').rstrip('.')}{hint}") from None


class Source(ABC):
    """A file that has been read into the scene. `up` is "Y", "Z", or None for what the format says."""

    suffixes: tuple[str, ...]
    lost_on_import = ""  # What a conversion cannot carry over.

    def __init__(self, path: Path, up: str | None) -> None:
        self.path, self.up = path, up
        self.to_blender = np.eye(4) if up == "Z" else Y_UP
        self.immovable: dict[Object, str] = {}  # Objects whose move the file could not hold, and why.
        self.unturnable: dict[Object, str] = {}
        self.animated: set[Object] = set()  # Objects whose location some clip sets, whether it is playing or not.
        self.spinning: set[Object] = set()  # The same for their rotation.
        self.clips: list[str] = []  # The names of the animations, in a format whose clips can be played one by one.
        self.notes: list[str] = []
        self.conversion_notes: list[str] = []  # What matters only if the level is written in another format.

    def refusal(self, cause: str) -> GroundSnapError:
        return GroundSnapError(f"'{self.path}' cannot be read: {cause}")

    def require_content(self, file: Path) -> None:
        """Refuse the level if this file, its own or one that it needs, was not fetched."""
        with file.open("rb") as opened:
            if opened.read(len(LFS_POINTER)) == LFS_POINTER:
                subject = "it" if file == self.path else f"'{file.name}'"
                raise self.refusal(f"{subject} is a Git LFS pointer, not the file itself. Run 'git lfs pull'")

    def run_importer(self, operator: Callable[..., Any], path: Path, **settings: Any) -> None:
        hint = f". It may be cut off, damaged, or too new for Blender {bpy.app.version_string}"
        attempt(f"'{self.path}' cannot be read", operator, path, hint, **settings)

    @abstractmethod
    def read(self, scratch: Path) -> None:
        """Fill the empty scene. `scratch` is a folder to work in."""

    @abstractmethod
    def write_moves(self, moves: Moves, output: Path) -> None:
        """Write the file again, changed in nothing but the moves."""

    def identity(self, obj: Object) -> dict[str, Any]:
        """What finds an object in the file where its name may not, since Blender makes names unique."""
        return {}

    def file_matrix(self, obj: Object, world: Array) -> Array:
        """The world matrix (4, 4) that the file gives an object, which has the matrix `world` in Blender."""
        return np.linalg.solve(self.to_blender, world)


def turns(old: Array, new: Array) -> bool:
    """Whether two matrices (4, 4) differ in more than their place and rounding."""
    return not np.allclose(old[:3, :3], new[:3, :3], rtol=0, atol=1e-9 * np.abs(old[:3, :3]).max())
