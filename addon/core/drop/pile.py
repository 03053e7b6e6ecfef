"""Making a simulated heap exact: nothing overlaps, and everything touches."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ..arrays import UP, Array, distinct, flagged, snapped, unit
from ..level.level import Level
from ..level.obstacles import detours
from ..level.plan import Plan
from ..mesh.mesh import Mesh
from ..place.floors import Columns
from ..place.pipeline import place
from ..place.props import Placements
from ..place.push import Obstacles
from ..query.sweep import sweep
from ..spatial.bodies import Bodies
from ..spatial.tree import gathered
from ..spatial.world import World, parts_of
from ..steps import Steps, finish, stretch
from ..tolerances import APART, refuse_above
from .pouring import poured

MAX_FALLS = 200
MAX_PARTINGS = 40
MAX_PILE_TRIANGLES = 2_000_000
UPWARD = unit(np.array([(x, y, z) for x in (0, -1, 1) for y in (0, -1, 1) for z in (1, 0) if x or y or z], float))

# Given bodies and the ground around them: their poses once they have come to rest.
Simulation = Callable[[Bodies, Mesh], Steps[Bodies]]


def pile(level: Level, plan: Plan, placements: Placements, rows: Array, simulate: Simulation) -> Steps[None]:
    """Let some props fall into a heap on the ground and on the other props."""
    props, ended = level.props, placements.of(level.props.shown)
    others = level.bears & ~flagged(rows, len(props)) & ~plan.rides
    world = level.with_props(level.among_neighbours(plan.fixed), ended[np.flatnonzero(others & level.traits.chosen)])
    landed = finish(place(world, props, plan.start[rows]))  # Each by itself, which finds its floor.
    placements.put(rows, landed)
    placements.leave(rows[~landed.placed], props.shown)
    rows, landed_at = rows[landed.placed], landed.of(plan.start[rows])[np.flatnonzero(landed.placed)]
    landed_at = landed_at.raised(-props.offset[rows])
    if not len(rows):
        return
    seed = props.options[props.rule[rows[0]]].seed
    start = poured(world, plan.start[rows], landed_at, placements.normal[rows], seed)
    # The solver would push one that starts in a wall into it as soon as out of it.
    start = start.moved(np.nan_to_num(_ways_out(world, start, UPWARD[UPWARD[:, 2] == 0], start.size, stay=True)))
    heap = yield from stretch(simulate(start, _surroundings(world, start, landed_at)), 0, 0.7)
    # One that fell off the edge of the ground goes back to where it would land by itself.
    columns = Columns(world, heap.centres, heap.noise, heap.ids)
    lost = np.flatnonzero(columns.standing(heap.centres[:, 2]) < 0)
    heap = _parted(world, level, heap.replaced(lost, landed_at[lost]))
    heap = yield from stretch(_closed(world, level, heap), 0.7, 1)
    placements.pose(rows, heap.raised(props.offset[rows]))


def _surroundings(world: World, start: Bodies, landed: Bodies) -> Mesh:
    """The triangles that the heap may come to lie on, in the props' frames."""
    spread_to = 2 * (start.size**3).sum() ** (1 / 3) + 2 * start.size.max()
    low, high = np.minimum(start.boxes[0], landed.boxes[0]).T - spread_to, start.boxes[1].T + spread_to
    first, _ = distinct(snapped(low[:2], spread_to / 2))  # Neighbours have much the same surroundings.
    low[2], high[2] = low[2].min(), high[2].max()
    query, triangle = gathered(
        world.triangles(low[:, first] - spread_to / 2, high[:, first] + spread_to / 2, start.ids[first])
    )
    triangle, once = np.unique(triangle, return_index=True)
    refuse_above(
        len(triangle), MAX_PILE_TRIANGLES, "triangles around the pile", "Pick a terrain, or use collision models"
    )
    corners = world.corners(triangle, start.ids[first[query[once]]])
    return Mesh(corners.transpose(0, 2, 1).reshape(3, -1), np.arange(3 * len(triangle), dtype=np.int32).reshape(-1, 3))


def _parted(world: World, level: Level, heap: Bodies) -> Bodies:
    """Move each body that overlaps something, lowest first, the shortest way out that is not downward."""
    for _ in range(MAX_PARTINGS):
        rank = np.zeros(len(level))
        rank[heap.ids] = heap.centres[:, 2]
        below = level.with_props(world, heap, lambda own, other, rank=rank: rank[other] <= rank[own])  # type: ignore[misc]
        moves = _ways_out(below, heap, UPWARD, np.full(len(heap), np.inf), stay=False)
        if not moves.any():
            break
        heap = heap.moved(np.where(np.isnan(moves), UP * heap.size[:, None], moves))
    return heap


def _ways_out(world: World, bodies: Bodies, ways: Array, limit: Array, stay: bool) -> Array:
    """The shortest moves (n, 3) out of the world along any of some directions (d, 3); NaN past a limit (n,).

    Those that are to `stay` keep to their own side of a wall, and over the ground.
    """
    obstacles, none, moves = Obstacles(world), np.zeros(len(bodies)), np.zeros((len(bodies), 3))
    if len(rows := np.flatnonzero(obstacles.block(bodies, none))):
        own, ways = bodies[rows], np.tile(ways, (len(rows), 1, 1))
        moves[rows] = obstacles.exits(own, ways, limit[rows], partial(detours, world, own) if stay else None)
    return moves


def _closed(world: World, level: Level, heap: Bodies) -> Steps[Bodies]:
    """Let all fall at once, each as far as the others allow where they are, until none can.

    Each stops a hair short. That tells what is under it, a hair down, from what lies on it, a hair up.
    """
    hair, rows = 2 * heap.margin.max(), np.arange(len(heap))
    heap = heap.raised(APART * heap.margin.max())  # Parting lets a body stay deeper in the ground than a hair.
    stopped_by = np.full(len(heap), -1)  # A prop, or -1 for the ground.
    for done in range(MAX_FALLS):
        everything = level.with_props(world, heap)
        touch = sweep(everything, heap[rows], reach=hair / 2)
        stopped_by[rows] = np.where(touch.triangle >= 0, everything.prop[parts_of(touch.triangle)], -1)
        gap = touch.gap - hair
        falling = np.isfinite(gap) & (gap > hair)
        fell = rows[falling]
        heap = heap.replaced(fell, heap[fell].raised(-gap[falling]))
        # A body can go further only if the one that stopped it has moved.
        rows = np.flatnonzero(np.isin(stopped_by, heap.ids[fell]))
        if not len(rows):
            break
        yield 1 - 0.9**done
    return heap
