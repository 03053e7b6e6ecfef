"""What Paint keeps clear, how it picks and fits its models, and what it says when it paints nothing."""

import bpy
import numpy as np
import pytest
from pytest import approx
from scenery import add, collection, cube, land, ramp, sample, select, sheet, solid

import addon as groundsnap
from addon.actions.paint import Brush, Stroke
from addon.actions.rules import set_thing
from addon.cli.sample_level import curve
from addon.core.place.options import Options

AUTO = {"contact": "AUTO", "align": "AUTO"}
AWAY, DOWN = (50, 0, 0), np.array([0.0, 0, -1])


def painted(model, points, **more):
    """The points that got a copy."""
    report = groundsnap.paint([model], points, **AUTO | more)
    return [tuple(np.round(obj.location[:2]).tolist()) for obj in report.placed]


def tree():
    return cube("Tree", AWAY, (0.4, 0.4, 3))


def zone(obj):
    set_thing([obj], "KEEP_CLEAR")
    return obj


def dragged(models, brush, *points):
    stroke = Stroke(models, None, brush, Options(**AUTO))
    for point in points:
        stroke.dab(np.array(point, float), DOWN)
    return stroke.confirm()


def shore():
    """It is dry where X is above zero."""
    ramp(10)
    sheet("Sea", size=30)


@pytest.mark.parametrize("options", [{}, {"contact": "REST", "align": "KEEP"}, {"terrain": "Terrain"}])
def test_water_and_roads_stay_bare_with_any_options(options):
    shore()
    road = cube("Road", (5, 0, 5 * np.tan(np.radians(10))), (2, 18, 0.1))
    road.rotation_euler.y = -np.radians(10)
    assert painted(tree(), [(2, 0), (-5, 0), (5, 0), (8, 0)], **options) == [(2, 0), (8, 0)]


def test_a_boat_goes_on_the_water():
    shore()
    assert painted(cube("Boat", AWAY), [(5, 0), (-8, 0)]) == [(5, 0), (-8, 0)]


def test_a_stroke_that_begins_under_water_paints_there():
    shore()
    weed = cube("Weed", AWAY, (0.2, 0.2, 0.2))
    assert painted(weed, [(-5, 0), (-7, 0), (3, 0)]) == [(-5, 0), (-7, 0), (3, 0)]
    from_the_land = dragged([weed], Brush(1, 0, (1, 1)), (3, 5, 9), (-5, 5, 9)).placed
    from_the_water = dragged([weed], Brush(1, 0, (1, 1)), (-5, -5, 9), (3, -5, 9)).placed
    assert {obj.location.x > 0 for obj in from_the_land} == {True}
    assert {obj.location.x > 0 for obj in from_the_water} == {True, False}


def test_a_cellar_under_the_level_of_the_sea_is_dry():
    shore()
    sheet("Cellar", (6, 0, -4), 4), sheet("Ceiling", (6, 0, -1.5), 4)
    assert painted(cube("Barrel", AWAY), [(2, 5, 1), (6, 0, -4)]) == [(2, 5), (6, 0)]


def test_a_road_takes_a_click_a_crate_and_a_crown_and_what_is_well_under_it():
    land(), cube("Street", (0, 0, 0.05), (4, 18, 0.1)), cube("Highway", (7, 0, 12), (3, 18, 0.3))
    pine = sample("Tree", AWAY)
    assert pine.dimensions.x > 1.2
    assert painted(pine, [(0, 0)]) == [(0, 0)]
    assert painted(cube("Crate", AWAY), [(0, 4), (0, 6)]) == [(0, 4), (0, 6)]
    assert painted(pine, [(-2.55, -6, 0), (1, -6, 0), (7, 0, 0)]) == [(-3, -6), (7, 0)]


def test_a_house_does_not_straddle_a_path():
    land(), cube("Path", (0, 0, 0.01), (0.5, 18, 0.02))
    assert painted(cube("House", AWAY, (5, 5, 4)), [(-6, 0), (1, 0)]) == [(-6, 0)]


def test_a_graded_road_stays_bare_until_it_is_taken_back():
    land(cells=80)
    road = curve("Line", [(0, -9, 1), (0, 9, 1)])
    groundsnap.flatten([road], width=3)
    assert painted(tree(), [(4, 0), (1, 0)]) == [(4, 0)]
    groundsnap.unflatten([road])
    assert painted(tree(), [(4, 5), (1, 5)]) == [(4, 5), (1, 5)]


@pytest.mark.parametrize("height", [0, 2], ids=["outline", "solid"])
@pytest.mark.parametrize("mirror", [1, -1])
def test_a_concave_zone_keeps_only_its_own_shape_clear(height, mirror):
    land()
    outline = [(-4, -4), (4, -4), (4, -1), (-1, -1), (-1, 4), (-4, 4)]
    points, faces = [(x, y, z) for z in (0, height) for x, y in outline], [range(6, 12)]
    if height:
        faces += [range(5, -1, -1), *((i, (i + 1) % 6, (i + 1) % 6 + 6, i + 6) for i in range(6))]
    zone(solid("Yard", points, faces, (0, 0, 0 if height else 7))).scale.x = mirror
    points = [(2 * mirror, 2), (2 * mirror, -3), (-3 * mirror, 2), (-3 * mirror, -3), (6, 0)]
    assert painted(cube("Barrel", AWAY), points) == [points[0], points[-1]]


