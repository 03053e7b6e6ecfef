"""Props that start in walls, cliffs and banks."""

import bpy
import numpy as np
import oracle
import pytest
from pytest import approx
from scenery import TOUCH, add, axis, cube, faces, height, land, place, reasons, room, sheet, solid, soup, world

import addon
from addon.cli.sample_level import STONE, model


def test_a_prop_stays_in_a_room_whose_shell_faces_outwards_but_not_in_its_furniture():
    blocks = [("box", STONE, (8, 8, 4), (0, 0, 1.8)), ("box", STONE, (7, 7, 0.1), (0, 0, -0.05))]
    add("Room", model("Room", *blocks, ("box", STONE, (2, 2, 2), (2, 2, 1))))
    free, boxed_in = cube(at=(-2, -2, 1), size=(0.4, 0.4, 0.4)), cube(at=(2, 2, 1), size=(0.4, 0.4, 0.4))
    addon.drop([free, boxed_in])
    assert height(free) == approx(0.2, abs=TOUCH)
    assert height(boxed_in) > 2.19


@pytest.mark.parametrize(("start", "end"), [((3.8, 1), (3.5, 1)), ((3.9, -3.7), (3.5, -3.5)), ((1, 1), (1, 1))])
def test_a_prop_is_pushed_the_shortest_way_into_its_own_room(start, end):
    room()
    crate = cube(at=(*start, 1))
    addon.drop([crate], push_clear=True)
    assert place(crate) == approx((*end, 0.5), abs=2e-3)


@pytest.fixture(params=[(False, 0), (True, 0), (True, 0.01)], ids=["apart", "joined", "sunk into its floor"])
def thick_wall(request):
    """Its face is at X = 3."""
    one_mesh, sunk = request.param
    parts = [cube("Floor", (0, 0, -0.1), (10, 10, 0.2)), cube("Wall", (3.5, 0, 1.5 - sunk), (1, 10, 3))]
    if one_mesh:
        soup("Level", faces(*parts))
        bpy.data.batch_remove(parts)


def test_a_prop_that_is_mostly_in_a_thick_wall_is_not_pushed_wholly_into_it(thick_wall):
    crate = cube(at=(3.1, 0, 1), size=(0.4, 0.4, 0.4))
    addon.drop([crate], push_clear=True)
    assert place(crate) == approx([2.8, 0, 0.2], abs=1e-3)
    assert not addon.check([crate])
    for x, depth in [(3.1, 0.3), (3.19, 0.39)]:
        crate.location.x = x
        (finding,) = addon.check([crate])
        assert (finding.kind, finding.amount, finding.severity) == ("IN_WALL", approx(depth, abs=1e-3), "ERROR")
    crate.location.x = 3.5
    assert [each.kind for each in addon.check([crate]).errors] == ["BURIED"]


@pytest.mark.parametrize("jutting", [0.1, 0.7], ids=["its top is in the wall", "its feet are in the wall"])
def test_a_prop_with_only_a_ledge_out_of_a_wall_comes_out(thick_wall, jutting):
    post, ledge = ("box", STONE, (0.1, 0.4, 0.8), (0, 0, 0.4)), ("box", STONE, (0.4, 0.4, 0.2), (-0.15, 0, jutting))
    prop = add("Chair", model("Chair", post, ledge), (3.2, 0, 0))
    assert [each.kind for each in addon.check([prop]).errors] == ["IN_WALL"]
    addon.drop([prop], push_clear=True)
    assert place(prop) == approx([2.95, 0, 0], abs=1e-3)


def test_a_wall_may_hold_a_piece_but_no_crate(thick_wall):
    crate, piece = cube(at=(2.8, -2, 1.5)), cube("Cube", (2.8, 2, 1.5))
    assert {each.object: each.severity for each in addon.check([crate, piece])} == {crate: "ERROR"}


def test_a_crate_that_is_partly_in_a_cliff_stays_on_the_ground():
    land(lambda x, y: np.clip(6 * x, 0, 6))
    crate = cube(at=(0.15, 0, 0.3), size=(0.6, 0.6, 0.6))
    addon.drop([crate], push_clear=True)
    assert [*place(crate), *axis(crate)] == approx([-0.3, 0, 0.3, 0, 0, 1], abs=1e-3)


@pytest.mark.parametrize("nudge", [0, 5e-6])
def test_rounding_does_not_take_a_prop_off_the_cliff_that_it_is_embedded_in(nudge):
    land(lambda x, y: np.clip(12 * x, 0, 12))
    crate = cube(at=(0.02, 0, 20))
    addon.drop([crate], contact="EMBED", align="FACE")
    crate.location.x += nudge  # Less than a touching margin into the face, but several margins under it.
    before = world(crate)
    assert axis(crate) == approx(np.array([-12, 0, 1]) / np.hypot(12, 1), abs=1e-4)
    addon.drop([crate], contact="EMBED", align="FACE")
    assert world(crate) == approx(before, abs=1e-3)


def test_a_prop_settles_once_it_is_out_of_a_wall(thick_wall):
    crate = cube(at=(2.7, 0, 1), size=(0.6, 0.6, 0.6))
    crate.rotation_euler = (0.5, 0.3, 0)
    addon.drop([crate], contact="SETTLE", push_clear=True)
    assert height(crate) == approx(0.3, abs=1e-3)
    assert faces(crate)[:, :, 0].max() < 3 + TOUCH


def test_with_no_room_a_prop_stays_and_is_named():
    room(width=1.5)
    crate = cube(at=(0, 0, 1.2), size=(1.8, 1.8, 1))
    assert "no room" in reasons(addon.drop([crate], push_clear=True))["Crate"]
    assert place(crate) == approx((0, 0, 1.2))


def test_a_crate_whose_side_is_in_a_steep_bank_comes_out_on_it_though_it_is_indoors():
    land()
    sheet("Roof", (0, 0, 9))
    bank = solid("Bank", [(1, -5, 0), (3, -5, 4), (3, 5, 4), (1, 5, 0)], [(0, 1, 2, 3)])
    crate = cube(at=(0.5, 0, 0.5), size=(2, 1, 1))
    addon.drop([crate], align="KEEP")
    assert oracle.clearance(faces(crate), faces(bank)) == approx(0, abs=TOUCH)


@pytest.mark.parametrize("contact", ["REST", "EMBED"])
def test_a_post_mostly_in_a_wall_with_no_floor_under_it_comes_out_into_the_room(contact):
    cube("Floor", (0, 0, -0.1), (8, 8, 0.2))
    cube("Wall", (4.5, 0, 3), (1, 8, 6.4))
    post = cube("Post", (4.05, 0, 1.2), (0.3, 0.3, 2))
    addon.drop([post], contact=contact, align="UPRIGHT", push_clear=True)
    assert place(post) == approx((3.85, 0, 1), abs=2e-3)
