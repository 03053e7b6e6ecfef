"""Generated ground, props, curves and scatters."""

from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np
from bpy.types import Object
from mathutils import Matrix, Vector

from ..blender import current
from ..blender.edit.nodes import NodeBuilder
from ..core.arrays import Array

import bmesh  # isort: skip  # As a module, Blender has this only once bpy is loaded.

GRASS, LEAF, WOOD, PLANK = (0.25, 0.38, 0.13), (0.04, 0.2, 0.07), (0.2, 0.1, 0.04), (0.62, 0.38, 0.15)
STONE, PAINT, RUBBER, WHITE = (0.36, 0.36, 0.38), (0.65, 0.05, 0.04), (0.02, 0.02, 0.02), (0.8, 0.78, 0.7)

Colour = tuple[float, float, float]
Triple = tuple[float, float, float]


def add(name: str, data: Any, at: Any = (0, 0, 0)) -> Object:
    obj = bpy.data.objects.new(name, data)
    obj.location = at
    current.scene().collection.objects.link(obj)
    return obj


def _material(colour: Colour) -> bpy.types.Material:
    material: Any = bpy.data.materials.new("Paint")
    material.diffuse_color, material.roughness = (*colour, 1), 0.9
    if material.node_tree is not None:
        shader = material.node_tree.nodes["Principled BSDF"].inputs
        shader["Base Color"].default_value, shader["Roughness"].default_value = (*colour, 1), 0.9
    return material


def model(name: str, *pieces: tuple[str, Colour, Triple, Triple]) -> bpy.types.Mesh:
    """A mesh of pieces, each a kind of solid with a colour, a size and a centre."""
    mesh, built = bpy.data.meshes.new(name), bmesh.new()
    for index, (kind, colour, size, centre) in enumerate(pieces):
        matrix: Any = Matrix.Translation(centre) @ Matrix.Diagonal((*size, 1))
        if kind == "box":
            made = bmesh.ops.create_cube(built, size=1, matrix=matrix)
        elif kind == "ball":
            made = bmesh.ops.create_icosphere(built, subdivisions=2, radius=0.5, matrix=matrix)
        else:
            matrix = matrix @ Matrix.Rotation(np.pi / 2 * (kind == "wheel"), 4, "Y")
            top = 0.5 * (kind != "cone")
            made = bmesh.ops.create_cone(
                built, cap_ends=True, segments=14, radius1=0.5, radius2=top, depth=1, matrix=matrix
            )
        for face in {face for vertex in made["verts"] for face in vertex.link_faces}:
            face.material_index = index
        mesh.materials.append(_material(colour))
    built.to_mesh(mesh)
    built.free()
    return mesh


def models() -> dict[str, bpy.types.Mesh]:
    wheels = [("wheel", RUBBER, (0.3, 0.8, 0.8), (x, y, 0.4)) for x in (-0.9, 0.9) for y in (-1.2, 1.2)]
    posts = [("box", WHITE, (0.14, 0.14, 1.2), (0, y, 0.6)) for y in (-1.2, 0, 1.2)]
    rails = [("box", WHITE, (0.06, 2.7, 0.16), (0, 0, z)) for z in (0.55, 0.95)]
    crown = [("cone", LEAF, (width, width, 2), (0, 0, z)) for width, z in [(2.4, 2.2), (1.7, 3.2)]]
    battens = [("box", WOOD, (1.04, 1.04, 0.12), (0, 0, z)) for z in (0.06, 0.94)]
    return {
        "Tree": model("Tree", ("tube", WOOD, (0.5, 0.5, 1.5), (0, 0, 0.75)), *crown),
        "Crate": model("Crate", ("box", PLANK, (1, 1, 0.96), (0, 0, 0.5)), *battens),
        "Car": model(
            "Car",
            ("box", PAINT, (1.6, 3.8, 0.6), (0, 0, 0.8)),
            ("box", WHITE, (1.4, 1.8, 0.6), (0, -0.3, 1.4)),
            *wheels,
        ),
        "Fence": model("Fence", *posts, *rails),
        "Slab": model("Slab", ("box", STONE, (0.5, 0.8, 1.7), (0, 0, 0.85))),
        "Boulder": model("Boulder", ("ball", STONE, (2.6, 2, 1.8), (0, 0, 0.9))),
    }


def hills(x: Array, y: Array) -> Array:
    return 1.3 * np.sin(x / 4.1 + 0.6) * np.cos(y / 5.3) + 0.22 * np.sin(x / 1.3 + y / 1.7) + 0.1 * y


def terrain(height: Any = hills, size: float = 26, cells: int = 52) -> Object:
    x, y = (axis.ravel() for axis in np.meshgrid(*[np.linspace(-size / 2, size / 2, cells + 1)] * 2, indexing="ij"))
    first = (np.arange(cells)[:, None] * (cells + 1) + np.arange(cells)).ravel()
    mesh = bpy.data.meshes.new("Terrain")
    mesh.from_pydata(np.c_[x, y, height(x, y)].tolist(), [], (first[:, None] + [0, cells + 1, cells + 2, 1]).tolist())
    mesh.materials.append(_material(GRASS))
    return add("Terrain", mesh)


def curve(name: str, points: Sequence[Triple]) -> Object:
    data: Any = bpy.data.curves.new(name, "CURVE")
    data.dimensions, spline = "3D", data.splines.new("BEZIER")
    spline.bezier_points.add(len(points) - 1)
    for knot, point in zip(spline.bezier_points, points):
        knot.co, knot.handle_left_type, knot.handle_right_type = point, "AUTO", "AUTO"
    return add(name, data)


def scatter(name: str, source: Object, points: Sequence[Triple]) -> Object:
    """Geometry Nodes instances of an object on some points."""
    mesh, graph = bpy.data.meshes.new(name), NodeBuilder(name)
    mesh.from_pydata(points, [], [])
    shape = graph.node("GeometryNodeObjectInfo", {"Object": source, "As Instance": True})["Geometry"]
    copies = graph.node("GeometryNodeInstanceOnPoints", {"Points": graph.geometry, "Instance": shape})
    graph.node("NodeGroupOutput", {0: copies[0]})
    obj: Any = add(name, mesh)
    obj.modifiers.new(name, "NODES").node_group = graph.tree
    return obj


def light_and_camera(eye: Triple, target: Triple, lens: float) -> None:
    scene: Any = current.scene()
    sun: Any = add("Sun", bpy.data.lights.new("Sun", "SUN"), (0, 0, 20))
    sun.data.energy, sun.rotation_euler = 3.2, (0.55, 0.35, 0)
    scene.camera = add("Camera", bpy.data.cameras.new("Camera"), eye)
    scene.camera.data.lens = lens
    scene.camera.rotation_euler = (Vector(target) - Vector(eye)).to_track_quat("-Z", "Y").to_euler()
    scene.world = bpy.data.worlds.new("Sky")
    scene.world.color = sky = (0.42, 0.56, 0.75)
    if scene.world.node_tree is not None:
        scene.world.node_tree.nodes["Background"].inputs["Color"].default_value = (*sky, 1)
