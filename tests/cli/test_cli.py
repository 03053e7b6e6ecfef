"""The command, each time in a process of its own."""

import json
import math
from xml.etree import ElementTree

import bpy
import pytest
from pytest import approx
from running import command, save
from scenery import TOUCH, add, collection, cube, faces, height, land, ramp

ODD_NAME = 'Tonne <größer> & "樽"'


@pytest.fixture
def level(tmp_path):
    land()
    collection("Cargo", cube(ODD_NAME, (0, 0, 2)))
    cube("Crate", (4, 0, 3))
    return save(tmp_path / "a level.blend")


def test_check_reports_as_json_table_and_junit(level, tmp_path):
    done = command("check", level, "--json", "--junit", tmp_path / "report.xml")
    findings = [(each["object"], each["kind"], each["amount"]) for each in json.loads(done.stdout)["findings"]]
    assert (done.returncode, done.stderr) == (1, "")
    assert findings == [("Crate", "FLOATING", approx(2.5)), (ODD_NAME, "FLOATING", approx(1.5))]
    report = ElementTree.parse(tmp_path / "report.xml").getroot()
    assert report.get("failures") == "2"
    assert {case.get("name") for case in report.iter("testcase")} == {"Crate", ODD_NAME}
    assert "floats by 2.5 m" in command("check", level).stdout


@pytest.mark.parametrize("suffix", [".blend", ".GLB", ".gltf", ".fbx", ".obj"])
def test_each_format_is_written_and_read(level, tmp_path, suffix):
    saved, output = level.read_bytes(), tmp_path / f"out{suffix}"
    assert command("drop", level, "--terrain", "Terrain", "--output", output).returncode == 0
    done = command("check", output, level, "--json")
    assert [each["props"] for each in json.loads(done.stdout)["files"]] == [2, 2]
    assert {each["file"] for each in json.loads(done.stdout)["findings"]} == {str(level)}
    assert level.read_bytes() == saved
    assert not list(tmp_path.glob(".groundsnap-*"))


@pytest.mark.parametrize("choice", [("--objects", "Tonne*"), ("--collection", "Cargo")])
def test_filters_and_options_in_place(level, choice):
    assert command("drop", level, *choice, "--offset", "-0.25", "--random-yaw", "30", "--in-place").returncode == 0
    bpy.ops.wm.open_mainfile(filepath=str(level))
    barrel = bpy.data.objects[ODD_NAME]
    assert (height(barrel), height(bpy.data.objects["Crate"])) == approx((0.25, 3), abs=TOUCH)
    assert 0 < abs(barrel.rotation_euler.z) <= 0.53
    bpy.data.objects["Terrain"].location.z = 1
    assert json.loads(command("redrop", save(level), "--json").stdout)["placed"] == [ODD_NAME]


def test_the_sidebar_s_terrain_is_used_and_a_skipped_prop_is_exit_1(tmp_path):
    bpy.context.scene.groundsnap.terrain_object = land()
    cube("Lost", (50, 0, 1.2))
    cube("Island", (50, 0, 0), (9, 9, 1))
    done = command("drop", save(tmp_path / "level.blend"), "--objects", "Lost")
    assert done.returncode == 1
    assert "no ground" in done.stdout


