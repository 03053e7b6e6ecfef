"""Painting and erasing, from Python and by the rays of a brush."""

from itertools import combinations

import bpy
import numpy as np
import pytest
from oracle import box_depth, clearance, crossings, distance
from pytest import approx
from scenery import TOUCH, axis, box_of, bumps, collection, cube, faces, instance, land, ramp, select, sheet, world

import addon as groundsnap
from addon.actions.erase import Eraser
from addon.actions.paint import Brush, Stroke
from addon.core.place.options import Options

AUTO = {"contact": "AUTO", "align": "AUTO", "push_clear": True, "carry": True}
AWAY, DOWN = (50, 0, 0), np.array([0.0, 0, -1])


def places(objects):
    return np.array([world(obj)[:3, 3] for obj in objects])


def scene():
    return {obj.name: world(obj).tolist() for obj in bpy.data.objects}, bpy.data.collections.keys()


def stroke(models, radius=2, spacing=0, **options):
    return Stroke(models, None, Brush(radius, spacing, (1, 1)), Options(**AUTO, **options))


def over(x, y, z=9):
    return np.array([x, y, z], float), DOWN


def erase(radius, *ray):
    eraser = Eraser(radius)
    eraser.dab(*ray)
    return eraser.confirm()


@pytest.mark.parametrize("name", ["Crate", "Rock", "Tree"])
def test_copies_are_seated_clear_and_known_to_redrop_and_the_check(name):
    ground = land(bumps)
    points = np.random.default_rng(1).uniform(-4, 4, (60, 2))
    made = groundsnap.paint([cube(name, AWAY)], points, scale=(0.5, 1.5), random_yaw=3, **AUTO).placed
    assert 12 < len(made) < 50
    assert not any(len(crossings(faces(a), faces(b))) for a, b in combinations(made, 2))
    assert all(box_depth(box_of(a), box_of(b)) < TOUCH for a, b in combinations(made, 2))
    gaps = [clearance(faces(obj), faces(ground)) for obj in made]
    assert gaps == approx([0] * len(made), abs=TOUCH) if name == "Crate" else max(gaps) < TOUCH
    before = scene()
    assert set(groundsnap.redrop().placed) == set(made)
    assert scene() == before
    assert not [each for each in groundsnap.check(made, ground) if each.severity == "ERROR"]


@pytest.mark.parametrize("spacing", [0, 0.4])
def test_earlier_points_win_exactly_as_if_each_were_tried_in_turn(spacing):
    land()
    points, wanted = np.random.default_rng(2).uniform(-8, 8, (700, 2)), []
    for point in points:
        apart = np.abs(np.reshape(wanted, (-1, 2)) - point) - 1
        if (apart.max(1) > 0).all() and (np.linalg.norm(apart.clip(0), axis=1) >= 0.99 * spacing).all():
            wanted.append(point)
    made = groundsnap.paint([cube(at=AWAY)], points, spacing=spacing).placed
    assert places(made)[:, :2] == approx(np.array(wanted), abs=1e-5)


def test_a_second_call_finds_the_places_taken_and_the_same_seed_gives_the_same_copies():
    land()
    models, points = [cube(at=AWAY), cube("Rock", (55, 0, 0))], [(x, 0) for x in range(-8, 9, 3)]
    first = groundsnap.paint(models, points, seed=4, scale=(0.5, 1), random_yaw=1, **AUTO).placed
    again = groundsnap.paint(models, points, **AUTO)
    assert (again.placed, again.notes) == ([], ["Left out: 6 with no room"])
    poses = [world(obj).tolist() for obj in first]
    bpy.data.batch_remove(first)
    second = groundsnap.paint(models[::-1], points, seed=4, scale=(0.5, 1), random_yaw=1, **AUTO).placed
    assert [world(obj).tolist() for obj in second] == poses


