"""Binary FBX, through the parser and writer that Blender bundles. Only the poses of moved models are written anew."""

import os
import struct
import zlib
from pathlib import Path, PureWindowsPath
from typing import Any

import bpy
import numpy as np
from bpy.types import Object
from io_scene_fbx import encode_bin, parse_fbx  # type: ignore[import-not-found]
from mathutils import Matrix

from ..core.arrays import Array
from . import disk
from .fbx_pose import NO_OFFSET, ROTATION, TRANSLATION, Properties, inherited_scales, local_matrix, mesh_offset, posed
from .hierarchy import NO_PARENT, NODE, NodeHierarchy, hide, require_no_cycle
from .source import OPS, Moves, Source

# The writer's method for each of the parser's type codes.
WRITERS = dict(zip(b"BCZYIL", ["bool", "char", "int8", "int16", "int32", "int64"]))
WRITERS |= zip(b"FDRS", ["float32", "float64", "bytes", "string"])
WRITERS |= zip(b"ilfdbc", [f"{name}_array" for name in ("int32", "int64", "float32", "float64", "bool", "byte")])
CENTIMETRE = 0.01  # What a unit scale factor of one means.
AXES = {"Y": {"axis_up": "Y", "axis_forward": "-Z"}, "Z": {"axis_up": "Z", "axis_forward": "Y"}}


class Fbx(Source):
    suffixes = (".fbx",)
    lost_on_import = "the file's own units, pivots and takes"

    def read(self, scratch: Path) -> None:
        try:
            self._root, self._version = parse_fbx.parse(str(self.path))
            self._elements = [each for each in _child(self._root, b"Objects").elems if each.id == b"Model"]
            defaults = _model_defaults(self._root)
            self._models = [defaults | _properties(element) for element in self._elements]
            self._read_connections()
            self._read_axes(_properties(_child(self._root, b"GlobalSettings")))
            self._local = np.array([local_matrix(model) for model in self._models]).reshape(-1, 4, 4)
            corrections, stretched = inherited_scales(self._models, self._parents)
        except (OSError, ValueError, TypeError, LookupError, AssertionError, struct.error, zlib.error) as cause:
            raise self.refusal(f"it is cut off, or is not binary FBX 7 ({cause})") from None
        for index, correction in corrections.items():
            self._local[index] = correction @ self._local[index]
        self._import(scratch)
        self._hierarchy = NodeHierarchy(self._parents, self._local)
        self._offset_meshes()
        self._correct_scales(corrections)
        for obj in self._hierarchy.objects_of(stretched):
            self.unturnable[obj] = "inherits an uneven scale in a way that a turn would change"
        for obj in self._hierarchy.objects.values():
            obj.hide_viewport = False  # Blender gives a hidden object no world matrix to compare.
        self._hierarchy.note_immovable(self)
        self.animated = set(self._hierarchy.objects_of(self._animated_in[TRANSLATION]))
        self.spinning = set(self._hierarchy.objects_of(self._animated_in[ROTATION]))
        hide(obj for index, obj in self._hierarchy.objects.items() if self._is_hidden(index))

    def _read_connections(self) -> None:
        """Find each model's parent, and the models whose translation or rotation has a curve in any take."""
        number = {element.props[0]: index for index, element in enumerate(self._elements)}
        links = [each.props for each in _child(self._root, b"Connections").elems]
        curves = {each.props[0] for each in _child(self._root, b"Objects").elems if each.id == b"AnimationCurve"}
        keyed = {parent for _, child, parent, *_ in links if child in curves}
        self._parents = [NO_PARENT] * len(number)
        self._animated_in: dict[bytes, set[int]] = {TRANSLATION: set(), ROTATION: set()}
        for kind, child, parent, *names in links:
            if kind == b"OO" and child in number and parent in number:
                self._parents[number[child]] = number[parent]
            elif kind == b"OP" and child in keyed and parent in number and names[0] in self._animated_in:
                self._animated_in[names[0]].add(number[parent])
        require_no_cycle(self._parents)

    def _import(self, scratch: Path) -> None:
        """Blender reads a copy with a tag on each model and no mesh offsets, which it would pass on to children."""
        changes = {}
        for index, model in enumerate(self._models):
            changes[index] = [_entry(name, NO_OFFSET[name]) for name in NO_OFFSET if name in model]
            tag = [NODE.encode(), b"int", b"Integer", b"U", index]
            changes[index].append(parse_fbx.FBXElem(b"P", tag, b"SSSSI", []))
        self._write(scratch / "level.fbx", changes, self.path.resolve().parent)
        settings = {"use_manual_orientation": True, **AXES[self.up]} if self.up else {}
        self.run_importer(OPS.import_scene.fbx, scratch / "level.fbx", use_image_search=False, **settings)
        for image in bpy.data.images:  # The importer looked for textures beside the copy.
            if Path(image.filepath).drive == scratch.drive and not Path(image.filepath).exists():
                from_level = os.path.relpath(image.filepath or ".", scratch)
                image.filepath = os.path.normpath(self.path.resolve().parent / from_level)

    def _offset_meshes(self) -> None:
        moved: dict[tuple[Any, bytes], Any] = {}  # By mesh and offset, so that instances still share their mesh.
        obj: Any
        for index, obj in self._hierarchy.objects.items():
            offset = mesh_offset(self._models[index])
            if obj.type != "MESH" or np.array_equal(offset, np.eye(4)):
                continue
            key = obj.data, offset.tobytes()
            if key not in moved:
                moved[key] = obj.data.copy()
                moved[key].transform(Matrix(offset.tolist()), shape_keys=True)
                if np.linalg.det(offset) < 0:
                    moved[key].flip_normals()
            obj.data = moved[key]

    def _correct_scales(self, corrections: dict[int, Array]) -> None:
        for index, obj in self._hierarchy.objects.items():
            if index not in corrections:
                continue
            if obj.parent_type != "OBJECT" or obj.parent is None or obj.parent.type not in ("EMPTY", "MESH"):
                raise self.refusal(
                    f"'{obj.name}' does not inherit the scale of its bone, camera or light in the usual way "
                    "(InheritType). Freeze its parent's scale"
                )
            obj.matrix_parent_inverse = Matrix(corrections[index].tolist())

    def _is_hidden(self, index: int) -> bool:
        while index != NO_PARENT:
            model = self._models[index]
            if not model.get(b"Visibility", [1])[0]:
                return True
            if not model.get(b"Visibility Inheritance", [1])[0]:
                return False
            index = self._parents[index]
        return False

    def _read_axes(self, settings: Properties) -> None:
        self.to_blender = self.to_blender.copy()
        if self.up is None:
            for row, name, usual, sign in [(0, b"CoordAxis", 0, 1), (1, b"FrontAxis", 2, -1), (2, b"UpAxis", 1, 1)]:
                axis, own_sign = settings.get(name, [usual])[0], settings.get(name + b"Sign", [1])[0]
                self.to_blender[row] = np.eye(4)[axis] * sign * own_sign
        self.to_blender[:3] *= CENTIMETRE * settings.get(b"UnitScaleFactor", [1])[0]

    def file_matrix(self, obj: Object, world: Array) -> Array:
        if obj in self._hierarchy.nodes:
            return self._hierarchy.world(self._hierarchy.nodes[obj][0])
        return super().file_matrix(obj, world)

    def write_moves(self, moves: Moves, output: Path) -> None:
        changes = {}
        for index, pose in self._hierarchy.new_poses(moves).items():
            changed = posed(self._models[index], self._local[index], pose)
            changes[index] = [_entry(name, values) for name, values in changed.items()]
        with disk.whole(output) as scratch:
            self._write(scratch, changes, scratch.parent)

    def _write(self, path: Path, changes: dict[int, list[Any]], folder: Path) -> None:
        """`changes` has, by model, the property entries to set. Textures are named as seen from the `folder`."""
        home = self.path.resolve().parent
        entries = {id(self._elements[index]): own for index, own in changes.items()}

        def copied(element: Any) -> Any:
            children = element.elems
            if id(element) in entries:
                children = _with_entries(element, entries[id(element)])
            if element.id == b"RelativeFilename" and element.props[0] and folder != home:
                element = element._replace(props=[_rebased(element.props[0], home, folder)])
            copy = encode_bin.FBXElem(element.id)
            for value, code in zip(element.props, element.props_type):
                getattr(copy, f"add_{WRITERS[code]}")(value)
            copy.elems.extend(map(copied, children))
            return copy

        encode_bin.write(str(path), copied(self._root), self._version)


