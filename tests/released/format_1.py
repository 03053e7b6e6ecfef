"""A user's script against release 1.0 (commit 523f9d2). It must run unchanged on every later release.

`format_1.blend` is the scene that `dress` left under that release, on Blender 4.2.
"""

import bpy

CORNERS = [(x, y, z) for x in (-0.5, 0.5) for y in (-0.5, 0.5) for z in (-0.5, 0.5)]
SIDES = [(1, 3, 2, 0), (6, 7, 5, 4), (4, 5, 1, 0), (3, 7, 6, 2), (2, 6, 4, 0), (5, 7, 3, 1)]


def add(name, points, faces, at):
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(points, [], faces)
    obj = bpy.data.objects.new(name, mesh)
    obj.location = at
    bpy.context.scene.collection.objects.link(obj)
    return obj


def box(name, at):
    return add(name, CORNERS, SIDES, at)


def select(*objects):
    bpy.context.view_layer.update()
    for obj in bpy.context.view_layer.objects:
        obj.select_set(obj in objects)
    bpy.context.view_layer.objects.active = objects[0]


def dress(groundsnap):
    """Use every public function and operator that works without a window, on ground that rises 1 in 4 along X."""
    ops, sidebar = bpy.ops.groundsnap, bpy.context.scene.groundsnap
    terrain = add("Terrain", [(-20, -20, -5), (20, -20, 5), (20, 20, 5), (-20, 20, -5)], [(0, 1, 2, 3)], (0, 0, 0))
    select(add("Water", [(-20, -20, 0), (20, -20, 0), (0, 20, 0)], [(0, 1, 2)], (0, 0, 6)))
    ops.set_flag(flag="NEVER_GROUND", value=True)
    assert abs(groundsnap.ground_at([(4, 0)]).heights[0] - 1) < 1e-6

    post, crate, upper = box("Post", (4, 0, 9)), box("Crate", (0, 4, 3)), box("Upper", (0, 4, 5))
    assert groundsnap.set_rule([post], terrain, preset="TREE", offset=-0.1) == 1
    assert groundsnap.drop([post, crate, upper], align="UPRIGHT").placed == [post, crate, upper]
    halves = [box("Left", (-8, 0, 3)), box("Right", (-7, 0, 3))]
    select(*halves)
    ops.drop(terrain="Terrain", together=True, align="KEEP", max_tilt=0.5, random_yaw=0, seed=3, up_axis="Z")
    assert not groundsnap.redrop().skipped

    bird = box("Kite", (8, 8, 12))
    assert groundsnap.set_rule([bird], contact="ORIGIN") == groundsnap.clear_rule([bird]) == 1
    assert groundsnap.align([bird], "Terrain", align="FACE", align_factor=0.0).placed == [bird]
    (finding,) = groundsnap.check([bird], terrain, tolerance=0.01, buried=0.5)
    assert (finding.object, finding.kind, finding.other, round(finding.amount, 3)) == (bird, "FLOATING", None, 9.375)
    select(bird)
    ops.check(scope="SELECTION")
    ops.ignore(index=0)

    sledge = box("Sledge", (0, -8, 4))
    for frame, x in [(1, 0), (5, 8)]:
        sledge.location.x = x
        sledge.keyframe_insert("location", frame=frame)
    assert groundsnap.follow([sledge], frame_start=1, frame_end=2).frames_without_ground == {}
    assert groundsnap.unfollow([sledge]) == [sledge]
    groundsnap.follow([sledge], terrain, 1, 5, step_height=0.5, smoothing=0, align="UPRIGHT")

    rock = box("Rock", (0, 12, 0.2))
    collision = groundsnap.collide(rock, terrain, direction=(0, 0, -1))
    assert (collision.colliding, collision.kind, len(collision.contacts)) == (True, "CROSSING", 1)
    assert len(groundsnap.mark_collisions(rock, terrain, markers="CONTACTS").markers) == groundsnap.clear_markers() == 1
    groundsnap.mark_collisions(rock, terrain, "AVERAGE", max_markers=10, response=False)
    assert groundsnap.separate(rock, terrain)[2] > 0.3

    sidebar.terrain_object, sidebar.contact, sidebar.align, sidebar.offset = terrain, "REST", "PITCH", 0.25
    sidebar.markers, sidebar.scope, sidebar.tolerance, sidebar.up_axis = "AVERAGE", "COLLECTION", 0.02, "NEG_Y"
