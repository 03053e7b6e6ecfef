"""The modifiers for pads and seats, and what users do to them."""

from pathlib import Path

import bpy
import numpy as np
import pytest
from pytest import approx
from running import save
from scenery import TOUCH, bumps, cube, faces, land, select

import addon
from addon.cli.sample_level import curve, scatter

FORMAT_2 = str(Path(__file__).parents[2] / "released/format_2.blend")


def levelled():
    terrain, house = land(bumps, 40, 40), cube("House", (0, 0, 5), (4, 4, 3))
    addon.flatten([house])
    return terrain, house


def around(terrain, x=0, y=0):
    points = faces(terrain).reshape(-1, 3)
    return points[np.abs(points[:, :2] - (x, y)).max(1) < 6.5, 2]


def duplicate(obj, x):
    twin = obj.copy()
    twin.name, twin.location.x = "Backup", x
    bpy.context.scene.collection.objects.link(twin)
    return twin


def wire_in(modifier):
    statue = cube("Statue", (0, 30, 0))
    modifier.node_group.nodes.new("GeometryNodeObjectInfo").inputs["Object"].default_value = statue


def on(terrain, operator):
    select(terrain)
    operator(modifier=terrain.modifiers[0].name)


def counts():
    return [len(blocks) for blocks in (bpy.data.objects, bpy.data.meshes, bpy.data.node_groups)]


TAKINGS = {
    "removed": lambda terrain: on(terrain, bpy.ops.object.modifier_remove),
    "applied": lambda terrain: on(terrain, bpy.ops.object.modifier_apply),
    "disabled": lambda terrain: setattr(terrain.modifiers[0], "show_viewport", False),
    "edited": lambda terrain: wire_in(terrain.modifiers[0]),
}


@pytest.mark.parametrize("how", TAKINGS)
def test_pads_that_the_user_took_over_are_left_as_they_are(how):
    terrain, _ = levelled()
    TAKINGS[how](terrain)
    before, stack = around(terrain), [(each.node_group, each.show_viewport) for each in terrain.modifiers]
    hut = cube("Hut", (15, 15, 5), (2, 2, 2))
    assert any("kept as yours" in note for note in addon.flatten([hut]).notes) == bool(stack)
    assert np.array_equal(around(terrain), before)
    addon.unflatten([terrain])
    assert np.array_equal(around(terrain), before)
    assert [(each.node_group, each.show_viewport) for each in terrain.modifiers] == stack


def test_pads_keep_their_place_in_the_stack_and_leave_nothing_behind():
    terrain, house = land(bumps, 40, 40), cube("House", (0, 0, 5), (4, 4, 3))
    before = counts()
    addon.flatten([house])
    terrain.modifiers.new("Mine", "WEIGHTED_NORMAL")
    house.location.x = 8
    addon.flatten([house])
    assert [each.name for each in terrain.modifiers] == ["Ground Snap Pads", "Mine"]
    addon.unflatten([house])
    assert counts() == before


def test_a_duplicate_of_the_terrain_keeps_its_pads_until_it_is_unflattened():
    terrain, house = levelled()
    padded = around(terrain)
    twin = duplicate(terrain, 100)
    for house.location.x in (12, -12):
        addon.flatten([house], terrain)
        assert around(twin, 100) == approx(padded, abs=1e-5)
    moved = faces(terrain)
    addon.unflatten([twin])
    assert not twin.modifiers
    assert np.array_equal(faces(terrain), moved)


def test_a_renamed_terrain_keeps_its_pads():
    terrain, house = levelled()
    terrain.name = "Valley"
    assert addon.unflatten([house]).placed == [house]
    assert not terrain.modifiers


