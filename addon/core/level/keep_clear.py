"""Which props are in the places that are kept clear. Poses are in the props' own frames."""

import numpy as np

from ..arrays import NO_INDICES, TINY, Array, Pairs, flagged, length
from ..collide.relation import Relation, relations
from ..query.overlap import overlap
from ..query.ray import ray
from ..spatial.bodies import Bodies, Shapes
from ..spatial.tree import meeting_boxes
from ..spatial.world import World
from ..things.clearances import BOX
from ..things.kinds import Nature
from .level import PLATFORM_SHARE, Level

KERB_TOLERANCES = 50  # A road may lie this far over or under the foot of a prop that is on it.


def keeps_out(level: Level, prop: Array, place: Array) -> Array:
    """For pairs of a prop and a zone or doorway: whether the prop may not be in it.

    Neither keeps out the floor or the house that it is in. A doorway keeps out only what stands in one's way.
    """
    places, shown, nature = level.places, level.props.shown, level.traits.nature[prop]
    extent = shown.extent[prop]
    is_floor = extent[:, 2] < PLATFORM_SHARE * extent[:, :2].min(1)
    is_larger = (np.sort(extent[:, :2]) > np.sort(places.solids.extent[place, :2])).all(1)
    is_around = (is_floor | is_larger) & (nature < Nature.FREE_STANDING)

    stands = level.free_standing[prop] & (nature != Nature.PIECE) & ~level.props.mounts[prop]
    is_in_the_way = stands & ~level.rugs[prop] & ~level.soft[prop]
    is_other = (shown.size[prop] > 0) & (places.owner[place] != prop)
    return is_other & ~is_around & (places.is_zone[place] | is_in_the_way)


def in_places(level: Level, poses: Bodies) -> Pairs:
    """(row of the poses, place) for each of some props that is in a zone or doorway that keeps it out."""
    row, place = near_places(level, poses)
    barred = keeps_out(level, poses.ids[row], place)
    return entering(level, poses, row[barred], place[barred])


def near_places(level: Level, poses: Bodies) -> Pairs:
    """(row of the poses, place) whose boxes meet."""
    if not level.places.meshes or not len(poses):
        return NO_INDICES, NO_INDICES
    return meeting_boxes(level.props.in_world(poses).boxes, level.places.solids.boxes)


def entering(level: Level, poses: Bodies, row: Array, place: Array) -> Pairs:
    """Those of some pairs of a row and a place whose true shapes share room. To touch a place is not to enter it."""
    if not len(row):
        return row, place
    within = relations(level.props.in_world(poses[row]), level.places.solids[place]) > Relation.TOUCHING
    return row[within], place[within]


def on_roads(level: Level, poses: Bodies) -> Array:
    """Which of some props (k,) stand on a road with any of their plan. A crown on a trunk may reach over one."""
    if not len(level.places.roads) or not len(poses):
        return np.zeros(len(poses), bool)
    bodies = level.props.in_world(poses)
    scale, has_stem = length(bodies.linear, 1), bodies.shapes.stems[bodies.shape, None]
    centres = bodies.base_centres.copy()
    centres[:, :2] = np.where(has_stem, centres[:, :2], bodies.bounds.mean(1)[:, :2])
    half = np.where(has_stem, bodies.shapes.base.half[bodies.shape] * scale[:, :2], bodies.extent[:, :2] / 2)
    half = np.maximum(half, bodies.margin[:, None])

    # A box around each one's foot is cut by the road, whatever the slope and however deep the prop is sunk.
    half = np.column_stack([half, length(half) + KERB_TOLERANCES * level.tolerance])
    linear, rows = bodies.linear * (half / np.maximum(scale, TINY))[:, None], np.arange(len(bodies))
    feet = Bodies(Shapes([BOX]), 0 * rows, linear, bodies.to_world(centres), rows)
    return flagged(overlap(World(level.ground.forest, level.places.roads), feet)[0], len(poses))


def under_water(level: Level, props: Array, feet: Array, ups: Array, headroom: Array) -> Array:
    """Which points (k, 3) have water along `ups` (k, 3), and no roof between, as a cave under a lake has.

    A roof is a piece, or ground that the props (k,) see, beyond their `headroom` (k,).
    """
    if not len(level.places.water) or not len(props):
        return np.zeros(len(props), bool)
    depth = ray(World(level.ground.forest, level.places.water), feet, ups, props).distance
    found = np.isfinite(depth)
    if len(deep := np.flatnonzero(found & (depth > headroom))):
        starts, rest = (feet + ups * headroom[:, None])[deep], (depth - headroom)[deep] - level.tolerance
        pieces = level.props.shown[np.flatnonzero(~level.free_standing & ~level.traits.chosen)]
        roof = ray(
            level.with_props(level.ground, pieces).turned(None), starts, ups[deep], props[deep], np.maximum(rest, 0)
        )
        found[deep] = roof.part < 0
    return found
