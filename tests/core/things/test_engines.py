"""What game engines read in names."""

import pytest

from addon.core.things.engines import COMPANION_SIGN, engine_name

PAIRS = [
    ("SM_Crate", "UCX_SM_Crate"),
    ("SM_Crate.002", "ubx_sm_crate_00.001"),
    ("SM_Crate.001", "UCX_SM_Crate.001_00"),
    ("SM_Crate_LOD0", "UCX_SM_Crate_LOD0_00"),
    ("SM_Bench_01", "MCDCX_SM_Bench_01_Leg"),
    ("Crate_LOD0 (1)", "Crate_LOD1 (1)"),
    ("Crate", "crate.lod2"),
    ("CrateLOD0", "CrateLOD1"),
    ("LOD0", "LOD1"),
    ("Crate_LodGroup", "USP_Crate_01"),
    ("Crate-col", "Crate_LOD1"),
    ("Crate_LOD0-rigid", "Crate-convcolonly"),
    ("Crate", "Crate-colonly2"),
    ("Crate", "Crate_ColOnly_001"),
    ("Big Crate", "Big$colonly Crate"),
    ("Crate-col-occ", "Crate-occonly.001"),
    ("木箱", "UCX_木箱_00"),
]


@pytest.mark.parametrize(("prop", "companion"), PAIRS)
def test_a_companion_names_its_model(prop, companion):
    assert (engine_name(prop).is_companion, engine_name(companion).is_companion) == (False, True)
    assert engine_name(prop).model in engine_name(companion).models_named
    assert COMPANION_SIGN.search(companion.lower())


@pytest.mark.parametrize(
    ("other", "companion"),
    [("SM_Bench_02", "UCX_SM_Bench_01_00"), ("SM_Bench", "UCX_SM_Bench_01_00"), ("Rock", "Rock_01_LOD1")],
)
def test_a_number_in_a_model_name_counts(other, companion):
    assert engine_name(other).model not in engine_name(companion).models_named


@pytest.mark.parametrize("name", ["Lodge1", "Explode_2", "Explod2", "Cusp_1", "Sign-colonly-text", "Rule-noimport"])
def test_other_names_say_nothing(name):
    assert (engine_name(name).plain, engine_name(name).is_companion, engine_name(name).is_unshown) == (
        name,
        False,
        False,
    )
