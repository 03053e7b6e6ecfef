"""A file that is written in its own format changes in nothing but the moves."""

import json
import os
import stat
import struct
import subprocess
import sys

import bpy
import numpy as np
import oracle
import pytest
from io_scene_fbx import encode_bin, parse_fbx
from pytest import approx
from running import ROOT, command, save
from scenery import add, cube, faces, ramp

import addon
from addon.files.fbx import WRITERS
from addon.files.level import Level

POSE_KEYS = ("translation", "rotation", "matrix")
CLOSE = 1e-3
FLOOR_OBJ = "o Terrain\nv -9 0 -9\nv -9 0 9\nv 9 3 9\nv 9 3 -9\nf 1 2 3 4\n"
WEDGE = "v 0 5 0 1 0 0\nv 1 5 0 # a corner\nv 0 5 1\nv 0 6 0\n"
WEDGE_FACES = "f -4 -3 -2\nf -4 -1 -3\nf -4 -2 -1\nf -3 -1 -2\n"


def export(path, **settings):
    operators = {".fbx": bpy.ops.export_scene.fbx, ".obj": bpy.ops.wm.obj_export}
    if path.suffix == ".gltf":
        settings["export_format"] = "GLTF_SEPARATE"
    with bpy.context.temp_override(window=bpy.context.window_manager.windows[0]):
        operators.get(path.suffix, bpy.ops.export_scene.gltf)(filepath=str(path), **settings)
    return path


def yard():
    ramp(15)
    group = add("Group", None, (1, 0, 2))
    group.rotation_euler, group.scale = (0, 0, 0.4), (2, 2, 2)
    crate = cube("Crate", (0, 1, 2), parent=group)
    crate.rotation_euler.z, crate.scale = 0.3, (0.5, -0.7, 0.4)
    cube("Sign", (-5, 0, 6))


def drop(path, output, name="Crate", up=None):
    level = Level(path, up)
    level.plan_output(output, in_place=output is None, only_moves=True)
    report = addon.drop([bpy.data.objects[name]], "Terrain")
    return report, level.write()


def gap_in(path, name="Crate", up=None):
    Level(path, up)
    return oracle.clearance(faces(bpy.data.objects[name]), faces(bpy.data.objects["Terrain"]))


def read_glb(path):
    data = path.read_bytes()
    end = 20 + struct.unpack_from("<I", data, 12)[0]
    return json.loads(data[20:end]), data[end:]


def edit_gltf(path, change):
    document = json.loads(path.read_text())
    change(document, {node["name"]: node for node in document["nodes"]})
    path.write_text(json.dumps(document))
    return document


@pytest.mark.parametrize("suffix", [".glb", ".gltf", ".fbx", ".obj"])
def test_a_mirrored_child_lands_in_every_format_and_the_rest_stays(tmp_path, suffix):
    yard()
    path = export(tmp_path / f"level{suffix}")
    (tmp_path / "other folder").mkdir()
    output = tmp_path / "other folder" / f"out{suffix}"
    drop(path, output)
    assert os.listdir(output.parent) == [output.name]
    assert gap_in(output) == approx(0, abs=CLOSE)
    assert faces(bpy.data.objects["Sign"])[:, :, 2].min() == approx(5.5, abs=1e-5)


def test_a_glb_changes_in_one_pose(tmp_path):
    yard()
    path = export(tmp_path / "level.glb", export_copyright="A studio")
    before, chunks = read_glb(path)
    drop(path, None)
    after, chunks_after = read_glb(path)
    changed = [new["name"] for old, new in zip(before["nodes"], after["nodes"]) if old != new]
    for node in before["nodes"] + after["nodes"]:
        for key in POSE_KEYS:
            node.pop(key, None)
    assert (changed, after, chunks_after) == (["Crate"], before, chunks)


def test_nodes_with_one_name_a_matrix_and_a_second_scene(tmp_path):
    def change(document, nodes):
        nodes["Sign"].update(name="Crate", matrix=[1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, -5, 6, 0, 1])
        del nodes["Sign"]["translation"]
        document["nodes"].append({"name": "Roof", "mesh": nodes["Terrain"]["mesh"], "translation": [0, 3, 0]})
        document["scenes"].append({"nodes": [len(document["nodes"]) - 1]})

    yard()
    path = export(tmp_path / "level.gltf")
    before = edit_gltf(path, change)
    level = Level(path)
    level.plan_output(None, in_place=True, only_moves=True)
    assert "Roof" not in bpy.data.objects
    addon.drop([obj for obj in bpy.data.objects if obj.location.x == -5], align="KEEP")
    level.write()
    ((old, new),) = [pair for pair in zip(before["nodes"], json.loads(path.read_text())["nodes"]) if pair[0] != pair[1]]
    assert new["matrix"] == approx([*old["matrix"][:13], 0.5 - 4.5 * np.tan(np.radians(15)), 0, 1], abs=1e-4)


