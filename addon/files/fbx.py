"""Binary FBX, through the parser and writer that Blender bundles. Only the poses of moved models are written anew."""

import os
import struct
import zlib
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from io_scene_fbx import encode_bin, parse_fbx  # type: ignore[import-not-found]

from ..core.arrays import Array
from ..core.rotation import euler_angles, euler_matrices, nearest_rotation
from . import disk
from .source import NODE, OPS, Hierarchy, Moves, Source, turns

# The writer's method for each of the parser's type codes.
WRITERS = dict(zip(b"BCZYIL", ["bool", "char", "int8", "int16", "int32", "int64"]))
WRITERS |= zip(b"FDRS", ["float32", "float64", "bytes", "string"])
WRITERS |= zip(b"ilfdbc", [f"{name}_array" for name in ("int32", "int64", "float32", "float64", "bool", "byte")])
ORDERS = ("XYZ", "XZY", "YZX", "YXZ", "ZXY", "ZYX", "XYZ")
CENTIMETRE = 0.01  # What a unit scale factor of one means.


class Fbx(Source):
    suffixes = (".fbx",)
    lost_on_import = "the file's own units, pivots and takes"

    def read(self, scratch: Path) -> None:
        try:
            self._root, self._version = parse_fbx.parse(str(self.path))
            self._models = [each for each in _child(self._root, b"Objects").elems if each.id == b"Model"]
            self._defaults = _model_defaults(self._root)
            local = np.array([self._local_matrix(_properties(model)) for model in self._models]).reshape(-1, 4, 4)
            number = {model.props[0]: index for index, model in enumerate(self._models)}
            links = [each.props for each in _child(self._root, b"Connections").elems if each.props[0] == b"OO"]
            self._read_axes(_properties(_child(self._root, b"GlobalSettings")))
        except (OSError, ValueError, TypeError, LookupError, AssertionError, struct.error, zlib.error) as cause:
            raise self.refusal(f"it is cut off, or is not binary FBX 7 ({cause})") from None
        parents = [-1] * len(number)
        for _, child, parent, *_ in links:
            if child in number and parent in number:
                parents[number[child]] = number[parent]
        tags = {
            id(model): {NODE.encode(): ([b"int", b"Integer", b"U", index], b"SSSI")}
            for index, model in enumerate(self._models)
        }
        self._write(scratch / "level.fbx", tags)
        axes = {"Y": {"axis_up": "Y", "axis_forward": "-Z"}, "Z": {"axis_up": "Z", "axis_forward": "Y"}}
        settings = {"use_manual_orientation": True, **axes[self.up]} if self.up else {}
        self.run_importer(OPS.import_scene.fbx, scratch / "level.fbx", use_image_search=False, **settings)
        for image in bpy.data.images:  # The importer looked for textures beside the copy.
            if Path(image.filepath).drive == scratch.drive and not Path(image.filepath).exists():
                image.filepath = os.path.normpath(
                    self.path.resolve().parent / os.path.relpath(image.filepath or ".", scratch)
                )
        self._hierarchy = Hierarchy(self, parents, local)

    def _read_axes(self, settings: dict[bytes, list[Any]]) -> None:
        self.to_blender = self.to_blender.copy()
        if self.up is None:
            for row, name, usual, sign in [(0, b"CoordAxis", 0, 1), (1, b"FrontAxis", 2, -1), (2, b"UpAxis", 1, 1)]:
                axis, own_sign = settings.get(name, [usual])[0], settings.get(name + b"Sign", [1])[0]
                self.to_blender[row] = np.eye(4)[axis] * sign * own_sign
        self.to_blender[:3] *= CENTIMETRE * settings.get(b"UnitScaleFactor", [1])[0]

    def _parts(self, own: dict[bytes, list[Any]]) -> tuple[dict[bytes, list[Any]], str, Array, Array]:
        """A model's properties, its Euler order, and the rotations (3, 3) that come before and after its own."""
        values = self._defaults | own
        if not values.get(b"RotationActive", [0])[0]:
            return values, "XYZ", np.eye(3), np.eye(3)
        before, after = (_rotation(values.get(name, [0] * 3), "XYZ") for name in (b"PreRotation", b"PostRotation"))
        return values, ORDERS[values.get(b"RotationOrder", [0])[0]], before, after.T

    def _local_matrix(self, own: dict[bytes, list[Any]]) -> Array:
        values, order, before, after = self._parts(own)
        place, turn_offset, turn_pivot, scale_offset, scale_pivot = (
            np.array(values.get(name, [0] * 3), float)
            for name in (b"Lcl Translation", b"RotationOffset", b"RotationPivot", b"ScalingOffset", b"ScalingPivot")
        )
        turn = before @ _rotation(values.get(b"Lcl Rotation", [0] * 3), order) @ after
        scale, matrix = np.array(values.get(b"Lcl Scaling", [1] * 3), float), np.eye(4)
        matrix[:3, :3] = turn * scale
        matrix[:3, 3] = (
            place + turn_offset + turn_pivot + turn @ (scale_offset + scale_pivot * (1 - scale) - turn_pivot)
        )
        return matrix

    def write_moves(self, moves: Moves, output: Path) -> None:
        changes = {}
        for index, pose in self._hierarchy.new_poses(moves).items():
            own = _properties(self._models[index])
            values, order, before, after = self._parts(own)
            new: dict[bytes, list[Any]] = {b"Lcl Translation": [0.0] * 3}
            if turns(self._local_matrix(own), pose):
                turn = before.T @ nearest_rotation(pose[None, :3, :3] / values.get(b"Lcl Scaling", 1)) @ after.T
                old = np.radians([values.get(b"Lcl Rotation", [0] * 3)])
                new[b"Lcl Rotation"] = np.degrees(euler_angles(turn, order, old))[0].tolist()
            new[b"Lcl Translation"] = (pose - self._local_matrix(own | new))[:3, 3].tolist()
            changes[id(self._models[index])] = {name: ([name, b"", b"A", *xyz], b"SSSDDD") for name, xyz in new.items()}
        with disk.whole(output) as scratch:
            self._write(scratch, changes)

    def _write(self, path: Path, changes: dict[int, dict[bytes, tuple[list[Any], bytes]]]) -> None:
        """`changes` has, by the `id` of a model, the fields and type codes of properties to set."""

        def copied(element: Any) -> Any:
            children = element.elems
            if id(element) in changes:
                children = _with_properties(element, changes[id(element)])
            copy = encode_bin.FBXElem(element.id)
            for value, code in zip(element.props, element.props_type):
                getattr(copy, f"add_{WRITERS[code]}")(value)
            copy.elems.extend(map(copied, children))
            return copy

        encode_bin.write(str(path), copied(self._root), self._version)


