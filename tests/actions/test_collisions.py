"""Collisions among many objects, their curves, and the marked result."""

from itertools import combinations, pairwise

import bpy
import numpy as np
import oracle
import pytest
from mathutils import Matrix
from pytest import approx
from running import save
from scenery import add, box_of, bumps, clear, collection, cube, faces, instance, land, select, sheet, world
from seeded import rotation, seeded

import addon
from addon.ui.collisions import watch


def names(found):
    return [(each.a.name, each.b.name) for each in found]


def markers():
    return list(bpy.data.collections["Ground Snap Collisions"].all_objects)


def shown():
    watch.update(bpy.context)
    return bpy.context.window_manager.groundsnap


def rows():
    return [(row.name, row.other_name, row.text) for row in shown().pairs]


def chain():
    """A is 30 cm in the wall and B 10 cm. C is clear."""
    wall = cube("Wall", size=(1, 9, 9))
    objects = [cube("B", (0.9, 2, 0)), cube("A", (0.7, -2, 0)), cube("C", (5, 0, 0)), wall]
    select(*objects)
    return objects


def scattered_boxes(rng, count):
    """Copies of one mesh, turned, stretched and some mirrored."""
    clear()
    mesh = cube().data
    boxes = [add(f"Box{number}", mesh, rng.uniform(-1.5, 1.5, 3)) for number in range(count)]
    for box in boxes:
        box.rotation_euler = Matrix(rotation(rng).tolist()).to_euler()
        box.scale = rng.uniform(0.2, 2.5, 3) * rng.choice([-1, 1, 1], 3)
    return boxes


@seeded
def test_the_pairs_and_their_points_are_those_of_brute_force(rng):
    boxes = scattered_boxes(rng, 7)
    found = {(each.a, each.b): each for each in addon.collisions(boxes)}
    triangles = {box: faces(box) for box in boxes}
    for a, b in combinations(boxes, 2):
        depth = oracle.box_depth(box_of(a), box_of(b))
        if abs(depth) > 1e-3:
            assert ((a, b) in found) == (depth > 0)
        if (a, b) in found:
            expected, points = oracle.crossings(triangles[a], triangles[b]), found[a, b].points
            assert max(oracle.furthest(expected, points), oracle.furthest(points, expected)) < 1e-5


def triangles_at(point, triangles):
    """Those that the point lies in, by solving for its weights."""
    sides = (triangles[:, 1:] - triangles[:, :1]).transpose(0, 2, 1)
    offset = (point - triangles[:, 0])[:, :, None]
    weights = np.linalg.pinv(sides) @ offset
    in_plane = np.abs(sides @ weights - offset).max((1, 2)) < 1e-5
    return set(np.flatnonzero(in_plane & (weights.min((1, 2)) > -1e-5) & (weights.sum((1, 2)) < 1 + 1e-5)))


def assert_follows_both_surfaces(curve, *objects):
    for triangles in map(faces, objects):
        assert all(here & there for here, there in pairwise(triangles_at(point, triangles) for point in curve))


@seeded
def test_closed_shapes_cross_in_rings_that_visit_each_point_once(rng):
    for each in addon.collisions(scattered_boxes(rng, 3)):
        for contact in each.contacts:
            assert (contact.curve[0] == contact.curve[-1]).all()
            assert len(np.unique(contact.curve, axis=0)) == len(contact.curve) - 1
            assert contact.curve[1:].mean(0) == approx(contact.point)
            assert_follows_both_surfaces(contact.curve, each.a, each.b)


def test_a_curve_that_runs_off_a_sheet_goes_from_end_to_end():
    ground, wall = land(bumps), sheet("Wall", (0.3, 0, 0), size=30)
    wall.rotation_euler.y = np.pi / 2
    found = addon.collide(wall, ground)
    (curve,) = (contact.curve for contact in found.contacts)
    assert sorted(curve[[0, -1], 1]) == approx([-10, 10])
    assert len(curve) == len(found.points)
    assert len(set(np.sign(np.diff(curve[:, 1])))) == 1


def test_a_curve_that_forks_around_coplanar_faces_stays_on_both_surfaces():
    a, b = cube("A"), cube("B", (0.6, 0, 0))
    found = addon.collide(a, b)
    (contact,) = found.contacts
    assert oracle.furthest(found.points, contact.curve) == 0
    assert_follows_both_surfaces(contact.curve, a, b)


@pytest.mark.parametrize("flipped", [False, True])
@pytest.mark.parametrize("mirror", [1, -1])
def test_depths_and_normals_hold_for_turned_and_mirrored_objects(flipped, mirror):
    floor, deep, shallow = sheet("Floor"), cube("Deep", (3, 0, 0.2)), cube("Shallow", (-3, 0, 0.9))
    if flipped:
        floor.data.flip_normals()
    deep.rotation_euler, shallow.scale = (np.pi / 2, 0, 0.4), (mirror, 3, 2)
    found = addon.collisions([deep, shallow, floor])
    assert names(found) == [("Deep", "Floor"), ("Shallow", "Floor")]
    figures = [[*each.contacts[0].normal, each.contacts[0].depth] for each in found]
    assert np.array(figures) == approx(np.array([[0, 0, 1, 0.3], [0, 0, 1, 0.1]]), abs=1e-3)


def test_touching_is_left_out_and_enclosed_and_duplicate_objects_are_not():
    objects = [cube("Big", size=(3, 3, 3)), cube("In"), cube("On", (0, 0, 2)), cube("Twin", (0, 0, 2))]
    found = addon.collisions(objects)
    assert list(zip(names(found), (each.kind for each in found))) == [
        (("Big", "In"), "CONTAINS"),
        (("On", "Twin"), "DUPLICATE"),
    ]


