"""The level around the brush: what a ray meets there, and where copies would end. It changes nothing in the scene."""

from dataclasses import replace
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from ....core.arrays import UP, Array, flagged, length, unit
from ....core.level.keep_clear import under_water
from ....core.level.level import Level
from ....core.place.options import AUTO
from ....core.place.props import Placements
from ....core.place.push import NEIGHBOUR_RATIO
from ....core.place.toward import aimed
from ....core.query.ray import ray
from ....core.spatial.bodies import Bodies
from ....core.spatial.tree import meeting_boxes
from ....core.spatial.world import World
from ....core.tools.painting import Copies, Shunning, floor_props, floors_under, level_of, seat_copies
from ...level.auto import NEAR_SIZES, mount_of, mounted
from ...storage import Settings
from ..copies import is_painted
from ..palette import Palette

ANY_PROP, NO_PROP = -2, -1  # In the place of the one prop that a brush may paint on.
HOLDER_SHARE = 0.5  # Of a model's size. No copy is balanced on a smaller prop.
REACH_SIZES = 2  # Even a copy that tips over stays within this many of its sizes of its point.


class Spot(NamedTuple):
    """Where a ray meets a surface."""

    point: Array  # (3,)
    normal: Array  # (3,) on the ray's side
    prop: int  # The prop of the site that it is on, or NO_PROP for the ground or a floor.


class Seated(NamedTuple):
    """A level of the props near some copies, which are its last rows, with the placements of those."""

    level: Level
    placements: Placements
    settings: list[Settings]  # Of each of its props.
    copies: Copies  # Where its props end.
    rows: Array  # (k,) the new ones

    @property
    def kept(self) -> Array:
        return self.rows[self.placements.placed[self.rows]]

    @property
    def bodies(self) -> Bodies:
        """In world space."""
        return self.level.props.in_world(self.placements.of(self.level.props.shown))


