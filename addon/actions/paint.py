"""Painting linked copies of models. A stroke reads the scene once, and changes it only at its end."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from bpy.types import Object

from ..blender.report import Report
from ..blender.scene.family import as_objects
from ..blender.scene.terrain import Source
from ..blender.tools.paint.mix import names_of, shares_of, shunning_of, typical_width
from ..blender.tools.paint.painted import Painted
from ..blender.tools.paint.site import ANY_PROP, NO_PROP, Seated, Site, Spot
from ..blender.tools.palette import Models, Palette
from ..core.arrays import UP, Array
from ..core.place.options import Options, options_from
from ..core.place.props import Outcome
from ..core.query.ray import ray
from ..core.rotation import axis_angle
from ..core.tolerances import MAX_COORDINATE, MAX_PROPS, GroundSnapError, near_matches, refuse_above, require_number
from ..core.tools.dabs import off_the_surface, scattered_on, wanted_in_disc
from ..core.tools.painting import Copies, Shunning, outcomes_by_place

SCALES = 1e-3, 1e3
SITE_RATIO = 4  # The props are read for this many times the brush's reach, so that a stroke seldom leaves them.
MOST_SITES = 8  # That are read to follow one ray through the props in its way.
RADIUS_WIDTHS, SPACING_WIDTHS = 2.0, 0.3  # Of the models, for a brush that is fitted to them.
MAX_WEIGHT = 1e6
LEFT_OUT = {
    Outcome.NO_GROUND: "with no ground",
    Outcome.TOO_STEEP: "with too steep a slope",
    Outcome.NO_ROOM: "with no room",
    Outcome.IN_ZONE: "in a zone",
    Outcome.IN_DOORWAY: "in a doorway",
    Outcome.ON_ROAD: "on a road",
    Outcome.UNDER_WATER: "under water",
}


def paint(
    models: Models,
    points: Any,
    terrain: Source | str | None = None,
    spacing: float = 0,
    scale: Sequence[float] = (1, 1),
    seed: int = 0,
    weights: Mapping[Object | str, float] | None = None,
    **options: Any,
) -> Report:
    """At each point (n x 2, or n x 3 to pick a floor), a linked copy of a random model, scaled and seated.

    A copy with no ground, with no room within a gap of `spacing`, or in a place to keep clear is left out. Earlier
    points win. `weights` says how often models are picked, by object or name; any other has 1.
    """
    brush = Brush(0, spacing, scale, _weights_by_name(weights))
    return painted_at(points, models, terrain, brush, options_from(options | {"seed": seed}))


def painted_at(points: Any, models: Models, terrain: Source | str | None, brush: "Brush", options: Options) -> Report:
    places = _checked(points)
    stroke = Stroke(models, terrain, brush, options)
    if strangers := sorted(brush.weights.keys() - stroke.model_names):
        names = near_matches(strangers[0], stroke.model_names)
        raise GroundSnapError(f"'{strangers[0]}' has a weight, but is no model{names}")
    stroke.put(places)
    return stroke.confirm()


@dataclass(frozen=True)
class Brush:
    """A radius or a spacing of None is fitted to the models."""

    radius: float | None
    spacing: float | None  # The least gap from a copy to any prop beside it.
    scale: Sequence[float]  # The least and the most, as factors of the model's own.
    weights: Mapping[str, float] = field(default_factory=dict)  # By the names of models.

    def __post_init__(self) -> None:
        for name, distance in [("radius", self.radius), ("spacing", self.spacing)]:
            require_number(name, 0 if distance is None else distance, 0, MAX_COORDINATE)
        if np.array(self.scale, object).shape != (2,):
            raise GroundSnapError(f"scale must be two numbers, the least and the most, but is {self.scale!r}")
        require_number("The least scale", self.scale[0], *SCALES)
        require_number("The most scale", self.scale[1], self.scale[0], SCALES[1])
        for name, weight in self.weights.items():
            require_number(f"The weight of '{name}'", weight, 0, MAX_WEIGHT)


class Stroke:
    """One stroke, from `Stroke(...)` to `confirm`. Rays are a start (3,) and a direction (3,)."""

    def __init__(self, models: Models, terrain: Source | str | None, brush: Brush, options: Options) -> None:
        self._scale, self._seed = brush.scale, options.seed % 2**32
        self._palette = palette = Palette(models, terrain, replace(options, spacing=0.0, seed=0))
        self.models, self.places = palette.reading.unaimed.props.shown, palette.reading.level.places
        self._shares = shares_of(palette, brush.weights)
        self._used = palette.usable[self._shares > 0]
        self._size = float(self.models.size[self._used].max() * brush.scale[1])

        self.width = typical_width(palette, self._shares) * float(np.mean(brush.scale))
        self.radius = RADIUS_WIDTHS * self.width if brush.radius is None else brush.radius
        self.spacing = SPACING_WIDTHS * self.width if brush.spacing is None else brush.spacing
        self._shunning = shunning_of(palette)

        self._site: Site | None = None
        self._canvas: tuple[Site, int] | None = None  # The prop that a drag began on, as that site numbers it.
        self._began_under_water = False
        self.painted = Painted(palette)
        self.hindrance = Outcome.PLACED  # What left out the most copies of the last dab, if it painted none.
        self._left_out: Counter[int] = Counter()
        self._dabs = 0
        self._has_missed = False  # A click or a dab has met no surface.

    @property
    def stride(self) -> float:
        """How far a drag goes from one dab to the next."""
        smallest = float(self.models.extent[self._used, 0].min() * self._scale[0])
        return max(self.radius, smallest, self._size / 100) / 2

    @property
    def model_names(self) -> set[str]:
        palette = self._palette
        usable = {name for model in palette.usable for name in names_of(palette, model)}
        return usable | {obj.name for obj, _ in palette.skipped}

    @property
    def shuns_roads(self) -> bool:
        return bool(self._shunning.roads[self._used].any())

    @property
    def shuns_water(self) -> bool:
        return bool(self._shunning.water[self._used].any())

    def put(self, points: Array) -> None:
        """Paint at points (k, 3). One that is infinitely high is on the top of the ground, and never on a prop."""
        if not len(points):
            return
        prop = NO_PROP if np.isinf(points[:, 2]).any() else ANY_PROP
        self._site = Site(self._palette, np.nan_to_num(points, posinf=0), self._size, self.spacing)
        self._began_under_water = self._site.is_under_water(points[0], prop, int(self._used[0]))
        self._add(self._seat(self._picked(len(points)), points, prop, is_click=len(points) == 1))

    def preview(self, start: Array, direction: Array) -> tuple[Spot, Seated] | None:
        """Where a ray meets a surface, and the copy that a click would put there."""
        wanted = self._picked(1)
        if (spot := self._spot(start, direction, int(wanted.model[0]), ANY_PROP)) is None:
            return None
        point = off_the_surface(spot.point[None], spot.normal, wanted.bodies(self.models))
        return spot, self._seat(wanted, point, spot.prop, is_click=True)

    def place_that_a_drag_shuns(self, seated: Seated) -> Outcome:
        """For a previewed copy that a click would place: ON_ROAD, UNDER_WATER or else PLACED."""
        shunning = self._shunning.of_last(seated.copies.model[seated.rows], len(seated.level))
        return Outcome(outcomes_by_place(seated.level, seated.placements, seated.rows, shunning)[0])

    def click(self, start: Array, direction: Array) -> None:
        if found := self.preview(start, direction):
            self._add(found[1])
        self._has_missed = found is None

    def dab(self, start: Array, direction: Array) -> Spot | None:
        """Paint within the radius of where a ray meets the surface.

        A drag passes under the props in its way. It paints on a prop only if it began on it, and that is large.
        """
        spot = self.canvas_at(start, direction)
        if spot is None or self._site is None:
            self._has_missed = True
            return None
        count = wanted_in_disc(self.radius, self.models[self._used], float(np.mean(self._scale)), self.spacing)
        wanted = self._picked(count)
        bodies = replace(wanted.bodies(self.models), ids=wanted.model)
        surfaces, random = self._site.surfaces(spot.prop), self._random("points")
        rows, points = scattered_on(surfaces, spot.point, spot.normal, spot.prop, self.radius, bodies, random)
        if len(rows):
            self._add(self._seat(wanted.at(rows), points, spot.prop, is_click=False))
        self._dabs += 1
        return spot

    def canvas_at(self, start: Array, direction: Array) -> Spot | None:
        """Where a ray meets the surface that this drag paints."""
        model = int(self._used[0])
        if self._canvas is None:
            if (spot := self._spot(start, direction, model, ANY_PROP)) is None or self._site is None:
                return None
            self._canvas = self._site, spot.prop if self._site.is_platform(spot.prop, self._size) else NO_PROP
            self._began_under_water = self._site.is_under_water(spot.point, ANY_PROP, model)
        return self._spot(start, direction, model, None)

    def _spot(self, start: Array, direction: Array, model: int, prop: int | None) -> Spot | None:
        """The props are read around what a ray meets, which depends on them in turn. None is the drag's own prop."""
        reach = self.radius + self.spacing

        def cast(site: Site) -> Spot | None:
            own = site.same_prop(*self._canvas) if prop is None and self._canvas else prop
            return site.spot(start, direction, model, NO_PROP if own is None else own)

        def around(point: Array) -> Site:
            return Site(self._palette, point[None], self._size, SITE_RATIO * (reach + self._size))

        if self._site is None:
            way = direction / np.linalg.norm(direction)
            hit = ray(self._palette.reading.level.solids.turned(None), start[None], way[None], np.array([model]))
            if hit.part[0] < 0:
                return None
            self._site = around(start + way * hit.distance[0])
        for _ in range(MOST_SITES):
            if (spot := cast(self._site)) is None or self._site.covers(spot.point, reach):
                return spot
            self._site = around(spot.point)
        return None

    def _random(self, purpose: str) -> np.random.Generator:
        """It gives the same numbers until something is painted, so that a click places what was previewed."""
        return np.random.default_rng([self._seed, self._dabs, *purpose.encode()])

    def _picked(self, count: int) -> Copies:
        """Random models, scaled and turned at random. Asking for more does not change the first."""
        palette = self._palette
        which, scale, yaw = self._random("models").random((count, 3)).T
        model = palette.usable[np.searchsorted(np.cumsum(self._shares)[:-1], which, "right")]
        limit = palette.reading.unaimed.props.each(lambda own: float(own.random_yaw))[model]
        factor = np.interp(scale, (0, 1), self._scale)
        change = np.tile(np.eye(4), (count, 1, 1))
        change[:, :3, :3] = axis_angle(UP, (2 * yaw - 1) * limit) * factor[:, None, None]
        return Copies(model, change)

    def _seat(self, wanted: Copies, points: Array, prop: int, is_click: bool) -> Seated:
        """A click places its copy on a road or under water all the same."""
        assert self._site is not None
        roads, water = self._shunning
        shunning = Shunning(roads & (not is_click), water & (not is_click and not self._began_under_water))
        return self._site.seat(wanted, points, prop, self.painted.copies, self.spacing, shunning)

    def _add(self, seated: Seated) -> None:
        left_out = Counter(seated.placements.outcome[np.setdiff1d(seated.rows, seated.kept)].tolist())
        self._left_out += left_out
        self.hindrance = Outcome.PLACED if len(seated.kept) else Outcome(left_out.most_common(1)[0][0])
        if len(seated.kept):
            self.painted.add(seated)

    def confirm(self) -> Report:
        """Make the copies. Until then the scene is as it was, so a stroke is cancelled by dropping it."""
        report = self.painted.write()
        # A drag asks for more than can fit, so what it has left out is only news if that was all.
        told = {} if self._dabs and report.placed else LEFT_OUT
        if counts := [f"{self._left_out[key]:,} {text}" for key, text in told.items() if self._left_out[key]]:
            report.notes.append(f"Left out: {', '.join(counts)}")
        elif self._dabs and not report.placed:
            report.notes.append("Nothing was painted, since the brush is far wider than the surface. Make it smaller")
        elif self._has_missed and not report.placed:
            report.notes.append("Nothing was painted, since there is no surface under the cursor")
        return report


def _weights_by_name(weights: Any) -> dict[str, float]:
    if weights is None:
        return {}
    if not isinstance(weights, Mapping) or not all(isinstance(model, Object | str) for model in weights):
        raise GroundSnapError(f"weights must be a dictionary of numbers by model or by name, but is {weights!r}")
    return {model if isinstance(model, str) else as_objects(model)[0].name: own for model, own in weights.items()}


def _checked(points: Any) -> Array:
    """A user's points as (n, 3). Those that have no height are infinitely high."""
    try:
        found = np.array(points, float)
    except (TypeError, ValueError, OverflowError):
        found = np.zeros(1)
    if found.shape == (0,):
        return np.zeros((0, 3))
    if found.ndim != 2 or found.shape[1] not in (2, 3):
        raise GroundSnapError("points must be a list of points, all with two numbers or all with three")
    if not (np.abs(found) < MAX_COORDINATE).all():
        raise GroundSnapError("points has coordinates that are not finite numbers (NaN) or are out of range")
    refuse_above(len(found), MAX_PROPS, "points")
    return found if found.shape[1] == 3 else np.column_stack([found, np.full(len(found), np.inf)])
