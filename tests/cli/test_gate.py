"""The check on a build server: baselines, strictness, the page, the project's settings, and fix."""

import json
import re
from html import escape

import bpy
from pytest import approx
from running import command, save
from scenery import TOUCH, cube, height, land, sheet

import addon
from addon.cli.sample_level import curve

ODD_NAME = "<script>樽 & co"


def names(done):
    return [each["object"] for each in json.loads(done.stdout)["findings"]]


def test_a_baseline_fails_only_on_new_and_worse_findings(tmp_path):
    land()
    cube("Old", (0, 0, 2))
    worse, level, baseline = cube("Worse", (3, 0, 2)), tmp_path / "level.blend", tmp_path / "known.json"
    assert command("check", save(level), "--write-baseline", baseline).returncode == 0
    assert command("check", level, "--baseline", baseline).returncode == 0
    worse.location.z = 4
    cube("New", (6, 0, 1))
    done = command("check", save(level), "--baseline", baseline, "--json")
    assert (done.returncode, names(done)) == (1, ["Worse", "New"])


def test_strict_fails_when_part_of_the_level_was_not_checked(tmp_path):
    land()
    cube(at=(0, 0, 0.5))
    cube("Hidden", (3, 0, 9)).hide_viewport = True
    level = save(tmp_path / "level.blend")
    assert [command("check", level, *flags).returncode for flags in ([], ["--strict"])] == [0, 1]


def test_the_page_stands_alone_and_keeps_names_as_text(tmp_path):
    land()
    cube(ODD_NAME, (0, 0, 2))
    command("check", save(tmp_path / "level.blend"), "--html", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert escape(ODD_NAME) in page
    assert "<script" not in page
    assert len(re.findall(r"data:image/png", page)) == 2
    assert not re.findall(r"(?:src|href)=\"(?!data:|#)", page)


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
    assert not [key for obj in bpy.data.objects for key in ("groundsnap_rule", "groundsnap_never_ground") if key in obj]
    config.write_text("tolerence = 1\n")
    done = command("check", level)
    assert done.returncode == 2
    assert "'tolerance'" in done.stderr


def test_no_report_is_written_over_a_level(tmp_path):
    land()
    first, second = save(tmp_path / "a.blend"), save(tmp_path / "b.blend")
    before = first.read_bytes()
    assert command("check", "--write-baseline", first, second).returncode == 2
    assert first.read_bytes() == before


def test_a_row_that_gets_shorter_is_written(tmp_path):
    terrain, line = land(), curve("Line", [(-6, 0, 9), (2.1, 0, 9)])
    addon.place_along(line, cube("Panel", (0, 30, 0), (2, 0.05, 1)))
    line.data.splines[0].bezier_points[1].co.x, terrain.location.z = -1.9, 1
    done = command("redrop", save(tmp_path / "level.blend"), "--in-place", "--json")
    assert json.loads(done.stdout)["moves"] == approx({"Panel.001": 1, "Panel.002": 1}, abs=TOUCH)
