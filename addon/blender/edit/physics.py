"""Letting bodies fall with Blender's own rigid-body solver, in a scratch scene that is removed afterwards."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np

from ...core.arrays import TINY, Array, apply, unit
from ...core.mesh.coarse import coarsened
from ...core.mesh.mesh import Mesh, area_vectors, per_mesh
from ...core.rotation import nearest_rotation
from ...core.spatial.bodies import Bodies
from ...core.steps import Steps
from ...core.tolerances import TOUCH_SHARE, is_wall, refuse_above
from ..table import read_array

MAX_PILE = 5000  # Props.
MAX_FRAMES = 480
SUBSTEPS = 6
QUIET_FRAMES = 10  # A tower starts to topple slowly.
QUIET_SHARE = 0.003  # Of a typical prop's size, in one frame.
PADDING_SHARE = 0.005  # Hulls are larger by this share of that size, so that the solver's own overlaps leave true gaps.
# The solver multiplies those of a pair. A slope must hold props, but walls that did would hold up towers.
FRICTION, FLOOR_FRICTION, WALL_FRICTION = 0.5, 1.0, 0.1
DAMPING = (0.6, 0.6)  # Linear and angular. A fast prop bounces out of a bin, or passes through its floor.
MOST_CORNERS = 24  # Of a hull. With more, round props also roll on for longer.
# Of a typical prop's size. The solver gets no finer ground, since it tries each triangle by itself.
GROUND_DETAIL_SHARE = 0.2


def tumbled(bodies: Bodies, ground: Mesh) -> Steps[Bodies]:
    """The poses in which the bodies' convex hulls come to rest on the ground."""
    refuse_above(len(bodies), MAX_PILE, "props in one pile")
    # The solver is tuned for things about a metre across, near the origin.
    scale, middle = float(np.median(bodies.size)) or 1.0, np.median(bodies.origin, axis=0)
    order = np.lexsort(bodies.origin.T)
    weight = bodies.shapes.centres_of_mass[bodies.shape]
    centres = bodies.to_world(weight)
    ground = coarsened(ground, GROUND_DETAIL_SHARE * scale)
    with _scratch_scene() as (scene, made):
        steep = is_wall(unit(area_vectors(ground.corners()), 0))
        parts = [(ground.subset(~steep), FLOOR_FRICTION), (ground.subset(steep), WALL_FRICTION)]
        still = {
            _add(scene, made, (part.points.T - middle) / scale, part.faces): grip for part, grip in parts if len(part)
        }
        objects = {}
        for row in order.tolist():
            corners = (
                (_hull_corners(bodies.shapes.meshes[bodies.shape[row]]) - weight[row]) @ bodies.linear[row].T / scale
            )
            objects[row] = _add(scene, made, corners + PADDING_SHARE * unit(corners), np.empty((0, 3), int))
            objects[row].location = (centres[row] - middle) / scale
        _enlist(
            scene, made, still, list(objects.values()), np.prod(bodies.extent[order] / scale + PADDING_SHARE, axis=1)
        )
        poses = yield from _run(
            scene, [objects[row] for row in range(len(bodies))], (ground.bounds[0, 2] - middle[2]) / scale
        )
    turn = nearest_rotation(poses[:, :3, :3])
    return bodies.posed(turn @ bodies.linear, poses[:, :3, 3] * scale + middle + apply(turn, bodies.origin - centres))


@per_mesh
def _hull_corners(mesh: Mesh) -> Array:
    """The vertices (k, 3) that reach furthest along directions spread over the sphere."""
    count = 8 * MOST_CORNERS
    height, around = np.linspace(-1, 1, count), np.arange(count) * np.pi * (3 - 5**0.5)
    ways = np.column_stack([np.sqrt(1 - height**2) * np.cos(around), np.sqrt(1 - height**2) * np.sin(around), height])
    ways /= np.maximum(np.ptp(mesh.bounds, axis=0), TOUCH_SHARE * mesh.size + TINY)
    furthest, wins = np.unique([(way @ mesh.points).argmax() for way in ways], return_counts=True)
    return mesh.points.T[furthest[np.argsort(-wins, kind="stable")[:MOST_CORNERS]]]


@contextmanager
def _scratch_scene() -> Iterator[tuple[Any, list[Any]]]:
    scene = bpy.data.scenes.new("Ground Snap Pile")
    made: list[Any] = [scene]
    try:
        yield scene, made
    finally:
        bpy.data.batch_remove(made)


def _add(scene: Any, made: list[Any], points: Array, faces: Array) -> Any:
    mesh = bpy.data.meshes.new("Ground Snap Pile")
    obj = bpy.data.objects.new("Ground Snap Pile", mesh)
    made += [mesh, obj]
    mesh.from_pydata(points.tolist(), [], faces.tolist())
    scene.collection.objects.link(obj)
    return obj


def _enlist(scene: Any, made: list[Any], still: dict[Any, float], objects: list[Any], volumes: Array) -> None:
    """`still` has the parts of the ground, with their frictions."""
    made.append(members := bpy.data.collections.new("Ground Snap Pile"))
    for obj in [*still, *objects]:
        members.objects.link(obj)
    context: Any = bpy.context
    with context.temp_override(scene=scene, view_layer=scene.view_layers[0]):
        bpy.ops.rigidbody.world_add()
    world = scene.rigidbody_world
    world.collection = members  # This gives each its rigid body.
    world.substeps_per_frame, world.point_cache.frame_end, scene.frame_end = SUBSTEPS, MAX_FRAMES, MAX_FRAMES
    for obj in still:
        obj.rigid_body.type, obj.rigid_body.collision_shape = "PASSIVE", "MESH"
    for obj, volume in zip(objects, np.clip(volumes / np.median(volumes), 0.1, 10).tolist()):
        obj.rigid_body.mass = volume
    for obj in [*still, *objects]:
        body = obj.rigid_body
        body.use_margin, body.collision_margin, body.friction = True, PADDING_SHARE, still.get(obj, FRICTION)
        body.linear_damping, body.angular_damping = DAMPING


def _matrices(graph: Any, objects: list[Any]) -> Array:
    """(n, 4, 4) as the solver has them."""
    row_of = {obj.original: row for row, obj in enumerate(graph.objects)}
    by_column = read_array(graph.objects, "matrix_world", 16, np.float32).reshape(-1, 4, 4)
    return by_column[[row_of[obj] for obj in objects]].transpose(0, 2, 1).astype(float)


def _run(scene: Any, objects: list[Any], bottom: float) -> Steps[Array]:
    """The objects' matrices (n, 4, 4) once they are still."""
    poses, quiet = np.zeros((len(objects), 4, 4)), 0
    for frame in range(1, MAX_FRAMES + 1):
        # `frame_set` would have every window drawn anew, which in a large level takes far longer than the solver.
        scene.frame_current = frame
        scene.view_layers[0].update()
        graph = scene.view_layers[0].depsgraph
        before, poses = poses, _matrices(graph, objects)
        # One that has fallen past the `bottom` of the ground never stops.
        speed = np.abs(poses - before).max((1, 2)) * (poses[:, 2, 3] > bottom)
        quiet = 0 if np.mean(speed**2) > QUIET_SHARE**2 else quiet + 1  # In a large heap, some always tremble.
        if quiet >= QUIET_FRAMES:
            break
        yield 1 - (1 - 1 / 100) ** frame
    return poses
