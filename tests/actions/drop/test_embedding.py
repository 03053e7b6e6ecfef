"""Sinking props until no daylight shows under them."""

import numpy as np
import pytest
from pytest import approx
from scenery import (
    TOUCH,
    collection,
    cube,
    height,
    land,
    ramp,
    sheet,
)

import addon


@pytest.mark.parametrize(("ledge", "end", "notes"), [(0.1, 0.25, 0), (0.4, 0.65, 0), (1.5, 1.75, 0)])
def test_embed_sinks_beside_a_step_but_not_down_a_drop_that_would_hide_the_prop(ledge, end, notes):
    land()
    cube("Ledge", (2, 0, ledge / 2), (4, 4, ledge))
    crate = cube(at=(0.1, 0, 3), size=(0.5, 0.5, 0.5))
    report = addon.drop([crate], contact="EMBED", align="AUTO")
    assert (height(crate), len(report.notes)) == (approx(end, abs=TOUCH), notes)


def test_an_embedded_prop_on_a_shelf_does_not_sink_to_the_one_on_the_shelf_below():
    boards = [cube("Board", (0, 0, z - 0.01), (0.4, 2, 0.02)) for z in (0, 0.45)]
    props = [cube(at=(0.1, 0, z + 0.2), size=(0.3, 0.3, 0.3)) for z in (0, 0.45)]
    addon.drop(props, collection("Shelf", *boards), contact="EMBED")
    assert [height(each) for each in props] == approx([0.15, 0.6], abs=TOUCH)


def test_an_embedded_crate_that_overhangs_another_stays_on_top_of_it():
    land()
    lower, upper = cube(at=(0, 0, 1)), cube(at=(0.3, 0, 3))
    addon.drop([lower, upper], contact="EMBED")
    assert [height(lower), height(upper)] == approx([0.5, 1.5], abs=TOUCH)


def test_embedding_closes_the_gap_under_the_trunk_and_ignores_the_crown():
    ramp(30)
    tree = cube("Trunk", (0, 0, 9), (0.5, 0.5, 4))
    cube("Crown", (0, 0, 2), (4, 4, 2), tree)
    addon.drop([tree], contact="EMBED", align="UPRIGHT")
    assert height(tree) == approx(2 - 0.25 * np.tan(np.radians(30)), abs=TOUCH)


def test_embedding_does_not_sink_to_the_storey_below():
    land()
    sheet("Upstairs", (0, 0, 2))
    house = cube(at=(0, 0, 5), size=(3, 3, 1))
    addon.drop([house], contact="EMBED")
    assert height(house) == approx(2.5, abs=TOUCH)


def test_a_base_with_no_bottom_face_embeds_by_its_rim():
    ramp(20)
    hut = cube(at=(0, 0, 5), size=(2, 2, 2))
    points, polygons = (
        [v.co[:] for v in hut.data.vertices],
        [p.vertices[:] for p in hut.data.polygons if p.normal.z > -0.5],
    )
    hut.data.clear_geometry()
    hut.data.from_pydata(points, [], polygons)
    addon.drop([hut], contact="EMBED", align="UPRIGHT")
    assert height(hut) == approx(1 - np.tan(np.radians(20)), abs=TOUCH)


def test_a_prop_that_embedding_all_but_hides_is_named():
    ramp(50)
    shed = cube("Shed", (0, 0, 9), (3, 3, 1))
    assert "'Shed'" in addon.drop([shed], contact="EMBED", align="UPRIGHT").notes[0]
    assert addon.drop([shed], contact="EMBED").notes == []
