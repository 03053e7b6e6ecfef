"""The judgement of contacts, and what Drop, Check and Fix make of it."""

import numpy as np
import pytest
from paper import Paper
from pytest import approx

from addon.core.check.findings import find_faults
from addon.core.check.mending import Mending
from addon.core.drop.plans import drop
from addon.core.level.faults import Standard
from addon.core.level.meant import Verdict, judge
from addon.core.level.survey import Survey
from addon.core.place.options import Options
from addon.core.steps import finish

STANDARD = Standard(buried_share=0.5, clearance=None)
CRATE = (1, 1, 1), (0, 0, 0.5), "PROP"
PAIRS = {
    "two crates": (Verdict.CLASH, CRATE, ((1, 1, 1), (0.5, 0, 0.5), "PROP")),
    "two blocks": (Verdict.CLASH, CRATE[:2], ((1, 1, 1), (0.5, 0, 0.5))),
    "a rock and its duplicate": (Verdict.CLASH, (*CRATE[:2], "ROCK"), (*CRATE[:2], "ROCK")),
    "a crate sunk in a crate": (Verdict.CLASH, CRATE, ((0.5, 0.5, 0.5), (0, 0, 1.1), "PROP")),
    "two rocks": (Verdict.JOINT, (*CRATE[:2], "ROCK"), ((1, 1, 1), (0.6, 0.1, 0.4), "ROCK")),
    "a corner of walls": (Verdict.JOINT, ((4, 0.2, 3), (0, 0, 1.5)), ((0.2, 4, 3), (1.9, 1.9, 1.49))),
    "a roof on walls": (Verdict.JOINT, ((4, 4, 3), (0, 0, 1.5), "BUILDING"), ((5, 5, 2), (0, 0, 3.7))),
    "a crate on a rug": (Verdict.BRUSHES, CRATE, ((3, 2, 0.04), (0, 0, 0.02), "RUG")),
}


def paper_of(*boxes):
    paper = Paper()
    for number, box in enumerate(boxes):
        paper.add(f"Box {'ABCDEFGH'[number]}", *box)
    return paper


def errors(paper):
    faults = finish(find_faults(paper.level(options=Options()), STANDARD))
    return sorted((paper.names[fault.subject], fault.problem) for fault in faults if not fault.doubt)


@pytest.mark.parametrize("pair", PAIRS)
def test_check_and_drop_both_go_by_the_verdict(pair):
    verdict, *boxes = PAIRS[pair]
    paper = paper_of(*boxes)
    level = paper.level()
    survey = Survey(level, np.arange(2))
    finish(survey.measure_gaps())
    (contact,) = finish(survey.overlaps())
    assert judge(level, contact).verdict is verdict
    assert bool(errors(paper)) == (verdict is Verdict.CLASH)
    before = paper.matrices.copy()
    paper.run(drop, auto=True)
    assert np.allclose(paper.matrices, before, atol=0.05) == (verdict is not Verdict.CLASH)


def flag_on_a_pole(lift=0):
    return paper_of(((0.1, 0.1, 5), (0, 0, 2.5 + lift)), ((1.5, 0.02, 0.9), (0.8, 0, 4.4 + lift)))


def test_a_structure_that_stands_is_left_and_named():
    paper = flag_on_a_pole()
    assert paper.run(drop, auto=True).left.all()


@pytest.mark.parametrize(("lift", "chosen", "auto"), [(3, None, True), (0, ["Box B"], True), (0, None, False)])
def test_a_flag_falls_if_its_pole_is_in_the_air_or_it_is_alone_or_nothing_is_guessed(lift, chosen, auto):
    paper = flag_on_a_pole(lift)
    paper.run(drop, chosen, auto=auto)
    assert paper.place("Box B")[2] == approx(0.45, abs=1e-3)


def test_fresh_props_that_happen_to_hang_in_each_other_all_come_down():
    paper = paper_of(((1, 1, 3), (0, 0, 1.5)), *(((1, 1, 1), (x, 0.2, 3)) for x in (0.8, 5, 8, 11)))
    paper.place("Box A")[2] -= 0.5
    assert not paper.run(drop, auto=True).left.any()
    assert not errors(paper)


