"""Drops that go another way than down: to walls, ceilings and planets."""

import bpy
import numpy as np
import oracle
import pytest
from pytest import approx
from scenery import TOUCH, add, axis, cube, faces, height, land, place, reasons, room, world

import addon
from addon.cli.sample_level import STONE, model


def test_a_sign_goes_flat_on_a_wall_and_follows_it():
    walls, sign = room(), cube("Board", (3, 1, 1.5), (0.1, 1, 0.5))
    sign.rotation_euler = (0.1, 0, 0.3)
    addon.drop([sign], toward="WALL", offset=0.02)
    assert place(sign)[0] == approx(3.93, abs=TOUCH)
    assert world(sign)[:3, :3] == approx(np.eye(3), abs=1e-5)
    walls[4].location.x += 0.5
    assert [(each.kind, round(each.amount, 3)) for each in addon.check([sign])] == [("FLOATING", 0.5)]
    addon.redrop()
    assert place(sign)[0] == approx(4.43, abs=TOUCH)


def test_a_sign_goes_to_a_wall_that_it_can_reach_and_not_past_a_nearer_post():
    room()
    cube("Post", (-0.5, 0.8, 1.5), (0.5, 0.5, 3))
    sign = cube("Sign", (0.8, 0, 1.5), (0.1, 0.4, 0.4))
    addon.drop([sign], toward="WALL")
    assert place(sign) == approx((3.95, 0, 1.5), abs=TOUCH)


@pytest.mark.parametrize(("sides", "radius"), [(6, 3), (8, 3), (32, 3)])
def test_a_sign_finds_a_tower_from_every_side(sides, radius):
    bpy.ops.mesh.primitive_cylinder_add(vertices=sides, radius=radius, depth=40)
    tower, angles = bpy.context.object, np.arange(12) * 0.55
    signs = [cube("Sign", (5 * np.cos(angle), 5 * np.sin(angle), angle), (0.05, 0.3, 0.3)) for angle in angles]
    assert addon.drop(signs, toward="WALL").placed == signs
    assert max(oracle.distance(faces(sign), faces(tower), 1) for sign in signs) < TOUCH


def test_a_sign_on_a_house_and_a_book_on_a_shelf_stay_there_when_all_are_dropped_again():
    ground, house, shelf = land(), cube("House", (0, 0, 3), (4, 4, 3)), cube("Shelf", (3, 0, 2), (0.4, 1, 0.1))
    book = cube("Book", (2.2, 0, 2.5), (0.2, 0.2, 0.2))
    for prop, toward in [(house, "DOWN"), (shelf, "WALL"), (book, "DOWN")]:
        addon.drop([prop], toward=toward, carry=True)
    ground.location.z, house.location.x = 0.2, -0.3
    assert not addon.redrop().skipped
    assert np.array([place(shelf), place(book)]) == approx(np.array([(1.9, 0, 2), (1.9, 0, 2.15)]), abs=TOUCH)


def test_a_lamp_rises_to_the_ceiling_and_is_not_turned_over():
    room()
    lamp = cube("Lamp", (1, 1, 1), (0.4, 0.4, 0.6))
    addon.drop([lamp], toward="UP")
    assert (height(lamp), axis(lamp)[2]) == approx((2.7, 1), abs=TOUCH)


@pytest.mark.parametrize(("toward", "reason"), [("WALL", "no wall"), ("UP", "no ceiling")])
def test_with_nothing_that_way_a_prop_stays_and_is_named(toward, reason):
    land()
    crate = cube(at=(0, 0, 30))
    crate.location.x = 40
    assert reason in reasons(addon.drop([crate], toward=toward))["Crate"]
    assert place(crate) == approx((40, 0, 30))


@pytest.mark.parametrize("toward", ["CENTER", "NEAREST"])
def test_props_stand_all_round_a_planet(toward):
    planet = add("Planet", model("Planet", ("ball", STONE, (20, 20, 20), (0, 0, 0))), (5, 0, 0))
    ways = np.array([(1, 0.2, 0.1), (-0.3, 1, -1), (0.1, 0.1, -1)])
    ways /= np.linalg.norm(ways, axis=1)[:, None]
    props = [cube("Post", 12 * way + (5, 0, 0), (0.3, 0.3, 1)) for way in ways]
    addon.drop(props, toward=toward)
    for prop, way in zip(props, ways):
        assert axis(prop) @ way > 0.95
        assert oracle.distance(faces(prop), faces(planet)) < TOUCH
        assert np.linalg.norm(place(prop) - (5, 0, 0)) > 9.5


def test_a_direction_must_be_three_numbers():
    with pytest.raises(addon.GroundSnapError, match="toward must be three numbers"):
        addon.drop([cube()], toward=(0, 0, 0))
