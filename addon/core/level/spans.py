"""A long thing across a gap rests on both sides."""

import math
from dataclasses import replace

import numpy as np

from ..arrays import NO_INDICES, Array
from ..place.pipeline import place
from ..place.props import Props
from ..rotation import up_of
from ..spatial.bodies import Bodies
from ..spatial.world import World
from ..steps import finish
from ..things.kinds import LONG_RATIO

MOST_TIP = math.radians(20)  # One that tips further is falling into the gap, and not bridging it.


def spanning(world: World, props: Props, bodies: Bodies, floor: Array) -> tuple[Array, Bodies]:
    """The rows (k,) of the bodies that bridge a gap once they tip, and their poses then.

    The bodies touch something, and `floor` (n,) is the height of the ground under their middles.
    """
    _, long, high = bodies.extent.T
    over_a_gap = ~(bodies.bases[:, 2] - floor <= high + bodies.margin)
    rests = props.each(lambda options: options.contact == "REST" and not options.offset) & props.falls
    rows = np.flatnonzero((long > LONG_RATIO * high) & over_a_gap & rests[bodies.ids])
    if not len(rows):
        return NO_INDICES, bodies[rows]
    bodies = bodies[rows]
    tipping = props.with_options(bodies.ids, lambda options: replace(options, contact="SETTLE"))
    landed = finish(place(world, tipping, bodies))
    tipped = landed.of(bodies)
    slight = (up_of(tipped.linear) * up_of(bodies.linear)).sum(1) >= math.cos(MOST_TIP)
    found = np.flatnonzero(landed.placed & slight)
    return rows[found], tipped[found]