def test_a_z_up_glb_needs_the_flag(tmp_path):
    yard()
    path = export(tmp_path / "level.glb", export_yup=False)
    drop(path, None, up="Z")
    assert gap_in(path, up="Z") == approx(0, abs=CLOSE)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda document, _: document.update(extensionsRequired=["EXT_meshopt_compression"]), "meshopt"),
        (lambda document, nodes: nodes["Group"].update(children=[99]), "is not glTF"),
        (lambda document, nodes: nodes["Crate"].update(children=list(range(len(nodes)))), "own ancestor"),
    ],
)
def test_a_gltf_is_refused_for_its_real_cause(tmp_path, change, cause):
    yard()
    path = export(tmp_path / "level.gltf")
    edit_gltf(path, change)
    with pytest.raises(addon.GroundSnapError, match=f"level.gltf.*{cause}"):
        Level(path)


def flattened(element):
    yield element.id, [list(each) if hasattr(each, "typecode") else each for each in element.props]
    for child in element.elems:
        yield from flattened(child)


def test_an_fbx_with_pivots_changes_in_one_pose(tmp_path):
    def with_pivots(element):
        copy = encode_bin.FBXElem(element.id)
        for value, code in zip(element.props, element.props_type):
            getattr(copy, f"add_{WRITERS[code]}")(value)
        copy.elems.extend(map(with_pivots, element.elems))
        if element.id == b"Model" and element.props[1].startswith(b"Crate"):
            block = next(each for each in copy.elems if each.id == b"Properties70")
            for name, kind, values in extra:
                fields, codes = (
                    [name, kind, b"Vector" * (len(values) > 1), b"", *values],
                    b"DDD" if values[1:] else b"I",
                )
                block.elems.append(with_pivots(parse_fbx.FBXElem(b"P", fields, b"SSSS" + codes, [])))
        return copy

    extra = [(b"RotationActive", b"bool", [1]), (b"RotationOrder", b"enum", [4])]
    extra += [(name, b"Vector3D", [0.2, 0.3, -0.1]) for name in (b"RotationPivot", b"ScalingPivot", b"ScalingOffset")]
    extra += [(b"PreRotation", b"Vector3D", [5.0, 0.0, 20.0]), (b"PostRotation", b"Vector3D", [0.0, 7.0, 0.0])]
    yard()
    path = export(tmp_path / "level.fbx", axis_up="X", axis_forward="Y")
    root, version = parse_fbx.parse(str(path))
    encode_bin.write(str(path), with_pivots(root), version)
    before = list(flattened(parse_fbx.parse(str(path))[0]))
    drop(path, None)
    after = list(flattened(parse_fbx.parse(str(path))[0]))
    changed = [old[1][0] for old, new in zip(before, after, strict=True) if old != new]
    assert changed == [b"Lcl Translation", b"Lcl Rotation"]
    assert gap_in(path) == approx(0, abs=CLOSE)


@pytest.mark.parametrize(
    "spell",
    [
        lambda text: text,
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace("o ", "g "),
        lambda text: text.replace("f -4 -1", "f -4 \\\n-1").replace("v 0 6", "  v\t0  6"),
        lambda text: text.rstrip(),
    ],
)
def test_an_obj_changes_in_four_lines_however_it_is_spelled(tmp_path, spell):
    path = tmp_path / "level.obj"
    path.write_bytes(spell(f"{FLOOR_OBJ}# Level 3\no Kübel\n{WEDGE}{WEDGE_FACES}").encode())
    before = path.read_bytes().splitlines(keepends=True)
    drop(path, None, "Kübel")
    changed = [new for old, new in zip(before, path.read_bytes().splitlines(keepends=True), strict=True) if old != new]
    assert [line.split()[0] for line in changed] == [b"v"] * 4
    assert (changed[0].split()[4:], changed[1].split()[4:]) == ([b"1", b"0", b"0"], [b"#", b"a", b"corner"])
    assert gap_in(path, "Kübel") == approx(0, abs=CLOSE)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("o Kübel\n".encode("latin-1"), "not UTF-8"),
        (FLOOR_OBJ.encode("utf-16-le"), "no OBJ statement"),
        (FLOOR_OBJ.replace("9 3 9", "9,5 3 9").encode(), "line 4.*commas"),
        ((FLOOR_OBJ + "v 1 2").encode(), "line 7.*three numbers"),
        ((FLOOR_OBJ + "v 1 2 3.1").encode(), "line 7.*cut off"),
        (FLOOR_OBJ[:-3].encode(), "line 6.*cut off"),
        (FLOOR_OBJ.replace("3 4", "3 5").encode(), "line 6.*lacks"),
    ],
)
def test_an_obj_that_cannot_be_read_right_is_refused(tmp_path, content, cause):
    (tmp_path / "level.obj").write_bytes(content)
    with pytest.raises(addon.GroundSnapError, match=f"level.obj.*{cause}"):
        Level(tmp_path / "level.obj")


def test_what_an_obj_s_objects_share_is_left_alone(tmp_path):
    path = tmp_path / "level.obj"
    path.write_text(f"{FLOOR_OBJ}vn 0 1 0\nf 1//1 2//1 3//1\no Crate\n{WEDGE}{WEDGE_FACES}f 5//1 6//1 7//1\n")
    assert "shares its normals" in drop(path, None)[1][0]
    assert "vn 0 1 0\n" in path.read_text()
    assert gap_in(path) == approx(0, abs=CLOSE)
    path.write_text(text := f"{FLOOR_OBJ}o Crate\n{WEDGE}{WEDGE_FACES}f 1 5 6\n")
    assert "shares vertices" in command("drop", path, "--objects", "Crate", "--in-place").stdout
    assert path.read_text() == text


