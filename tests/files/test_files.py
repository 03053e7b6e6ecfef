"""What holds for level files of every format: moves, conversions and safe writing."""

import json
import os
import stat
import subprocess
import sys

import bpy
import numpy as np
import pytest
from level_files import CLOSE, drop, export, gap_in, read_glb, yard
from pytest import approx
from running import ROOT, command, save
from scenery import add, cube, faces, height, land

import addon
from addon.files.level import LevelFile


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
    LevelFile(tmp_path / "out.fbx")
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
        assert LevelFile(path).path == path
    else:
        with pytest.raises(addon.GroundSnapError, match=r"kit\.blend"):
            LevelFile(path)


@pytest.mark.parametrize("flags", [["--in-place"], ["--output", "{other}"], ["--moves", "{report}"]])
def test_a_read_only_file_is_not_overwritten(tmp_path, flags):
    yard()
    files = {"level": export(tmp_path / "a.glb"), "other": export(tmp_path / "b.glb"), "report": tmp_path / "c.json"}
    files["report"].write_text("mine")
    before = [file.read_bytes() for file in files.values()]
    for file in files.values():
        file.chmod(0o444)
    done = command("drop", files["level"], *(flag.format(**files) for flag in flags))
    assert (done.returncode, "read-only" in done.stderr) == (2, True)
    assert [file.read_bytes() for file in files.values()] == before


@pytest.mark.parametrize("name", ["level.blend", "level.glb", "level.gltf", "level.fbx", "level.obj", "level.bin"])
def test_a_git_lfs_pointer_is_named(tmp_path, name):
    yard()
    whole, pointer = export(tmp_path / "level.gltf"), tmp_path / name
    pointer.write_text("version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n")
    with pytest.raises(addon.GroundSnapError, match=f"{name}.*Git LFS pointer"):
        LevelFile(whole if pointer.suffix == ".bin" else pointer)


def test_auto_keying_in_a_file_sets_no_keys_and_stays_on(tmp_path):
    land()
    cube("Crate", (0, 0, 3))
    bpy.context.scene.tool_settings.use_keyframe_insert_auto = True
    assert command("drop", save(tmp_path / "level.blend"), "--in-place").returncode == 0
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "level.blend"))
    assert (len(bpy.data.actions), bpy.context.scene.tool_settings.use_keyframe_insert_auto) == (0, True)
    assert height(bpy.data.objects["Crate"]) == approx(0.5, abs=CLOSE)


@pytest.mark.parametrize("suffix", [".glb", ".fbx", ".obj"])
def test_a_z_up_level_gets_a_hint_and_a_y_up_one_does_not(tmp_path, suffix):
    yard()
    z_up = {
        ".glb": {"export_yup": False},
        ".fbx": {"use_space_transform": False},
        ".obj": {"up_axis": "Z", "forward_axis": "Y"},
    }
    usual, unusual = export(tmp_path / f"y{suffix}"), export(tmp_path / f"z{suffix}", **z_up[suffix])
    hinted = [any("--up z" in note for note in LevelFile(*how).notes) for how in [(usual,), (unusual,), (unusual, "Z")]]
    assert hinted == [False, True, False]


def test_a_level_on_its_edge_is_overwritten_only_once_its_up_axis_is_named(tmp_path):
    yard()
    path = export(tmp_path / "z.glb", export_yup=False)
    before = path.read_bytes()
    refused = command("drop", path, "--in-place")
    assert (refused.returncode, path.read_bytes()) == (2, before)
    assert "--up z" in refused.stderr
    assert command("drop", path, "--in-place", "--up", "z").returncode == 0
    assert path.read_bytes() != before


@pytest.mark.parametrize("source", [".blend", ".glb", ".gltf", ".fbx", ".obj"])
@pytest.mark.parametrize("target", [".blend", ".gltf", ".fbx", ".obj"])
def test_a_conversion_keeps_its_texture_when_the_project_moves(tmp_path, source, target):
    project = tmp_path / "project"
    for folder in ("art", "levels", "build/out"):
        (project / folder).mkdir(parents=True)
    yard()
    image = bpy.data.images.new("Planks", 3, 5)
    image.save(filepath=str(project / "art" / "old planks.png"))
    material = bpy.data.materials.new("Wood")
    material.use_nodes = True
    texture = material.node_tree.nodes.new("ShaderNodeTexImage")
    texture.image = bpy.data.images.load(str(project / "art" / "old planks.png"))
    material.node_tree.links.new(texture.outputs[0], material.node_tree.nodes["Principled BSDF"].inputs[0])
    bpy.data.objects["Crate"].data.materials.append(material)
    bpy.data.objects["Crate"].data.uv_layers.new()
    path = project / "levels" / f"level{source}"
    if source == ".blend":
        save(path)
        bpy.ops.file.make_paths_relative()
        save(path)
    else:
        export(path, **{} if "gl" in source else {"path_mode": "RELATIVE"})
    drop(path, project / "build" / "out" / f"out{target}")
    moved = project.rename(tmp_path / "moved")
    LevelFile(moved / "build" / "out" / f"out{target}")
    nodes = bpy.data.objects["Crate"].data.materials[0].node_tree.nodes
    assert [node.image.size[:] for node in nodes if node.type == "TEX_IMAGE"] == [(3, 5)]