def coins(count, kind=None):
    return paper_of(CRATE, *(((0.3, 0.05, 0.3), (2 * step, 5, 1), kind) for step in range(count)))


def test_many_copies_of_no_known_kind_may_fly():
    assert [len(errors(paper)) for paper in (coins(4), coins(2), coins(4, "PROP"))] == [0, 2, 4]


def test_copies_do_not_fly_if_one_of_them_stands():
    paper = coins(4)
    paper.place("Box B")[2] = 0.15
    assert len(errors(paper)) == 3


def test_fix_moves_the_other_prop_if_one_has_no_room():
    paper = paper_of(((3, 1, 1), (1.5, 0, 0.5), "PROP"), ((0.9, 0.9, 0.9), (0, 0, 0.45), "PROP"))
    walls = [((1, 9, 3), (-0.95, 0, 1.5)), ((20, 9, 3), (0, 5.05, 1.5)), ((20, 9, 3), (0, -5.05, 1.5))]
    paper.ground += [paper_of(wall).matrices[0] for wall in walls]
    level = paper.level(options=Options())
    faults = finish(find_faults(level, STANDARD))
    mended = finish(Mending(level, STANDARD, faults, lambda fault: not fault.doubt, paper.mask([])).run())
    assert all(fault.doubt for fault in mended.faults)
    assert mended.placements.origin[:, 0] == approx([1.95, 0], abs=2e-3)


def fixed(paper):
    level = paper.level(options=Options())
    faults = finish(find_faults(level, STANDARD))
    return finish(
        Mending(level, STANDARD, faults, lambda fault: not fault.doubt, paper.mask([])).run()
    ).placements.origin


def test_fix_brings_a_floating_structure_down_as_one_body():
    assert fixed(flag_on_a_pole(lift=1)) == approx(flag_on_a_pole().matrices[:, :3, 3], abs=1e-3)


def test_a_crate_gives_way_to_a_smaller_piece_of_a_structure():
    corner = ((1, 0.1, 1), (0, 0, 0.5)), ((0.1, 1, 1), (-0.45, 0.45, 0.499))
    paper = paper_of(*corner, ((2, 2, 2), (1.2, 0, 1), "PROP"))
    wanted = paper.matrices[:, :3, 3] + [(0, 0, 0), (0, 0, 0), (0.3, 0, 0)]
    assert fixed(paper) == approx(wanted, abs=2e-3)
    paper.run(drop, auto=True)
    assert paper.matrices[:, :3, 3] == approx(wanted, abs=2e-3)


def test_fix_lifts_a_buried_structure_as_one_body():
    paper = paper_of(((3, 0.2, 0.1), (0, 0, -0.5)), ((0.2, 3, 0.1), (0, 0, -0.45)))
    assert fixed(paper) == approx(np.array([(0, 0, 0.05), (0, 0, 0.1)]), abs=1e-3)


def test_a_piece_that_is_checked_alone_is_not_held_by_a_neighbour_that_floats():
    faults = finish(find_faults(flag_on_a_pole(lift=1).level(["Box B"], Options()), STANDARD))
    assert [(fault.subject, fault.problem) for fault in faults] == [(1, "FLOATING")]


def test_the_clearance_counts_neighbours():
    level = paper_of(((2, 2, 2), (0, 0, 1)), ((1, 1, 1), (1.7, 0, 0.5))).level(["Box A"], Options())
    (fault,) = finish(find_faults(level, Standard(0.5, clearance=0.5)))
    assert (fault.problem, fault.amount) == ("TOO_CLOSE", approx(0.2))


@pytest.mark.parametrize(("standing", "left"), [(12, 4), (3, 0)])
def test_copies_that_fly_are_left_only_in_a_level_that_was_dressed_by_hand(standing, left):
    paper = Paper()
    for step in range(standing):
        paper.add("Crate", (1, 1, 1), (2 * step - 12, 0, 0.5), "PROP")
    for step in range(4):
        paper.add("Coin", (0.3, 0.05, 0.3), (2 * step, 5, 1))
    assert paper.named(paper.run(drop, auto=True).left) == ["Coin"] * left
