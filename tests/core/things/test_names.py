"""What names say of things."""

import pytest

from addon.core.things.names import is_companion_name, kind_in_name, model_name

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
}


@pytest.mark.parametrize("name", NAMES)
def test_a_name_tells_the_kind_by_whole_words(name):
    assert (kind_in_name(name) or [None])[0] == NAMES[name]


@pytest.mark.parametrize("name", ["SM_Crate_LOD1", "UCX_SM_Crate_00", "SM_Crate-colonly.001", "sm_crate.lod2"])
def test_a_companion_has_the_name_of_its_model(name):
    assert is_companion_name(name)
    assert model_name(name) == model_name("SM_Crate_LOD0") == model_name("SM_Crate.002")


@pytest.mark.parametrize("name", ["SM_Crate_LOD0", "Lodge1", "Explode_2"])
def test_other_names_are_no_companions(name):
    assert not is_companion_name(name)
