"""Writing small level files, and dropping a prop in one."""

import json
import struct

import bpy
import oracle
from running import command
from scenery import add, cube, faces, ramp

import addon
from addon.files.level import LevelFile

CLOSE = 1e-3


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
    level = LevelFile(path, up)
    level.plan_output(output, in_place=output is None, only_moves=True)
    with level.editing():
        report = addon.drop([bpy.data.objects[name]], "Terrain")
    return report, level.write()


def gap_in(path, name="Crate", up=None):
    LevelFile(path, up)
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


def result(*words):
    """What the command prints as JSON, with its exit status."""
    done = command(*words, "--json")
    return json.loads(done.stdout) | {"status": done.returncode}
