"""OBJ is read however it is spelled, and only vertices and normals change in it."""

import pytest
from level_files import CLOSE, drop, gap_in, read_glb, result
from pytest import approx
from running import command

import addon
from addon.files.level import LevelFile

FLOOR_OBJ = "o Terrain\nv -9 0 -9\nv -9 0 9\nv 9 3 9\nv 9 3 -9\nf 1 2 3 4\n"
WEDGE = "v 0 5 0 1 0 0\nv 1 5 0 # a corner\nv 0 5 1\nv 0 6 0\n"
WEDGE_FACES = "f -4 -3 -2\nf -4 -1 -3\nf -4 -2 -1\nf -3 -1 -2\n"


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
        LevelFile(tmp_path / "level.obj")


def test_what_an_obj_s_objects_share_is_left_alone(tmp_path):
    path = tmp_path / "level.obj"
    path.write_text(f"{FLOOR_OBJ}vn 0 1 0\nf 1//1 2//1 3//1\no Crate\n{WEDGE}{WEDGE_FACES}f 5//1 6//1 7//1\n")
    assert "shares its normals" in drop(path, None)[1][0]
    assert "vn 0 1 0\n" in path.read_text()
    assert gap_in(path) == approx(0, abs=CLOSE)
    path.write_text(text := f"{FLOOR_OBJ}o Crate\n{WEDGE}{WEDGE_FACES}f 1 5 6\n")
    assert "shares vertices" in command("drop", path, "--objects", "Crate", "--in-place").stdout
    assert path.read_text() == text


def test_the_groups_of_a_file_s_only_object_are_its_props(tmp_path):
    path = tmp_path / "level.obj"
    path.write_text(f"o Level\n{FLOOR_OBJ.replace('o ', 'g ')}g Crate\n{WEDGE}{WEDGE_FACES}")
    assert result("drop", path, "--in-place")["placed"] == ["Crate"]
    assert gap_in(path) == approx(0, abs=CLOSE)


def test_every_material_library_is_read_and_found_from_another_folder(tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "art").mkdir()
    (tmp_path / "ground.mtl").write_bytes("\ufeffnewmtl Grass\rKd 0 1 0".encode())
    (tmp_path / "art" / "props.mtl").write_text("newmtl Red\nKd 1 0 0\n")
    path, copy = tmp_path / "level.obj", tmp_path / "out" / "level.obj"
    path.write_text(
        f"mtllib ground.mtl art/props.mtl\nusemtl Grass\n{FLOOR_OBJ}o Crate\nusemtl Red\n{WEDGE}{WEDGE_FACES}"
    )
    drop(path, copy)
    assert copy.read_text().startswith("mtllib ../ground.mtl ../art/props.mtl\n")
    drop(copy, tmp_path / "level.glb")
    materials = read_glb(tmp_path / "level.glb")[0]["materials"]
    colours = {each["name"]: each["pbrMetallicRoughness"]["baseColorFactor"][:3] for each in materials}
    assert colours == {"Grass": [0, 1, 0], "Red": [1, 0, 0]}


def test_a_conversion_names_the_libraries_and_textures_that_it_lacks(tmp_path):
    (tmp_path / "props.mtl").write_text("newmtl Wood\nmap_Kd -s 2 2 2 planks.png\n")
    path = tmp_path / "level.obj"
    path.write_text(f"mtllib props.mtl gone.mtl\n{FLOOR_OBJ}o Crate\nusemtl Wood\n{WEDGE}{WEDGE_FACES}")
    notes = " ".join(drop(path, tmp_path / "level.glb")[1])
    assert ("'gone.mtl'" in notes, "'planks.png'" in notes) == (True, True)