def _rebased(name: bytes, home: Path, folder: Path) -> bytes:
    """A path from one folder as a path from another. One from a drive or the root stays as it is."""
    path = PureWindowsPath(os.fsdecode(name))  # It takes either kind of slash.
    return name if path.anchor else os.fsencode(disk.relative(home / path.as_posix(), folder))


def _child(element: Any, name: bytes) -> Any:
    return next((each for each in element.elems if each.id == name), parse_fbx.FBXElem(name, [], b"", []))


def _properties(element: Any) -> Properties:
    return {each.props[0]: each.props[4:] for each in _child(element, b"Properties70").elems}


def _entry(name: bytes, vector: list[float]) -> Any:
    """A property's entry: its name, type, label and flags, and then its values."""
    kind = [b"Vector3D", b"Vector", b""] if name in NO_OFFSET else [name, b"", b"A"]
    return parse_fbx.FBXElem(b"P", [name, *kind, *vector], b"SSSSDDD", [])


def _with_entries(model: Any, entries: list[Any]) -> list[Any]:
    """The model's children, with these property entries set. One that it has keeps its place, type and flags."""
    block = _child(model, b"Properties70")
    unused = {entry.props[0]: entry for entry in entries}
    kept = []
    for old in block.elems:
        new = unused.pop(old.props[0], old)
        kept.append(new._replace(props=old.props[:4] + new.props[4:]))
    changed = block._replace(elems=[*kept, *unused.values()])
    if block not in model.elems:
        return [*model.elems, changed]
    return [changed if each is block else each for each in model.elems]


def _model_defaults(root: Any) -> Properties:
    kinds = [each for each in _child(root, b"Definitions").elems if each.props == [b"Model"]]
    return _properties(_child(kinds[0], b"PropertyTemplate")) if kinds else {}
