"""What is a joint, and so what is a structure."""

import bpy
import numpy as np
import pytest
from dressed_levels import SIDEBAR
from scenery import CUBE, CUBE_FACES, block, collection, copy, cube, hut, land, sample, select, solid

import addon


def sizes():
    return sorted(map(len, addon.structures()))


def turned(obj, *angles):
    obj.rotation_euler = angles
    return obj


PAIRS = {
    "a wall runs into a tower": (
        True,
        lambda: (block("Cube", (0, 0, 0), (2, 2, 3)), block("Cube", (2, 0, 0), (3, 0.6, 2))),
    ),
    "two walls cut at a corner": (
        True,
        lambda: (block("A", (0, 0, 0), (4, 0.2, 3)), turned(block("B", (1.95, 1.9, 0), (4, 0.2, 3)), 0, 0, np.pi / 2)),
    ),
    "two blocks cut by a little": (
        True,
        lambda: (block("A", (0, 0, 0), (1, 1, 1)), block("B", (0.9, 0, 0), (1, 1, 1))),
    ),
    "a board is 3 cm off a post": (
        True,
        lambda: (block("A", (0, 0, 0), (0.2, 0.2, 3)), cube("B", (0.14, 0, 2), (0.02, 1, 1))),
    ),
    "a board is 8 cm off a post": (
        False,
        lambda: (block("A", (0, 0, 0), (0.2, 0.2, 3)), cube("B", (0.19, 0, 2), (0.02, 1, 1))),
    ),
    "a crooked board is on a post": (
        True,
        lambda: (block("A", (0, 0, 0), (0.2, 0.2, 3)), turned(cube("B", (0.1, 0, 2), (0.1, 1, 1)), 0.3, 0.2, 0.4)),
    ),
    "two blocks cut deeply": (False, lambda: (block("A", (0, 0, 0), (1, 1, 1)), block("B", (0.5, 0, 0), (1, 1, 1)))),
    "two walls overlap by their thickness": (True, lambda: [block("A", (x, 0, 0), (2, 0.3, 3)) for x in (0, 1.7)]),
    "two walls overlap by twice that": (False, lambda: [block("A", (x, 0, 0), (2, 0.3, 3)) for x in (0, 1.4)]),
    "two parts only touch on one origin": (
        True,
        lambda: (block("A", (0, 0, 0), (1, 1, 3)), solid("B", (CUBE - (0, 0, 0.5)) * (2, 2, 0.1), CUBE_FACES)),
    ),
    "a wall is doubled": (False, lambda: (block("A", (0, 0, 0), (4, 0.2, 3)), block("B", (0.3, 0.02, 0), (4, 0.2, 3)))),
    "two things are added on one spot": (
        False,
        lambda: (block("A", (1, 1, 0), (1, 1, 3)), block("B", (1, 1, 0), (2, 2, 1))),
    ),
    "the parts of a model lie around one origin": (
        True,
        lambda: (block("A", (0, 0, 0), (1, 1, 3)), solid("B", CUBE * (2, 0.5, 0.5) + (1.4, 0, 1), CUBE_FACES)),
    ),
    "a block is deep in the one under it": (
        True,
        lambda: (cube("A", (0, 0, 5)), cube("B", (0.1, 0.1, 5.6))),
    ),
    "two things share an axis in the air": (
        True,
        lambda: (cube("A", (0, 0, 5), (1, 1, 2)), turned(cube("B", (1, 0, 5), (2, 1, 1)), 0.3, 0, 0)),
    ),
    "two things share no axis in the air": (
        False,
        lambda: (cube("A", (0, 0, 5), (1, 1, 2)), turned(cube("B", (1, 0, 5), (2, 1, 1)), 0, 0, 0.3)),
    ),
    "a crate is in a wall": (
        False,
        lambda: (block("Crate", (0, 0, 0), (1, 1, 1)), block("Wall", (0.5, 0, 0), (0.2, 4, 3))),
    ),
}


@pytest.mark.parametrize("pair", PAIRS)
def test_which_meetings_are_joints(pair):
    is_joint, build = PAIRS[pair]
    land(), build()
    assert sizes() == [2] * is_joint


def test_trees_that_only_their_shapes_tell_are_not_joined_by_their_crowns():
    land()
    for x in (0, 1.6):
        tree = sample("Tree", (x, 0, 0))
        tree.name = tree.data.name = "Thing"
        tree.scale.z = 1 + x / 5
    assert addon.collide(*bpy.data.objects[1:]).colliding
    assert sizes() == []


