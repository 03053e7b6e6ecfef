"""glTF is read as its specification says, and only poses change in it."""

import base64
import json

import bpy
import numpy as np
import pytest
from level_files import CLOSE, drop, edit_gltf, export, gap_in, read_glb, result, yard
from pytest import approx
from running import command
from scenery import add, cube, land

import addon
from addon.files.level import LevelFile

POSE_KEYS = ("translation", "rotation", "matrix")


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
    level = LevelFile(path)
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
        LevelFile(path)


def stored(document, values, kind):
    """Put numbers in a buffer of their own. Returns their accessor."""
    values = np.array(values, np.float32)
    address = "data:application/octet-stream;base64," + base64.b64encode(values.tobytes()).decode()
    document["buffers"].append({"uri": address, "byteLength": values.nbytes})
    document["bufferViews"].append({"buffer": len(document["buffers"]) - 1, "byteLength": values.nbytes})
    accessor = {"bufferView": len(document["bufferViews"]) - 1, "componentType": 5126, "count": len(values)}
    limits = {"min": [float(values.min())], "max": [float(values.max())]} if kind == "SCALAR" else {}
    document["accessors"].append(accessor | limits | {"type": kind})
    return len(document["accessors"]) - 1


def add_clip(document, name, node, path, values, seconds=1):
    kind = "VEC4" if path == "rotation" else "VEC3"
    sampler = {"input": stored(document, [0, seconds], "SCALAR"), "output": stored(document, values, kind)}
    channel = {"sampler": 0, "target": {"node": document["nodes"].index(node), "path": path}}
    document.setdefault("animations", []).append({"name": name, "samplers": [sampler], "channels": [channel]})


def carts(path, up="Y"):
    """Two carts over a slope that rises by a tenth along X. One has a clip, and the other has two."""

    def place(x, y):
        return [x, 3, -y] if up == "Y" else [x, y, 3]

    def change(document, nodes):
        add_clip(document, "East", nodes["A"], "translation", [place(0, 0), place(5, 0)])
        add_clip(document, "West", nodes["B"], "translation", [place(0, 4), place(-5, 4)], seconds=2)
        add_clip(document, "North", nodes["B"], "translation", [place(0, 4), place(2, 8)])

    land(lambda x, y: x / 10)
    cube("A", (0, 0, 3)), cube("B", (0, 4, 3))
    edit_gltf(export(path, export_yup=up == "Y"), change)
    return path


def clip_ends(path):
    """By clip and node in a GLB: the time and the translation of the last key."""
    document, chunks = read_glb(path)

    def last(index, width):
        accessor = document["accessors"][index]
        start = 8 + document["bufferViews"][accessor["bufferView"]].get("byteOffset", 0) + accessor.get("byteOffset", 0)
        return np.frombuffer(chunks, np.float32, accessor["count"] * width, start)[-width:].tolist()

    ends = {}
    for clip in document["animations"]:
        for channel in clip["channels"]:
            sampler, target = clip["samplers"][channel["sampler"]], channel["target"]
            if target["path"] == "translation":
                name = document["nodes"][target["node"]]["name"]
                ends[clip["name"], name] = last(sampler["input"], 1) + last(sampler["output"], 3)
    return ends


def test_a_node_that_any_clip_moves_is_skipped_in_a_dry_run_too(tmp_path):
    path = carts(tmp_path / "level.gltf")
    before = json.loads(path.read_text())
    dry, real = result("drop", path), result("drop", path, "--in-place")
    assert [each["object"] for each in real["skipped"] if "animates" in each["reason"]] == ["A", "B"]
    assert (dry | {"output": str(path)}, real["status"], json.loads(path.read_text())) == (real, 1, before)


def test_a_clip_may_move_a_node_through_a_pointer(tmp_path):
    def change(document, _):
        for clip in document["animations"]:
            (channel,) = clip["channels"]
            pointer = {"pointer": "/nodes/{node}/{path}".format(**channel["target"])}
            channel["target"] = {"path": "pointer", "extensions": {"KHR_animation_pointer": pointer}}
        document["extensionsUsed"] = ["KHR_animation_pointer"]

    cube("Crate", (5, 5, 3))
    edit_gltf(path := carts(tmp_path / "level.gltf"), change)
    clips = json.loads(path.read_text())["animations"]
    done = result("drop", path, "--in-place")
    assert [each["object"] for each in done["skipped"] if "animates" in each["reason"]] == ["A", "B"]
    assert (list(done["moves"]), json.loads(path.read_text())["animations"]) == (["Crate"], clips)


def test_a_node_that_a_later_clip_spins_is_dropped_but_not_turned(tmp_path):
    def change(document, nodes):
        add_clip(document, "Grow", nodes["Sign"], "scale", [[1, 1, 1], [2, 2, 2]])
        add_clip(document, "Spin", nodes["Fan"], "rotation", [[0, 0, 0, 1], [0, 1, 0, 0]])

    yard()
    cube("Fan", (5, 5, 6))
    edit_gltf(path := export(tmp_path / "level.gltf"), change)
    drop(path, None, "Fan")
    (fan,) = [node for node in json.loads(path.read_text())["nodes"] if node["name"] == "Fan"]
    assert ("rotation" in fan, gap_in(path, "Fan")) == (False, approx(0, abs=CLOSE))


