"""Props that are dropped into each other, or onto their originals."""

import itertools

import bpy
import numpy as np
import oracle
import pytest
from pytest import approx
from scenery import (
    TOUCH,
    cube,
    faces,
    height,
    land,
    place,
    soup,
)

import addon


def test_a_prop_is_not_pushed_off_the_edge_though_that_is_shorter():
    cube("Floor", (0, 0, -0.1), (8, 8, 0.2))
    cube("Pillar", (3.2, 0, 1), (1.4, 2, 2))
    crate = cube(at=(3.95, 0.1, 1), size=(0.5, 0.5, 0.5))
    addon.drop([crate], "Floor", push_clear=True)
    assert place(crate)[0] < 4
    assert place(crate)[1:] == approx((1.25, 0.25), abs=2e-3)


def test_spacing_is_kept_between_props():
    land()
    crates = [cube(at=(x, 0, 2)) for x in (0, 0.4, 0.9)]
    addon.drop(crates, push_clear=True, spacing=0.3)
    assert min(oracle.distance(faces(a), faces(b)) for a, b in itertools.combinations(crates, 2)) > 0.295
    assert [height(each) for each in crates] == approx([0.5] * 3, abs=TOUCH)


def test_an_original_is_still_ground_to_what_is_dropped_with_its_duplicate():
    land()
    table = cube("Table", (0, 0, 1))
    addon.drop([table])
    copy, mug = cube("Table", (0.5, 0, 0.5)), cube("Mug", (-0.3, 0, 2), (0.1, 0.1, 0.1))
    addon.drop([copy, mug], push_clear=True, stack=False)
    assert [place(copy), place(mug)] == [approx((1, 0, 0.5), abs=2e-3), approx((-0.3, 0, 1.05), abs=TOUCH)]


@pytest.mark.parametrize("nudge", [0, 0.1])
def test_a_duplicated_set_goes_aside_as_one_and_leaves_the_original(nudge):
    land()
    old = [cube("Table", (0, 0, 1)), cube("Chest", (0, 0, 2), (0.4, 0.4, 0.4)), cube("Coin", (0, 0, 3), (0.1,) * 3)]
    addon.drop(old)
    new = [each.copy() for each in old[:2]]
    for each in new:
        bpy.context.scene.collection.objects.link(each)
        each.location.x += nudge
    report = addon.drop(new, carry=True, push_clear=True)
    assert (report.placed, report.skipped, report.carried) == (new, [], [])
    assert [place(each) for each in old] == [approx((0, 0, z), abs=TOUCH) for z in (0.5, 1.2, 1.45)]
    assert np.abs(place(new[0])[:2]).max() == approx(1, abs=2e-3)
    assert np.subtract(place(new[1]), place(new[0])) == approx((0, 0, 0.7), abs=TOUCH)


@pytest.mark.parametrize("nudge", [0, 0.05])
def test_a_fresh_duplicate_goes_beside_its_original_and_not_up_onto_its_seat(nudge):
    ground = land()
    legs = [((x, y, 0.2), (0.05, 0.05, 0.4)) for x in (-0.2, 0.2) for y in (-0.2, 0.2)]
    blocks = [
        cube(at=at, size=size) for at, size in [*legs, ((0, 0, 0.4), (0.5, 0.5, 0.1)), ((0, 0.2, 0.7), (0.5, 0.1, 0.6))]
    ]
    chair, copy = soup("Chair", faces(*blocks)), soup("Chair", faces(*blocks), (nudge, 0, 0))
    bpy.data.batch_remove(blocks)
    addon.drop([chair], ground)
    addon.drop([copy], push_clear=True)
    assert height(copy) == approx(0, abs=TOUCH)
    assert np.abs(place(copy)).max() == approx(0.5, abs=2e-3)
