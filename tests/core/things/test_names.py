"""What names say of things."""

import pytest

from addon.core.things.names import kind_in_name, unnumbered

NAMES = {
    "SM_OakTree_02": "TREE",
    "Street Light": "POLE",
    "Bäume": "TREE",
    "Дерево": "TREE",
    "松の木": "TREE",
    "木箱": "PROP",
    "tree_stump": "PROP",
    "torch_mounted": "WALL",
    "Maison.001": "BUILDING",
    "Street": None,
    "Carpet": "RUG",
    "Castle Door": "PIECE",
    "StoneHouse": "BUILDING",
    "night_stand": "FURNITURE",
    "Kühlschrank": "FURNITURE",
    "Table Leg": "PIECE",
    "Lamp": "FIXTURE",
    "Street Lamp": "POLE",
    "floor_lamp": "FURNITURE",
    "Flowers": "SOFT",
    "Flower Pot": "PROP",
    "Box.001": "PROP",
    "Box001": None,
}


@pytest.mark.parametrize("name", NAMES)
def test_a_name_tells_the_kind_by_whole_words(name):
    assert (kind_in_name(unnumbered(name)) or [None])[0] == NAMES[name]
