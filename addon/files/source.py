"""What every format has in common, and the hierarchy of nodes that glTF and FBX share."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ..blender import current
from ..core.arrays import Array, length
from ..core.tolerances import GroundSnapError

OPS: Any = bpy.ops
Y_UP = np.array([(1.0, 0, 0, 0), (0, 0, -1, 0), (0, 1, 0, 0), (0, 0, 0, 1)])  # From Y-up axes to Blender's.
NODE = "groundsnap_node"  # Put on a scratch copy's nodes, to know them again as objects. Names may repeat.
SAME_PLACE_SHARE = 1e-4  # Of a node's distance from the origin, plus one unit.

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
        self.notes: list[str] = []

    def refusal(self, cause: str) -> GroundSnapError:
        return GroundSnapError(f"'{self.path}' cannot be read: {cause}")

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

    def file_matrix(self, world: Array) -> Array:
        """An object's world matrix (4, 4) in the file's own axes and unit."""
        return np.linalg.inv(self.to_blender) @ world


class Hierarchy:
    """A file's nodes, and the objects that were made of them."""

    def __init__(self, source: Source, parents: list[int], local: Array) -> None:
        """`parents` has -1 for a root. `local` (n, 4, 4) is in the file's axes."""
        self._parents, self._local = parents, local
        self.nodes: dict[Object, list[int]] = {}
        current.update()
        for obj in current.scene().objects:
            bones = [bone.pop(NODE, None) for bone in obj.pose.bones] if obj.pose else []
            if (node := obj.pop(NODE, None)) is not None:
                self.nodes[obj] = [node]
                place = (source.to_blender @ self._world(node))[:3, 3]
                if length(place - obj.matrix_world.translation[:]) > SAME_PLACE_SHARE * (1 + length(place)):
                    source.immovable[obj] = "animation or a skin sets its pose, and only its node can be changed"
            elif bones and None not in bones:  # Blender makes up an armature for joints that have no common node.
                self.nodes[obj] = [node for node in bones if parents[node] not in bones]
            else:
                source.immovable[obj] = "it has no node of its own in the file, as with GPU instances"

    def _world(self, node: int) -> Array:
        world = np.eye(4)
        while node >= 0:
            world, node = self._local[node] @ world, self._parents[node]
        return world

    def new_poses(self, moves: Moves) -> dict[int, Array]:
        """The local matrices (4, 4) of the nodes that move."""
        changes = {node: change for obj, change in moves.items() for node in self.nodes[obj]}
        poses = {}
        for node, change in changes.items():
            parent = above = self._parents[node]
            while above >= 0 and above not in changes:
                above = self._parents[above]
            frame = changes.get(above, np.eye(4)) @ self._world(parent)
            poses[node] = np.linalg.solve(frame, change @ self._world(node))
        return poses


def turns(old: Array, new: Array) -> bool:
    """Whether two matrices (4, 4) differ in more than their place and rounding."""
    return not np.allclose(old[:3, :3], new[:3, :3], rtol=0, atol=1e-9 * np.abs(old[:3, :3]).max())
