"""Where the copies of a model start from, to make a row along a curve."""

from typing import NamedTuple

import numpy as np

from ....core.arrays import UP, Array, length, unit
from ....core.rotation import axis_angle, tilted_to
from ....core.tolerances import GroundSnapError, refuse_above
from ....core.tools.row import (
    beside,
    distances_along,
    eased,
    fitted_joints,
    is_closed,
    joints,
    points_along,
    sides_of,
    spaced,
    subdivided,
)
from ...storage import Row
from ...units import distance_text
from .models import Model

MAX_COPIES = 20_000  # Objects, children included. Blender makes and removes more in more than linear time.
SAMPLES_TO_A_COPY = 8  # Of the ground's height under a row that pitches with it.
SHORT_SHARE = 0.05  # A row that ends this share of a copy before its curve does is worth a word.
SUNK_SHARE = 0.25  # One end of a panel may sink by this share of its height, to keep its posts in line with the next.


class Poses(NamedTuple):
    matrices: Array  # (n, 4, 4) in the world, one for each place
    joints: tuple[Array, ...]  # As a row stores them.
    notes: list[str]


class Course:
    """The way of one row. Its `lines` are brought onto the ground by the caller, which does that for many at once."""

    def __init__(self, row: Row, model: Model, name: str, splines: list[Array]) -> None:
        """`name` is the model's, and `splines` are the lines (n, 3) of the row's curve."""
        self._row, self._model, self._name = row, model, name
        to_shape = np.linalg.solve(model.matrix, model.linear)
        self._from_shape = np.linalg.inv(to_shape)
        scaled = unit(row.linear, 0) * length(model.matrix, 0)
        self._linear = tilted_to((scaled @ to_shape)[None], UP[None])[0]
        self._pivot = model.base_centre.copy()
        low, high = model.bounds
        _, _, self._height = ((high - low) * length(self._linear, 0)).tolist()
        heading = np.arctan2(self._linear[1, 1], self._linear[0, 1]) if row.spacing is None else 0.0
        self._linear = axis_angle(UP, np.array([row.turn - heading]))[0] @ self._linear
        self._span = float(np.abs(self._linear[0]) @ (high - low))  # Along the curve.
        if row.spacing is None:
            if not self._span > model.margin:
                raise GroundSnapError(f"'{name}' has no length, so copies cannot go end to end. Give a spacing")
            to_middle = self._linear[0] @ ((low + high) / 2 - self._pivot)
            self._pivot += np.linalg.solve(self._linear, (to_middle, 0, 0))

        whole = [beside(line, row.side) for line in splines]
        count = int(sum(distances_along(line)[-1] for line in whole) / (row.spacing or self._span))
        refuse_above(count * model.objects, MAX_COPIES, f"objects in a row of '{name}'", "Use a wider spacing")
        self._whole = whole
        self.lines: list[Array] = []  # Each side of an end-to-end row, in short steps.
        self._is_fitted: list[bool] = []
        for line in whole if row.spacing is None else ():
            for side in sides_of(line, self._span) if is_closed(line) else [line]:
                self.lines.append(subdivided(side, self._span / SAMPLES_TO_A_COPY))
                self._is_fitted.append(is_closed(line))

    def poses(self, draped: list[Array], easing: bool) -> Poses:
        """`draped` are the `lines` on the ground. The row's joints stay where they are in plan, if it has any."""
        if self._row.spacing is None:
            points, ahead, found, notes = self._end_to_end(draped, easing)
        else:
            stands = [spaced(line, self._row.spacing) for line in self._whole]
            points, ahead = (np.concatenate(field) for field in zip(*stands))
            found, notes = (), []
        if not len(points):
            raise GroundSnapError(f"The curve '{self._row.curve.name}' is too short for one '{self._name}'")
        left = unit(np.cross(UP, ahead))
        turned = np.stack([ahead, left, np.cross(ahead, left)], axis=2) @ self._linear
        matrices = np.tile(np.eye(4), (len(points), 1, 1))
        matrices[:, :3, :3] = turned @ self._from_shape
        matrices[:, :3, 3] = points - turned @ self._pivot
        return Poses(matrices, found, notes)

    def _end_to_end(self, draped: list[Array], easing: bool) -> tuple[Array, Array, tuple[Array, ...], list[str]]:
        """The middles (n, 3) of the panels' feet, their directions (n, 3), the joints to store, and notes."""
        options = self._model.settings.options
        level = options.align in ("UPRIGHT", "KEEP")
        # A panel that may not sink has to pitch just as the ground does.
        easing = easing and options.contact == "EMBED" and not level
        middles, directions, found, notes = [], [], [], []
        for side, ground in enumerate(draped):
            course = eased(ground, self._span, SUNK_SHARE * self._height) if easing else ground
            if len(self._row.joints) == len(draped):
                along = self._row.joints[side]
            else:
                along = (fitted_joints if self._is_fitted[side] else joints)(course, self._span, level)
                short = float(length((ground[-1] - points_along(ground, along[-1:])[0])[:2]))
                if short > SHORT_SHARE * self._span:
                    notes.append(f"The row ends {distance_text(short)} before '{self._row.curve.name}' does")
            feet = points_along(ground, along)
            middles.append((feet[1:] + feet[:-1]) / 2)
            directions.append(unit(np.diff(points_along(course, along), axis=0) * (1, 1, not level)))
            found.append(along)
        return np.concatenate(middles), np.concatenate(directions), () if level else tuple(found), notes
