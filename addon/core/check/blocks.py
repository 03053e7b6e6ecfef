"""Props in the places that are kept clear: an error in a zone, and a warning in a doorway."""

import numpy as np

from ..collide.penetration import box_overlap
from ..level.keep_clear import in_places
from .evidence import Evidence
from .faults import Fault, Problem

GRAZING_TOLERANCES = 10  # Furniture beside a door may reach this far in front of its frame.


def blocks(evidence: Evidence) -> list[Fault]:
    """A prop is named once for the zones that it is in, and once for the doorways, each time with the deepest."""
    level, places = evidence.level, evidence.level.places
    if not places.meshes:
        return []
    rows = np.flatnonzero(evidence.asked)
    row, place = in_places(level, evidence.shown[rows].shrunk(2 * level.slack[rows]))
    bodies = evidence.shown[rows[row]]
    depths = box_overlap(level.props.in_world(bodies), places.solids[place])

    found: dict[tuple[int, bool], Fault] = {}
    for pair in np.argsort(depths, kind="stable").tolist():
        prop, is_zone = int(bodies.ids[pair]), bool(places.is_zone[place[pair]])
        if is_zone or depths[pair] > GRAZING_TOLERANCES * level.tolerance:
            doubt = "" if is_zone else "the door may not be used"
            fault = Fault(prop, Problem.BLOCKS, depths[pair], bodies.centres[pair], doubt=doubt, place=int(place[pair]))
            found[prop, is_zone] = fault
    return list(found.values())
