"""Crossing points, contacts, markers and separating."""

import bpy
import numpy as np
import oracle
import pytest
from pytest import approx
from running import save
from scenery import add, bumps, collection, cube, faces, height, land, select, sheet, soup, world

import addon


def markers():
    return list(bpy.data.collections["Ground Snap Collisions"].objects)


def test_two_corners_cross_at_six_points():
    found = addon.collide(cube("A"), cube("B", (0.8, 0.7, 0.6)))
    corners = [(0.5, 0.5, 0.1), (0.5, 0.2, 0.5), (0.3, 0.5, 0.5), (0.3, 0.2, 0.5), (0.3, 0.5, 0.1), (0.5, 0.2, 0.1)]
    assert oracle.furthest(np.array(corners), found.points) < 1e-6
    assert found.average == approx(found.points.mean(0))
    assert len(np.unique(found.points.round(6), axis=0)) == len(found.points)


def test_dense_meshes_give_every_point_after_culling():
    a, b = land(bumps, cells=42), land(lambda x, y: 0.6 - 0.04 * x, cells=41)
    b.rotation_euler.z = 0.3
    expected, points = oracle.crossings(faces(a), faces(b)), addon.collide(a, b).points
    assert len(points) > 100
    assert max(oracle.furthest(expected, points), oracle.furthest(points, expected)) < 1e-7


@pytest.mark.parametrize(
    ("at", "size", "kind", "colliding"),
    [
        ((3, 0, 0), 1, "APART", False),
        ((1, 0, 0), 1, "TOUCHING", False),
        ((1, 1, 1), 1, "TOUCHING", False),
        ((0.5, 0.3, 0.2), 1, "CROSSING", True),
        ((0.9, 0, 0), 1, "COPLANAR", True),
        ((0, 0, 0), 3, "INSIDE", True),
        ((0.1, 0, 0), 0.3, "CONTAINS", True),
        ((0, 0, 0), 1, "DUPLICATE", True),
    ],
)
def test_the_kinds_of_meeting(at, size, kind, colliding):
    found = addon.collide(cube("A"), cube("B", at, [size] * 3))
    assert (found.kind, found.colliding) == (kind, colliding)
    assert bool(len(found.points)) == (kind in ("CROSSING", "COPLANAR"))


@pytest.mark.parametrize("flipped", [False, True])
def test_a_dropped_prop_only_touches(flipped):
    terrain, crate = land(bumps), cube(at=(1, 2, 5))
    if flipped:
        terrain.data.flip_normals()
    addon.drop([crate])
    assert not addon.collide(crate, terrain).colliding


def test_a_room_does_not_collide_with_what_is_in_it():
    room = cube("Room", size=(5, 5, 5))
    room.data.flip_normals()
    assert not addon.collide(cube(at=(0, 0, -2)), room).colliding


@pytest.mark.parametrize("flipped", [False, True])
def test_each_foot_is_a_contact_with_its_depth(flipped):
    floor, bench = sheet("Floor"), cube("Bench", (0, 0, 1), (3, 1, 0.1))
    if flipped:
        floor.data.flip_normals()
    cube("Long", (1, 0, -0.6), (0.2, 0.2, 1.2), bench)
    cube("Short", (-1, 0, -0.55), (0.2, 0.2, 1), bench)
    deep, shallow = addon.collide(bench, floor).contacts
    assert (deep.depth, shallow.depth) == approx((0.2, 0.05), abs=1e-4)
    assert deep.point == approx((1, 0, 0), abs=0.02)
    assert deep.normal == approx((0, 0, 1), abs=1e-9)
    assert addon.collide(floor, bench).contacts[0].normal == approx((0, 0, -1), abs=1e-9)


def test_boxes_in_a_line_push_apart_along_it():
    (contact,) = addon.collide(cube("A"), cube("B", (0.9, 0, 0))).contacts
    assert [*contact.normal, contact.depth] == approx([-1, 0, 0, 0.1], abs=1e-3)