def _child(element: Any, name: bytes) -> Any:
    return next((each for each in element.elems if each.id == name), parse_fbx.FBXElem(name, [], b"", []))


def _properties(element: Any) -> dict[bytes, list[Any]]:
    return {each.props[0]: each.props[4:] for each in _child(element, b"Properties70").elems}


def _with_properties(model: Any, changes: dict[bytes, tuple[list[Any], bytes]]) -> list[Any]:
    """The model's children. A property that it has keeps its place, type and flags."""
    block = _child(model, b"Properties70")
    entries, places = list(block.elems), {each.props[0]: index for index, each in enumerate(block.elems)}
    for name, (fields, codes) in changes.items():
        head = entries[places[name]].props[:4] if name in places else [name, *fields[:3]]
        entry = parse_fbx.FBXElem(b"P", head + fields[3:], b"S" + codes, [])
        entries[places.get(name, len(entries)) : places.get(name, len(entries)) + 1] = [entry]
    changed = block._replace(elems=entries)
    return [changed if each is block else each for each in model.elems] + [changed] * (block not in model.elems)


def _model_defaults(root: Any) -> dict[bytes, list[Any]]:
    kinds = [each for each in _child(root, b"Definitions").elems if each.props == [b"Model"]]
    return _properties(_child(kinds[0], b"PropertyTemplate")) if kinds else {}


def _rotation(degrees: list[float], order: str) -> Array:
    return euler_matrices(np.radians([degrees]), order)[0] if any(degrees) else np.eye(3)
