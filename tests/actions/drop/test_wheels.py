"""Standing vehicles on their wheels."""

import bpy
import numpy as np
import oracle
import pytest
from pytest import approx
from scenery import (
    TOUCH,
    axis,
    bumps,
    cube,
    faces,
    height,
    land,
    sample,
    select,
    wheel,
)

import addon


def vehicle(names, places, at=(1, 2, 6), heading=0.7):
    body = cube("Body", at, (1, 3, 0.5))
    body.rotation_euler.z = heading
    return body, [wheel(name, (x, y, -0.4), body) for name, (x, y) in zip(names, places)]


CORNERS = [(-0.7, -1), (0.7, -1), (-0.7, 1), (0.7, 1)]


@pytest.mark.parametrize("name", ["Wheel", "Part", "Колесо"])
@pytest.mark.parametrize("places", [CORNERS, [*CORNERS[:2], (0, 1.2)]], ids=["four", "three"])
def test_three_wheels_touch_none_cuts_in_and_the_bearing_stays(name, places):
    terrain = land(bumps)
    car, wheels = vehicle([name] * 4, places)
    assert addon.drop([car], contact="WHEELS").notes == []
    gaps = sorted(oracle.clearance(faces(each), faces(terrain)) for each in wheels)
    assert gaps[:3] == approx([0, 0, 0], abs=TOUCH)
    assert np.arctan2(-axis(car, 1)[0], axis(car, 1)[1]) == approx(0.7, abs=1e-5)


def test_wheels_are_found_in_a_single_mesh():
    terrain, car = land(bumps), sample("Car", (3, -2, 5))
    addon.drop([car], contact="WHEELS")
    wheels = np.split(faces(car)[24:], 4)
    assert sorted(oracle.clearance(each, faces(terrain)) for each in wheels)[:3] == approx([0, 0, 0], abs=TOUCH)


def test_a_two_wheeler_pitches_and_stays_upright():
    terrain = land(lambda x, y: 0.3 * x + bumps(x, y))
    bike, wheels = vehicle(["Wheel"] * 2, [(0, -1), (0, 1)])
    addon.drop([bike], contact="WHEELS")
    assert [oracle.clearance(faces(each), faces(terrain)) for each in wheels] == approx([0, 0], abs=TOUCH)
    assert axis(bike, 0)[2] == approx(0, abs=1e-5)


def test_marked_wheels_beat_names():
    land()
    car, wheels = vehicle(["A", "B", "C", "D"], CORNERS, heading=0)
    for y in (-1.4, 1.4):
        wheel("Wheel", (0, y, -0.45), car)
    select(*wheels)
    bpy.ops.groundsnap.set_flag(flag="WHEEL")
    addon.drop([car], contact="WHEELS")
    assert faces(*wheels)[:, :, 2].min() == approx(0, abs=TOUCH)


def test_a_prop_without_wheels_rests_and_is_named():
    land()
    crate = cube(at=(0, 0, 3))
    assert "No wheels were found on 'Crate'" in addon.drop([crate], contact="WHEELS").notes[0]
    assert height(crate) == approx(0.5, abs=TOUCH)


def test_a_car_beside_a_tree_leans_into_a_hollow_dug_under_one_side():
    terrain, (car, wheels) = land(cells=40), vehicle(["Wheel"] * 4, CORNERS, at=(0, 0, 1), heading=0)
    tree = cube("Trunk", (2, 0, 2), (0.3, 0.3, 4))
    cube("Crown", (0, 0, 2), (4, 4, 1), tree)
    addon.set_rule([car], contact="WHEELS")
    addon.drop([car, tree])
    for vertex in terrain.data.vertices:
        vertex.co.z -= 0.2 * (vertex.co.x < -0.25)
    addon.redrop()
    assert [oracle.clearance(faces(each), faces(terrain)) for each in wheels] == approx([0] * 4, abs=TOUCH)