def test_bounce_mirrors_the_direction_and_spin_follows_the_lever():
    plank = cube("Plank", (0, 0, 1), (4, 1, 0.2))
    cube("Foot", (1.5, 0, -0.6), (0.2, 0.2, 1), plank)
    (contact,) = addon.collide(plank, sheet("Floor"), direction=(3, 0, -4)).contacts
    assert contact.bounce == approx((0.6, 0, 0.8))
    assert contact.spin == approx((0, -1, 0), abs=0.02)


def test_markers_are_replaced_thinned_and_cleared_alone():
    select(cube("A", size=(5, 5, 1)), land(bumps))
    bpy.ops.groundsnap.mark_collisions()
    points = addon.collide(*bpy.context.selected_objects).points
    assert np.array([marker.location for marker in markers()]) == approx(points, abs=1e-5)
    marked = addon.mark_collisions(*bpy.context.selected_objects, max_markers=10)
    assert (len(markers()), len(marked.collision.points)) == (10, len(points))
    assert "Thinned evenly to 10" in marked.summary
    assert oracle.furthest(points, np.array([marker.location for marker in markers()])) < 2.5
    mine = add("Mine", None, (0, 0, 1))
    mine.parent = markers()[0]
    place = world(mine)
    bpy.data.collections["Ground Snap Collisions"].objects.link(mine)
    assert addon.clear_markers() == 9
    assert sorted(obj.name for obj in bpy.data.objects) == [
        "A",
        "Collision A \N{MULTIPLICATION SIGN} Terrain",
        "Mine",
        "Terrain",
    ]
    assert world(mine) == approx(place)


def test_a_collection_of_the_user_s_with_the_same_name_stays():
    collection("Ground Snap Collisions")
    addon.mark_collisions(cube("A"), cube("B", (0.5, 0.3, 0.2)), "AVERAGE")
    assert len(markers()) == 1
    addon.clear_markers()
    assert markers() == []


def test_contact_arrows_point_along_the_normal_and_carry_the_figures():
    select(cube("A", (0.9, 0, 0)), cube("Wall", size=(1, 5, 5)))
    bpy.ops.groundsnap.mark_collisions(markers="CONTACTS", response=True, direction=(-1, 1, 0))
    arrows = {marker.name.split()[0]: marker for marker in markers()}
    assert world(arrows["Contact"])[:3, 2] == approx((1, 0, 0), abs=1e-6)
    assert world(arrows["Bounce"])[:3, 2] == approx((0.5**0.5, 0.5**0.5, 0), abs=1e-6)
    assert arrows["Contact"]["depth"] == approx(0.1, abs=1e-3)


def test_separate_leaves_a_turned_wall_along_its_normal():
    wall, crate = cube("Wall", size=(0.4, 9, 9)), cube(at=(0.5 * np.cos(0.5), 0.5 * np.sin(0.5), 0))
    wall.rotation_euler.z = crate.rotation_euler.z = 0.5
    assert addon.separate(crate, wall) == approx((0.2 * np.cos(0.5), 0.2 * np.sin(0.5), 0), abs=1e-3)
    assert not addon.separate(crate, wall).any()


def test_separate_never_goes_under_the_terrain():
    crate = cube(at=(0, 0, -0.4))
    addon.separate(crate, land())
    assert height(crate) == approx(0.5, abs=1e-3)


def test_separate_honours_locks_and_constraints():
    wall, crate = cube("Wall", size=(1, 3, 9)), cube(at=(0.9, 0.2, 0))
    crate.lock_location[0] = True
    assert addon.separate(crate, wall) == approx((0, 1.8, 0), abs=1e-3)
    crate.location.y = 0.25
    crate.constraints.new("COPY_LOCATION").target = add("Target", None, crate.location)
    with pytest.raises(addon.GroundSnapError, match="Copy Location"):
        addon.separate(crate, wall)
    assert crate.location.y == 0.25


