"""Small scenes, and plain readings of them."""

import itertools

import bpy
import numpy as np
import oracle
from oracle import CUBE, CUBE_FACES

from addon.cli import sample_level
from addon.cli.sample_level import add

TOUCH = 2e-4  # How near to the ground a prop must end.


def clear():
    bpy.data.batch_remove([*bpy.data.objects, *bpy.data.meshes, *bpy.data.materials])


def solid(name, points, faces, at=(0, 0, 0)):
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(np.asarray(points, float).tolist(), [], [list(map(int, face)) for face in faces])
    return add(name, mesh, at)


def soup(name, triangles, at=(0, 0, 0)):
    return solid(name, triangles.reshape(-1, 3), np.arange(3 * len(triangles)).reshape(-1, 3), at)


def cube(name="Crate", at=(0, 0, 0), size=(1, 1, 1), parent=None):
    obj = solid(name, CUBE * size, CUBE_FACES, at)
    obj.parent = parent
    return obj


def sheet(name, at=(0, 0, 0), size=20):
    return solid(name, np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)]) * size / 2, [(0, 1, 2, 3)], at)


def land(height=lambda x, y: 0, size=20, cells=20):
    return sample_level.terrain(lambda x, y: height(x, y) + 0 * x, size, cells)


def ramp(degrees):
    """Ground that rises along X, and its normal."""
    angle = np.radians(degrees)
    return land(lambda x, y: np.tan(angle) * x), np.array([-np.sin(angle), 0, np.cos(angle)])


def bumps(x, y):
    return 0.7 * np.sin(x / 1.9) * np.cos(y / 2.3) + 0.12 * np.sin(2.1 * x + y)


def sample(name, at=(0, 0, 0)):
    return add(name, sample_level.models()[name], at)


def wheel(name, at, parent, width=0.2):
    obj = add(name, sample_level.model(name, ("wheel", sample_level.RUBBER, (width, 0.6, 0.6), (0, 0, 0))), at)
    obj.parent = parent
    return obj


def collection(name, *objects, linked=True):
    made = bpy.data.collections.new(name)
    if linked:
        bpy.context.scene.collection.children.link(made)
    for obj in objects:
        bpy.context.scene.collection.objects.unlink(obj)
        made.objects.link(obj)
    return made


def instance(name, source, at):
    obj = add(name, None, at)
    obj.instance_type, obj.instance_collection = "COLLECTION", source
    return obj


def select(*objects):
    bpy.context.view_layer.update()
    for obj in bpy.context.view_layer.objects:
        obj.select_set(obj in objects)
    bpy.context.view_layer.objects.active = objects[0] if objects else None


def world(obj):
    bpy.context.view_layer.update()
    return np.array(obj.matrix_world)


def box_of(obj):
    """The matrix that makes a unit cube into an object from `cube`."""
    return world(obj) @ np.diag([*np.ptp(obj.bound_box, axis=0), 1])


def height(obj):
    return world(obj)[2, 3]


def axis(obj, index=2):
    column = world(obj)[:3, index]
    return column / np.linalg.norm(column)


def faces(*roots, children=True):
    """World triangles (n, 3, 3), read the slow and obvious way."""
    wanted = {obj for root in roots for obj in [root, *(root.children_recursive if children else ())]}
    found = []
    for item in bpy.context.evaluated_depsgraph_get().object_instances:
        if item.object.type == "MESH" and (item.parent or item.object).original in wanted:
            mesh, matrix = item.object.to_mesh(), np.array(item.matrix_world)
            points = np.array([(*vertex.co, 1) for vertex in mesh.vertices]).reshape(-1, 4) @ matrix[:3].T
            found += [points[list(triangle.vertices)] for triangle in mesh.loop_triangles]
            item.object.to_mesh_clear()
    return np.array(found)


def reasons(report):
    return {obj.name: reason for obj, reason in report.skipped}


def room(width=8, high=3):
    """The floor is at zero, and the walls' inner faces at half the width."""
    parts = [cube("Floor", (0, 0, -0.1), (width + 0.4, width + 0.4, 0.2))]
    parts.append(cube("Ceiling", (0, 0, high + 0.1), (width + 0.4, width + 0.4, 0.2)))
    for side in (-1, 1):
        parts.append(cube("Wall", (side * (width / 2 + 0.1), 0, high / 2), (0.2, width + 0.4, high)))
        parts.append(cube("Wall", (0, side * (width / 2 + 0.1), high / 2), (width, 0.2, high)))
    return parts


def block(name, at, size):
    """A box whose origin is in the middle of its base."""
    return solid(name, (CUBE + np.array([0, 0, 0.5])) * size, CUBE_FACES, at)


def hut(z=0):
    """Four walls that overlap at the corners, and a roof on them."""
    walls = [block("Wall", (0, y, z), (4, 0.2, 2.5)) for y in (-2, 2)]
    walls += [block("Wall", (x, 0, z), (0.2, 4, 2.5)) for x in (-2, 2)]
    return [*walls, block("Roof", (0, 0, z + 2.5), (4.6, 4.6, 0.2))]


def copy(obj, step=(0, 0, 0)):
    twin = obj.copy()
    twin.location = np.add(obj.location, step)
    bpy.context.scene.collection.objects.link(twin)
    return twin


def everything():
    return list(bpy.context.scene.objects)


def poses(objects):
    bpy.context.view_layer.update()
    return np.array([obj.matrix_world for obj in objects])


def place(obj):
    return world(obj)[:3, 3]


def deepest(props, others=()):
    pairs = [*itertools.combinations(props, 2), *itertools.product(props, others)]
    return max(oracle.box_depth(box_of(a), box_of(b)) for a, b in pairs)
