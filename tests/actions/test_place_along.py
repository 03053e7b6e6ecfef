"""Laying fences and rows along curves."""

import bpy
import numpy as np
import pytest
from pytest import approx
from scenery import TOUCH, axis, cube, height, land, ramp, world

import addon
from addon.cli.sample_level import curve


def panel_ends(panels):
    return np.array([[world(each)[:3] @ (side, 0, -0.5, 1) for side in (-1, 1)] for each in panels])


@pytest.mark.parametrize("radius", [1.9, 3, 4.4, 7.1])
def test_a_fence_around_a_closed_curve_closes(radius):
    ramp(10)
    bpy.ops.curve.primitive_bezier_circle_add(radius=radius, location=(0, 0, 9))
    placed = addon.place_along(bpy.context.object, cube("Panel", (0, 30, 0), (2, 0.05, 1)), contact="EMBED").placed
    ends = panel_ends(placed)
    middles = ends.mean(1)
    steps = np.linalg.norm(np.roll(middles, -1, axis=0) - middles, axis=1)
    assert len(ends) == np.ceil(np.pi / np.arcsin(1 / (radius * 1.0077)))  # The slope makes the loop that much longer.
    assert steps.max() < 2
    assert np.ptp(steps) < 0.08
    assert not addon.check(placed).errors


@pytest.mark.parametrize(
    ("corners", "count"),
    [
        ([(0, 0), (8, 0), (8, 8.05), (0, 8.05)], 16),
        ([(0, 0), (9, 0), (9, 7)], 5 + 4 + 6),
        ([(4, 0), (8, 0), (8, 5), (0, 5), (0, 0)], 14),
    ],
)
def test_a_fence_around_a_field_fills_each_side_and_keeps_the_corners(corners, count):
    land(size=40)
    line = curve("Field", [(x, y, 9) for x, y in corners])
    line.data.splines[0].use_cyclic_u = True
    for knot in line.data.splines[0].bezier_points:
        knot.handle_left_type = knot.handle_right_type = "VECTOR"
    report = addon.place_along(line, cube("Panel", (0, 30, 0), (2, 0.05, 1)))
    assert (len(report.placed), report.notes) == (count, [])
    start, end = panel_ends(report.placed)[:, :, :2].transpose(1, 0, 2)
    on_panels = np.linspace(start, end, 101).reshape(-1, 2)
    on_line = np.linspace(corners, np.roll(corners, 1, axis=0), 50).reshape(-1, 2)
    assert np.linalg.norm(on_line[:, None] - on_panels, axis=2).min(1).max() < 0.04
    assert not addon.check(report.placed).errors


@pytest.mark.parametrize("degrees", [0, 20, 55])
def test_a_fence_pitches_with_its_joints_closed_however_steep(degrees):
    ramp(degrees)
    line, panel = curve("Line", [(-6, 0, 20), (6, 1, 20)]), cube("Panel", (0, 30, 0), (2, 0.05, 1))
    ends = panel_ends(addon.place_along(line, panel, contact="EMBED").placed)
    assert len(ends) == int(np.hypot(12 / np.cos(np.radians(degrees)), 1) / 2)
    assert ends[1:, 0] == approx(ends[:-1, 1], abs=1e-3)
    assert ends[..., 2] == approx(ends[..., 0] * np.tan(np.radians(degrees)), abs=0.01)


def test_a_stepped_fence_is_upright_and_is_laid_again_on_a_longer_curve():
    ramp(15)
    line, panel = curve("Line", [(-6, 0, 9), (0.1, 0, 9)]), cube("Panel", (0, 30, 0), (2, 0.05, 1))
    first = addon.place_along(line, panel, align="UPRIGHT").placed
    line.data.splines[0].bezier_points[1].co.x = 4.1
    second = addon.redrop().placed
    assert (len(first), len(second), second[:3]) == (3, 5, first)
    assert {each.data for each in second} == {panel.data}
    assert [axis(each)[2] for each in second] == approx([1] * 5)
    assert panel_ends(second)[:, :, 0].ravel() == approx([-6, -4, -4, -2, -2, 0, 0, 2, 2, 4], abs=1e-3)


def test_lamps_stand_at_a_spacing_to_the_left():
    land()
    lamps = addon.place_along(
        curve("Road", [(-6, 0, 3), (6, 0, 3)]), cube("Lamp", (0, 30, 0)), spacing=6, side=2
    ).placed
    assert np.array([world(each)[:3, 3] for each in lamps]) == approx(np.c_[[-6, 0, 6], [2] * 3, [0.5] * 3], abs=TOUCH)


