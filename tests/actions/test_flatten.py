"""Pads under buildings, and graded roads."""

import numpy as np
import oracle
import pytest
from pytest import approx
from scenery import TOUCH, collection, cube, faces, height, hut, land, poses, solid

import addon
from addon.cli.sample_level import curve


def heights(terrain, points):
    ground = faces(terrain)
    return np.array([-oracle.clearance(np.tile([*point[:2], 0], (1, 3, 1)), ground) for point in points])


def test_a_pad_is_level_seats_its_neighbours_and_is_taken_back_exactly():
    terrain = land(lambda x, y: 0.3 * x, cells=40)
    house, crate = cube("House", (1, 0, 5), (4, 4, 3)), cube(at=(4.2, 0, 5), size=(0.5, 0.5, 0.5))
    addon.drop([crate])
    before, own = faces(terrain), [vertex.co[:] for vertex in terrain.data.vertices]
    addon.flatten([house], blend=3)
    assert heights(terrain, [(-1, -2), (3, 2), (1, 0), (6.6, 0)]) == approx([0.3, 0.3, 0.3, 1.98], abs=TOUCH)
    assert height(house) == approx(1.8, abs=TOUCH)
    assert oracle.clearance(faces(crate), faces(terrain)) == approx(0, abs=TOUCH)
    assert [vertex.co[:] for vertex in terrain.data.vertices] == own
    addon.unflatten([house])
    assert np.array_equal(faces(terrain), before)
    assert not terrain.modifiers


def test_a_pad_lists_as_carried_only_the_copies_of_a_row_that_moved():
    land(lambda x, y: 0.3 * x, cells=40)
    house, lamp = cube("House", (1, 0, 5), (4, 4, 3)), cube("Lamp", (0, 30, 0), (0.2, 0.2, 2))
    lamps = addon.place_along(curve("Line", [(3.5, -9, 9), (3.5, 9.5, 9)]), lamp, spacing=9).placed
    assert addon.flatten([house], blend=2).carried == [lamps[1]]


def test_a_pad_spans_scaled_tiles():
    tiles = [land(lambda x, y, side=side: 0.6 * (x + 2.5 * side), size=5, cells=20) for side in (-1, 1)]
    for tile, side in zip(tiles, (-1, 1)):
        tile.location.x, tile.scale = 5 * side, (2, 4, 1)
    addon.flatten([cube("House", (0, 0, 5), (4, 4, 3))], collection("Tiles", *tiles))
    assert [heights(tile, [(x, 1)])[0] for tile, x in zip(tiles, (-1.9, 1.9))] == approx([0, 0], abs=TOUCH)


def test_a_road_alone_is_graded_level_across():
    terrain = land(lambda x, y: 0.1 * x + 0.3 * y, cells=40)
    addon.flatten([curve("Road", [(-8, 0, 5), (8, 0, 5)])], width=3, blend=3)
    assert heights(terrain, [(0, -1.5), (0, 1.5), (1, 1.5), (0, 6)]) == approx([0, 0, 0.1, 1.8], abs=2e-3)


def test_terrain_that_is_too_coarse_is_refused():
    terrain = solid("Terrain", [(-50, -50, 0), (50, -50, 9), (0, 50, 3)], [(0, 1, 2)])
    with pytest.raises(addon.GroundSnapError, match=r"too coarse .* 'House'"):
        addon.flatten([cube("House", (0, 0, 9), (4, 4, 3))])
    assert not terrain.modifiers


def test_a_pad_names_the_neighbours_that_it_does_not_seat():
    land(lambda x, y: 0.3 * x, size=40, cells=80)
    house, _, _ = cube("House", (0, 0, 5), (4, 4, 3)), cube("Shed", (3.5, 0, 1.5)), cube("Far", (15, 0, 5))
    assert addon.flatten([house]).notes == ["The ground may have changed under 'Shed', which only a drop will seat"]


def test_a_pad_s_building_keeps_its_rule_and_what_is_on_its_roof():
    land(lambda x, y: 0.3 * x, cells=40)
    house, crate = cube("House", (0, 0, 5), (4, 4, 3)), cube(at=(0, 0, 7))
    addon.set_rule([house], contact="EMBED", align="UPRIGHT", offset=-0.3)
    addon.flatten([house])
    assert (height(house), height(crate)) == approx((1.2, 3.2), abs=TOUCH)


def test_a_hut_of_pieces_gets_one_pad_and_stays_whole():
    terrain, pieces = land(lambda x, y: 0.3 * x, cells=40), hut(z=4)
    before = poses(pieces)
    addon.flatten(pieces, blend=3)
    assert (poses(pieces) - before)[:, :3, 3] == approx(np.tile((0, 0, -4), (5, 1)), abs=TOUCH)
    assert heights(terrain, [(-2, -2), (2, 2), (2, 0)]) == approx([0, 0, 0], abs=TOUCH)
    assert [len(structure) for structure in addon.structures()] == [5]
