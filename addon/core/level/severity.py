"""Which faults may be meant, and which are alike. What gets no excuse is an error."""

import numpy as np

from ..arrays import TINY, Array, apply, components, distinct, length, world_boxes
from ..collide.relation import Relation
from ..place.props import Props
from .findings import SLIGHT_SHARE, Fault, Standard
from .kinds import TRUNK_SHARE

SLAB_SHARE = 1 / 3  # A modular piece is thinner than this share of its length.
JOINT_SHARE = 0.5  # Pieces that share more of their faces than this are doubled, not joined.
SEAM_AREA_SHARE = 0.1  # Of the square of a thing's size: flicker over less is at a joint.
ALIKE_SHARE = 0.1  # Sizes and amounts this near each other are alike...
SAME_SHARE = 0.001  # ...and this near, the same.
MANY = 3
NEVER_MEANT = ("FLOATING", "NO_GROUND", "TOO_CLOSE")


def judge(faults: list[Fault], props: Props, standard: Standard, aloft: Array, part_sizes: Array) -> Array:
    """Give the faults their excuses. Returns a number (k,) for each that it shares with those like it."""
    sizes = np.append(props.shown.size, part_sizes[::-1])  # So that ~part indexes it too.
    assembled, repeated = _assembled(faults, aloft), _repeated(faults, props, sizes)
    for fault, many in zip(faults, repeated.tolist()):
        own = fault.subject
        if fault.kind in NEVER_MEANT or fault.relation == Relation.DUPLICATE:
            continue
        if fault.kind == "FLICKER":
            fault.excuse = "it is small, as at a joint" * bool(fault.amount < SEAM_AREA_SHARE * sizes[own] ** 2)
        elif not fault.excuse and not _is_lost(fault, props):
            pair, in_assembly = [own, fault.other or 0], assembled[own] and not standard.as_placed[own]
            if in_assembly and fault.kind == "OVERLAP":
                in_assembly = aloft[pair].any() and _shared(props, pair) < JOINT_SHARE
            fault.excuse = _excuse(fault, props, standard) or "it is part of an assembly" * bool(in_assembly)
        if many and not fault.excuse and (own < 0 or not standard.as_placed[own]):
            fault.excuse = "many copies do the same"
    groups = _alike(faults, sizes, np.full(len(faults), ALIKE_SHARE))
    return distinct(np.array([groups, [bool(fault.excuse) for fault in faults]]))[1]


def _excuse(fault: Fault, props: Props, standard: Standard) -> str:
    own, extent = fault.subject, props.shown.extent
    pair = [own] if fault.other is None or fault.other < 0 else [own, fault.other]
    thickness, kinds = extent[pair].min(1), standard.kinds[pair]
    slabs = (thickness < SLAB_SHARE * extent[pair].max(1)).all()
    joint = slabs and fault.amount <= thickness.max() * (1 + ALIKE_SHARE)
    if fault.kind != "UNSTABLE" and fault.amount < SLIGHT_SHARE * props.shown.size[own]:
        return "it is slight"
    if fault.kind in ("GAP", "UNSTABLE") and standard.as_placed[own] and props.each("mode.solid")[own]:
        return "it is as it was dropped"
    if fault.kind == "BURIED" and kinds[0] == "TREE":
        return "it may be planted"
    if fault.kind == "OVERLAP" and "TREE" in kinds and _is_in_a_crown(fault, props, standard):
        return "it is among leaves"
    in_row = slabs and standard.in_row[pair].all()
    if fault.kind == "OVERLAP" and (in_row or (joint and _shared(props, pair) < JOINT_SHARE)):
        return "it may be a joint"
    return "it may be a joint" * bool(joint and fault.kind == "IN_WALL" and kinds[0] in ("FENCE", "BUILDING"))


def _shared(props: Props, pair: list[int]) -> float:
    """About how much of the length and width of either of two props the other covers, whichever is less."""
    own, other = (props.in_world(props.shown[rows]) for rows in (pair, pair[::-1]))
    low, high = world_boxes(other.bounds, own.inverse @ other.linear, apply(own.inverse, other.origin - own.origin))
    start, end = own.bounds.transpose(1, 0, 2)
    covered = (np.minimum(high, end) - np.maximum(low, start)).clip(0) / np.maximum(end - start, TINY)
    return float(np.take_along_axis(covered, own.extent.argsort(1)[:, 1:], 1).prod(1).min())


def _is_lost(fault: Fault, props: Props) -> bool:
    """Whether one thing is wholly in another, or under the ground."""
    if fault.kind == "BURIED":
        low, high = props.shown.boxes
        return bool(fault.amount >= high[fault.subject, 2] - low[fault.subject, 2])
    return fault.relation in (Relation.INSIDE, Relation.CONTAINS)


def _is_in_a_crown(fault: Fault, props: Props, standard: Standard) -> bool:
    """Whether no plant of the pair has its foot in the other thing's."""
    pair = props.in_world(props.shown[[fault.subject, fault.other or 0]])
    feet = pair.base_radii * np.where(standard.kinds[pair.ids] == "TREE", TRUNK_SHARE, 1)
    return bool(length((pair.bases[0] - pair.bases[1])[:2]) > feet.sum())


def _assembled(faults: list[Fault], aloft: Array) -> Array:
    """The props (n,) in clusters of overlaps that hold several of their members off the ground."""
    first, second = np.array([(f.subject, f.other) for f in faults if f.kind == "OVERLAP"], int).reshape(-1, 2).T
    cluster = components(len(aloft), first, second)
    return np.bincount(cluster, aloft, len(aloft))[cluster] >= MANY - 1


def _repeated(faults: list[Fault], props: Props, sizes: Array) -> Array:
    """Which faults (k,) many things have. Crops are planted to about one depth, but a kit repeats exactly."""
    planted = np.array([fault.kind in ("BURIED", "GAP") and not _is_lost(fault, props) for fault in faults], bool)
    group = _alike(faults, sizes, np.where(planted, ALIKE_SHARE, SAME_SHARE))
    first, _ = distinct(np.array([group, [fault.subject for fault in faults]]))
    return np.bincount(group[first], minlength=len(faults))[group] >= MANY


def _alike(faults: list[Fault], sizes: Array, share: Array) -> Array:
    """A number (k,) shared by faults of one kind whose sizes and amounts differ by no more than about a share (k,)."""
    kinds = np.unique([fault.kind for fault in faults], return_inverse=True)[1].reshape(-1)
    values = [
        (sizes[fault.subject], 0 if fault.other is None else sizes[fault.other], fault.amount) for fault in faults
    ]
    group = distinct(np.array([kinds, share]))[1]
    for column in np.reshape(values, (-1, 3)).T:  # Split where sorted values leave a gap, or have drifted too far.
        order = np.lexsort((column, group))
        column, fresh = column[order], np.ones(len(order), bool)
        fresh[1:] = (np.diff(group[order]) != 0) | (np.diff(column) > (share[order] * column)[1:])
        run = np.cumsum(fresh) - 1
        typical = column[np.flatnonzero(fresh) + np.bincount(run) // 2][run]
        band = np.round(np.log((column + TINY) / (typical + TINY)) / (4 * share[order]))
        group = distinct(np.array([run, band]))[1][np.argsort(order)]
    return group
