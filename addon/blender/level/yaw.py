"""Turning the props of a reading about the vertical."""

import hashlib
from dataclasses import replace

import numpy as np

from ...core.arrays import UP, Array
from ...core.rotation import axis_angle
from ...core.spatial.bodies import Bodies
from .reading import Reading


def yawed_at_random(reading: Reading) -> Reading:
    """With the props' starts turned. Each angle depends on a name and the seed, and not on what else is selected."""
    scope, props = reading.scope, reading.props
    angles, seeds = props.each(lambda each: float(each.random_yaw)), props.each(lambda each: each.seed)
    for row in np.flatnonzero(angles).tolist():
        words = [seeds[row], scope.leaders[row].name]
        if scope.instance[row] >= 0:
            words.append(scope.instance[row])
        digest = hashlib.sha256(" ".join(map(str, words)).encode()).digest()
        angles[row] *= int.from_bytes(digest[:4]) / 2**31 - 1
    if not angles.any():
        return reading
    turned = replace(props, start=yawed(reading, props.start, angles))
    return replace(reading, level=reading.unaimed.turned_to(turned))


def yawed(reading: Reading, bodies: Bodies, angles: Array) -> Bodies:
    """Turned about the vertical through their pivots by angles (k,), as far as their locks allow."""
    turn = axis_angle(UP, angles * ~reading.freedom.heading_locked[bodies.ids])
    pivots = reading.props.pivots(bodies)
    bodies = bodies.turned(turn @ bodies.linear, pivots)
    return reading.props.constrain(bodies, bodies, pivots)
