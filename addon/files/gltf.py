"""glTF and GLB. Only the poses of moved nodes are written anew."""

import json
import struct
from copy import deepcopy
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Object
from mathutils import Matrix, Quaternion

from ..blender import current
from ..blender.scene.family import Family
from ..core.arrays import Array
from ..core.rotation import nearest_rotation
from . import clips, disk
from .gltf_copy import (
    default_scene,
    importable,
    linked_file,
    parents_in,
    relocated,
    resolve_node_pointers,
    with_descendants,
    with_integers,
)
from .hierarchy import NODE, NodeHierarchy, hide, require_no_cycle
from .source import OPS, Y_UP, Moves, Source, turns

HEADER = struct.Struct("<4sIII4s")  # Of a GLB and its first chunk.
LONGEST_CLIP_NAME = 56  # In bytes. A track's name holds 63, and may need a number.


class Gltf(Source):
    suffixes = (".glb", ".gltf")
    lost_on_import = "extensions that Blender does not know, compression, the copyright line and all scenes but one"

    def read(self, scratch: Path) -> None:
        try:
            self._as_written, self._chunks = _split(self.path.read_bytes())
            self._document = with_integers(self._as_written)
            resolve_node_pointers(self._document)
            parents = parents_in(self._document)
            require_no_cycle(parents)
            self._nodes = self._document.get("nodes", [])
            local = np.array([_local_matrix(node) for node in self._nodes]).reshape(-1, 4, 4)
            unseen = self._nodes_outside_scene()
            buffers = [linked_file(buffer, self.path) for buffer in self._document.get("buffers", ())]
            document = importable(self._document, self.path)
        except (ValueError, TypeError, LookupError, AttributeError, struct.error) as cause:
            raise self.refusal(f"it is cut off or is not glTF ({cause})") from None
        if any("meshopt" in name for name in document.get("extensionsRequired", ())):
            raise self.refusal("its meshes are compressed with meshopt. Export it without, as gltfpack does with no -c")
        for file in buffers:
            if file is not None and file.is_file():
                self.require_content(file)
        self._name_clips(document)
        copy = scratch / ("level.gltf" if self._chunks is None else "level.glb")
        copy.write_bytes(_joined(document, self._chunks))
        self.run_importer(OPS.import_scene.gltf, copy, disable_bone_shape=True)
        _remove_objects_of(unseen)
        if self.up == "Z":
            _undo_y_up()
        self._hierarchy = NodeHierarchy(parents, local)
        self._hierarchy.note_immovable(self)
        self.animated = set(self._hierarchy.objects_of(self._nodes_animated_in("translation")))
        self.spinning = set(self._hierarchy.objects_of(self._nodes_animated_in("rotation")))
        self._hide_invisible()
        self._note_what_was_left_out()

    def _nodes_outside_scene(self) -> set[int]:
        """The nodes of other scenes, and the lower levels of detail, which only stand in for another node."""
        shown = with_descendants(self._document, default_scene(self._document).get("nodes", []))
        lower = with_descendants(self._document, [each for node in shown for each in self._lower_details(node)])
        return (set(range(len(self._nodes))) - shown) | lower

    def _lower_details(self, node: int) -> list[int]:
        return _extension(self._nodes[node], "MSFT_lod").get("ids", [])

    def _name_clips(self, document: dict[str, Any]) -> None:
        """Give each animation a name of its own, which Blender's tracks can hold and the importer leaves alone."""
        for animation in document.get("animations", ()):
            wanted = (animation.get("name") or "Clip").encode()[:LONGEST_CLIP_NAME].decode(errors="ignore")
            animation["name"] = next(name for name in disk.variants(wanted) if name not in self.clips)
            self.clips.append(animation["name"])

    def _nodes_animated_in(self, path: str) -> set[int]:
        targets = [channel["target"] for clip in self._document.get("animations", ()) for channel in clip["channels"]]
        return {target["node"] for target in targets if target["path"] == path and "node" in target}

    def _hide_invisible(self) -> None:
        invisible = [
            obj
            for node, obj in self._hierarchy.objects.items()
            if not _extension(self._nodes[node], "KHR_node_visibility").get("visible", True)
        ]
        hide(Family().with_descendants(invisible))
        if invisible:
            self.conversion_notes.append("Nodes that KHR_node_visibility hides are hidden only in a .blend or an .fbx")

    def _note_what_was_left_out(self) -> None:
        scenes = self._document.get("scenes", ())
        if len(scenes) > 1:
            self.notes.append(f"Of the file's {len(scenes)} scenes, only the default one was read")
        if any("source" not in texture for texture in self._document.get("textures", ())):
            self.conversion_notes.append("Textures in a format that Blender cannot read, such as KTX2, are lost")

    def identity(self, obj: Object) -> dict[str, Any]:
        nodes = self._hierarchy.nodes.get(obj, [])
        return {"nodes": nodes + [lower for node in nodes for lower in self._lower_details(node)]}

    def file_matrix(self, obj: Object, world: Array) -> Array:
        if obj in self._hierarchy.nodes:
            return self._hierarchy.world(self._hierarchy.nodes[obj][0])
        return super().file_matrix(obj, world) @ Y_UP  # The importer turns the meshes too.

    def write_moves(self, moves: Moves, output: Path) -> None:
        folder, document = output.resolve().parent, deepcopy(self._as_written)
        if folder != self.path.resolve().parent:
            document = relocated(document, self.path, lambda file: disk.relative(file, folder))
        for node, pose in self._hierarchy.new_poses(moves).items():
            _set_pose(document["nodes"][node], pose)
            for lower in self._lower_details(node):
                offset = np.linalg.solve(_local_matrix(self._nodes[node]), _local_matrix(self._nodes[lower]))
                _set_pose(document["nodes"][lower], pose @ offset)
        disk.write(output, _joined(document, self._chunks))


