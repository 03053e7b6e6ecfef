"""What a stroke makes of its models: how often each is picked, how large they are, and what places they shun."""

from collections.abc import Mapping

import numpy as np

from ....core.arrays import Array
from ....core.tolerances import GroundSnapError
from ....core.tools.painting import Shunning
from ...scene.family import ancestors
from ..palette import Palette

OFF_ROADS = "TREE", "ROCK", "BUILDING"
SLENDER_RATIO = 4  # A pole counts as wide as this much less than its height.


def names_of(palette: Palette, model: int) -> list[str]:
    """Those that a weight may be given to: its objects', and then those of the folders that it is in."""
    roots = palette.roots[model]
    return [obj.name for obj in (*roots, *ancestors(roots[0]))]


def shares_of(palette: Palette, weights: Mapping[str, float]) -> Array:
    """How likely (k,) each of the usable models is to be picked. One with no weight has 1."""
    own = [[weights[name] for name in names_of(palette, model) if name in weights] for model in palette.usable]
    found = np.array([each[0] if each else 1 for each in own], float)
    if not found.any():
        raise GroundSnapError("Every model has a weight of zero, so there is nothing to paint")
    return found / found.sum()


def typical_width(palette: Palette, shares: Array) -> float:
    extent = palette.reading.unaimed.props.shown.extent[palette.usable]
    return float(shares @ np.maximum(extent[:, :2].max(1), extent[:, 2] / SLENDER_RATIO))


def shunning_of(palette: Palette) -> Shunning:
    """By model. A boat floats only with Auto, and does not belong on the bed of a lake."""
    return Shunning(roads=np.isin(palette.kinds, OFF_ROADS), water=~palette.reading.level.is_kind("BOAT"))
