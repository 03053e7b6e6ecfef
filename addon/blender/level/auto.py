"""Auto: the options that follow from each prop's kind."""

from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from ...core.arrays import Array
from ...core.level.level import HOST_RATIO
from ...core.place.options import AUTO
from ...core.place.toward import has_surface
from ...core.spatial.bodies import Bodies
from ...core.spatial.world import World
from ...core.things.kinds import PRESETS, Guess, has_roots
from ..storage import Settings
from ..units import metres

NEAR_SIZES = 12  # A wall or a ceiling within this many of a prop's sizes is near it.


def is_automatic(settings: Settings) -> bool:
    return AUTO in (settings.options.contact, settings.options.align)


def resolved(settings: list[Settings], guesses: list[Guess], bodies: Bodies) -> list[Settings]:
    """The settings with AUTO replaced by each prop's preset. All still fall: `mounted` sends some another way."""

    @cache
    def for_kind(own: Settings, kind: str, roots: bool) -> Settings:
        options, preset = own.options, PRESETS[kind]
        if preset.options.mounts:
            preset = PRESETS["PROP"]
        changes: dict[str, Any] = {"align": preset.options.align} if options.align == AUTO else {}
        if options.contact == AUTO:
            changes["contact"] = "ORIGIN" if roots else preset.options.contact
            changes["offset"] = options.offset + metres(preset.options.offset)
            changes["stack"] = options.stack and (preset.options.stack or preset.rooted)
            changes["rooted"] = options.rooted or (preset.rooted and options.toward in ("DOWN", "CENTER"))
        return Settings(replace(options, **changes), own.terrain, kind)

    @cache
    def roots(shape: int) -> bool:
        return has_roots(bodies.shapes.bounds[shape])

    automatic = set(filter(is_automatic, set(settings)))
    return [
        for_kind(own, guess.kind, guess.kind == "TREE" and roots(shape)) if own in automatic else own
        for own, guess, shape in zip(settings, guesses, bodies.shape.tolist())
    ]


def mounted(
    settings: list[Settings], asked: list[Settings], kinds: Array, rows: Array, bodies: Bodies, ground: World
) -> list[Settings]:
    """The settings with some rows (k,) sent to the walls or ceilings that their kinds (n,) belong on, if one is near.

    `asked` are the settings before they were resolved.
    """

    @cache
    def on_surface(own: Settings, tilts_by_kind: bool, kind: str) -> Settings:
        preset = PRESETS[kind].options
        align = preset.align if tilts_by_kind else own.options.align
        return replace(own, options=replace(own.options, toward=preset.toward, align=align))

    settings = list(settings)
    any_ground = np.array([each.terrain is None for each in settings])
    may_mount = np.isin(kinds, ("WALL", "CEILING"))
    hosts = np.flatnonzero((bodies.size > 0) & ~may_mount & (kinds != "TREE"))

    def is_host(prop: Array, other: Array) -> Array:
        return any_ground[prop] & (bodies.size[other] > HOST_RATIO * bodies.size[prop])

    world = ground.with_props(bodies[hosts], is_host)
    for kind in ("WALL", "CEILING"):
        own = bodies[rows[kinds[rows] == kind]]
        if not len(own):
            continue
        near = has_surface(world, own, str(PRESETS[kind].options.toward), NEAR_SIZES * own.size)
        for row in own.ids[near].tolist():
            settings[row] = on_surface(settings[row], asked[row].options.align == AUTO, kind)
    return settings
