"""Painting linked copies of models. A stroke reads the scene once, and changes it only at its end."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..blender.report import Report
from ..blender.scene.terrain import Source
from ..blender.tools.paint.painted import Painted
from ..blender.tools.paint.site import ANY_PROP, NO_PROP, Seated, Site, Spot
from ..blender.tools.palette import Models, Palette
from ..core.arrays import UP, Array
from ..core.place.options import Options, options_from
from ..core.place.props import Outcome
from ..core.query.ray import ray
from ..core.rotation import axis_angle
from ..core.tolerances import MAX_COORDINATE, MAX_PROPS, GroundSnapError, refuse_above, require_number
from ..core.tools.dabs import off_the_surface, scattered_on, wanted_in_disc
from ..core.tools.painting import Copies

SCALES = 1e-3, 1e3
SITE_RATIO = 4  # The props are read for this many times the brush's reach, so that a stroke seldom leaves them.
MOST_SITES = 8  # That are read to follow one ray through the props in its way.
LEFT_OUT = {Outcome.NO_GROUND: "no ground", Outcome.TOO_STEEP: "too steep a slope", Outcome.NO_ROOM: "no room"}


def paint(
    models: Models,
    points: Any,
    terrain: Source | str | None = None,
    spacing: float = 0,
    scale: Sequence[float] = (1, 1),
    seed: int = 0,
    **options: Any,
) -> Report:
    """At each point (n x 2, or n x 3 to pick a floor), a linked copy of a random model, scaled and seated.

    A copy with no ground, or with no room within a gap of `spacing`, is left out. Earlier points win.
    """
    return painted_at(points, models, terrain, Brush(0, spacing, scale), options_from(options | {"seed": seed}))


def painted_at(points: Any, models: Models, terrain: Source | str | None, brush: "Brush", options: Options) -> Report:
    places = _checked(points)
    stroke = Stroke(models, terrain, brush, options)
    stroke.put(places)
    return stroke.confirm()


@dataclass(frozen=True)
class Brush:
    radius: float
    spacing: float  # The least gap from a copy to any prop beside it.
    scale: Sequence[float]  # The least and the most, as factors of the model's own.

    def __post_init__(self) -> None:
        require_number("radius", self.radius, 0, MAX_COORDINATE)
        require_number("spacing", self.spacing, 0, MAX_COORDINATE)
        if np.array(self.scale, object).shape != (2,):
            raise GroundSnapError(f"scale must be two numbers, the least and the most, but is {self.scale!r}")
        require_number("The least scale", self.scale[0], *SCALES)
        require_number("The most scale", self.scale[1], self.scale[0], SCALES[1])


class Stroke:
    """One stroke, from `Stroke(...)` to `confirm`. Rays are a start (3,) and a direction (3,)."""

    def __init__(self, models: Models, terrain: Source | str | None, brush: Brush, options: Options) -> None:
        self.brush, self._seed = brush, options.seed % 2**32
        self._palette = palette = Palette(models, terrain, replace(options, spacing=0.0, seed=0))
        self.models = palette.reading.unaimed.props.shown
        self._size = float(self.models.size[palette.usable].max() * brush.scale[1])
        smallest = float(self.models.extent[palette.usable, 0].min() * brush.scale[0])
        self.stride = max(brush.radius, smallest, self._size / 100) / 2  # How far a drag goes from one dab to the next.
        self._site: Site | None = None
        self._canvas: tuple[Site, int] | None = None  # The prop that a drag began on, as that site numbers it.
        self.painted = Painted(palette)
        self._left_out: Counter[int] = Counter()
        self._dabs = 0

    def put(self, points: Array) -> None:
        """Paint at points (k, 3). One that is infinitely high is on the top of the ground, and never on a prop."""
        if len(points):
            on_top = np.isinf(points[:, 2]).any()
            places = np.nan_to_num(points, posinf=0)
            self._site = Site(self._palette, places, self._size, self.brush.spacing)
            self._add(self._seat(self._picked(len(points)), points, NO_PROP if on_top else ANY_PROP))

    def preview(self, start: Array, direction: Array) -> tuple[Spot, Seated] | None:
        """Where a ray meets a surface, and the copy that a click would put there."""
        wanted = self._picked(1)
        if (spot := self._spot(start, direction, int(wanted.model[0]), ANY_PROP)) is None:
            return None
        point = off_the_surface(spot.point[None], spot.normal, wanted.bodies(self.models))
        return spot, self._seat(wanted, point, spot.prop)

    def click(self, start: Array, direction: Array) -> None:
        if found := self.preview(start, direction):
            self._add(found[1])

    def dab(self, start: Array, direction: Array) -> Spot | None:
        """Paint within the radius of where a ray meets the surface.

        A drag passes under the props in its way. It paints on a prop only if it began on it, and that is large.
        """
        spot = self.canvas_at(start, direction)
        if spot is None or self._site is None:
            return None
        brush, usable = self.brush, self.models[self._palette.usable]
        wanted = self._picked(wanted_in_disc(brush.radius, usable, float(np.mean(brush.scale)), brush.spacing))
        bodies = replace(wanted.bodies(self.models), ids=wanted.model)
        surfaces, random = self._site.surfaces(spot.prop), self._random("points")
        rows, points = scattered_on(surfaces, spot.point, spot.normal, spot.prop, brush.radius, bodies, random)
        if len(rows):
            self._add(self._seat(wanted.at(rows), points, spot.prop))
        self._left_out.clear()  # A drag asks for more than can fit.
        self._dabs += 1
        return spot

    def canvas_at(self, start: Array, direction: Array) -> Spot | None:
        """Where a ray meets the surface that this drag paints."""
        model = int(self._palette.usable[0])
        if self._canvas is None:
            if (spot := self._spot(start, direction, model, ANY_PROP)) is None or self._site is None:
                return None
            self._canvas = self._site, spot.prop if self._site.is_platform(spot.prop, self._size) else NO_PROP
        return self._spot(start, direction, model, None)

    def _spot(self, start: Array, direction: Array, model: int, prop: int | None) -> Spot | None:
        """The props are read around what a ray meets, which depends on them in turn. None is the drag's own prop."""
        reach = self.brush.radius + self.brush.spacing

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
        model = palette.usable[(which * len(palette.usable)).astype(int)]
        limit = palette.reading.unaimed.props.each(lambda own: float(own.random_yaw))[model]
        factor = np.interp(scale, (0, 1), self.brush.scale)
        change = np.tile(np.eye(4), (count, 1, 1))
        change[:, :3, :3] = axis_angle(UP, (2 * yaw - 1) * limit) * factor[:, None, None]
        return Copies(model, change)

    def _seat(self, wanted: Copies, points: Array, prop: int) -> Seated:
        assert self._site is not None
        return self._site.seat(wanted, points, prop, self.painted.copies, self.brush.spacing)

    def _add(self, seated: Seated) -> None:
        self._left_out.update(seated.placements.outcome[np.setdiff1d(seated.rows, seated.kept)].tolist())
        if len(seated.kept):
            self.painted.add(seated)

    def confirm(self) -> Report:
        """Make the copies. Until then the scene is as it was, so a stroke is cancelled by dropping it."""
        report = self.painted.write()
        if self._left_out:
            counts = [f"{self._left_out[key]:,} with {text}" for key, text in LEFT_OUT.items() if self._left_out[key]]
            report.notes.append(f"Left out: {', '.join(counts)}")
        return report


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
