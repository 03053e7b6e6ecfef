"""A project's settings in groundsnap.toml."""

import bpy
import pytest
from level_files import export, result
from pytest import approx
from running import command, save
from scenery import TOUCH, cube, height, land, sheet

import addon
from addon.cli.choice import choosing, open_level
from addon.cli.config import config_for
from addon.cli.parser import make_parser


def project(folder, settings):
    (folder / "groundsnap.toml").write_text(settings, encoding="utf-8")
    return save(folder / "level.blend")


def test_fix_takes_the_project_s_settings_and_stores_none_of_them(tmp_path):
    land()
    sheet("Water", (0, 0, 1))
    cube("Crate", (0, 0, 3)), cube("Bird", (3, 0, 5)), cube("Eye", (6, 0, 5))
    config = tmp_path / "groundsnap.toml"
    config.write_text('exclude = ["Bi*"]\nnever_ground = ["Water"]\n[presets]\nEye = "camera"\n')
    level = save(tmp_path / "level.blend")
    assert command("fix", level, "--in-place").returncode == 0
    bpy.ops.wm.open_mainfile(filepath=str(level))
    assert [height(bpy.data.objects[name]) for name in ("Crate", "Bird", "Eye")] == approx([0.5, 5, 1.7], abs=TOUCH)
    keys = ("groundsnap_rule", "groundsnap_never_ground", "groundsnap_thing")
    assert not [key for obj in bpy.data.objects for key in keys if key in obj]
    config.write_text("tolerence = 1\n")
    done = command("check", level)
    assert done.returncode == 2
    assert "'tolerance'" in done.stderr


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("tolerance = true", "tolerance must be a number"),
        ("buried = nan", "buried must be a number"),
        ("clearance = -1", "clearance must be a number"),
        ('up = "x"', "up must be one of y, z"),
        ("terrain = [1]", "terrain must be a name"),
        ("things = 1", "things must be a table"),
        ('[things]\nSea = "sea"', "'Sea'.*ground, prop"),
        ('[severity]\nhover = "off"', "floating.*'hover'"),
        ("[severity]\ngap = false", "error, warning, off"),
    ],
)
def test_a_wrong_value_is_named(tmp_path, settings, message):
    with pytest.raises(addon.GroundSnapError, match=f"groundsnap.toml.*{message}"):
        config_for(project(tmp_path, settings), None)


def test_each_pattern_that_matches_nothing_is_noted(tmp_path):
    land()
    cube("Crate", (0, 0, 0.5))
    lists = 'terrain = ["Terrain", "A*"]\nexclude = ["B*"]\nnever_ground = ["C"]\n'
    done = result("check", project(tmp_path, lists + '[things]\nD = "water"\n[presets]\nE = "tree"'))
    assert sorted(note.split("'")[2] for note in done["files"][0]["notes"] if "matches nothing" in note) == [
        "A*",
        "B*",
        *"CDE",
    ]
    assert done["status"] == 0
    assert result("check", project(tmp_path, 'terrain = "A*"'))["status"] == 2


def test_up_is_for_files_other_than_a_blend(tmp_path):
    land()
    cube("Crate", (0, 0, 3))
    project(tmp_path, 'up = "z"')
    assert result("drop", export(tmp_path / "level.glb", export_yup=False))["moves"] == {
        "Crate": approx(2.5, abs=TOUCH)
    }
    assert result("drop", project(tmp_path, 'up = "y"'))["moves"] == {"Crate": approx(2.5, abs=TOUCH)}


def test_several_terrains_by_pattern(tmp_path):
    sheet("Tile_1", (0, 0, 0), 2), sheet("Tile_2", (5, 0, 1), 2), sheet("Road", (10, 0, 2), 2)
    sheet("Awning", (5, 0, 4), 3)
    for number in range(3):
        cube(f"Crate{number}", (5 * number, 0, 6))
    level = project(tmp_path, 'terrain = ["Tile_*", "Road"]')
    assert command("drop", level, "--objects", "Crate*", "--in-place").returncode == 0
    bpy.ops.wm.open_mainfile(filepath=str(level))
    assert [height(bpy.data.objects[f"Crate{number}"]) for number in range(3)] == approx([0.5, 1.5, 2.5], abs=TOUCH)
    assert not bpy.data.collections


def test_things_are_marked_only_while_the_command_runs(tmp_path):
    land()
    sheet("Lake"), cube("Lamp"), cube("Bird", (0, 0, 5))
    cube("Lair", (3, 0, 0))["groundsnap_thing"] = "GROUND"
    path = project(tmp_path, 'exclude = ["Bird", "Lake"]\n[things]\nLake = "water"\n"La*" = "helper"')
    request = make_parser().parse_args(["drop", str(path)])

    def marks():
        return {obj.name: obj["groundsnap_thing"] for obj in bpy.data.objects if "groundsnap_thing" in obj}

    with choosing(request, *open_level(path, request)):
        assert marks() == {"Lake": "WATER", "Lamp": "HELPER", "Lair": "GROUND", "Bird": "PROP"}
    assert marks() == {"Lair": "GROUND"}


def test_an_excluded_volume_buries_nothing_and_an_excluded_table_still_holds(tmp_path):
    land(size=60)
    cube("Area", (0, 0, 0.9), (5, 5, 2)), cube("Crate", (0, 0, 0.5))
    cube("Table", (8, 0, 0.5)), cube("Mug", (8, 0, 1.1), (0.2, 0.2, 0.2))
    level = project(tmp_path, 'exclude = ["Area", "Table"]')
    assert result("check", level)["findings"] == []
    assert result("fix", level)["moves"] == {}
    assert max(result("drop", level)["moves"].values(), default=0) < TOUCH


@pytest.mark.parametrize(("severity", "listed"), [("warning", ["WARNING"]), ("off", [])])
def test_a_kind_that_is_no_error_neither_fails_nor_is_fixed(tmp_path, severity, listed):
    land()
    cube("Crate", (0, 0, 3))
    level = project(tmp_path, f'[severity]\nfloating = "{severity}"')
    done = result("check", level)
    assert (done["status"], [each["severity"] for each in done["findings"]]) == (0, listed)
    assert result("fix", level)["moves"] == {}


def test_a_zone_from_the_settings_is_checked_pictured_and_cleared(tmp_path):
    land()
    cube("Spawn", (0, 0, 1), (4, 4, 3)), cube("Crate", (1, 0, 0.5))
    level = project(tmp_path, '[things]\n"Spawn*" = "keep_clear"\n')
    done = command("check", level, "--html", tmp_path / "report.html")
    assert (done.returncode, "blocks 'Spawn'" in done.stdout) == (1, True)
    assert "<img" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert command("fix", level, "--in-place").returncode == 0
    bpy.ops.wm.open_mainfile(filepath=str(level))
    assert bpy.data.objects["Crate"].location[:] == approx((2.5, 0, 0.5), abs=0.05)
