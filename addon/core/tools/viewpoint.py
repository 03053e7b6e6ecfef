"""Choosing a place from which a spot in a level is seen."""

from itertools import product
from typing import NamedTuple

import numpy as np

from ..arrays import UP, Array, length, unit
from ..query.ray import ray
from ..spatial.world import World

DISTANCES = (3, 2.2, 1.7, 1.3, 0.8)  # In diagonals of the box. The nearer ones are for small rooms.
HEADINGS = 12
PITCHES = np.radians([30, 55, 10, 80, -20])
# The spot lies in a surface, so it is seen if a line of sight ends within this share of the diagonal from it...
SPOT_SHARE = 0.1
OWN_SPOT_SHARE = 0.35  # ...or within this share, on the prop itself. So a spot under a crate is seen from beside it.
# A view scores 1 for the spot, and 1 for all of the box. It loses at most this for turning, and as much for being near.
CHANGE_COST = 0.2
SAMPLES = np.array([(1, *shares) for shares in product((0.25, 0.75), repeat=3)])  # In a box, by its corner and edges.


class Viewpoint(NamedTuple):
    middle: Array  # (3,) what the view turns about
    way: Array  # (3,) from there to the eye
    distance: float


def viewpoint(world: World, is_own: Array, spot: Array, box: Array, way: Array) -> Viewpoint:
    """A view of a spot (3,) and of its prop, which has this box (4, 3) and the parts `is_own` (parts,).

    The eye keeps to the direction `way` (3,) unless another is better.
    """
    size = float(length(box[1:].sum(0)))
    middle = (spot + box[0] + box[1:].sum(0) / 2) / 2
    ways = _ways_around(way)
    distances = np.repeat(DISTANCES, len(ways)) * size
    ways = np.tile(ways, (len(DISTANCES), 1))
    eyes = middle + ways * distances[:, None]

    targets = np.vstack([spot, SAMPLES @ box])
    sights = (targets - eyes[:, None]).reshape(-1, 3)
    reach = length(sights)
    hits = ray(world, eyes.repeat(len(targets), axis=0), unit(sights), np.zeros(len(sights), int), reach)
    short = (reach - hits.distance).reshape(len(eyes), -1)  # How far before its target each line of sight is stopped.
    hits_the_prop = np.append(is_own, False)[hits.part].reshape(len(eyes), -1) & (short <= size)
    sees_spot = short[:, 0] <= np.where(hits_the_prop[:, 0], OWN_SPOT_SHARE, SPOT_SHARE) * size
    sees_prop = ((short <= 0) | hits_the_prop)[:, 1:].mean(1)

    turn, nearness = (1 - ways @ way) / 2, 1 - distances / distances.max()
    score = sees_spot + sees_prop - CHANGE_COST * (turn + nearness)
    best = np.where(_are_under_the_level(world, eyes), score - 2, score).argmax()
    return Viewpoint(middle, ways[best], float(distances[best]))


def _ways_around(way: Array) -> Array:
    """Directions (k, 3): this one, and rings that start at its heading."""
    headings = np.arctan2(way[1], way[0]) + np.arange(HEADINGS) * 2 * np.pi / HEADINGS
    pitch, heading = (each.ravel() for each in np.meshgrid(PITCHES, headings))
    rings = np.column_stack([np.cos(pitch) * np.cos(heading), np.cos(pitch) * np.sin(heading), np.sin(pitch)])
    return np.vstack([way, rings])


def _are_under_the_level(world: World, eyes: Array) -> Array:
    """Which (k,) have something overhead and nothing below. They would see a buried prop, but not where it is."""
    ids, up = np.zeros(len(eyes), int), np.tile(UP, (len(eyes), 1))
    return (ray(world, eyes, up, ids).part >= 0) & (ray(world, eyes, -up, ids).part < 0)