def test_separate_says_which_of_the_others_still_collide():
    crates = [cube(name, (x, 0, 0)) for name, x in [("A", -0.8), ("B", 0), ("C", 0.5)]]
    select(*crates)
    bpy.ops.groundsnap.separate()
    assert not addon.collide(*crates[:2]).colliding
    assert "Still colliding: 1 pair, of 'B'" in bpy.context.window_manager.groundsnap.result


def test_bad_pairs_are_explained():
    crate = cube()
    select(crate)
    with pytest.raises(RuntimeError, match=r"at least two objects.*'Crate'"):
        bpy.ops.groundsnap.separate()
    for other, message in [(crate, "itself"), (add("Lamp", None), "'Lamp' has no faces")]:
        with pytest.raises(addon.GroundSnapError, match=message):
            addon.collide(crate, other)


def test_a_triangle_collapsed_to_a_line_collides_where_it_pierces_a_face():
    wire = soup("Wire", np.array([[(0.5, 0, -1), (0.5, 0, -1), (0.5, 0.5, 1)]]))
    face = soup("Face", np.array([[(-1, 1, -1), (1, 0, -0.5), (-0.5, 0, 0)]]))
    found = addon.collide(wire, face)
    assert found.colliding
    assert found.points == approx(np.array([(0.5, 4 / 31, -15 / 31)]))


def test_a_corner_on_a_face_is_found_in_either_order_when_a_triangle_starts_at_zero():
    blade = soup("Blade", np.array([[(0, -1, 0.5), (0.5, 1, -1), (1, 1, -0.5)], [(0, 0, -1), (0, 1, 1), (0, -1, 1)]]))
    fan = soup("Fan", np.array([[(0, 0, 0), (-1, 0, -0.5), (0.5, 0.5, -0.5)], [(-1, 0, 0), (1, 0.2, 0), (1, 0, 0.3)]]))
    for pair in [(blade, fan), (fan, blade)]:
        assert oracle.furthest(np.array([(0.5, 0.5, -0.5)]), addon.collide(*pair).points) < 1e-9


@pytest.mark.parametrize("depth", [-1e-6, 1e-6, 1e-3])
def test_a_long_graze_along_a_ridge_collides_only_if_it_is_deep(depth):
    squashed = add("Squashed", None)
    squashed.scale.z = 0.01
    ridge, beam = cube("Ridge", parent=squashed), cube("Beam", (0, 0, 2**0.5 - depth / 0.01), parent=squashed)
    ridge.rotation_euler, beam.rotation_euler = (np.pi / 4, 0, 0), (np.pi / 4, 0, 0.5)
    assert addon.collide(ridge, beam).colliding == (depth > 1e-4)


@pytest.mark.parametrize("how", ["exclude", "hide_viewport"])
def test_new_markers_are_in_view_though_the_last_ones_were_put_away(how):
    pair = cube("A"), cube("B", (0.8, 0.7, 0.6))
    addon.mark_collisions(*pair)
    setattr(bpy.context.view_layer.layer_collection.children[0], how, True)
    addon.mark_collisions(*pair)
    assert [obj.visible_get() for obj in markers()] == [True] * 6
    assert len(bpy.data.collections) == 1


@pytest.mark.parametrize("excluded", [False, True])
def test_a_marker_that_is_kept_stays_in_its_place_after_a_reload(excluded, tmp_path):
    addon.mark_collisions(cube("A", (5, 0, 0)), cube("B", (5.8, 0.7, 0.6)))
    kept = next(obj for obj in markers() if obj.parent)
    kept.name, place = "Mine", world(kept)
    bpy.context.view_layer.layer_collection.children[0].exclude = excluded
    bpy.ops.wm.open_mainfile(filepath=str(save(tmp_path / "level.blend")))
    addon.clear_markers()
    bpy.context.view_layer.layer_collection.children[0].exclude = False
    assert world(bpy.data.objects["Mine"]) == approx(place, abs=1e-6)