@pytest.mark.parametrize("up", ["Y", "Z"])
def test_follow_bakes_every_clip_and_leaves_none_in_the_air(tmp_path, up):
    path, output = carts(tmp_path / "level.gltf", up), tmp_path / "out.glb"
    done = result("follow", path, "--up", up, "--align", "keep", "--output", output)
    assert (done["status"], done["placed"]) == (0, ["A", "B"])
    ends = {("East", "A"): [1, 5, 1.05, 0], ("West", "B"): [2, -5, 0.05, -4], ("North", "B"): [1, 2, 0.75, -8]}
    assert clip_ends(output) == {key: approx(end, abs=CLOSE) for key, end in ends.items()}


def test_what_is_under_an_invisible_node_is_not_ground(tmp_path):
    def change(document, nodes):
        nodes["Group"]["extensions"] = {"KHR_node_visibility": {"visible": False}}
        nodes["Shelf"]["extensions"] = {"KHR_node_visibility": {"visible": True}}
        document["extensionsUsed"] = document["extensionsRequired"] = ["KHR_node_visibility"]

    land()
    cube("Shelf", (0, 0, 2), (4, 4, 0.2), add("Group", None)), cube("Crate", (0, 0, 5))
    edit_gltf(path := export(tmp_path / "level.gltf"), change)
    assert result("drop", path)["moves"] == {"Crate": approx(4.5, abs=CLOSE)}


@pytest.mark.parametrize("holder", ["scene", "group"])
def test_a_skin_among_the_props_is_a_prop_of_its_own(tmp_path, holder):
    def change(document, nodes):
        top = document["scenes"][0]["nodes"]
        rig = nodes["Rig"]
        top[:] = [node for node in top if document["nodes"][node] is not rig] + rig.pop("children")
        if holder == "group":
            rig["children"], top[:] = top[:], [document["nodes"].index(rig)]
        else:
            document["skins"][0]["skeleton"] = document["skins"][0]["joints"][0]

    land()
    cube("Crate", (4, 0, 3))
    rig = add("Rig", bpy.data.armatures.new("Rig"))
    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="EDIT")
    rig.data.edit_bones.new("Hips").tail = (0, 0, 1)
    bpy.ops.object.mode_set(mode="OBJECT")
    body = cube("Body", (0, 0, 2), parent=rig)
    body.vertex_groups.new(name="Hips").add(range(8), 1, "REPLACE")
    body.modifiers.new("Rig", "ARMATURE").object = rig
    edit_gltf(path := export(tmp_path / "level.gltf"), change)
    assert sorted(result("drop", path, "--in-place")["moves"].values()) == approx([1.5, 2.5], abs=CLOSE)
    assert [gap_in(path, name) for name in ("Crate", "Body")] == approx([0, 0], abs=CLOSE)


def test_lower_levels_of_detail_are_no_obstacle_and_go_along(tmp_path):
    def change(document, nodes):
        document["nodes"].append({"name": "Low", "mesh": nodes["Crate"]["mesh"], "translation": [1, 4.75, 0]})
        nodes["Crate"]["extensions"] = {"MSFT_lod": {"ids": [len(document["nodes"]) - 1]}}
        document["extensionsUsed"] = ["MSFT_lod"]

    land()
    cube("Crate", (1, 0, 5))
    edit_gltf(path := export(tmp_path / "level.gltf"), change)
    assert result("drop", path, "--in-place")["placed"] == ["Crate"]
    assert json.loads(path.read_text())["nodes"][-1]["translation"] == approx([1, 0.25, 0], abs=CLOSE)


def test_the_moves_of_a_camera_have_the_file_s_own_rotation(tmp_path):
    land()
    add("Eye", bpy.data.cameras.new("Eye"), (0, 0, 5)).rotation_euler.x = np.pi / 2  # In glTF, that is no rotation.
    path, moves = export(tmp_path / "level.glb", export_cameras=True), tmp_path / "moves.json"
    command("drop", path, "--objects", "Eye", "--contact", "origin", "--offset", 2, "--moves", moves)
    (move,) = json.loads(moves.read_text())["moves"]
    assert np.array([move["before"], move["after"]])[:, :3, :3] == approx(np.array([np.eye(3)] * 2), abs=1e-5)
    assert move["after"][1][3] == approx(2, abs=CLOSE)


def test_a_required_texture_format_is_no_reason_to_refuse(tmp_path):
    def change(document, nodes):
        document["images"] = [{"uri": "wood.ktx2"}]
        document["textures"] = [{"extensions": {"KHR_texture_basisu": {"source": 0}}}]
        document["materials"] = [{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}]
        document["meshes"][nodes["Crate"]["mesh"]]["primitives"][0]["material"] = 0
        document["extensionsUsed"] = document["extensionsRequired"] = ["KHR_texture_basisu"]

    yard()
    before = edit_gltf(path := export(tmp_path / "level.gltf"), change)
    drop(path, None)
    assert json.loads(path.read_text()) | {"nodes": None} == before | {"nodes": None}
    assert gap_in(path) == approx(0, abs=CLOSE)
    assert any("KTX2" in note for note in drop(path, tmp_path / "out.fbx")[1])


def test_indices_may_be_written_with_a_point(tmp_path):
    yard()
    path = export(tmp_path / "level.gltf")
    path.write_text(json.dumps(json.loads(path.read_text(), parse_int=float)))
    drop(path, None)
    assert '"scene": 0.0' in path.read_text()
    assert gap_in(path) == approx(0, abs=CLOSE)