def test_a_cube_empty_is_a_zone_even_while_hidden_but_not_for_the_storey_under_it():
    land(), sheet("Floor", (0, 0, 4), 8)
    empty = zone(add("Spawn", None, (0, 0, 5)))
    empty.empty_display_type, empty.scale = "CUBE", (2, 2, 1)
    empty.hide_set(True)
    assert painted(cube("Barrel", AWAY), [(1, 1, 4), (-1, -1, 0), (3, 3, 4)]) == [(-1, -1), (3, 3)]


def test_a_zone_with_no_shape_is_named():
    land(), zone(add("Spawn", None, (0, 0, 0)))
    assert "'Spawn' kept nothing clear" in groundsnap.paint([cube("Barrel", AWAY)], [(0, 0)]).notes[0]


def test_a_zone_is_no_part_of_its_parent_and_is_not_dropped():
    land()
    stove = cube("Stove", (0, 0, 5))
    hearth, arena = zone(cube("Hearth", (0, 0, -2), parent=stove)), zone(cube("Arena", (5, 0, 5)))
    report = groundsnap.drop([stove, arena])
    assert (stove.location.z, hearth.location.z, arena.location.z) == approx((0.5, -2, 5), abs=1e-3)
    assert report.skipped == [(arena, "it is a zone to keep clear")]


def test_a_doorway_is_as_deep_as_its_door_is_wide_and_takes_a_rug():
    land()
    door = cube("Door", (0, 0, 1.25), (2, 0.1, 2.5))
    door.data.transform(door.matrix_world.Rotation(np.pi / 2, 4, "Z"))
    points = [(1, 0), (-2, 0), (3, 0), (1, 2)]
    assert painted(cube("Barrel", AWAY, (0.4, 0.4, 0.6)), points) == [(3, 0), (1, 2)]
    assert painted(cube("Rug", AWAY, (0.8, 0.8, 0.02)), [(1, 0), (-1, 0)]) == [(1, 0), (-1, 0)]


@pytest.mark.parametrize(("name", "height"), [("Wardrobe Door", 2), ("Wall_Door", 2.5), ("Door", 0.7)])
def test_not_every_door_has_a_doorway(name, height):
    land(), cube(name, (0, 0, height / 2), (0.05, 1.5, height))
    assert painted(cube("Barrel", AWAY, (0.4, 0.4, 0.6)), [(1, 0)]) == [(1, 0)]


def test_the_door_of_a_hidden_model_has_no_doorway():
    land()
    door = cube("Door", (0, 0, 1), (0.05, 1.5, 2))
    models = collection("Models", door, barrel := cube("Barrel", AWAY, (0.4, 0.4, 0.6)))
    models.hide_viewport = True
    (copy,) = groundsnap.paint(models, [(1, 0)], weights={door: 0}).placed
    assert copy.data == barrel.data


def test_models_are_picked_by_their_weights():
    land()
    models = [cube(name, AWAY, (0.3, 0.3, 0.3)) for name in ("Barrel", "Chest", "Jar")]
    points = np.indices((20, 20)).reshape(2, -1).T * 0.9 - 9
    copies = [obj.data for obj in groundsnap.paint(models, points, weights={models[0]: 4, "Jar": 0}).placed]
    assert [copies.count(obj.data) for obj in models] == [approx(320, abs=25), approx(80, abs=25), 0]


@pytest.mark.parametrize(
    ("weights", "message"),
    [({"Crat": 1}, "is no model"), ({"Crate": -1}, "weight of 'Crate'"), ({"Crate": 0}, "zero"), ([1], "dictionary")],
)
def test_bad_weights_are_refused(weights, message):
    land()
    with pytest.raises(groundsnap.GroundSnapError, match=message):
        groundsnap.paint([cube("Crate", AWAY)], [(0, 0)], weights=weights)


def test_the_sidebar_keeps_each_weight_with_its_model():
    chest, barrel, jar = (cube(name) for name in ("Chest", "Barrel", "Jar"))
    brush = bpy.context.scene.groundsnap_brush
    select(chest, jar)
    brush.weights[0] = 3
    select(chest, barrel, jar)
    assert brush.weights[:3] == (1, 3, 1)


def test_a_fitted_brush_paints_mugs_along_a_shelf_and_a_wide_one_says_why_it_does_not():
    cube("Shelf", (0, 0, 1), (1.2, 0.25, 0.4))
    mug, along = cube("Mug", AWAY, (0.08, 0.08, 0.1)), [(x, 0, 3) for x in np.linspace(-0.5, 0.5, 12)]
    assert "far wider than the surface" in dragged([mug], Brush(30, 0, (1, 1)), *along[:2]).notes[0]
    copies = dragged([mug], Brush(None, None, (1, 1)), *along).placed
    assert len(copies) >= 8
    assert [obj.location.z for obj in copies] == approx([1.25] * len(copies), abs=1e-3)


def test_a_drag_that_paints_nothing_says_why():
    land(), zone(cube("Arena", (0, 0, 1), (8, 8, 2)))
    assert "in a zone" in dragged([cube("Crate", AWAY)], Brush(2, 0, (1, 1)), (0, 0, 9)).notes[0]
    assert "no surface" in dragged([cube("Crate", AWAY)], Brush(2, 0, (1, 1)), (0, 40, 9)).notes[0]
