"""The check on a build server: what fails it, and its reports."""

import json
import re
from html import escape
from xml.etree import ElementTree

from pytest import approx
from running import command, save
from scenery import TOUCH, cube, land

import addon
from addon.cli.sample_level import curve

ODD_NAME = "<script>樽 & co"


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


def test_a_level_with_nothing_to_check_fails_beside_a_clean_one(tmp_path):
    land()
    empty, report = save(tmp_path / "empty.blend"), tmp_path / "report.xml"
    cube(at=(0, 0, 0.5))
    done = command("check", save(tmp_path / "clean.blend"), empty, "--junit", report)
    assert (done.returncode, "nothing was checked" in done.stdout) == (1, True)
    assert [suite.get("failures") for suite in ElementTree.parse(report).getroot()] == ["0", "1"]