def test_a_height_picks_the_floor_and_no_copy_rises_out_of_a_solid_or_swallows_a_prop():
    land()
    sheet("Upper Floor", (0, 0, 3), 8)
    groundsnap.drop([cube("Table", (6, 6, 1), (2, 2, 1)), cube("Pebble", (-7, 0, 1), (0.05,) * 3)])
    cube("Block", (-7, -7, 2), (4, 4, 4))
    points = [(0, 0, 0.1), (0, 0, 3.5), (6, 6, 1), (-7, -7, 0), (-7, 0, 0), (30, 0, 0), (7, 0, -5)]
    report = groundsnap.paint([cube(at=AWAY, size=(0.5,) * 3)], points, **AUTO)
    assert places(report.placed) == approx(
        np.array([(0, 0, 0.25), (0, 0, 3.25), (6, 6, 1.25), (7, 0, 0.25)]), abs=TOUCH
    )
    assert report.notes == ["Left out: 1 with no ground, 2 with no room"]


def test_steep_ground_stays_bare_and_nothing_is_left_behind():
    ramp(40)
    model, before = cube(at=AWAY), scene()
    assert groundsnap.paint([model], [(0, 0)], max_slope=0.5).notes == ["Left out: 1 with too steep a slope"]
    assert scene() == before


def test_a_copy_follows_ground_that_is_made_steeper_than_the_brush_allowed():
    ground = land()
    (copy,) = groundsnap.paint([cube(at=AWAY)], [(3, 0)], max_slope=0.2).placed
    ground.rotation_euler.y = 0.5
    groundsnap.redrop()
    assert clearance(faces(copy), faces(ground)) == approx(0, abs=TOUCH)


def test_nothing_is_painted_on_the_very_edge_of_a_table():
    land()
    groundsnap.drop([cube("Table", (0, 0, 2), (2, 2, 1))])
    made = groundsnap.paint([cube("Mug", AWAY, (0.1,) * 3)], [(0.99, 0, 1), (0.95, 0.5, 1)], **AUTO).placed
    assert places(made) == approx(np.array([(0.95, 0.5, 1.05)]), abs=TOUCH)


def test_a_model_in_loose_parts_is_painted_as_one():
    land(bumps)
    parts = [cube("Body", AWAY), cube("Top", (50, 0, 0.7), (0.4,) * 3)]
    made = groundsnap.paint(parts, [(0, 0), (4, 0)], together=True, random_yaw=3).placed
    assert np.linalg.norm(places(made[::2]) - places(made[1::2]), axis=1) == approx([0.7, 0.7], abs=1e-5)
    before = scene()
    groundsnap.redrop()
    assert scene() == before


def test_the_operators_are_one_undo_step_each():
    land()
    collection("Models", cube("Barrel", (60, 0, 0)))
    select(cube(at=AWAY))
    bpy.ops.ed.undo_push()
    points = [{"name": "", "location": (x, 0, 0)} for x in (0, 3)]
    bpy.ops.groundsnap.paint("EXEC_DEFAULT", True, points=points, scale_min=2, scale_max=2)
    made = list(bpy.data.collections["Painted"].objects)
    assert places(made) == approx(np.array([(0, 0, 1), (3, 0, 1)]), abs=TOUCH)
    select(*made)
    bpy.ops.groundsnap.swap("EXEC_DEFAULT", True, models="Models")
    for names in (["Barrel.001", "Barrel.002"], ["Crate.001", "Crate.002"]):
        assert sorted(bpy.data.collections["Painted"].objects.keys()) == names
        bpy.ops.ed.undo()
    assert scene()[1] == ["Models"]


def test_nothing_is_painted_inside_a_solid_that_is_no_part_of_the_terrain():
    ground = land()
    cube("Block", (0, 0, 2), (6, 6, 4))
    assert places(groundsnap.paint([cube(at=AWAY)], [(0, 0), (6, 0)], ground).placed)[:, 0] == approx([6])


