"""Rough seats, for showing many props while they are on the move."""

from dataclasses import replace

import numpy as np

from ..spatial.bodies import Bodies
from ..spatial.world import World
from ..steps import finish
from .options import Options
from .pipeline import place
from .props import Placements, Props


def sketch(world: World, props: Props, bodies: Bodies) -> Placements:
    """Turn some props to the one face under each pivot, and put the pivot on it. A base may cut uneven ground."""
    props = replace(props, options=[_roughly(each) for each in props.options])
    placements = finish(place(world, props, bodies, turn_only=True))
    offset = props.offset[bodies.ids] * placements.placed
    fall = props.pivot_points(placements.of(bodies))[:, 2] - placements.floor
    placements.origin[:, 2] += offset - np.where(placements.placed, fall, 0)
    placements.shift += offset
    return placements


def _roughly(options: Options) -> Options:
    if options.mode.tumbles or options.align == "KEEP":
        align = "KEEP"
    elif options.align in ("UPRIGHT", "PITCH"):
        align = "UPRIGHT"
    else:
        align = "FACE"
    return replace(options, contact="REST" if options.mode.has_base else options.contact, align=align)
