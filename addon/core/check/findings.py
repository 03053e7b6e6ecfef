"""The level check: every fault of the chosen props, each with any doubt that it is one."""

import numpy as np

from ..arrays import Array, among, apply, flagged, length, pair_keys
from ..collide.penetration import neighbours
from ..collide.relation import Relation
from ..level.level import Level
from ..query.distance import distance_between
from ..spatial.world import Sight, World
from ..steps import Steps, stretch
from ..tolerances import WALKABLE_METRES
from .alike import ALIKE_SHARE, alike
from .blocks import blocks
from .evidence import Evidence
from .faults import Fault, Problem, Standard
from .flicker import Eye, Flicker, flickers, ground_flickers
from .floating import floating
from .overlaps import in_walls, overlaps
from .seams import seams
from .seating import buried, gaps, through_floors, unstable
from .twins import folded

SEAM_AREA_SHARE = 0.1  # Of the square of a thing's size: flicker over less is at a seam.


def find_faults(level: Level, standard: Standard) -> Steps[list[Fault]]:
    evidence = Evidence(level)
    yield from stretch(evidence.survey.measure_gaps(), 0, 0.3)
    faults = buried(evidence, standard) + floating(evidence)
    seated = evidence.asked & ~flagged([fault.subject for fault in faults], len(level))
    yield 0.5

    cuts = yield from stretch(overlaps(evidence), 0.5, 0.8)
    # One that is inside another is not named as floating too.
    enclosed = {fault.subject for fault in cuts if fault.relation is Relation.INSIDE}
    faults = [fault for fault in faults if not (fault.problem is Problem.FLOATING and fault.subject in enclosed)]
    faults += folded(cuts, evidence.first_twin) + in_walls(evidence, seated)
    faults += through_floors(evidence, seated) + gaps(evidence, seated) + unstable(evidence, seated)
    faults += blocks(evidence)
    yield 0.9

    strangers = _strangers(level, faults)
    faults += _too_close(evidence, standard.clearance, strangers) + _flickering(evidence, strangers)
    return [fault for fault in faults if evidence.asked[fault.props].any()]


def find_ground_faults(ground: World, tolerance: float, metre: float) -> list[Fault]:
    """Those between the parts of the ground, which needs no props on it."""
    sizes = length(np.subtract(*ground.parts.boxes))
    found = ground_flickers(ground, Eye(tolerance, WALKABLE_METRES * metre))
    return [_flicker_fault(each, sizes[~each.subject]) for each in found] + seams(ground.parts, tolerance)


def groups_of(faults: list[Fault], prop_sizes: Array, ground: World) -> Array:
    """A number (k,) for each fault, which it shares with those that are like it."""
    sizes = np.append(prop_sizes, length(np.subtract(*ground.parts.boxes))[::-1])  # So that ~part finds its own.
    kinds = np.array([f"{fault.problem} {bool(fault.doubt)}" for fault in faults])
    values = [(sizes[each.subject], 0 if each.other is None else sizes[each.other], each.amount) for each in faults]
    return alike(kinds, np.reshape(values, (-1, 3)), ALIKE_SHARE)


def _strangers(level: Level, faults: list[Fault]) -> Sight:
    """For pairs of a prop and a thing, which may be ~part: whether no fault names them together yet."""
    count = len(level) + len(level.solids.parts)
    original = np.arange(count)  # The parts come last and backwards, so that ~part finds its own.
    for fault in faults:
        if fault.relation is Relation.DUPLICATE:
            original[fault.props] = min(fault.props)

    def keys(first: Array, second: Array) -> Array:
        first, second = original[first], original[second]
        return pair_keys(np.minimum(first, second), np.maximum(first, second), count)

    pairs = np.array([(fault.subject, fault.other) for fault in faults if fault.other is not None], int).reshape(-1, 2)
    met = np.sort(keys(*pairs.T))
    return lambda prop, other: ~among(keys(prop, other), met)


def _too_close(evidence: Evidence, clearance: float | None, strangers: Sight) -> list[Fault]:
    if not clearance:
        return []
    level, rests = evidence.level, evidence.rests_aloft
    props, chosen = level.props, level.traits.chosen
    shown = props.in_world(evidence.shown)
    rank = np.argsort(np.argsort(-shown.size, kind="stable"))
    small, large = neighbours(shown, np.flatnonzero(chosen & (shown.size > 0)), clearance)
    # Two chosen props are listed both ways round, and the smaller is at fault. An unchosen platform is ground.
    kept = np.where(chosen[large], rank[small] > rank[large], ~level.is_platform(small, large))
    kept &= (shown.size[large] > 0) & strangers(small, large) & ~level.soft[small] & ~level.soft[large]
    kept &= ~among(pair_keys(small, large, len(level)), evidence.graph.joint_keys)
    small, large = small[kept], large[kept]

    near = distance_between(shown[small], shown[large], clearance - level.slack[small])
    points = (near.own + near.other) / 2
    if props.frames is not None:
        points = apply(props.frames[small], points)
    faults = []
    for prop, amount, point, other in zip(small.tolist(), near.distance.tolist(), points, large.tolist()):
        stacked = other in rests.holders(prop) or prop in rests.holders(other)
        if amount < np.inf and not stacked:
            faults.append(Fault(prop, Problem.TOO_CLOSE, amount, point, other))
    return faults


def _flickering(evidence: Evidence, strangers: Sight) -> list[Fault]:
    level, props = evidence.level, evidence.level.props
    eye = Eye(level.tolerance, WALKABLE_METRES * level.metre)
    faults = []
    for flicker in flickers(level.solids, props.in_world(props.shown), evidence.seen.ids, strangers, eye):
        if flicker.other >= 0 and level.panels[flicker.subject] and level.panels[flicker.other]:
            continue
        fault = _flicker_fault(flicker, props.shown.size[flicker.subject])
        frame = np.eye(3) if props.frames is None else props.frames[flicker.subject]
        fault.point, fault.remedy = frame @ flicker.point, frame @ flicker.normal * level.tolerance / 2
        faults.append(fault)
    return faults


def _flicker_fault(flicker: Flicker, size: float) -> Fault:
    doubt = "it is small, as at a seam" if flicker.area < SEAM_AREA_SHARE * size**2 else ""
    return Fault(flicker.subject, Problem.FLICKER, flicker.area, flicker.point, flicker.other, doubt=doubt)
