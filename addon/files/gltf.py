"""glTF and GLB. Only the poses of moved nodes are written anew."""

import json
import logging
import struct
from collections.abc import Callable
from copy import deepcopy
from pathlib import Path
from typing import Any
from unittest.mock import patch
from urllib.parse import quote, unquote, urlsplit

import bpy
import numpy as np
from bpy.types import Object
from mathutils import Matrix, Quaternion

from ..blender import current
from ..core.arrays import Array
from ..core.rotation import nearest_rotation
from . import disk
from .source import NODE, OPS, Hierarchy, Moves, Source, turns

HEADER = struct.Struct("<4sIII4s")  # Of a GLB and its first chunk.
UNCONVERTED_AXES = 100  # The debug value under which Blender's importer takes Z for up.


class Gltf(Source):
    suffixes = (".glb", ".gltf")
    lost_on_import = "extensions that Blender does not know, compression, the copyright line and all scenes but one"

    def read(self, scratch: Path) -> None:
        data = self.path.read_bytes()
        try:
            self._document, self._chunks = _split(data)
            nodes = self._document.get("nodes", [])
            parents = [-1] * len(nodes)
            for index, node in enumerate(nodes):
                for child in node.get("children", ()):
                    parents[child] = index
            _require_no_cycle(parents)
            local = np.array([_local_matrix(node) for node in nodes]).reshape(-1, 4, 4)
            tagged = self._tagged()
        except (ValueError, TypeError, LookupError, AttributeError, struct.error) as cause:
            raise self.refusal(f"it is cut off or is not glTF ({cause})") from None
        if any("meshopt" in name for name in self._document.get("extensionsRequired", ())):
            raise self.refusal("its meshes are compressed with meshopt. Export it without, as gltfpack does with no -c")
        copy = scratch / f"level{'.gltf' if self._chunks is None else '.glb'}"
        copy.write_bytes(_joined(tagged, self._chunks))
        app: Any = bpy.app
        before, app.debug_value = app.debug_value, UNCONVERTED_AXES * (self.up == "Z")
        try:
            # The importer of Blender 4.3 also takes that value for a log level, and fails on one that it does not know.
            with patch("io_scene_gltf2.set_debug_log", lambda: logging.WARNING, create=True):
                self.run_importer(OPS.import_scene.gltf, copy, disable_bone_shape=True)
        finally:
            app.debug_value = before
        self._keep_one_scene(nodes)
        self._hierarchy = Hierarchy(self, parents, local)

    def _tagged(self) -> dict[str, Any]:
        document = _relocated(self._document, self.path, lambda file: file.as_posix())
        for index, node in enumerate(document.get("nodes", ())):
            node["extras"] = (node["extras"] if isinstance(node.get("extras"), dict) else {}) | {NODE: index}
        if scenes := document.get("scenes"):
            document["scenes"], document["scene"] = [scenes[document.get("scene", 0)]], 0
            if len(scenes) > 1:
                self.notes.append(f"Of the file's {len(scenes)} scenes, only the default one was read")
        return document

    def _keep_one_scene(self, nodes: list[dict[str, Any]]) -> None:
        if scenes := self._document.get("scenes"):
            shown = list(scenes[self._document.get("scene", 0)].get("nodes", ()))
            for index in shown:
                shown += nodes[index].get("children", ())
            others = set(range(len(nodes))).difference(shown)
            bpy.data.batch_remove([obj for obj in current.scene().objects if obj.get(NODE) in others])

    def identity(self, obj: Object) -> dict[str, Any]:
        return {"nodes": self._hierarchy.nodes.get(obj, [])}

    def file_matrix(self, world: Array) -> Array:
        return super().file_matrix(world) @ self.to_blender  # The importer turns the meshes too.

    def write_moves(self, moves: Moves, output: Path) -> None:
        folder, document = output.resolve().parent, deepcopy(self._document)
        if folder != self.path.resolve().parent:
            document = _relocated(document, self.path, lambda file: disk.relative(file, folder))
        for index, pose in self._hierarchy.new_poses(moves).items():
            _set_pose(document["nodes"][index], pose)
        disk.write(output, _joined(document, self._chunks))


def _split(data: bytes) -> tuple[dict[str, Any], bytes | None]:
    """The document, and for a GLB the chunks after it."""
    if not data.startswith(b"glTF"):
        return json.loads(data), None
    _, _, total, size, _ = HEADER.unpack_from(data)
    if total > len(data):
        raise ValueError(f"it has {len(data):,} of its {total:,} bytes")
    return json.loads(data[HEADER.size : HEADER.size + size]), data[HEADER.size + size : total]


def _require_no_cycle(parents: list[int]) -> None:
    above = np.array([*parents, -1])
    for _ in range(len(parents).bit_length() + 1):
        above = above[above]
    if (above >= 0).any():
        raise ValueError("a node is its own ancestor")


def _joined(document: dict[str, Any], chunks: bytes | None) -> bytes:
    if chunks is None:
        return (json.dumps(document, ensure_ascii=False, indent=2) + "\n").encode(errors="backslashreplace")
    text = json.dumps(document, ensure_ascii=False, separators=(",", ":")).encode(errors="backslashreplace")
    text += b" " * (-len(text) % 4)
    return HEADER.pack(b"glTF", 2, HEADER.size + len(text) + len(chunks), len(text), b"JSON") + text + chunks


def _relocated(document: dict[str, Any], path: Path, address: Callable[[Path], str]) -> dict[str, Any]:
    """A copy with a new address for each file that it refers to."""
    document = deepcopy(document)
    for item in [*document.get("buffers", ()), *document.get("images", ())]:
        if "uri" in item and not urlsplit(item["uri"][:64]).scheme:
            item["uri"] = quote(address(path.resolve().parent / unquote(item["uri"])))
    return document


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