@pytest.mark.parametrize("applied", [(True, True, True), (False, False, True), (False, True, True)], ids=str)
def test_pads_move_with_the_terrain_and_stay_when_its_transform_is_applied(applied, tmp_path):
    terrain = land(bumps, 20, 40)
    terrain.location, terrain.rotation_euler.z, terrain.scale = (3, 1, 2), 0.4, (2, 3, 2)
    addon.flatten([cube("House", (0, 0, 9), (4, 4, 3))])
    before = faces(terrain) + np.array([1, 2, 3])
    bpy.ops.wm.open_mainfile(filepath=str(save(tmp_path / "level.blend")))
    terrain = bpy.data.objects["Terrain"]
    terrain.location = 4, 3, 5
    select(terrain)
    bpy.ops.object.transform_apply(**dict(zip(["location", "rotation", "scale"], applied)))
    assert faces(terrain) == approx(before, abs=TOUCH)
    padded = around(terrain, 1, 2)
    addon.flatten([cube("Hut", (0, 22, 9), (3, 3, 3))])
    assert around(terrain, 1, 2) == approx(padded, abs=0.01)  # The lattice is laid out anew.


@pytest.mark.parametrize("shape", ["sheet", "flipped", "slab"])
def test_pads_stay_when_a_mirror_is_applied_and_when_normals_are_flipped(shape):
    terrain = land(bumps, 40, 40)
    terrain.scale.x = -1
    select(terrain)
    if shape == "slab":
        terrain.modifiers.new("Solidify", "SOLIDIFY").thickness = 3
        on(terrain, bpy.ops.object.modifier_apply)
    elif shape == "flipped":
        terrain.data.flip_normals()
    addon.flatten([house := cube("House", (0, 0, 5), (4, 4, 3))])
    padded = np.sort(around(terrain))
    assert addon.ground_at([(1, 1), (-2, 1)], terrain).heights == approx([house.location.z - 1.5] * 2, abs=TOUCH)
    select(terrain)
    for edit in (bpy.ops.object.transform_apply, terrain.data.flip_normals, terrain.data.flip_normals):
        edit()
        assert np.sort(around(terrain)) == approx(padded, abs=TOUCH)
    addon.flatten([cube("Hut", (15, 15, 9), (2, 2, 2))], blend=3)
    assert np.sort(around(terrain)) == approx(padded, abs=0.01)  # The lattice is laid out anew.


def test_a_pad_in_a_cave_levels_its_floor_and_not_its_ceiling():
    def heights():
        return np.array([each.co.z for each in cave.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.vertices])

    cave = land(bumps, 40, 40)
    ceiling = land(lambda x, y: 9, 40, 40)
    ceiling.data.flip_normals()
    select(cave, ceiling)
    bpy.ops.object.join()
    before = heights()
    addon.flatten([cube("Hut", (0, 0, 2), (4, 4, 2))], cave)
    moved = np.abs(heights() - before) > TOUCH
    assert (moved[before < 4].any(), moved[before > 4].any()) == (True, False)


@pytest.mark.parametrize("applied", ["Terrain", "Terrain.001"])
@pytest.mark.parametrize("reloaded", [False, True])
def test_both_keep_their_pads_when_the_transform_of_a_terrain_or_its_duplicate_is_applied(applied, reloaded, tmp_path):
    terrain, _ = levelled()
    terrain.location = 1, 2, 3
    if reloaded:
        bpy.ops.wm.open_mainfile(filepath=str(save(tmp_path / "level.blend")))
    select(bpy.data.objects["Terrain"])
    bpy.ops.object.duplicate()
    tiles = [bpy.data.objects[name] for name in ("Terrain", "Terrain.001")]
    tiles[1].location.x += 100
    before = faces(tiles[0])
    select(bpy.data.objects[applied])
    bpy.ops.object.transform_apply()
    assert faces(tiles[0]) == approx(before, abs=TOUCH)
    assert faces(tiles[1]) == approx(before + np.array([100, 0, 0]), abs=TOUCH)
    addon.unflatten([bpy.data.objects["House"]])
    assert [len(tile.modifiers) for tile in tiles] == [0, 1]


def test_pads_of_format_2_stay_when_one_is_added():
    bpy.ops.wm.open_mainfile(filepath=FORMAT_2)
    terrain = bpy.data.objects["Terrain"]
    addon.flatten([cube("Hut", (-6, 6, 5), (2, 2, 2))], terrain, blend=2)
    assert addon.ground_at([(3, 5), (5, 6), (-7, 6)], terrain).heights == approx([1, 1, -1.5], abs=TOUCH)
    assert len(terrain.modifiers) == 1