def test_collide_and_follow(tmp_path):
    land()
    cube("Crate", (0.3, 0.2, 0.25))
    camera = add("Camera", bpy.data.cameras.new("Camera"), (3, 0, 9))
    camera.keyframe_insert("location", frame=1)
    level = save(tmp_path / "level.blend")
    done = command("collide", level, "Crate", "Terrain", "--json")
    assert (done.returncode, json.loads(done.stdout)["contacts"][0]["depth"]) == (1, approx(0.25, abs=1e-3))
    assert (
        command("follow", level, "--frame-end", 3, "--contact", "rest", "--offset", 1.5, "--in-place").returncode == 0
    )
    bpy.ops.wm.open_mainfile(filepath=str(level))
    assert (height(bpy.data.objects["Camera"]), height(bpy.data.objects["Crate"])) == approx((1.5, 0.25))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["check", "missing.blend"], "'missing.blend' does not exist"),
        (["check", "{level}", "--terrain", "terain"], "Did you mean 'Terrain'"),
        (["drop", "{level}", "--objects", "Crat"], "Did you mean 'Crate'"),
        (["drop", "{level}", "--collection", "Kargo"], "Did you mean 'Cargo'"),
        (["drop", "{level}", "--output", "{level}"], "--in-place"),
        (["drop", "{level}", "--output", "{level}.stl"], "known format"),
        (["drop", "{level}", "--output", "{level}/x.glb"], "folder does not exist"),
        (["drop", "{level}", "--offset", "nan"], "offset is nan"),
        (["drop", "{level}", "--max-tilt", "200"], "from 0 to 90 degrees"),
        (["collide", "{level}", "Crate"], "exactly two"),
    ],
)
def test_a_mistake_is_exit_2_with_its_cause(level, words, message):
    done = command(*(word.format(level=level) for word in words))
    assert done.returncode == 2
    assert message in done.stderr


@pytest.mark.parametrize("suffix", [".blend", ".glb", ".fbx", ".obj"])
def test_a_damaged_file_is_named(level, suffix):
    damaged = level.with_name(f"cut{suffix}")
    damaged.write_bytes(level.read_bytes()[:3000])
    done = command("check", damaged)
    assert done.returncode == 2
    assert damaged.name in done.stderr


def test_a_file_from_a_newer_blender_is_refused(level):
    version = b"%d%02d" % bpy.app.version_file[:2]
    level.write_bytes(level.read_bytes().replace(version, b"900", 1))
    done = command("check", level)
    assert done.returncode == 2
    assert "too new" in done.stderr


def test_scripts_in_a_file_are_not_run(level, tmp_path):
    script = bpy.data.texts.new("start.py")
    script.write(f"open({str(tmp_path / 'ran')!r}, 'w')")
    script.use_module = True
    assert command("check", save(level)).returncode == 1
    assert not (tmp_path / "ran").exists()


def test_a_python_without_blender_is_told_so():
    done = command("demo", before="sys.modules['bpy'] = None; ")
    assert done.returncode == 2
    assert "Python 3.11 and 3.13" in done.stderr


def test_the_demo_writes_a_seated_level_and_a_picture(tmp_path):
    result = json.loads(command("demo", "--output", tmp_path, "--json").stdout)
    assert (result["problems_before"] > 10, result["problems_after"], result["markers"] > 0) == (True, 0, True)
    assert bpy.data.images.load(str(tmp_path / "before-after.png")).size[0] > 1000
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "demo.blend"))
    assert faces(bpy.data.objects["Car"])[:, :, 2].min() < 2


def test_the_result_names_the_furthest_moves_and_what_a_format_loses(level, tmp_path):
    bpy.context.scene.unit_settings.scale_length = 0.01
    done = command("drop", save(level), "--output", tmp_path / "out.obj")
    assert all(words in done.stdout for words in ["2.5 cm", "unit is 0.01 m", "no hierarchy"])
    assert "Terain" in json.loads(command("drop", level, "--terrain", "Terain", "--json").stdout)["error"]


def test_drop_has_the_sidebar_s_defaults_and_flags_give_the_plain_ones(tmp_path):
    ramp(15)
    cube("Crate", (0, 0, 3)), cube("Chest", (0.5, 0, 3)), cube("Pine", (4, 4, 6), (0.3, 0.3, 4))
    level, output = save(tmp_path / "level.blend"), tmp_path / "out.blend"
    plain = ["--contact", "rest", "--align", "footprint", "--no-push-clear", "--no-carry", "--no-instances"]
    for flags, status, tilt in [([], 0, 0), (plain, 1, 15)]:
        command("drop", level, *flags, "--output", output)
        assert command("check", output).returncode == status
        bpy.ops.wm.open_mainfile(filepath=str(output))
        assert abs(bpy.data.objects["Pine"].rotation_euler.y) == approx(math.radians(tilt), abs=1e-3)