def test_a_collection_or_a_material_does_not_make_a_piece_free_standing():
    land()
    pieces = block("Cube", (0, 0, 0), (1, 1, 3)), block("Cube", (1, 0, 0), (2, 0.5, 1))
    collection("Rocks", pieces[0])
    pieces[1].data.materials.append(bpy.data.materials.new("grass"))
    assert sizes() == [2]


@pytest.mark.parametrize(("crate", "bears"), [((0, 0, 0.1), True), ((9, 0, 0), False), ((0, 0, 0), False)])
def test_a_wide_rock_is_a_piece_if_it_bears_what_was_not_added_on_its_spot(crate, bears):
    land(size=60)
    cube("Rock", (0, 0, 0), (4, 4, 0.2)), block("Cube", (2.5, 0, 0), (2, 1, 1))
    block("Crate", crate, (1, 1, 1))
    assert sizes() == [2] * bears


@pytest.mark.parametrize("anchor", ["a wall of the ground", "a post on it", "its last drop", None])
def test_a_crooked_board_is_joined_to_a_slab_off_the_ground_only_if_that_is_not_in_mid_air(anchor):
    ground, slab = land(size=60), block("Platform", (0, 0, 0), (3, 3, 1))
    if anchor == "a wall of the ground":
        block("Cliff", (-2, 0, -3), (1, 9, 9))["groundsnap_thing"] = "GROUND"
    elif anchor == "a post on it":
        block("Post", (0, 0, 1), (0.5, 0.5, 0.5))
    elif anchor == "its last drop":
        addon.drop([slab], **SIDEBAR)
    ground.location.z = -3
    board = turned(cube("Board", (1.5, 0, 0.6), (0.1, 0.5, 0.5)), 0.3, 0.2, 0.4)
    assert bool(addon.structures(board)) == bool(anchor)


@pytest.mark.parametrize("hangs", [True, False])
def test_a_cabinet_is_a_piece_if_it_hangs(hangs):
    land()
    block("Wall", (0, 0, 0), (0.2, 4, 3)), block("Cabinet", (0.4, 0, 1.5 * hangs), (0.6, 1, 1))
    assert sizes() == [2] * hangs


@pytest.mark.parametrize(("name", "joined"), [("Cube", False), ("Wall", True)])
def test_what_was_dropped_by_itself_is_free_standing_unless_it_is_named_as_a_piece(name, joined):
    land()
    addon.drop([first := block(name, (0, 0, 1), (2, 0.2, 2))], **SIDEBAR)
    copy(first, (2, 0, 0))
    assert sizes() == [2] * joined


def test_a_drop_joins_nothing():
    land()
    addon.drop([block("Plank", (0, 0, z), (2, 0.3, 0.1)) for z in (1, 2)], **SIDEBAR)
    assert sizes() == []


def test_a_structure_is_found_whole_from_one_piece_and_a_click_selects_it():
    land(size=60)
    pieces, _ = hut(), [block("Wall", (x, 9, 0), (2, 0.2, 2)) for x in (0, 2)]
    assert [set(each) for each in addon.structures(pieces[0])] == [set(pieces)]
    select(pieces[0])
    bpy.ops.groundsnap.select_structure()
    assert set(bpy.context.selected_objects) == set(pieces)


@pytest.mark.parametrize("lift", [0, 3])
def test_a_crooked_board_hangs_on_a_stack_only_if_that_is_not_in_mid_air(lift):
    land()
    props = [block("Crate", (0, 0, lift + z), (1, 1, 1)) for z in (0, 1, 2)]
    board = turned(cube("Board", (0.5, 0, lift + 2.6), (0.1, 0.4, 0.4)), 0.3, 0.2, 0.4)
    addon.drop([*props, board], **SIDEBAR)
    assert (tuple(board.location) == pytest.approx((0.5, 0, 2.6), abs=1e-3)) == (lift == 0)


def test_a_narrow_floor_tile_is_a_prop_however_it_is_turned():
    land(size=60)
    tile = turned(block("Floor Tile", (0, 0, 2), (2, 2, 0.1)), 0, 0, np.pi / 4)
    assert addon.drop([tile, block("Crate", (5, 0, 1), (1, 1, 1))], **SIDEBAR).placed[0] == tile
