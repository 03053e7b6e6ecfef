"""The tree of nodes that glTF and FBX share, and the objects that Blender's importer made of them."""

from collections.abc import Iterable, Iterator

import numpy as np
from bpy.types import Object

from ..blender import current
from ..core.arrays import Array, length
from .source import Moves, Source

NODE = "groundsnap_node"  # Put on a scratch copy's nodes, to know them again as objects. Names may repeat.
NO_PARENT = -1
SAME_PLACE_SHARE = 1e-4  # Of a node's distance from the origin, plus one unit.


def lineage(parents: list[int], node: int) -> Iterator[int]:
    """A node and its ancestors, nearest first."""
    while node != NO_PARENT:
        yield node
        node = parents[node]


def require_no_cycle(parents: list[int]) -> None:
    above = np.array([*parents, NO_PARENT])
    for _ in range(len(parents).bit_length() + 1):
        above = above[above]  # Each pass looks twice as far up.
    if (above != NO_PARENT).any():
        raise ValueError("a node is its own ancestor")


class NodeHierarchy:
    def __init__(self, parents: list[int], local: Array) -> None:
        """Take the tags off the imported objects. `local` (n, 4, 4) is in the file's axes."""
        self._parents, self._local = parents, local
        self.nodes: dict[Object, list[int]] = {}  # The nodes that a move of each object is written to.
        self.objects: dict[int, Object] = {}  # By node, the object that was made of it.
        for obj in current.scene().objects:
            joints = [bone.pop(NODE, None) for bone in obj.pose.bones] if obj.pose else []
            node = obj.pop(NODE, None)
            if node is not None:
                self.nodes[obj] = [node]
                self.objects[node] = obj
            elif joints and None not in joints:  # An armature that is no node of the file moves by its top joints.
                self.nodes[obj] = [joint for joint in joints if parents[joint] not in joints]

    def world(self, node: int) -> Array:
        """A node's world matrix (4, 4) in the file's axes."""
        world = np.eye(4)
        for each in lineage(self._parents, node):
            world = self._local[each] @ world
        return world

    def objects_of(self, nodes: set[int]) -> list[Object]:
        """The objects whose moves are written to any of these nodes."""
        return [obj for obj, own in self.nodes.items() if not nodes.isdisjoint(own)]

    def note_immovable(self, source: Source) -> None:
        """Tell the source which objects have no node that could hold their move."""
        current.update()
        for obj in current.scene().objects:
            if obj not in self.nodes:
                source.immovable[obj] = "it has no node of its own in the file, as with GPU instances"
        for node, obj in self.objects.items():
            place = (source.to_blender @ self.world(node))[:3, 3]
            if length(place - obj.matrix_world.translation[:]) > SAME_PLACE_SHARE * (1 + length(place)):
                source.immovable[obj] = "animation or a skin sets its pose, and only its node can be changed"

    def new_poses(self, moves: Moves) -> dict[int, Array]:
        """The local matrices (4, 4) of the nodes that move."""
        changes = {node: change for obj, change in moves.items() for node in self.nodes[obj]}
        poses = {}
        for node, change in changes.items():
            parent = self._parents[node]
            parent_change = next(
                (changes[each] for each in lineage(self._parents, parent) if each in changes), np.eye(4)
            )
            poses[node] = np.linalg.solve(parent_change @ self.world(parent), change @ self.world(node))
        return poses


def hide(objects: Iterable[Object]) -> None:
    for obj in objects:
        obj.hide_viewport = obj.hide_render = True