BAD_ROWS = {
    "has no length, seen from above": ([(0, 0, 0), (0, 0, 5)], 1, None),
    "has no length, so copies": ([(0, 0, 0), (5, 0, 0)], 0, None),
    "wider spacing": ([(0, 0, 0), (5, 0, 0)], 1, 5e-6),
    "too short": ([(0, 0, 0), (0.5, 0, 0)], 1, None),
}


@pytest.mark.parametrize("cause", BAD_ROWS)
def test_a_bad_row_is_refused_and_leaves_nothing(cause):
    land()
    points, width, spacing = BAD_ROWS[cause]
    line, prop = curve("Line", points), cube(at=(0, 5, 0), size=(width, width, width))
    with pytest.raises(addon.GroundSnapError, match=cause):
        addon.place_along(line, prop, spacing=spacing)
    assert (len(bpy.data.objects), len(bpy.data.collections)) == (3, 0)


def short_fence():
    line, panel = curve("Line", [(-6, 0, 9), (2.1, 0, 9)]), cube("Panel", (0, 30, 0), (2, 0.05, 1))
    panel.lock_location = panel.lock_rotation = (True,) * 3  # Its copies must move all the same.
    return line.data.splines[0].bezier_points[1], addon.place_along(line, panel).placed


def test_what_the_user_parented_to_a_copy_is_neither_deleted_nor_copied():
    land()
    end, panels = short_fence()
    cube("Sign", (0, 0, 0.7), (0.2, 0.2, 0.2), parent=panels[-1])
    for end.co.x in (6.1, -1.9):
        addon.redrop()
        assert [obj.name for obj in bpy.data.objects if obj.name.startswith("Sign")] == ["Sign"]
    assert sorted(world(obj)[0, 3] for obj in bpy.data.collections[0].objects) == approx([-5, -3, 1], abs=1e-3)


def test_an_open_gate_stays_open_when_tweaks_are_kept():
    terrain = land()
    _, panels = short_fence()
    panels[1].rotation_euler.z = 1
    for terrain.location.z in (1, 2):
        addon.redrop(keep_tweaks=True)
    assert [each.rotation_euler.z for each in bpy.data.collections[0].objects] == approx([0, 1, 0, 0], abs=1e-5)
    assert [height(each) for each in panels] == approx([2.5] * 4, abs=TOUCH)


def test_what_stands_on_a_row_follows_it_and_is_no_ground_to_it():
    terrain = land()
    panels = addon.place_along(curve("Line", [(-4, 0, 9), (4.1, 0, 9)]), cube("Panel", (0, 30, 0), (2, 0.4, 1))).placed
    crate = cube(at=(1, 0, 5), size=(0.3, 0.3, 0.3))
    addon.drop([crate])
    for terrain.location.z in (-2, 3):
        addon.redrop()
        assert [height(each) - terrain.location.z for each in [*panels, crate]] == approx([0.5] * 4 + [1.15], abs=TOUCH)


def test_a_fence_stands_on_a_row_of_another_kind():
    land()
    line, auto = curve("Line", [(-4, 0, 9), (4.1, 0, 9)]), {"contact": "AUTO", "align": "AUTO"}
    addon.place_along(line, cube("Step", (0, 30, 0), (2, 1, 0.5)), **auto)
    fence = addon.place_along(line, cube("Fence", (0, 40, 0), (2, 0.1, 1)), **auto).placed
    assert [height(each) for each in fence] == approx([1] * 4, abs=TOUCH)


def test_fences_cross_on_the_ground_and_the_result_names_the_panel():
    land()
    panel, auto = cube("Fence", (0, 30, 0), (2, 0.1, 1)), {"contact": "AUTO", "align": "AUTO"}
    first = addon.place_along(curve("Line", [(-4, 0, 9), (4.1, 0, 9)]), panel, **auto)
    second = addon.place_along(curve("Line", [(1, -3, 9), (1, 3.1, 9)]), panel, **auto)
    assert [height(each) for each in first.placed + second.placed] == approx([0.5] * 7, abs=TOUCH)
    assert [height(each) for each in addon.redrop().placed] == approx([0.5] * 7, abs=TOUCH)
    cube("Pier", (0.4, 6.1, 4), (1, 2, 24))
    hedge = cube("Hedge", (0, 40, 0), (2, 1, 1))
    third = addon.place_along(curve("Line", [(-4.6, 5, 0.5), (1.5, 5, 0.5)]), hedge, **auto)
    assert [note for note in first.notes + third.notes if "errors" in note] == [
        f"The check finds errors at '{third.placed[2].name}'. Move the curve clear, and Re-drop"
    ]
