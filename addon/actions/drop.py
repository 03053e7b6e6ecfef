"""Drop, Align and Re-drop."""

from collections.abc import Iterable
from dataclasses import fields, replace
from functools import cache
from typing import Any

import numpy as np
from bpy.types import Object

from ..geometry.arrays import Array, flagged, magnitudes
from ..geometry.options import Options
from ..geometry.placement import place
from ..geometry.seat import Seats
from ..geometry.steps import Steps, finish
from ..geometry.tolerances import FLOAT32_STEP, GroundSnapError
from ..scene import current, storage
from ..scene.family import as_objects
from ..scene.freedom import LINKED, is_linked, what_put_back
from ..scene.storage import Settings
from ..scene.terrain import Source, find_terrain, near_matches
from ..scene.transforms import auto_key
from .cast import Cast
from .report import Report
from .stage import Stage

STAYED_SLACK = 8  # In margins: how far from its seat a prop may end and still count as there.
RESHAPED_SHARE = 1e-3  # A mesh whose box changes by this share of its size when moved is not rigid.


def drop(objects: Iterable[Object], terrain: Source | str | None = None, **options: Any) -> Report:
    """Align props and bring them into contact with the ground. The options are those of the Drop operator."""
    return finish(dropping(objects, terrain, options_from(options)))


def align(objects: Iterable[Object], terrain: Source | str | None = None, **options: Any) -> Report:
    """Only turn props to the ground, about their base centres."""
    return finish(aligning(objects, terrain, options_from(options)))


def redrop(objects: Iterable[Object] | None = None, terrain: Source | str | None = None) -> Report:
    """Seat again those of the objects, or of the scene, that were placed before, as they were placed.

    A `terrain` replaces the one that they were placed on.
    """
    return finish(redropping(objects, terrain))


def options_from(keywords: dict[str, Any]) -> Options:
    known = [field.name for field in fields(Options)]
    if unknown := [name for name in keywords if name not in known]:
        raise GroundSnapError(f"There is no option '{unknown[0]}'{near_matches(unknown[0], known)}")
    return Options(**keywords)


def cast_for(
    objects: Iterable[Object], terrain: Source | str | None, options: Options, guess_terrain: bool = True
) -> Cast:
    """The props among the objects, each with its pinned rule or else these options."""
    default = Settings(options)
    return Cast(
        as_objects(objects),
        lambda obj: storage.rule_of(obj) or default,
        find_terrain(terrain),
        options.together,
        guess_terrain,
    )


def dropping(objects: Iterable[Object], terrain: Source | str | None, options: Options) -> Steps[Report]:
    return (yield from _dropping_all(cast_for(objects, terrain, options)))


def redropping(objects: Iterable[Object] | None, terrain: Source | str | None) -> Steps[Report]:
    source = find_terrain(terrain)

    @cache
    def again(record: Settings, rule: Settings | None) -> Settings:
        own = rule or record
        # Without a named terrain, a prop may have been dropped onto another that is now moving too.
        options = replace(own.options, random_yaw=0.0, together=record.options.together)
        options = replace(options, stack=True) if record.terrain is None else options
        return Settings(options, None if terrain else own.terrain or record.terrain)

    def settings_of(obj: Object) -> Settings:
        return again(storage.read(obj, storage.PLACED) or unplaced, storage.rule_of(obj))

    unplaced = Settings(Options())
    chosen = as_objects(current.scene().objects if objects is None else objects)
    placed = [obj for obj in chosen if storage.has(obj, storage.PLACED)]
    return (yield from _dropping_all(Cast(placed, settings_of, source if terrain else None)))


def aligning(objects: Iterable[Object], terrain: Source | str | None, options: Options) -> Steps[Report]:
    cast = cast_for(objects, terrain, options)
    if not cast.groups:
        return Report([], cast.skipped, cast.notes)
    stage = Stage(cast)
    stage.held = {int(prop): LINKED for prop, obj in zip(stage.prop, stage.objects) if is_linked(obj)}
    for row in np.flatnonzero(stage.transforms.rotation_locks[:, :2].all(1)).tolist():
        stage.hold(row, "its rotation is locked or animated")
    by_origin = np.flatnonzero(stage.job.each("contact") == "ORIGIN")
    stage.job = job = stage.job.with_options(by_origin, lambda own: replace(own, contact="REST"))
    seats = yield from job.seats(job.ground(cast.terrain()), job.bodies, turn_only=True)
    while True:
        seats.leave(np.array(list(stage.held), int), stage.shown)
        if write_seats(stage, seats):
            stage.remember(seats, placed=False)
            return stage.report(seats)


