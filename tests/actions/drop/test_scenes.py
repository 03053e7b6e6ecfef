"""Scenes as people build them: what is a prop, and what is ground."""

import bpy
import numpy as np
import oracle
import pytest
from pytest import approx
from scenery import (
    TOUCH,
    add,
    axis,
    collection,
    cube,
    faces,
    height,
    instance,
    land,
    ramp,
    reasons,
    select,
    sheet,
)

import addon


def collection_instance(at):
    return instance("Thing", collection("Kit", cube(size=(2, 2, 1)), linked=False), at)


def node_instances(at):
    obj, tree = cube("Thing", at, (1.5, 1.5, 0.5)), bpy.data.node_groups.new("Scatter", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    kinds = ["NodeGroupInput", "GeometryNodeMeshCube", "GeometryNodeInstanceOnPoints", "NodeGroupOutput"]
    points, block, scatter, output = map(tree.nodes.new, kinds)
    tree.links.new(points.outputs[0], scatter.inputs["Points"])
    tree.links.new(block.outputs[0], scatter.inputs["Instance"])
    tree.links.new(scatter.outputs[0], output.inputs[0])
    obj.modifiers.new("Scatter", "NODES").node_group = tree
    return obj


def text(at):
    data = bpy.data.curves.new("Thing", "FONT")
    data.body, data.extrude, data.align_x, data.align_y, data.size = "H", 0.2, "CENTER", "CENTER", 2
    return add("Thing", data, at)


def curve(at):
    data = bpy.data.curves.new("Thing", "CURVE")
    data.bevel_depth, data.use_fill_caps, data.bevel_resolution = 0.4, True, 1
    points = data.splines.new("POLY").points
    points.add(1)
    points[0].co, points[1].co = (-1, 0, 0, 1), (1, 0, 0, 1)
    return add("Thing", data, at)


def character(at):
    rig = add("Rig", bpy.data.armatures.new("Rig"), at)
    select(rig)
    bpy.ops.object.mode_set(mode="EDIT")
    rig.data.edit_bones.new("Bone").tail = (0, 1, 0)
    bpy.ops.object.mode_set(mode="OBJECT")
    rig.pose.bones["Bone"].location.z = -0.7
    skin = cube("Thing", size=(2, 2, 1), parent=rig)
    skin.vertex_groups.new(name="Bone").add(range(8), 1, "REPLACE")
    skin.modifiers.new("Skin", "ARMATURE").object = rig
    return skin


KINDS = [collection_instance, node_instances, text, curve, character]


@pytest.mark.parametrize("make", KINDS)
def test_as_a_prop(make):
    (terrain, _), thing = ramp(15), make((0, 0, 6))
    assert addon.drop([thing]).skipped == []
    assert oracle.clearance(faces(thing), faces(terrain)) == approx(0, abs=TOUCH)


@pytest.mark.parametrize("make", KINDS)
def test_as_ground(make):
    thing, crate = make((0, 0, 1)), cube("Prop", (0.1, 0.1, 6))
    addon.drop([crate], thing, align="KEEP")
    assert oracle.clearance(faces(crate), faces(thing)) == approx(0, abs=TOUCH)


def test_tiles_do_not_leak_at_their_seams():
    tiles = collection("Tiles", *(sheet("Tile", (x, y, 1), 2) for x in (-1, 1) for y in (-1, 1)))
    sheet("Below", (0, 0, -5))
    points = [add("Point", None, (x, y, 4)) for x, y in [(0, 0), (0, 1), (-2, 0), (2, 2)]]
    addon.drop(points, tiles)
    assert [height(point) for point in points] == [1] * 4


def test_a_stretched_parent_still_gives_a_flush_base():
    terrain, normal = ramp(25)
    parent = add("Parent", None)
    parent.scale, parent.rotation_euler.z = (1, 2, 3), 0.4
    crate = cube(at=(0, 0, 3), parent=parent)
    addon.drop([crate])
    assert np.cross(axis(crate, 0), axis(crate, 1)) @ normal == approx(
        np.linalg.norm(np.cross(axis(crate, 0), axis(crate, 1)))
    )
    assert oracle.clearance(faces(crate), faces(terrain)) == approx(0, abs=TOUCH)
    assert crate.scale[:] == (1, 1, 1)


def test_far_from_the_origin_contact_is_still_exact():
    terrain, _ = ramp(40)
    terrain.location, crate = (10_000, 10_000, 0), cube(at=(10_001.3, 10_002.7, 9))
    addon.drop([crate])
    assert oracle.clearance(faces(crate) - terrain.location, faces(terrain) - terrain.location) == approx(0, abs=TOUCH)


def test_the_terrain_in_the_selection_stays_and_is_named():
    terrain, stray = land(), cube("Stray", (3, 3, 5))
    crates = [cube(at=(x, 0, 3)) for x in (0, 2)]
    report = addon.drop([terrain, *crates])
    assert report.placed == crates
    assert "'Terrain'" in report.notes[0]
    assert [height(obj) for obj in (terrain, stray, *crates)] == approx([0, 5, 0.5, 0.5], abs=TOUCH)


def test_select_all_with_a_terrain_collection():
    tiles = [sheet("Tile", (x, 0, 0), 2) for x in (-1, 1)]
    crate = cube(at=(0, 0, 3))
    assert addon.drop([*tiles, crate], collection("Tiles", *tiles)).placed == [crate]
    assert height(crate) == approx(0.5, abs=TOUCH)


def test_a_parent_of_the_terrain_is_not_moved():
    level = add("Level", None)
    terrain, crate = land(), cube(at=(0, 0, 3), parent=level)
    terrain.parent = level
    report = addon.drop([level, terrain, crate], terrain)
    assert report.placed == [crate]
    assert "carries the terrain" in reasons(report)["Level"]


def flag(name, obj):
    select(obj)
    bpy.ops.groundsnap.set_flag(flag=name)


def flag_collection(water):
    bpy.context.view_layer.active_layer_collection = bpy.context.view_layer.layer_collection.children[
        collection("Sea", water).name
    ]
    bpy.ops.groundsnap.set_flag(flag="NEVER_GROUND_COLLECTION")


def close_collection(water):
    bpy.context.view_layer.layer_collection.children[collection("Sea", water).name].hide_viewport = True


@pytest.mark.parametrize(
    "exclude",
    [
        lambda water: flag("NEVER_GROUND", water),
        flag_collection,
        close_collection,
        lambda water: setattr(water, "display_type", "WIRE"),
        lambda water: water.hide_set(True),
    ],
    ids=["flag", "collection flag", "closed collection", "wire", "hidden"],
)
def test_what_is_not_ground_unless_named(exclude):
    land()
    water, crate = sheet("Water", (0, 0, 2)), cube(at=(0, 0, 5))
    exclude(water)
    addon.drop([crate])
    assert height(crate) == approx(0.5, abs=TOUCH)
    addon.drop([crate], water)
    assert height(crate) == approx(2.5, abs=TOUCH)


def test_a_closed_collection_is_ground_if_named():
    land()
    water, crate = sheet("Water", (0, 0, 2)), cube(at=(0, 0, 5))
    close_collection(water)
    addon.drop([crate], "Sea")
    assert height(crate) == approx(2.5, abs=TOUCH)


@pytest.mark.parametrize("by_parent", [False, True])
def test_closed_tiles_are_ground_if_all_else_of_a_named_terrain_has_no_faces(by_parent):
    holder, tile, crate = add("Level", None), sheet("Water", (0, 0, 1)), cube(at=(0, 0, 5))
    tile.parent = holder if by_parent else None
    close_collection(tile)
    level = holder if by_parent else collection("Whole", holder)
    if not by_parent:
        level.children.link(bpy.data.collections["Sea"])
        bpy.context.view_layer.layer_collection.children["Whole"].children["Sea"].hide_viewport = True
    addon.drop([crate], level)
    assert height(crate) == approx(1.5, abs=TOUCH)


def test_hidden_children_stay_out_when_their_parents_collection_is_closed():
    ground, crate = land(), cube(at=(0, 0, 5))
    spare, water = cube("Spare", (0, 0, -2), parent=crate), sheet("Water", (0, 0, 3))
    water.parent = ground
    level = collection("Level", ground, water, crate, spare)
    for obj in (spare, water):
        obj.hide_set(True)
    bpy.context.view_layer.layer_collection.children["Level"].hide_viewport = True
    addon.drop([crate], level)
    assert height(crate) == approx(0.5, abs=TOUCH)


def test_a_context_needs_no_screen():
    sheet("Floor", (0, 0, 2))
    with bpy.context.temp_override(screen=None):
        assert addon.ground_at([(0, 0)]).heights == approx([2])


def by_modifier(obj):
    modifier = obj.modifiers.new("Lift", "DISPLACE")
    modifier.direction, modifier.mid_level = "Z", 0


def by_shape_key(obj):
    obj.shape_key_add()
    key = obj.shape_key_add()
    key.value = 0
    for point in key.data:
        point.co.z += 1
    obj.show_only_shape_key, obj.active_shape_key_index = True, 1


def by_lattice_parent(obj):
    lattice = add("Cage", bpy.data.lattices.new("Cage"), (0, 0, 0))
    for point in lattice.data.points:
        point.co_deform.z += 1
    obj.parent, obj.parent_type = lattice, "LATTICE"


@pytest.mark.parametrize("lift", [by_modifier, by_shape_key, by_lattice_parent])
def test_of_blocks_that_share_a_mesh_only_one_is_reshaped(lift):
    land()
    first = cube("Block", (-3, 0, 0.5))
    blocks = [first, *(add("Block", first.data, (x, 0, 0.5)) for x in (0, 3))]
    lift(blocks[1])
    assert addon.ground_at([(-3, 0), (0, 0), (3, 0)]).heights == approx([1, 2, 1], abs=TOUCH)


def test_an_instancer_that_hides_itself_is_no_ground_but_its_instances_are():
    land()
    emitter = cube("Emitter", (0, 0, 2), (4, 4, 1))
    emitter.instance_type, emitter.show_instancer_for_viewport = "VERTS", False
    cube("Block", parent=emitter)
    assert addon.ground_at([(0.9, 0.9), (2, 2)]).heights == approx([0, 3], abs=TOUCH)


def test_another_scene_than_the_window_s_has_its_own_ground():
    land()
    scene, floor, crate = bpy.data.scenes.new("Other"), sheet("Floor", (0, 0, 2)), cube(at=(0, 0, 5))
    for obj in (floor, crate):
        obj.users_collection[0].objects.unlink(obj)
        scene.collection.objects.link(obj)
    with bpy.context.temp_override(scene=scene, view_layer=scene.view_layers[0]):
        addon.drop([crate])
    assert crate.location.z == approx(2.5, abs=TOUCH)


@pytest.mark.parametrize("name", ["UCX_Crate_01", "Crate-colonly.001"])
@pytest.mark.parametrize("hiding", ["", "hide_set", "hide_viewport"])
def test_a_collision_model_stands_in_for_the_mesh(name, hiding):
    terrain, crate = land(), cube(at=(0, 0, 3))
    model = cube(name, (0, 0, 0.1), (0.4, 0.4, 0.4), crate)
    flag("NAMED_COLLIDERS", crate)
    model.hide_set(hiding == "hide_set")
    model.hide_viewport = hiding == "hide_viewport"
    addon.drop([crate])
    assert height(crate) == approx(0.1, abs=TOUCH)
    assert not addon.collide(crate, terrain).colliding


@pytest.mark.parametrize("with_tiles", [True, False])
def test_tiles_count_together_and_a_big_house_on_them_is_still_a_prop(with_tiles):
    tiles = [sheet("Tile", (4 * x, 4 * y, 0), 4) for x in range(-3, 4) for y in range(-3, 4)]
    props = [cube("House", (0, 0, 6), (8, 8, 6)), *(cube(at=(9, y, 2)) for y in (-3, 0, 3))]
    assert {each.object for each in addon.check()} == set(props)
    assert addon.drop(props + tiles * with_tiles).placed == props
    assert [height(obj) for obj in props + tiles] == approx([3, 0.5, 0.5, 0.5] + [0] * 49, abs=TOUCH)


def test_a_collision_model_does_not_replace_wheels_or_a_prop_that_is_its_sibling():
    land()
    car = cube("Car", (0, 0, 3), (1, 3, 0.5))
    for x, y in [(-1, -1), (-1, 1), (1, -1), (1, 1)]:
        cube("Wheel", (x, y, -0.5), (0.2, 0.6, 0.6), car)
    cube("UCX_Car", size=(1, 3, 0.4), parent=car)
    flag("NAMED_COLLIDERS", car)
    addon.drop([car], contact="WHEELS")
    cargo = cube("Cargo", (0, 0, 3), parent=car)
    addon.drop([cargo])
    assert (height(car), height(cargo)) == approx((0.8, 1.5), abs=TOUCH)


@pytest.mark.parametrize("hide", [close_collection, lambda child: setattr(child, "display_type", "WIRE")])
def test_a_cutter_or_a_closed_child_does_not_hold_its_prop_up(hide):
    land()
    crate = cube(at=(0, 0, 5))
    hide(cube("Child", (0, 0, -2), parent=crate))
    addon.drop([crate])
    assert height(crate) == approx(0.5, abs=TOUCH)
