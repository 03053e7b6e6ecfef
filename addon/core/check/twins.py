"""Props that are in one place with one shape. However many there are, they are one fault."""

from dataclasses import replace

import numpy as np

from ..arrays import Array, components, members
from ..collide.relation import Relation
from .faults import Fault


def folded(faults: list[Fault], first_twin: Array) -> list[Fault]:
    """The faults, with one for each set of duplicates in the place of those for its pairs.

    The pairs add the twins that differ by rounding, or in the order of their vertices.
    """
    count = len(first_twin)
    pairs = [fault for fault in faults if fault.relation is Relation.DUPLICATE]
    links = np.array([fault.props for fault in pairs], int).reshape(-1, 2)
    original = components(count, np.append(links[:, 0], np.arange(count)), np.append(links[:, 1], first_twin))
    pair_of = {int(original[fault.subject]): fault for fault in pairs}

    found = [fault for fault in faults if fault.relation is not Relation.DUPLICATE]
    twins = np.flatnonzero(np.isin(original, list(pair_of)))
    for first, rows in members(original[twins]):
        _, second, *others = twins[rows].tolist()
        found.append(replace(pair_of[first], subject=second, other=first, copies=tuple(others)))
    return found
