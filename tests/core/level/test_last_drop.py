"""The record of a drop, and its comparison with the present."""

import numpy as np
import pytest
from paper import Paper, laid_table, matrix
from pytest import approx

from addon.core.drop.plans import drop


def test_what_was_never_dropped_is_neither_untouched_nor_edited():
    paper = Paper()
    paper.add("Crate", (1, 1, 1), (0, 0, 0.5))
    history = paper.level().history
    assert (history.untouched[0], history.edited[0], history.unchanged[0]) == (False, False, False)


def test_what_was_just_dropped_is_unchanged():
    assert laid_table().level().history.unchanged.all()


@pytest.mark.parametrize(
    "edit", [matrix((1, 1, 1), (0.001, 0, 0)), matrix((1.001, 1, 1), (0, 0, 0)), np.diag([-1, -1, 1, 1])]
)
def test_a_move_a_scale_and_a_half_turn_are_all_edits(edit):
    paper = laid_table()
    paper.matrices[0] = edit @ paper.matrices[0]
    history = paper.level().history
    assert history.edited.tolist() == [True, False]
    assert history.hand_moves[0] == approx(edit)


@pytest.mark.parametrize(("x", "unchanged"), [(1.4, False), (9, True)])
def test_only_new_ground_that_reaches_a_prop_changes_it(x, unchanged):
    paper = Paper()
    paper.add("Crate", (1, 1, 1), (0, 0, 3))
    paper.run(drop)
    paper.ground.append(matrix((2, 9, 3), (x, 0, 1.5)))
    assert paper.level().history.unchanged.tolist() == [unchanged]


def test_the_rise_is_that_of_the_ground_under_a_stack():
    paper = laid_table()
    paper.ground[0][2, 3] += 0.3
    history = paper.level().history
    assert history.rise == approx([0.3, 0.3])
    assert history.unchanged.tolist() == [False, True]  # The mug is out of its reach, and moves with the table.