def _dropping_all(cast: Cast) -> Steps[Report]:
    if not cast.groups:
        return Report([], cast.skipped, cast.notes)
    yield 0.0
    return (yield from placing(Stage(cast)))


def placing(stage: Stage, nudges: Array | None = None) -> Steps[Report]:
    """Place the props that are not held, after moving them by `nudges` (n, 3), and write the result."""
    job = stage.job
    if nudges is not None:
        nudged = stage.shown.posed(stage.shown.linear, stage.shown.origin + nudges)
        job = replace(job, bodies=job.constrain(nudged, nudged, stage.pivots))
    ground = job.ground(stage.cast.terrain())
    yield 0.0
    job = stage.memory.resumed(job, ground)
    if (angles := stage.random_yaws()).any():
        job = replace(job, bodies=stage.yawed(job.bodies, angles))
    while True:  # A prop that turns out to be put back is held, and those on top of it land on it there.
        seats = yield from place(ground, replace(job, fixed=flagged(list(stage.held), len(job.rule))), stage.shown)
        if write_seats(stage, seats):
            stage.remember(seats)
            return stage.report(seats)


def write_seats(stage: Stage, seats: Seats) -> bool:
    """Move the props. If any does not stay, hold it, put all back and return False."""
    shown, transforms = stage.shown, stage.transforms
    rounding = FLOAT32_STEP * (np.abs(shown.origin[:, 2]) + 8 * shown.size)
    moves = seats.placed & (shown.travel_to(shown.posed(seats.linear, seats.origin)) > rounding)
    rows = np.flatnonzero(moves[stage.prop])
    if not len(rows):
        return True
    wanted, modified = stage.worlds(seats)[rows], _modified_meshes(stage, moves)
    boxes = [_box(stage, obj) for obj, _ in modified]
    stays = False
    try:
        transforms.write(rows, wanted)
        current.view_layer().update()
        transforms.table.refresh()
        held = len(stage.held)
        own, error = shown[stage.prop[rows]], magnitudes(transforms.table.matrices()[rows] - wanted)
        turn = (error[:3, :3].max(0) / magnitudes(wanted[:, :3, :3]).max(0)).max(0)
        allowed = STAYED_SLACK * (
            own.margin + FLOAT32_STEP * np.abs([wanted[:, :3, 3], transforms.location[rows]]).max((0, 2))
        )
        for row in rows[~(error[:3, 3].max(0) + turn * own.size <= allowed)]:
            stage.hold(row, what_put_back(stage.objects[row]))
        for (obj, row), box in zip(modified, boxes):
            if np.abs(_box(stage, obj) - box).max() > RESHAPED_SHARE * np.ptp(box, axis=0).max():
                stage.hold(row, f"a modifier on '{obj.name}' reshapes it when it moves")
        stays = len(stage.held) == held
        if stays and auto_key():
            transforms.insert_keys()
    finally:
        if not stays:
            transforms.restore()
            current.view_layer().update()
    return stays


def _modified_meshes(stage: Stage, moves: Array) -> list[tuple[Object, int]]:
    """The moving objects that have modifiers, each with the row of its prop's leader."""
    cast = stage.cast
    parts = np.flatnonzero(np.append(moves, False)[cast.holder])
    owners = cast.survey.owners
    modified = {owners[part]: cast.holder[part] for part in parts.tolist() if owners[part].modifiers}
    return list(zip(modified, np.searchsorted(stage.prop, list(modified.values())).tolist()))


def _box(stage: Stage, obj: Object) -> Array:
    return np.array(obj.evaluated_get(stage.cast.survey.depsgraph).bound_box)