@pytest.mark.parametrize("suffix", [".obj", ".gltf"])
def test_a_conversion_overwrites_no_other_file_and_says_what_it_loses(tmp_path, suffix):
    yard()
    others = [tmp_path / name for name in ("out.mtl", "out.bin", "level.blend1")]
    path = save(tmp_path / "level.blend")
    for other in others:
        other.write_text("mine")
    assert "exporter" in drop(path, tmp_path / f"out{suffix}")[1][0]
    drop(path, None)
    assert [other.read_text() for other in others] == ["mine"] * 3
    assert gap_in(tmp_path / f"out{suffix}") == approx(0, abs=CLOSE)


def test_an_fbx_export_leaves_other_animation_alone(tmp_path):
    yard()
    for name, frames in [("Sign", [(1, -5), (9, 3)]), ("Group", [(1, 1), (9, 1)])]:
        for frame, x in frames:
            bpy.data.objects[name].location.x = x
            bpy.data.objects[name].keyframe_insert("location", frame=frame)
    drop(save(tmp_path / "level.blend"), tmp_path / "out.fbx")
    Level(tmp_path / "out.fbx")
    bpy.context.scene.frame_set(20)
    assert [bpy.data.objects[name].location.x for name in ("Sign", "Group")] == approx([3, 1], abs=1e-4)


def test_links_and_permissions_stay_and_a_new_file_gets_ordinary_ones(tmp_path):
    yard()
    real, link, plain = export(tmp_path / "real.glb"), tmp_path / "link.glb", tmp_path / "plain"
    link.symlink_to(real)
    real.chmod(0o640)
    plain.touch()
    drop(link, None)
    drop(link, tmp_path / "new.obj")
    assert (link.is_symlink(), stat.S_IMODE(real.stat().st_mode)) == (True, 0o640)
    assert (tmp_path / "new.obj").stat().st_mode == plain.stat().st_mode
    assert gap_in(real) == approx(0, abs=CLOSE)


@pytest.mark.parametrize("suffix", [".obj", ".blend"])
def test_a_full_disk_is_exit_2_and_leaves_the_old_file(tmp_path, suffix):
    yard()
    path, output = save(tmp_path / "level.blend"), tmp_path / f"out{suffix}"
    output.write_text("old")
    limit = "import resource, signal; signal.signal(signal.SIGXFSZ, signal.SIG_IGN); "
    limit += "resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)); "
    done = command("drop", path, "--objects", "Crate", "--output", output, before=limit)
    assert (done.returncode, output.read_text(), len(os.listdir(tmp_path))) == (2, "old", 2)


def test_moves_are_listed_in_the_file_s_own_axes(tmp_path):
    yard()
    path, moves = export(tmp_path / "level.glb"), tmp_path / "moves.json"
    assert command("drop", path, "--objects", "Sign", "--align", "keep", "--moves", moves).returncode == 0
    content = json.loads(moves.read_text())
    (move,) = content["moves"]
    assert (content["axes"]["up"], content["metres_per_unit"], move["object"]) == ("Y", 1, "Sign")
    assert [read_glb(path)[0]["nodes"][node]["name"] for node in move["nodes"]] == ["Sign"]
    assert move["before"] == approx(np.eye(4) + np.outer((-5, 6, 0, 0), (0, 0, 0, 1)), abs=1e-6)
    assert move["after"][1][3] == approx(0.5 - 4.5 * np.tan(np.radians(15)), abs=1e-4)


@pytest.mark.skipif(bool(bpy.app.binary_path), reason="It needs the bpy module")
def test_json_into_a_closed_pipe(tmp_path):
    yard()
    words = ["check", str(save(tmp_path / "level.blend")), "--json"]
    reading, writing = os.pipe()
    os.close(reading)
    start = [sys.executable, "-c", "from addon.cli import main; main()", *words]
    done = subprocess.run(start, stdout=writing, stderr=subprocess.PIPE, cwd=ROOT, timeout=200)
    os.close(writing)
    assert (done.returncode, done.stderr) == (1, b"")


def test_the_version_is_the_manifest_s():
    assert f'\nversion = "{command("--version").stdout.split()[-1]}"' in (ROOT / "blender_manifest.toml").read_text()


def test_packed_library_data_needs_no_library(tmp_path):
    cube("Post")
    kit = save(tmp_path / "kit.blend")
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    packs = bpy.app.version >= (5, 0)
    with bpy.data.libraries.load(str(kit), link=True, **{"pack": True} if packs else {}) as (_, target):
        target.meshes = ["Post"]
    add("Post", target.meshes[0])
    path = save(tmp_path / "level.blend")
    kit.unlink()
    if packs:
        assert Level(path).path == path
    else:
        with pytest.raises(addon.GroundSnapError, match=r"kit\.blend"):
            Level(path)
