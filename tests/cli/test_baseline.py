"""A baseline accepts the findings that a level is known to have, and no others."""

import json
import shutil

import bpy
import pytest
from level_files import result
from running import ROOT, command, save
from scenery import cube, land


@pytest.fixture
def level(tmp_path):
    """A level in which the crate 'Old' floats, with its baseline in known.json."""
    land()
    cube("Old", (0, 0, 2))
    (tmp_path / "levels").mkdir()
    path = save(tmp_path / "levels" / "farm.blend")
    assert command("check", path, "--write-baseline", tmp_path / "known.json").returncode == 0
    return path


@pytest.fixture
def known(tmp_path):
    return tmp_path / "known.json"


def new_in(level, known):
    return [each["object"] for each in result("check", level, "--baseline", known)["findings"]]


def entries(known):
    return [(each["file"], each["object"]) for each in json.loads(known.read_text())["findings"]]


def test_only_new_and_worse_findings_fail(level, known):
    assert command("check", level, "--baseline", known).returncode == 0
    bpy.data.objects["Old"].location.z = 4
    cube("New", (6, 0, 1))
    assert new_in(save(level), known) == ["Old", "New"]


def test_a_renamed_prop_is_known_and_a_newcomer_with_its_name_is_not(level, known):
    bpy.data.objects["Old"].name = "Renamed"
    cube("Old", (6, 0, 2))
    assert new_in(save(level), known) == ["Old"]


@pytest.mark.parametrize("name", ["farm.blend", "ranch.blend"])
def test_a_level_that_was_moved_keeps_its_entries_and_a_copy_has_none(level, known, name):
    (known.parent / "maps").mkdir()
    moved = shutil.copy(level, known.parent / "maps" / name)
    assert new_in(moved, known) == ["Old"]
    level.unlink()
    assert new_in(moved, known) == []
    command("check", moved, "--write-baseline", known)
    assert entries(known) == [(f"maps/{name}", "Old")]


@pytest.mark.parametrize("name", ["levels/town.blend", "farm.blend"])
def test_another_level_does_not_inherit_the_entries_of_a_deleted_one(level, known, name):
    level.unlink()
    bpy.data.objects["Old"].location.x = 5
    assert new_in(save(known.parent / name), known) == ["Old"]


def test_a_mended_entry_is_named_and_an_unchecked_one_is_not(level, known):
    bpy.data.objects["Old"].location.z = 0.5
    cube("Other", (4, 0, 0.5))
    (file,) = result("check", save(level), "--baseline", known)["files"]
    assert [(each["object"], each["kind"]) for each in file["mended"]] == [("Old", "FLOATING")]
    assert any("Mended" in note and "'Old'" in note for note in file["notes"])
    assert result("check", level, "--baseline", known, "--objects", "Other")["files"][0]["mended"] == []


def test_writing_keeps_the_entries_of_other_levels_and_of_unchecked_props(level, known):
    cube("New", (4, 0, 2))
    command("check", save(level), "--objects", "New", "--write-baseline", known)
    command("check", save(level.with_name("town.blend")), "--objects", "New", "--write-baseline", known)
    assert entries(known) == [("levels/farm.blend", "New"), ("levels/farm.blend", "Old"), ("levels/town.blend", "New")]


def test_a_file_that_is_no_baseline_is_not_overwritten(level, known):
    known.write_text('{"name": "my game"}')
    assert command("check", level, "--write-baseline", known).returncode == 2
    assert known.read_text() == '{"name": "my game"}'


def test_a_baseline_of_release_2_opens_whole(level, known):
    shutil.copy(ROOT / "tests" / "released" / "baseline_1.json", known)
    before = json.loads(known.read_text())["findings"]
    cube("A", (4, 0, 0.5)), cube("B", (4.5, 0.1, 0.5))
    assert new_in(save(level), known) == []
    command("check", save(level.with_name("town.blend")), "--write-baseline", known)
    after = json.loads(known.read_text())["findings"]
    assert [{key: new[key] for key in old} for old, new in zip(before, after)] == before


def test_fix_leaves_what_is_accepted_even_where_a_newcomer_cuts_into_it(tmp_path, known):
    land()
    cube("Old", (0, 0, 2)), cube("Barrel", (-5, 0, -0.2), (0.8, 0.8, 0.8))
    command("check", level := save(tmp_path / "level.blend"), "--write-baseline", known)
    cube("Chest", (4, 0, 3)), cube("Crate", (-4.2, 0, 0.75), (1.5, 1.5, 1.5))
    done = result("fix", save(level), "--baseline", known, "--in-place")
    assert (done["status"], sorted(done["moves"]), done["findings"]) == (0, ["Chest", "Crate"], [])


def test_one_more_duplicate_is_worse(level, known):
    cube("A", (4, 0, 0.5)), cube("B", (4, 0, 0.5))
    command("check", save(level), "--write-baseline", known)
    assert new_in(level, known) == []
    cube("C", (4, 0, 0.5))
    assert new_in(save(level), known) == ["B"]
