"""What stands on what, and what goes along with what."""

import numpy as np
from paper import Paper, laid_table
from pytest import approx
from seeded import seeded

from addon.core.drop.order import StackOrder
from addon.core.level.contacts import GROUND, reachable
from addon.core.level.loads import with_loads
from addon.core.level.plan import Plan, Role
from addon.core.rotation import axis_angle


def graph_of(paper):
    level = paper.level()
    return level.rests(level.props.shown, np.arange(len(level)), np.full(len(level), 1e-3))


def carriers(paper, chosen):
    level = paper.level(chosen)
    plan = with_loads(level, Plan.freeing(level, level.traits.chosen), level.traits.chosen, paper.mask([]))
    return {paper.names[load]: paper.names[carrier] for load, carrier in plan.carrier_of.items()}, plan


def test_a_mug_is_held_by_its_table_and_that_by_the_ground():
    graph = graph_of(laid_table())
    assert (list(graph.holders(0)), list(graph.holders(1))) == ([GROUND], [0])
    assert graph.holders(1)[0].height == approx(0.8)


@seeded
def test_the_holders_of_boxes_on_a_lattice_are_those_right_under_them(rng):
    paper, cells = Paper(), np.argwhere(rng.random((3, 3, 3)) < 0.5)
    for cell in cells:
        paper.add(str(cell), (0.9, 0.9, 1), cell + np.array([0, 0, 0.5]))
    graph = graph_of(paper)
    for prop, cell in enumerate(cells):
        under = np.flatnonzero((cells == cell - (0, 0, 1)).all(1)).tolist()
        assert list(graph.holders(prop)) == (under if cell[2] else [GROUND])


def test_links_are_followed_round_a_ring_once():
    assert reachable({1: {2}, 2: {3}, 3: {1}, 4: {1}}, [2]) == {1, 2, 3}


def test_a_load_rides_and_takes_its_own_load_along():
    paper = laid_table()
    paper.add("Spoon", (0.02, 0.08, 0.01), (0.5, 0, 0.905))
    found, plan = carriers(paper, ["Table"])
    assert found == {"Mug": "Table", "Spoon": "Mug"}
    assert plan.roles.tolist() == [Role.FREE, Role.RIDES, Role.RIDES]


def test_a_plank_rides_only_if_both_its_trestles_move():
    paper = Paper()
    paper.add("Left", (0.5, 0.5, 1), (-1, 0, 0.5))
    paper.add("Right", (0.5, 0.5, 1), (1, 0, 0.5))
    paper.add("Plank", (2.5, 0.3, 0.1), (0, 0, 1.05))
    assert carriers(paper, ["Left"])[0] == {}
    assert list(carriers(paper, ["Left", "Right"])[0]) == ["Plank"]


@seeded
def test_no_props_wait_for_each_other_in_a_ring(rng):
    """Some are flat enough to be stepped onto, and lean on the others. Some ride on others, whatever their levels."""
    paper, count = Paper(), 12
    flat = rng.random(count) < 0.4
    for number in range(count):
        paper.add(str(number), (4, 1, 0.02) if flat[number] else rng.uniform(0.5, 1, 3), rng.uniform(0, 2, 3))
    turns = axis_angle(np.array([0.0, 1, 0]), flat * rng.uniform(0, 0.7, count))
    paper.matrices[:, :3, :3] = turns @ paper.matrices[:, :3, :3]
    level = paper.level()
    loads = np.flatnonzero(rng.random(count) < 0.3)
    plan = Plan.freeing(level, level.traits.chosen).carried({load: rng.integers(load) for load in loads if load})
    order, waits = StackOrder(level, plan), np.zeros((count, count))
    waits[order.upper, order.lower] = 1
    assert waits.any()
    assert not np.linalg.matrix_power(waits, count).any()