class Site:
    def __init__(self, palette: Palette, points: Array, size: float, radius: float) -> None:
        """It has all that copies of up to a `size` can meet, within a `radius` in plan of some points (k, 3)."""
        self._points, self._radius = points, np.inf if palette.whole_level else radius
        half = size / np.sqrt(3) / 2
        mounts = np.isin(palette.reading.level.traits.kind, ("WALL", "CEILING")).any()
        mounts |= any(own.options.toward != "DOWN" for own in palette.reading.settings)
        self._reach = size * (NEAR_SIZES if mounts else REACH_SIZES)
        self.reading = palette.among_neighbours((points - half, points + half), (radius + self._reach) / size)
        self._bodies = self.reading.unaimed.props.shown
        self._painted = self.reading.scope.chosen.copy()  # A model that is flat is no floor to its own copies.
        self._is_there = np.append(palette.is_shown, np.ones(len(self._bodies) - len(palette.is_shown), bool))
        for row in np.flatnonzero(~self._painted & (self.reading.scope.instance < 0)).tolist():
            self._painted[row] = is_painted(self.reading.scope.leaders[row])
        self._is_floor = floor_props(self._bodies, self._painted) | self.reading.level.rugs

    def covers(self, point: Array, radius: float) -> bool:
        return bool((length(self._points[:, :2] - point[:2]) + radius <= self._radius).any())

    @cached_property
    def _surfaces(self) -> World:
        """The ground, and the props that each prop may land on."""
        level = self.reading.level
        level = replace(
            level, traits=level.traits._replace(chosen=np.zeros(len(level), bool)), props=self.reading.unaimed.props
        )
        there = self._bodies[np.flatnonzero(self._is_there & level.bears)]

        def holds(prop: Array, other: Array) -> Array:
            is_large = self._bodies.size[other] >= HOLDER_SHARE * self._bodies.size[prop]
            both_rugs = level.rugs[prop] & level.rugs[other]
            return level.may_land(prop, other) & (is_large | self._is_floor[other]) & ~both_rugs

        return level.ground.turned(None).with_ground(there, holds)

    def surfaces(self, prop: int) -> World:
        """The ground and the floors, with one of the props, ANY_PROP or NO_PROP."""
        world = self._surfaces
        if prop == ANY_PROP:
            return world
        seen = np.append(self._is_floor | (np.arange(len(self._bodies)) == prop), True)[world.owner]
        return world.narrowed(lambda _, part: seen[part])

    def spot(self, start: Array, direction: Array, model: int, prop: int) -> Spot | None:
        """The first of those surfaces along a ray."""
        world, direction = self.surfaces(prop), unit(direction)
        hit = ray(world, start[None], direction[None], np.array([model]))
        if hit.part[0] < 0:
            return None
        owner = int(world.owner[hit.part[0]])
        normal = -np.sign(hit.normal[0] @ direction) * hit.normal[0]
        return Spot(
            start + hit.distance[0] * direction, normal, NO_PROP if owner < 0 or self._is_floor[owner] else owner
        )

    def is_platform(self, prop: int, size: float) -> bool:
        """Whether a prop is so much larger than a copy of this size that it is a floor to many of them."""
        return bool(prop >= 0 and self._bodies.size[prop] > NEIGHBOUR_RATIO * size)

    def is_under_water(self, point: Array, prop: int, model: int) -> bool:
        """Whether the floor is that a point (3,) picks for a model, among those surfaces."""
        level, rows = self.reading.unaimed, np.array([model])
        if not len(level.places.water):
            return False
        heights, _ = floors_under(self.surfaces(prop), self._is_floor, self._bodies[rows], point[None])
        feet = np.append(point[:2], heights + level.tolerance)[None]
        return bool(np.isfinite(heights) and under_water(level, rows, feet, UP[None], self._bodies.extent[rows, 2]))

    def same_prop(self, other: "Site", prop: int) -> int:
        """The number that a prop of another site has in this one, or NO_PROP."""
        if other is self or prop < 0:
            return prop
        same = (self.reading.matrices == other.reading.matrices[prop]).all((1, 2))
        return next(
            (
                row
                for row in np.flatnonzero(same).tolist()
                if self.reading.scope.leaders[row] == other.reading.scope.leaders[prop]
            ),
            NO_PROP,
        )

    def seat(
        self, wanted: Copies, points: Array, prop: int, earlier: Copies, spacing: float, shunning: Shunning
    ) -> Seated:
        """Seat copies (k,) on those surfaces, at points (k, 3) that pick their floors, among `earlier` copies.

        A point that is infinitely high picks the top. `shunning` is said of the palette's models.
        """
        bodies = replace(wanted.bodies(self._bodies), ids=wanted.model)  # Each sees what its model does.
        heights, holder = floors_under(self.surfaces(prop), self._is_floor, bodies, points)
        pivots, by_height = self.reading.unaimed.props.pivot_points(bodies), np.isfinite(points[:, 2])
        level_points = np.column_stack([points[:, :2], np.where(by_height, points[:, 2], np.nan_to_num(heights))])
        present, painted = self._near(level_points, earlier, spacing)
        rows = len(present.model) + np.arange(len(points))

        hanging = _moved(wanted, level_points - np.where(by_height[:, None], bodies.centres, pivots))
        settings = self._settings(present.joined(hanging), rows)
        falls = np.array([settings[row].options.toward == "DOWN" for row in rows.tolist()])
        standing = _moved(wanted, np.column_stack([points[:, :2], np.nan_to_num(heights)]) - pivots)
        starts = present.joined(Copies(wanted.model, np.where(falls[:, None, None], standing.change, hanging.change)))

        level = self._level(starts, rows, settings)
        # One whose point picked the ground does not land on a prop that happens to be lower down the slope.
        any_ground = level.traits.any_ground.copy()
        any_ground[rows] &= ~falls | (holder >= 0)
        level = replace(level, traits=level.traits._replace(any_ground=any_ground))
        level = level.turned_to(aimed(level.for_mounting(), level.props))
        with_floor = flagged(rows[~falls | np.isfinite(heights)], len(level))
        painted = np.append(painted, np.ones(len(rows), bool))
        placements = seat_copies(level, with_floor, painted, spacing, shunning.of_last(wanted.model, len(level)))

        props = level.props
        moves = props.in_world(props.shown).moves_to(props.in_world(placements.of(props.shown)))
        return Seated(level, placements, settings, Copies(starts.model, moves @ starts.change), rows)

    def _near(self, points: Array, earlier: Copies, spacing: float) -> tuple[Copies, Array]:
        """The props and earlier copies that copies at some points (k, 3) may meet, and which of those were painted."""
        there = np.flatnonzero(self._is_there)
        present = Copies.in_place(there).joined(earlier)
        painted = np.append(self._painted[there], np.ones(len(earlier.model), bool))
        if not len(painted):
            return present, painted
        reach = self._reach + spacing + np.array([0, 0, np.inf])
        near = np.unique(meeting_boxes(present.bodies(self._bodies).boxes, (points - reach, points + reach), 1)[0])
        return present.at(near), painted[near]

    def _settings(self, copies: Copies, rows: Array) -> list[Settings]:
        """For each of the copies. Auto sends those of the rows (k,) to a wall or a ceiling that belong on one."""
        reading, models = self.reading, copies.model.tolist()
        settings, asked = [reading.settings[each] for each in models], [reading.scope.settings[each] for each in models]
        kinds = reading.level.traits.kind[copies.model]
        rows = rows[np.isin(kinds[rows], ("WALL", "CEILING"))]
        by_kind = [(asked[row].options.contact, asked[row].options.toward) == (AUTO, "DOWN") for row in rows]
        rows = rows[np.array(by_kind, bool)]
        if not len(rows):
            return settings
        ground = reading.level.ground.for_rows(copies.model)
        mounts = {row: mount_of(kinds[row]) for row in rows.tolist()}
        return mounted(settings, asked, kinds.tolist(), mounts, copies.bodies(self._bodies), ground)

    def _level(self, copies: Copies, rows: Array, settings: list[Settings]) -> Level:
        """With the rows (k,) chosen. All else counts as standing, as the neighbours of a drop do."""
        chosen = flagged(rows, len(settings))
        level = level_of(self.reading.level, self.reading.unaimed.props, copies, chosen)
        numbers: dict[Settings, int] = {}
        listed = (own if is_chosen else _standing(own) for own, is_chosen in zip(settings, chosen.tolist()))
        rule = np.array([numbers.setdefault(own, len(numbers)) for own in listed])
        return level.turned_to(replace(level.props, options=[own.options for own in numbers], rule=rule))


@lru_cache(maxsize=64)
def _standing(settings: Settings) -> Settings:
    return replace(settings, options=replace(settings.options, toward="DOWN"))


def _moved(copies: Copies, steps: Array) -> Copies:
    change = copies.change.copy()
    change[:, :3, 3] += steps
    return Copies(copies.model, change)
