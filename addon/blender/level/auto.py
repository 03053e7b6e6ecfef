"""Auto: the options that follow from each prop's kind."""

from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from ...core.arrays import Array, flagged
from ...core.level.level import HOST_RATIO
from ...core.place.options import AUTO
from ...core.place.toward import has_surface
from ...core.spatial.bodies import Bodies
from ...core.spatial.world import World
from ...core.things.kinds import PRESETS, Guess, has_roots
from ..storage import Settings
from ..units import metres

NEAR_SIZES = 12  # A prop of a kind for walls or ceilings goes to one within this many of its sizes...
RETURN_SIZES = 1  # ...and any other prop that was sent to one goes back to one within this many.


class Mount(NamedTuple):
    """How a prop goes to a wall or a ceiling."""

    toward: str | tuple[float, ...]
    align: str
    sizes: float  # How far off that may be, in the prop's sizes.


def mount_of(kind: str) -> Mount:
    return Mount(PRESETS[kind].options.toward, PRESETS[kind].options.align, NEAR_SIZES)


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
    settings: list[Settings],
    asked: list[Settings],
    kinds: list[str],
    mounts: dict[int, Mount],
    bodies: Bodies,
    ground: World,
) -> list[Settings]:
    """The settings with some rows sent to walls or ceilings, where one is near. `asked` are the unresolved ones."""

    @cache
    def on_surface(own: Settings, tilts_by_kind: bool, mount: Mount) -> Settings:
        align = mount.align if tilts_by_kind else own.options.align
        return replace(own, options=replace(own.options, toward=mount.toward, align=align, rooted=False))

    settings = list(settings)
    any_ground = np.array([each.terrain is None for each in settings])
    is_no_host = np.isin(kinds, ("WALL", "CEILING", "TREE")) | flagged(list(mounts), len(kinds))
    hosts = np.flatnonzero((bodies.size > 0) & ~is_no_host)

    def is_host(prop: Array, other: Array) -> Array:
        return any_ground[prop] & (bodies.size[other] > HOST_RATIO * bodies.size[prop])

    world = ground.with_props(bodies[hosts], is_host)
    for mount in set(mounts.values()):
        own = bodies[[row for row, each in mounts.items() if each == mount]]
        near = has_surface(world, own, str(mount.toward), mount.sizes * own.size)
        for row in own.ids[near].tolist():
            settings[row] = on_surface(settings[row], asked[row].options.align == AUTO, mount)
    return settings