def _extension(node: dict[str, Any], name: str) -> dict[str, Any]:
    return node.get("extensions", {}).get(name, {})


def _remove_objects_of(nodes: set[int]) -> None:
    """What the importer made for a node's mesh, joints or instances goes with it."""
    tagged = [obj for obj in bpy.data.objects if obj.get(NODE) in nodes]
    bpy.data.batch_remove(set(Family().with_descendants(tagged)))


def _undo_y_up() -> None:
    """The importer always takes Y for up. Turn the top-level objects back, with the paths that clips move them on."""
    back = Matrix(Y_UP[:3, :3].T.tolist())
    for obj in current.scene().objects:
        if obj.parent is not None:
            continue
        obj.location = back @ obj.location
        obj.delta_rotation_quaternion = back.to_quaternion()
        for curve in clips.curves_of(obj):
            if curve.data_path == "location" and curve.array_index == 1:
                curve.array_index = 2
                _negate(curve)
            elif curve.data_path == "location" and curve.array_index == 2:
                curve.array_index = 1
    current.scene().frame_set(current.scene().frame_current)


def _negate(curve: Any) -> None:
    points = np.empty((len(curve.keyframe_points), 2), np.float32)
    for name in ("co", "handle_left", "handle_right"):
        curve.keyframe_points.foreach_get(name, points.ravel())
        points[:, 1] *= -1
        curve.keyframe_points.foreach_set(name, points.ravel())
    curve.id_data.update_tag()


def _split(data: bytes) -> tuple[dict[str, Any], bytes | None]:
    """The document, and for a GLB the chunks after it."""
    if not data.startswith(b"glTF"):
        return json.loads(data), None
    _, _, total, size, _ = HEADER.unpack_from(data)
    if total > len(data):
        raise ValueError(f"it has {len(data):,} of its {total:,} bytes")
    return json.loads(data[HEADER.size : HEADER.size + size]), data[HEADER.size + size : total]


def _joined(document: dict[str, Any], chunks: bytes | None) -> bytes:
    if chunks is None:
        return (json.dumps(document, ensure_ascii=False, indent=2) + "\n").encode(errors="backslashreplace")
    text = json.dumps(document, ensure_ascii=False, separators=(",", ":")).encode(errors="backslashreplace")
    text += b" " * (-len(text) % 4)
    return HEADER.pack(b"glTF", 2, HEADER.size + len(text) + len(chunks), len(text), b"JSON") + text + chunks


def _local_matrix(node: dict[str, Any]) -> Array:
    if "matrix" in node:
        return np.array(node["matrix"], float).reshape(4, 4).T
    x, y, z, w = node.get("rotation", (0, 0, 0, 1))
    matrix = np.eye(4)
    matrix[:3, :3] = np.array(Quaternion((w, x, y, z)).normalized().to_matrix()) * node.get("scale", 1)
    matrix[:3, 3] = node.get("translation", 0)
    return matrix


def _set_pose(node: dict[str, Any], pose: Array) -> None:
    if "matrix" in node:
        node["matrix"] = pose.T.ravel().tolist()
        return
    if turns(_local_matrix(node), pose):
        w, x, y, z = Matrix(nearest_rotation(pose[None, :3, :3] / node.get("scale", 1))[0].tolist()).to_quaternion()[:]
        node["rotation"] = [x, y, z, w]
    node["translation"] = pose[:3, 3].tolist()
