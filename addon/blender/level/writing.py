"""The last step of an action: moving the objects to their placements, and seeing that they stay there."""

from dataclasses import replace

import numpy as np
from bpy.types import Object

from ...core.arrays import Array, magnitudes
from ...core.place.props import Placements
from ...core.tolerances import FLOAT32_STEP
from .. import current
from ..edit.freedom import what_put_back
from .reading import Reading, reasons_by_prop
from .scope import Scope

STAYED_SLACK = 8  # In margins: how far from its placement a prop may end and still count as there.
RESHAPED_SHARE = 1e-3  # A mesh whose box changes by this share of its size when moved is not rigid.


def changes_for(reading: Reading, placements: Placements) -> Array:
    """The matrices (props, 4, 4) from where the scene has the props to their placements."""
    props = reading.props
    moves = props.in_world(props.shown).moves_to(props.in_world(placements.of(props.shown)))
    if reading.matrices is reading.scope.matrices:
        return moves
    return moves @ reading.matrices @ np.linalg.inv(reading.scope.matrices)


def worlds_for(reading: Reading, placements: Placements) -> Array:
    """The world matrices (objects, 4, 4) that the placements give."""
    return changes_for(reading, placements)[reading.scope.prop] @ reading.transforms.world


def write(reading: Reading, placements: Placements) -> tuple[Array, dict[int, str]]:
    """Move the props. Returns the objects' matrices (objects, 4, 4) as Blender then has them, and why any did not stay.

    If one did not, all are put back. The caller is to hold that prop, and place the others again.
    """
    scope, transforms, moves = reading.scope, reading.transforms, placements.moves(reading.props.shown)
    rows = np.flatnonzero(moves[scope.prop])
    if not len(rows):
        return transforms.world, {}
    wanted, modified = worlds_for(reading, placements)[rows], modified_objects(scope, moves)
    boxes = [_box(scope, obj) for obj in modified]
    stays = False
    try:
        transforms.write(rows, wanted)
        current.update()
        written = transforms.worlds_now()
        astray = rows[~_are_there(reading, rows, wanted, written[rows])]
        reasons = {row: what_put_back(scope.objects[row]) for row in astray.tolist()}
        for (obj, row), box in zip(modified.items(), boxes):
            if np.abs(_box(scope, obj) - box).max() > RESHAPED_SHARE * np.ptp(box, axis=0).max():
                reasons.setdefault(row, f"a modifier on '{obj.name}' reshapes it when it moves")
        put_back = {prop: why for prop, why in reasons_by_prop(scope, reasons).items() if prop not in reading.held}
        stays = not put_back
    finally:
        if not stays:
            take_back(reading)
    return written, put_back


def write_what_stays(reading: Reading, placements: Placements) -> tuple[Reading, Array]:
    """For props that do not depend on each other: one that is put back is held, and left out of the placements."""
    while True:
        written, put_back = write(reading, placements)
        if not put_back:
            return reading, written
        reading = holding(reading, put_back)
        placements.leave(np.array(list(reading.held), int), reading.props.shown)


def holding(reading: Reading, reasons: dict[int, str]) -> Reading:
    """With more props that must stay."""
    return replace(reading, held=reasons | reading.held)


def take_back(reading: Reading) -> None:
    reading.transforms.restore()
    current.update()


def modified_objects(scope: Scope, props: Array) -> dict[Object, int]:
    """The objects with modifiers in some props (n,), each with the row of its prop's leader."""
    snapshot = scope.snapshot
    if not snapshot.modified:
        return {}
    parts = np.flatnonzero(np.append(props & (scope.instance < 0), False)[scope.prop_of_part])
    owned = ((snapshot.owners[part], scope.prop_of_part[part]) for part in parts.tolist())
    return {obj: int(scope.leader_rows[prop]) for obj, prop in owned if obj in snapshot.modified}


def _are_there(reading: Reading, rows: Array, wanted: Array, written: Array) -> Array:
    """Which objects (k,) have ended with the world matrices (k, 4, 4) that they were given."""
    bodies, error = reading.props.shown[reading.scope.prop[rows]], magnitudes(written - wanted)
    turn = (error[:3, :3].max(0) / magnitudes(wanted[:, :3, :3]).max(0)).max(0)
    rounding = FLOAT32_STEP * np.abs([wanted[:, :3, 3], reading.transforms.location[rows]]).max((0, 2))
    return error[:3, 3].max(0) + turn * bodies.size <= STAYED_SLACK * (bodies.margin + rounding)


def _box(scope: Scope, obj: Object) -> Array:
    return np.array(obj.evaluated_get(scope.snapshot.depsgraph).bound_box)
