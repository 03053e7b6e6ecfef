"""When a row is laid again, and what it leaves to the user."""

from pathlib import Path

import bpy
import numpy as np
import oracle
import pytest
from pytest import approx
from running import save
from scenery import TOUCH, add, axis, collection, cube, faces, height, land, select, world

import addon
from addon.cli.sample_level import curve

AUTO = {"contact": "AUTO", "align": "AUTO"}


def fence(end=2.1, y=0):
    """The end of its curve, and its panels. They are 2 long, and start at -6."""
    line = curve("Line", [(-6, y, 9), (end, y, 9)])
    model = bpy.data.objects.get("Fence") or cube("Fence", (0, 30, 0), (2, 0.1, 1))
    return line.data.splines[0].bezier_points[1].co, addon.place_along(line, model, **AUTO).placed


def places(home=None):
    return sorted(round(world(obj)[0, 3], 3) for obj in (home or bpy.data.collections[0]).objects if not obj.parent)


def reshape(terrain, heights):
    for vertex in terrain.data.vertices:
        vertex.co.z = heights(*vertex.co.xy)
    terrain.data.update()


EDITS = {
    "renamed": lambda obj: setattr(obj, "name", "Gate"),
    "given its own mesh": lambda obj: setattr(obj, "data", obj.data.copy()),
    "given a property": lambda obj: obj.id_properties_ensure().update({"quest": 1}),
    "given a modifier": lambda obj: obj.modifiers.new("Mine", "WEIGHTED_NORMAL"),
    "given a child": lambda obj: cube("Lantern", (0, 0, 0.6), (0.2, 0.2, 0.2), parent=obj),
    "given a rule": lambda obj: addon.set_rule([obj], align="UPRIGHT"),
    "moved": lambda obj: setattr(obj.location, "y", obj.location.y + 0.3),
}


@pytest.mark.parametrize("edit", EDITS)
def test_an_edited_copy_is_named_kept_and_never_copied(edit):
    land()
    end, panels = fence()
    EDITS[edit](panels[0])
    EDITS[edit](panels[3])
    count = len(bpy.data.objects)
    end.x = 6.1
    report = addon.redrop()
    assert f"kept as yours: '{panels[0].name}', '{panels[3].name}'" in " ".join(report.notes)
    assert (places(), len(bpy.data.objects)) == ([-5, -3, -1, 1, 3, 5], count + 2)
    end.x = -1.9
    addon.redrop()
    assert (places(), len(bpy.data.objects)) == ([-5, -3, 1], count - 1)


def test_a_spare_copy_that_something_depends_on_stays():
    land()
    end, panels = fence()
    add("Camera", None).constraints.new("TRACK_TO").target = panels[3]
    end.x = -1.9
    assert f"kept as yours: '{panels[3].name}'" in addon.redrop().notes[-1]
    assert places() == [-5, -3, 1]
    end.x = 4.1
    addon.redrop()
    assert places() == [-5, -3, -1, 1, 3]


def test_copies_that_followed_the_ground_are_still_the_row_s_own_after_saving(tmp_path):
    terrain = land()
    fence()
    terrain.location.z = 1
    addon.redrop()
    bpy.ops.wm.open_mainfile(filepath=str(save(tmp_path / "level.blend")))
    bpy.data.objects["Line"].data.splines[0].bezier_points[1].co.x = -1.95
    report = addon.redrop()
    assert (places(), report.notes, len(report.placed)) == ([-5, -3], [], 2)


def test_a_change_of_ground_pitches_the_copies_where_they_are():
    terrain = land()
    _, panels = fence()
    reshape(terrain, lambda x, y: 0.75 * x)  # A row laid on this would have a fifth panel.
    assert addon.redrop().placed == panels
    assert np.array([axis(each) for each in panels]) == approx(np.tile((-0.6, 0, 0.8), (4, 1)), abs=1e-4)
    feet = np.array([world(each)[:3] @ (0, 0, -0.5, 1) for each in panels])
    assert feet == approx(np.array([(x, 0, 0.75 * x) for x in (-5, -3, -1, 1)]), abs=1e-3)


def test_a_row_on_hills_keeps_its_shape_when_the_ground_is_lifted():
    terrain = land(lambda x, y: np.sin(x / 3))
    _, panels = fence(9)
    before = np.array([world(each) for each in panels])
    for terrain.location.z in (0, 0.5):
        addon.redrop()
        now = np.array([world(each) for each in panels])
        now[:, 2, 3] -= terrain.location.z
        assert now == approx(before, abs=TOUCH)


def test_keep_seated_makes_and_removes_no_copies():
    terrain = land()
    end, panels = fence()
    end.x = -1.9
    bpy.context.view_layer.update()
    addon.keep_seated(True)
    terrain.location.z = 1
    bpy.context.view_layer.update()
    addon.keep_seated(False)
    assert [height(each) for each in panels] == approx([1.5] * 4, abs=TOUCH)
    addon.redrop()
    assert places() == [-5, -3]


def test_a_duplicate_of_a_row_is_not_pulled_onto_the_curve():
    land()
    end, panels = fence()
    twin = collection("Twin")
    twin["groundsnap_row"] = bpy.data.collections["Fence along Line"]["groundsnap_row"].to_dict()
    for panel in panels:
        twin.objects.link(made := panel.copy())
        made.location.y = 5
    end.x = -1.9
    addon.redrop()
    assert (places(bpy.data.collections["Fence along Line"]), places(twin)) == ([-5, -3], [-5, -3, -1, 1])
    assert [each.location.y for each in twin.objects] == approx([5] * 4)


