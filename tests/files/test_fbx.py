"""FBX is read as its transform model says, and only poses change in it."""

import bpy
import numpy as np
import pytest
from io_scene_fbx import encode_bin, parse_fbx
from level_files import CLOSE, drop, export, gap_in, result, yard
from pytest import approx
from scenery import add, cube, faces, land

from addon.files.fbx import WRITERS
from addon.files.level import LevelFile


def flattened(element):
    yield element.id, [list(each) if hasattr(each, "typecode") else each for each in element.props]
    for child in element.elems:
        yield from flattened(child)


def with_properties(path, **by_model):
    """Set properties of the models with these names: three numbers, a float, or a whole number."""

    def entry(name, value):
        if isinstance(value, tuple):
            kind, values, codes = [b"Vector3D", b"Vector"], map(float, value), b"DDD"
        elif isinstance(value, float):
            kind, values, codes = [name.encode(), b""], [value], b"D"
        else:
            kind, values, codes = [b"bool" if isinstance(value, bool) else b"enum", b""], [int(value)], b"I"
        return parse_fbx.FBXElem(b"P", [name.encode(), *kind, b"", *values], b"SSSS" + codes, [])

    def copied(element):
        if element.id == b"Model":
            block = next(each for each in element.elems if each.id == b"Properties70")
            own = by_model.get(element.props[1].split(b"\0")[0].decode(), {})
            block.elems[:] = [each for each in block.elems if each.props[0].decode() not in own]
            block.elems.extend(entry(name, value) for name, value in own.items())
        copy = encode_bin.FBXElem(element.id)
        for value, code in zip(element.props, element.props_type):
            getattr(copy, f"add_{WRITERS[code]}")(value)
        copy.elems.extend(map(copied, element.elems))
        return copy

    root, version = parse_fbx.parse(str(path))
    encode_bin.write(str(path), copied(root), version)
    return path


def plain_fbx(path):
    """In Blender's own axes and in metres, so that the file holds the numbers of the scene."""
    return export(path, axis_up="Z", axis_forward="Y", apply_scale_options="FBX_SCALE_ALL")


def extent(name):
    points = faces(bpy.data.objects[name], children=False).reshape(-1, 3)
    return [*points.min(0), *points.max(0)]


def test_an_fbx_with_pivots_changes_in_one_pose(tmp_path):
    pivots = dict.fromkeys(["RotationPivot", "ScalingPivot", "ScalingOffset"], (0.2, 0.3, -0.1))
    turns = {"RotationActive": True, "RotationOrder": 4, "PreRotation": (5, 0, 20), "PostRotation": (0, 7, 0)}
    yard()
    path = with_properties(export(tmp_path / "level.fbx", axis_up="X", axis_forward="Y"), Crate=pivots | turns)
    before = list(flattened(parse_fbx.parse(str(path))[0]))
    drop(path, None)
    after = list(flattened(parse_fbx.parse(str(path))[0]))
    changed = [old[1][0] for old, new in zip(before, after, strict=True) if old != new]
    assert changed == [b"Lcl Translation", b"Lcl Rotation"]
    assert gap_in(path) == approx(0, abs=CLOSE)


def test_a_geometric_offset_moves_the_mesh_and_not_the_children(tmp_path):
    land()
    cube("Lid", (0, 0, 4), parent=cube("Crate", (0, 0, 5)))
    offset = {"GeometricTranslation": (1, 0, 2), "GeometricRotation": (0, 0, 90), "GeometricScaling": (3, 1, 1)}
    path = with_properties(plain_fbx(tmp_path / "level.fbx"), Crate=offset)
    LevelFile(path)
    assert extent("Crate") == approx([0.5, -1.5, 6.5, 1.5, 1.5, 7.5], abs=CLOSE)
    assert extent("Lid") == approx([-0.5, -0.5, 8.5, 0.5, 0.5, 9.5], abs=CLOSE)
    drop(path, None)
    LevelFile(path)
    assert (extent("Crate")[2], extent("Lid")[2]) == approx((0, 2), abs=CLOSE)


@pytest.mark.parametrize(("inherits", "fall"), [(1, 4.5), (0, 2.4)])
def test_a_mesh_under_a_hidden_group_is_ground_only_if_it_does_not_inherit_that(tmp_path, inherits, fall):
    land()
    cube("Shelf", (0, 0, 2), (4, 4, 0.2), add("Group", None)), cube("Crate", (0, 0, 5))
    path = plain_fbx(tmp_path / "level.fbx")
    with_properties(path, Group={"Visibility": 0.0}, Shelf={"Visibility Inheritance": inherits})
    assert result("drop", path, "--objects", "Crate")["moves"] == {"Crate": approx(fall, abs=CLOSE)}


@pytest.mark.parametrize(("kind", "size"), [(0, (2, 3, 4)), (1, (3, 2, 4)), (2, (1, 1, 1))])
def test_each_inherit_type_gives_its_size_and_lands(tmp_path, kind, size):
    land()
    group = add("Group", None, (0, 0, 1))
    group.scale = (3, 2, 4)
    cube("Crate", (1, 0, 2), parent=group).rotation_euler.z = np.pi / 2
    path = with_properties(plain_fbx(tmp_path / "level.fbx"), Crate={"InheritType": kind})
    middle, half = np.array([3, 0, 9]), np.array(size) / 2
    LevelFile(path)
    assert extent("Crate") == approx([*(middle - half), *(middle + half)], abs=CLOSE)
    drop(path, None)
    LevelFile(path)
    middle = np.array([3, 0, half[2]])
    assert extent("Crate") == approx([*(middle - half), *(middle + half)], abs=CLOSE)


def test_a_model_that_a_take_moves_is_skipped(tmp_path):
    land()
    cart = cube("Cart", (0, 0, 3))
    for frame, cart.location.x in [(1, 0), (9, 5)]:
        cart.keyframe_insert("location", frame=frame)
    assert "animates" in result("drop", export(tmp_path / "level.fbx"))["skipped"][0]["reason"]
