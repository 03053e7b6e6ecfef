"""The places that the brush keeps clear, tinted in the viewport."""

from typing import Any

import numpy as np

from ...actions.paint import Stroke
from ...blender.units import metres
from ...core.spatial.world import Parts
from .. import drawing

OPACITY = 0.3
LIFT_METRES = 0.05  # A tint that lay exactly in its road would flicker with it.
MOST_TRIANGLES = 200_000  # Of each sort of place. Any further roads or waters are kept clear with no tint.


def tints_for(stroke: Stroke) -> list[Any]:
    """Batches to draw. Roads and water are tinted only for models that stay off them."""
    places = stroke.places
    sorts = [(Parts.of(places.solids), drawing.YELLOW)]
    if stroke.shuns_roads:
        sorts.append((places.roads, drawing.YELLOW))
    if stroke.shuns_water:
        sorts.append((places.water, drawing.BLUE))
    batches = []
    for parts, colour in sorts:
        counts = np.array([len(parts.meshes[mesh]) for mesh in parts.mesh.tolist()], int)
        smallest_first = np.argsort(counts)
        shown = smallest_first[np.cumsum(counts[smallest_first]) <= MOST_TRIANGLES]
        if len(shown):
            corners = parts[shown].flattened()[0].corners().T + np.array([0, 0, metres(LIFT_METRES)])
            batches.append(drawing.shaded(corners, (*colour[:3], OPACITY)))
    return batches