def test_an_edited_group_of_format_2_is_kept():
    bpy.ops.wm.open_mainfile(filepath=FORMAT_2)
    modifier = bpy.data.objects["Terrain"].modifiers[0]
    wire_in(modifier)
    assert "kept as yours" in addon.unflatten([bpy.data.objects["House"]]).notes[0]
    assert modifier.node_group is not None
    assert "Statue" in bpy.data.objects


@pytest.mark.parametrize("degrees", [90, 50, 25])
@pytest.mark.parametrize("at_once", [True, False])
def test_roads_cross_without_a_step_and_one_is_taken_back(degrees, at_once):
    terrain = land(lambda x, y: 0.15 * (x + y), 60, 120)
    ways = [np.array([1, 0]), np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])]
    roads = [curve("Road", [(*(-27 * way), 9), (*(27 * way), 9)]) for way in ways]
    for some in [roads] if at_once else [roads[:1], roads[1:]]:
        addon.flatten(some, terrain)

    def grades(way, side):
        points = np.arange(-24, 24, 0.5)[:, None] * way + side * way[::-1] * (-1, 1)
        return np.diff(addon.ground_at(points, terrain).heights) / 0.5

    for way in ways:
        for side in (-1.9, 0, 1.9):
            assert np.abs(grades(way, side)).max() < 2 * 0.15 * way.sum()  # Twice its own grade.
    addon.unflatten(roads[1:])
    assert grades(ways[0], 0) == approx(0.15, abs=2e-3)


def seated():
    terrain = land()
    owner = scatter("Stones", cube("Stone", (0, 8, 0.5)), [(4 * i - 6, 0, 5) for i in range(4)])
    addon.drop([owner], instances=True)
    return terrain, owner


def bottoms(owner):
    return faces(owner).reshape(4, -1, 3)[:, :, 2].min(1)


def moving(owner, height):
    group = scatter("Other", bpy.data.objects["Stone"], [(0, 0, 0)]).modifiers[0].node_group.copy()
    bpy.data.objects.remove(bpy.data.objects["Other"])
    ends = {node.type: node for node in group.nodes}
    node = group.nodes.new("GeometryNodeTranslateInstances")
    node.inputs["Translation"].default_value = 0, 0, height
    group.links.new(ends["GROUP_INPUT"].outputs[0], node.inputs[0])
    group.links.new(node.outputs[0], ends["GROUP_OUTPUT"].inputs[0])
    owner.modifiers.new("Mine", "NODES").node_group = group


@pytest.mark.parametrize(("lift", "length"), [(0, 3), (2, 4)])
def test_seats_keep_their_place_in_the_stack_and_hold_after_a_later_modifier(lift, length):
    terrain, owner = seated()
    moving(owner, lift)
    for terrain.location.z in (-1, -2):
        addon.redrop()
        assert bottoms(owner) == approx([terrain.location.z] * 4, abs=TOUCH)
        assert [each.name for each in owner.modifiers][:3] == ["Stones", "Ground Snap Instances", "Mine"]
        assert len(owner.modifiers) == length


def test_edited_seats_are_kept_and_named():
    terrain, owner = seated()
    wire_in(owner.modifiers[1])
    group = owner.modifiers[1].node_group
    terrain.location.z = -1
    assert "kept as yours" in addon.redrop().notes[0]
    assert (owner.modifiers[1].node_group, "Statue" in bpy.data.objects) == (group, True)
    assert bottoms(owner) == approx([-1] * 4, abs=TOUCH)


def test_new_seats_replace_the_old_but_not_on_a_duplicate():
    terrain, owner = seated()
    before = counts()
    terrain.location.z = -1
    addon.redrop()
    assert counts() == before
    twin = duplicate(owner, 50)
    terrain.location.z = -2
    addon.redrop([owner])
    assert [*bottoms(owner), *bottoms(twin)] == approx([-2] * 4 + [-1] * 4, abs=TOUCH)
