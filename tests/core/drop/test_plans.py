"""The plans of Drop and Re-drop, carried out on boxes."""

import numpy as np
import oracle
import pytest
from paper import Paper, laid_table, matrix
from pytest import approx
from seeded import seeded

from addon.core.drop.plans import drop, redrop, redrop_keeping_tweaks
from addon.core.place.options import Options
from addon.core.place.props import Outcome

TOUCH = 2e-4


def near(*place):
    return approx(place, abs=TOUCH)


def test_a_mug_lands_on_the_table_that_lands_first():
    paper = laid_table()
    assert (paper.place("Table"), paper.place("Mug")) == (near(0, 0, 0.4), near(0.5, 0, 0.85))


def test_a_second_drop_frees_nothing():
    assert laid_table().run(drop).plan.fixed.all()


def test_a_load_makes_up_the_move_that_its_carrier_was_given_by_hand():
    paper = laid_table()
    paper.place("Table")[:] += (6, 2, 1)
    assert paper.named(paper.run(drop, ["Table"]).plan.rides) == ["Mug"]
    assert paper.place("Mug") == near(6.5, 2, 0.85)


def test_a_load_lands_anew_on_a_carrier_that_was_scaled():
    paper = laid_table()
    paper.matrices[0, :3, :3] *= 1.5
    paper.run(drop, ["Table"])
    assert paper.place("Mug") == near(0.75, 0, 1.25)


def test_a_neighbour_is_never_moved_and_never_climbed():
    paper = laid_table()
    paper.add("Copy", (2, 1, 0.8), (0, 0.6, 0.4), "PROP")
    dropped = paper.run(drop, ["Copy"])
    assert (paper.place("Table"), paper.place("Mug")) == (near(0, 0, 0.4), near(0.5, 0, 0.85))
    assert paper.place("Copy") == approx((0, 1, 0.4), abs=2e-3)
    assert dropped.placements.pushed[2] == approx(0.4, abs=2e-3)


def test_a_prop_on_its_floor_stays_rather_than_be_pushed_off_it():
    paper = Paper()
    paper.add("Stand", (1, 1, 3), (0, 0, 1.5), "PROP")
    paper.add("Crate", (1, 1, 1), (0, 0, 3.5), "PROP")
    paper.add("Copy", (1, 1, 1), (0.1, 0, 3.5), "PROP")
    assert paper.run(drop, ["Copy"], auto=True).placements.outcome[2] == Outcome.NO_ROOM
    assert paper.place("Copy") == near(0.1, 0, 3.5)


def test_a_redrop_frees_only_what_the_ground_has_reached():
    paper = laid_table()
    paper.add("Far", (1, 1, 1), (9, 9, 3))
    paper.run(drop)
    paper.ground.append(np.diag([6.0, 6, 0.4, 1]))
    assert paper.named(paper.run(redrop).plan.fixed) == ["Far"]
    assert paper.place("Mug") == near(0.5, 0, 1.05)


@seeded
def test_tweaks_go_by_as_much_as_their_ground_did(rng):
    paper = Paper()
    for number in range(4):
        paper.add(str(number), rng.uniform(0.8, 1, 3), (2 * number, 0, 3))
    paper.run(drop)
    paper.matrices[1:, 0, 3] *= 0.3  # Into each other, and into the one that is not touched.
    paper.matrices[1:, 2, 3] -= rng.uniform(0, 0.3, 3)
    wanted, rise = paper.matrices.copy(), rng.choice([0, rng.uniform(-2, 2)])
    wanted[:, 2, 3] += rise
    paper.ground[0][2, 3] += rise
    for _ in range(2):
        paper.run(redrop_keeping_tweaks)
        assert paper.matrices == approx(wanted, abs=TOUCH)


def test_a_tweak_that_hangs_in_the_air_is_seated_anew():
    paper = laid_table()
    paper.place("Mug")[0] += 5
    paper.run(redrop_keeping_tweaks)
    assert paper.place("Mug") == near(5.5, 0, 0.05)


@seeded
def test_tumbling_props_never_end_in_those_under_them(rng):
    paper = Paper()
    for number in range(4):
        paper.add(str(number), rng.uniform(0.4, 1.2, 3), (*rng.uniform(-0.7, 0.7, 2), 1 + 1.5 * number))
    paper.run(drop, options=Options("SETTLE"))
    assert max(oracle.box_depth(a, b) for index, a in enumerate(paper.matrices) for b in paper.matrices[:index]) < 1e-3


@pytest.mark.parametrize(
    ("turn", "mug"), [(np.diag([-1, 1, 1]), (-0.5, 0, 0.85)), ([(1, 0, 0), (0, -1, 0), (0, 0, -1)], (0.5, 0, 0.85))]
)
def test_a_load_stays_upright_on_a_carrier_that_was_mirrored_or_turned_over(turn, mug):
    paper = laid_table()
    paper.matrices[0, :3, :3] = turn @ paper.matrices[0, :3, :3]
    paper.run(drop, ["Table"], options=Options(align="KEEP", carry=True))
    assert (paper.place("Mug"), paper.matrices[1, :3, :3]) == (near(*mug), approx(np.eye(3) / 10))


def test_a_prop_follows_tiles_that_are_smaller_than_itself():
    paper = Paper()
    paper.ground = [matrix((1, 1, 0.1), (x, y, -0.05)) for x in range(-2, 3) for y in range(-2, 3)]
    paper.add("Crate", (2, 2, 2), (0, 0, 3))
    paper.run(drop)
    paper.ground[12][2, 3] += 0.3
    paper.run(redrop, options=Options(align="KEEP"))
    assert paper.place("Crate") == near(0, 0, 1.3)