def test_a_changed_model_lays_the_row_again():
    land()
    fence()
    model = bpy.data.objects["Fence"]
    model.scale.x = 2
    addon.redrop()
    assert places() == [-4, 0]
    model.data = cube("Short", (0, 40, 0), (0.5, 0.1, 1)).data
    addon.redrop()
    assert places() == [x - 5.5 for x in range(8)]
    assert {each.data for each in bpy.data.collections[0].objects} == {model.data}


def test_copies_get_the_model_s_children():
    land()
    cube("Cap", (0, 0, 0.6), (0.2, 0.1, 0.2), parent=cube("Fence", (0, 30, 0), (2, 0.1, 1)))
    end, _ = fence()
    for end.x, count in [(6.1, 6), (-1.9, 2)]:
        assert [len(each.children) for each in addon.redrop().placed] == [1] * count
        assert len(bpy.data.objects) == 4 + 2 * count


def test_a_copy_that_is_skipped_stays_where_it_was():
    land()
    _, panels = fence()
    bpy.data.objects["Line"].location.y = 50
    before = np.array([world(each) for each in panels])
    assert [each.object for each in addon.redrop().skipped] == panels
    assert np.array([world(each) for each in panels]) == approx(before, abs=1e-6)


def test_a_row_that_cannot_be_laid_stays_and_the_others_are_laid():
    land()
    (first, panels), (second, others) = fence(), fence(y=4)
    first.x, second.x = -5.5, -1.9
    report = addon.redrop()
    assert "too short" in report.notes[-1]
    assert (places(panels[0].users_collection[0]), places(others[0].users_collection[0])) == ([-5, -3, -1, 1], [-5, -3])


def test_a_fence_goes_with_the_row_that_it_stands_on():
    land()
    line = curve("Line", [(-4, 0, 9), (4.1, 0, 9)])
    addon.place_along(line, cube("Step", (0, 30, 0), (2, 1, 0.5)), **AUTO)
    panels = addon.place_along(line, cube("Fence", (0, 40, 0), (2, 0.1, 1)), **AUTO).placed
    line.location.y = 5
    addon.redrop()
    assert np.array([world(each)[1:3, 3] for each in panels]) == approx(np.tile((5, 1), (4, 1)), abs=TOUCH)


def test_posts_stay_in_line_over_a_low_crest_and_no_daylight_shows():
    terrain = land(lambda x, y: 0.3 - 0.1 * np.minimum(np.abs(x), 4))
    _, panels = fence(6.1)
    tops = np.array([[world(each)[0] @ (side, 0, 0.5, 1) for side in (-1, 1)] for each in panels])
    assert np.abs(tops[1:, 0] - tops[:-1, 1]).max() < 0.02  # Pitched as the ground is, they would gape by 0.2.
    for panel in panels:
        for side in (-1, 1):
            foot = world(panel)[:3] @ (side, 0, -0.5, 1)
            assert -0.25 < oracle.clearance(np.tile(foot, (1, 3, 1)), faces(terrain)) < TOUCH


@pytest.mark.parametrize("place", [1.5, -1, "3", 2**31 - 1])
def test_a_damaged_place_makes_a_copy_the_user_s(place):
    land()
    end, panels = fence()
    panels[3]["groundsnap_row_place"] = place
    end.x = -1.9
    addon.redrop()
    assert places() == [-5, -3, 1]


@pytest.mark.parametrize("edit", [None, *EDITS])
def test_a_row_of_format_2_follows_its_curve_but_for_an_edited_copy(edit):
    bpy.ops.wm.open_mainfile(filepath=str(Path(__file__).parents[1] / "released/format_2.blend"))
    if edit:
        EDITS[edit](bpy.data.objects["Lamp.002"])
    end = bpy.data.objects["Road"].data.splines[0].bezier_points[1]
    end.handle_left_type = "VECTOR"
    for end.co.x, wanted in [(-4, [-8, 0] if edit else [-8]), (8.1, [-8, 0, 8])]:
        addon.redrop()
        assert places(bpy.data.collections["Lamp along Road"]) == approx(wanted, abs=0.01)


def test_a_turned_row_keeps_its_turn_when_it_is_laid_again():
    land()
    line = curve("Line", [(-6, 0, 9), (2.1, 0, 9)])
    lamps = addon.place_along(line, cube("Lamp", (0, 30, 0), (0.2, 0.4, 3)), spacing=4, side=2, turn=-np.pi / 2).placed
    assert [axis(obj, 0) for obj in lamps] == [approx((0, -1, 0), abs=1e-5)] * 3
    line.data.splines[0].bezier_points[1].co.x = 6.1
    lamps = addon.redrop().placed
    assert [axis(obj, 0) for obj in lamps] == [approx((0, -1, 0), abs=1e-5)] * 4
    assert (places(), world(lamps[-1])[1, 3]) == ([-6, -2, 2, 6], approx(2))


def test_turned_copies_go_end_to_end_on_the_side_that_is_along_the_curve():
    land()
    select(curve("Line", [(-6, 0, 9), (-3.9, 0, 9)]), cube("Sleeper", (0, 30, 0), (2, 0.5, 0.2)))
    bpy.ops.groundsnap.place_along(turn=np.pi / 2)
    assert places() == [-5.75, -5.25, -4.75, -4.25]