def test_a_hierarchy_is_one_object_and_an_instance_counts():
    cart = cube("Cart")
    shaft = cube("Shaft", (1, 0, 0), (2, 0.2, 0.2), cart)
    rock = instance("Rock", collection("Model", cube("Stone"), linked=False), (2.2, 0.1, 0.1))
    assert names(addon.collisions([shaft, cart, rock])) == [("Cart", "Rock")]


def test_what_cannot_be_compared_is_named_and_the_rest_goes_on():
    flat = cube("Flat")
    flat.scale = 0, 0, 0
    found = addon.collisions([add("Lamp", None), flat, *chain()])
    assert len(found) == 2
    assert [(obj.name, why) for obj, why in found.skipped] == [
        ("Lamp", "it has no faces"),
        ("Flat", "it has zero scale"),
    ]
    assert addon.collisions([]) == addon.collisions([flat]) == []


def test_each_pair_is_a_row_that_selects_it_and_one_row_of_the_outliner():
    b, a, _, wall = chain()
    bpy.ops.groundsnap.mark_collisions()
    assert rows() == [("A", "Wall", "30 cm"), ("B", "Wall", "10 cm")]
    expected = np.concatenate([oracle.crossings(faces(each), faces(wall)) for each in (a, b)])
    for places in ([world(each)[:3, 3] for each in markers()], [each.location for each in markers()]):
        assert max(oracle.furthest(expected, np.array(places)), oracle.furthest(np.array(places), expected)) < 1e-5
    assert len([each for each in markers() if each.parent is None]) == 2
    shown().active_pair = 1
    assert set(bpy.context.selected_objects) == {b, wall}


def test_one_object_is_compared_with_all_that_is_visible():
    b, a, _, wall = chain()
    b.hide_set(True)
    select(wall)
    bpy.ops.groundsnap.mark_collisions()
    assert rows() == [("Wall", "A", "30 cm")]
    select(a, bpy.data.objects["C"])
    bpy.ops.groundsnap.mark_collisions()
    assert rows() == []
    bpy.ops.groundsnap.mark_collisions(unselected=True)
    assert rows() == [("A", "Wall", "30 cm")]


def test_thinning_leaves_a_small_collision_its_markers():
    select(land(bumps), cube("Slab", size=(9, 9, 0.5)), pebble := cube("Pebble", (8, 8, bumps(8, 8)), (0.3,) * 3))
    bpy.ops.groundsnap.mark_collisions(max_markers=8)
    assert sorted((each.location - pebble.location).length < 1 for each in markers()) == [False] * 4 + [True] * 4


CHANGES = {
    "moved": lambda obj: setattr(obj.location, "x", 7),
    "reshaped": lambda obj: obj.data.transform(Matrix.Scale(0.5, 4)),
    "modified": lambda obj: obj.modifiers.new("Array", "ARRAY"),
    "deleted": lambda obj: bpy.data.objects.remove(obj),
    "given a child": lambda obj: cube("Lid", (0, 0, 1), parent=obj),
}


@pytest.mark.parametrize("name", ["A", "C"])
@pytest.mark.parametrize("change", CHANGES)
def test_a_marked_result_says_when_it_is_out_of_date(change, name):
    chain()
    bpy.ops.groundsnap.mark_collisions()
    cube("Other", (30, 0, 0))
    assert not shown().collision_is_stale
    CHANGES[change](bpy.data.objects[name])
    assert shown().collision_is_stale
    assert shown().collision == f"Out of date: '{name}' changed. Mark again"


def test_a_marked_result_follows_undo_and_is_saved(tmp_path):
    chain()
    bpy.ops.ed.undo_push()
    bpy.ops.groundsnap.mark_collisions("EXEC_DEFAULT", True)
    bpy.ops.ed.undo()
    assert (rows(), shown().collision) == ([], "")
    bpy.ops.ed.redo()
    bpy.ops.wm.open_mainfile(filepath=str(save(tmp_path / "level.blend")))
    assert (len(rows()), shown().collision_is_stale) == (2, False)
    bpy.data.objects["A"].location.z += 1
    assert shown().collision_is_stale
    addon.clear_markers()
    assert rows() == []


def test_deleting_or_moving_a_pair_s_first_marker_keeps_none_of_the_others():
    chain()
    bpy.ops.groundsnap.mark_collisions()
    deleted, moved = (each for each in markers() if each.parent is None)
    bpy.data.objects.remove(deleted)
    moved.location.z += 2
    spawn = moved.children[0]
    spawn.name, place = "Spawn", world(spawn)
    addon.clear_markers()
    assert set(markers()) == {moved, spawn}
    assert world(spawn) == approx(place)
    assert moved.visible_get()


def test_live_makes_no_empties_and_mark_turns_it_into_them():
    _, a, _, _ = chain()
    select(a)
    bpy.ops.groundsnap.live_collisions()
    a.location.x = 0.8
    assert (rows(), len(bpy.data.objects)) == ([("A", "Wall", "20 cm")], 4)
    bpy.ops.groundsnap.mark_collisions()
    assert (rows(), shown().live, len(markers())) == ([("A", "Wall", "20 cm")], False, 8)


@pytest.mark.parametrize(("pairs", "markers"), [(10, 100), (11, 11), (120, 100)])
def test_many_pairs_get_one_marker_each_and_only_the_deepest(pairs, markers):
    for row in range(pairs):
        cube("A", (3 * row, 0, 0)), cube("B", (3 * row + 0.9 - row / 500, 0.3, 0.2))
    select(*bpy.data.objects)
    bpy.ops.groundsnap.mark_collisions()
    places = [obj.location.x for obj in bpy.data.objects if obj.type == "EMPTY"]
    assert (len(places), min(places) // 3) == (markers, max(pairs - 100, 0))