def test_a_rug_goes_under_furniture_and_bears_what_is_painted_next_but_no_other_rug():
    land()
    groundsnap.drop([cube("Chair", (0, 0, 2))])
    rug, crate = cube("Rug", AWAY, (3, 2, 0.02)), cube(at=(60, 0, 0), size=(0.3,) * 3)
    made = [groundsnap.paint([model], [(x, 0)], **AUTO).placed for model, x in [(rug, 0), (rug, 0.5), (crate, 1.2)]]
    assert [[world(obj)[2, 3] for obj in own] for own in made] == [[approx(0.01)], [], [approx(0.17)]]


def test_hierarchies_instances_and_companions_are_copied_whole_from_an_excluded_collection():
    land()
    chest, rock, coarse = cube("Chest", AWAY), cube("Rock_LOD0", (60, 0, 0)), cube("Rock_LOD1", (60, 0, 0))
    lid = cube("Lid", (0, 0, 0.6), (1, 1, 0.2), chest)
    kit = instance("Kit", collection("Source", cube("Part"), linked=False), (70, 0, 0))
    models = collection("Things", chest, lid, rock, coarse, kit)
    bpy.context.view_layer.layer_collection.children["Things"].exclude = True
    points = [(x, y) for x in range(-8, 9, 4) for y in range(-8, 9, 4)]
    made = groundsnap.paint(models, points, scale=(0.5, 1), random_yaw=3, **AUTO).placed
    assert len(made) == 25
    assert [faces(obj)[..., 2].min() for obj in made] == approx([0] * 25, abs=TOUCH)
    chests, rocks = ([obj for obj in made if obj.data == model.data] for model in (chest, rock))
    assert all([child.data for child in obj.children] == [lid.data] for obj in chests)
    lods = [obj for obj in bpy.data.objects if obj.data == coarse.data and obj != coarse]
    assert places(lods) == approx(places(rocks), abs=1e-5)
    assert len(chests) * len(rocks) > 0
    assert len(chests) + len(rocks) < 25
    assert (len(models.objects), len(bpy.data.collections["Painted Things"].objects)) == (5, 25 + len(chests + rocks))
    assert erase(30, *over(2, 2)) == (25, [])
    assert len(bpy.data.objects) == 7


@pytest.mark.parametrize("is_hidden", [False, True])
def test_copies_are_unselected_and_their_parts_are_as_hidden_as_in_a_model_that_is_shown(is_hidden):
    land()
    model = cube(at=AWAY)
    part = cube("Lid", (0, 0, 0.6), (1, 1, 0.2), model)
    select(model)
    part.hide_set(True)
    model.hide_set(is_hidden)
    (copy,) = groundsnap.paint([model], [(0, 0)]).placed
    assert (copy.visible_get(), copy.select_get(), copy.children[0].visible_get()) == (True, False, is_hidden)


def test_a_model_under_a_turned_and_scaled_parent_keeps_its_size_and_its_up():
    land()
    holder = cube("Shelf", AWAY)
    holder.rotation_euler.x, holder.scale = np.pi / 2, (0.01,) * 3
    (copy,) = groundsnap.paint([cube("Post", (0, 500, 0), (20, 200, 20), holder)], [(1, 2)], **AUTO).placed
    assert (*places([copy])[0], *axis(copy, 1)) == approx((1, 2, 1, 0, 0, 1), abs=TOUCH)


def test_a_painting_goes_on_the_wall_that_is_clicked():
    land()
    cube("Wall", (0, 3.1, 2), (16, 0.2, 4))
    brush = stroke([cube("Painting", AWAY, (0.05, 1, 0.8))])
    brush.click(np.array([1.0, 0, 2]), np.array([0.0, 1, 0]))
    (copy,) = brush.confirm().placed
    assert places([copy])[0] == approx((1, 2.975, 2), abs=TOUCH)
    before = scene()
    groundsnap.redrop()
    assert scene() == before


def test_a_click_places_what_was_previewed():
    land(bumps)
    brush = stroke([cube(at=AWAY), cube("Rock", (55, 0, 0), (1, 2, 1))], random_yaw=3)
    before, (_, seated) = scene(), brush.preview(*over(1, 2))
    assert scene() == before
    brush.click(*over(1, 2))
    (copy,) = brush.confirm().placed
    assert places([copy]) == approx(seated.bodies[seated.kept].centres, abs=1e-5)


def test_a_drag_keeps_to_its_radius_its_storey_and_its_side_of_a_wall():
    land()
    sheet("Ceiling", (0, 0, 3))
    cube("Wall", (0, 1.1, 1.5), (20, 0.2, 3))
    brush = stroke([cube(at=AWAY, size=(0.3,) * 3)], radius=2.5, spacing=0.2)
    for x in range(-5, 6):
        brush.dab(*over(x, 0, 2))
    made = brush.confirm().placed
    x, y, z = places(made).T
    assert len(made) > 40
    assert np.hypot((np.abs(x) - 5).clip(0), y).max() <= 2.5
    assert y.max() < 0.86
    assert z == approx(0.15, abs=TOUCH)
    near = [(a, b) for a, b in combinations(made, 2) if (a.location - b.location).length < 0.8]
    assert min(distance(faces(a), faces(b)) for a, b in near) > 0.197


def test_a_drag_stays_on_the_table_that_it_began_on_and_passes_under_any_other():
    land()
    groundsnap.drop([cube("Table", (0, 0, 2), (3, 3, 0.8))])
    mug = cube("Mug", AWAY, (0.1,) * 3)
    for first, height in [(0, 0.85), (-3, 0.05)]:
        brush = stroke([mug])
        for x in (first, -1, 0, 1):
            brush.dab(*over(x, 0))
        made = brush.confirm().placed
        assert len(made) > 8
        assert places(made)[:, 2] == approx(height, abs=TOUCH)


def test_a_long_drag_meets_the_props_that_are_far_from_its_start():
    land(size=200)
    model, chest = cube(at=(150, 0, 0)), cube("Chest", (80, 0, 0.5))
    brush = stroke([model], radius=0)
    for x in (-80, 0, 80, 0.5, 85):
        brush.dab(*over(x, 0))
    assert places([*brush.confirm().placed, chest])[:, 0] == approx([-80, 0, 85, 80])


def test_an_unfinished_or_failed_stroke_leaves_the_scene_as_it_was(monkeypatch):
    land()
    model, before = cube(at=AWAY), scene()
    brush = stroke([model])
    brush.dab(*over(0, 0))
    assert len(brush.painted.copies.model)
    assert scene() == before
    monkeypatch.setattr("addon.blender.store.ownership.claim", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        groundsnap.paint([model], [(0, 0)])
    assert scene() == before


def test_erasing_takes_only_painted_copies_that_nobody_has_changed():
    ground = land()
    model = cube(at=(0, 3, 0.5))
    groundsnap.drop([model])
    made = groundsnap.paint([model], [(x, 0) for x in (-6, -4, -2, 0, 2, 4, 9)]).placed
    ground.location.z = 0.5
    groundsnap.redrop()  # This is no change by hand.
    made[0].location.y += 0.1
    made[1]["quest"] = 1
    cube("Lid", parent=made[2])
    ground.constraints.new("COPY_SCALE").target = made[3]
    select(made[4])
    bpy.ops.object.duplicate()
    before, gone = scene(), {made[4].name, made[5].name}
    eraser = Eraser(7)
    eraser.dab(*over(0, -1))
    eraser.cancel()
    assert all(obj.visible_get() for obj in made)
    count, (note,) = erase(7, *over(0, -1))
    assert (count, set(before[0]) - set(scene()[0])) == (2, gone)
    assert "not erased" in note


def test_a_copy_that_the_scene_points_at_is_not_erased_and_stays_selected():
    land()
    (copy,) = groundsnap.paint([cube("Crate", AWAY)], [(0, 0)]).placed
    bpy.context.scene["goal"] = copy
    copy.select_set(True)
    assert erase(2, *over(0, 0)) == (0, ["Changed, copied or in use, so not erased: 'Crate.001'"])
    assert copy.select_get()


@pytest.mark.parametrize("action", ["drop", "fix", "separate"])
def test_a_move_by_the_add_on_is_no_edit(action):
    ground = land()
    (copy,) = groundsnap.paint([cube("Crate", AWAY)], [(0, 0)]).placed
    ground.location.z = 0.3 if action == "separate" else -1
    getattr(groundsnap, action)(*([copy, ground] if action == "separate" else [[copy]]))
    assert places([copy])[0, 2] == approx(ground.location.z + 0.5, abs=0.01)
    assert groundsnap.erase(copy) == 1


def test_a_copy_is_not_erased_from_under_a_load():
    land()
    model = cube("Crate", AWAY)
    made = groundsnap.paint([model], [(0, 0), (2, 0), (6, 0)]).placed
    made += groundsnap.paint([model], [(0, 0, 1), (2, 0, 1), (6, 0, 1)]).placed
    plank = cube("Plank", (1, 0, 2.05), (3, 0.4, 0.1))
    assert erase(0.1, *over(0.3, 0.4)) == (0, ["Bearing something else, so not erased: 'Crate.004'"])
    assert groundsnap.erase(made) == 2
    bpy.data.objects.remove(plank)
    assert groundsnap.erase(bpy.data.objects) == 4


def test_a_dropped_child_of_a_copy_is_not_erased_by_itself():
    land()
    table = cube("Table", (6, 6, 0.5))
    groundsnap.drop([cube("Mug", (0, 0, 1), (0.1,) * 3, table)])
    (copy,) = groundsnap.paint([table], [(0, 0)]).placed
    assert groundsnap.erase(copy.children) == 0


def test_a_model_that_shows_the_painted_collection_is_painted_into_another():
    land()
    groundsnap.paint([cube("Crate", AWAY)], [(0, 0)])
    model = instance("Stack", bpy.data.collections["Painted"], (0, 50, 0))
    (copy,) = groundsnap.paint([model], [(5, 5)]).placed
    assert [each.name for each in copy.users_collection] == ["Painted.001"]


def test_a_deleted_collection_of_models_is_refused():
    models = collection("Models", cube())
    bpy.data.collections.remove(models)
    with pytest.raises(groundsnap.GroundSnapError, match="has been deleted"):
        groundsnap.paint(models, [(0, 0)])


def test_erasing_stops_at_a_wall():
    land()
    cube("Wall", (0, 1.1, 1.5), (20, 0.2, 3))
    _, behind = groundsnap.paint([cube(at=AWAY)], [(0, 0), (0, 2)]).placed
    assert erase(5, *over(2, 0))[0] == 1
    assert behind.visible_get()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"points": [1, 2]}, "list of points"),
        ({"points": [(0, 0), (0, 0, 0)]}, "list of points"),
        ({"points": [(0, np.nan)]}, "not finite"),
        ({"scale": 2}, "two numbers"),
        ({"scale": {1, 2}}, "two numbers"),
        ({"scale": np.array(2.0)}, "two numbers"),
        ({"points": [(10**400, 0)]}, "list of points"),
        ({"scale": (2, 1)}, "most scale"),
        ({"spacing": -1}, "spacing"),
        ({"models": []}, "no models"),
        ({"models": ["Crate"]}, "not a Blender object"),
        ({"slope": 1}, "no option"),
    ],
)
def test_bad_input_is_refused(arguments, message):
    land()
    with pytest.raises(groundsnap.GroundSnapError, match=message):
        groundsnap.paint(**{"models": [cube(at=AWAY)], "points": [(0, 0)], **arguments})


def test_a_model_that_would_pull_its_copies_away_is_named():
    ground, model = land(), cube(at=AWAY)
    model.constraints.new("COPY_LOCATION").target = ground
    with pytest.raises(groundsnap.GroundSnapError, match="'Crate' cannot be a model: its constraints"):
        groundsnap.paint([model], [(3, 3)])
