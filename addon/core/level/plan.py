"""What one action may do with each prop of a level."""

from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np

from ..arrays import Array
from ..spatial.bodies import Bodies
from .level import Level

NO_CARRIER = -1


class Role(IntEnum):
    """What an action may do with a prop."""

    FREE = 0  # It is placed anew.
    RIDES = 1  # It goes to its start, and from there rigidly with its carrier, if it has one.
    FIXED = 2  # It stays, and is still a prop to the others.
    YIELDS = 3  # It counts as fixed, unless Push Clear needs its room. It then gives way by less than its own size.


@dataclass(frozen=True)
class Plan:
    """All that makes one action differ from another."""

    roles: Array  # (n,)
    carriers: Array  # (n,) the prop whose move each takes before anything else, or NO_CARRIER
    start: Bodies

    @classmethod
    def freeing(cls, level: Level, free: Array) -> "Plan":
        """Some props (n,) are free, and the others stay."""
        roles = np.where(free, Role.FREE, Role.FIXED)
        return cls(roles, np.full(len(level), NO_CARRIER), level.history.resumed(level.props.start))

    @property
    def free(self) -> Array:
        return self.roles == Role.FREE.value

    @property
    def rides(self) -> Array:
        return self.roles == Role.RIDES.value

    @property
    def fixed(self) -> Array:
        return self.roles >= Role.FIXED.value

    @property
    def yields(self) -> Array:
        return self.roles == Role.YIELDS.value

    @property
    def carrier_of(self) -> dict[int, int]:
        loads = np.flatnonzero(self.carriers >= 0)
        return dict(zip(loads.tolist(), self.carriers[loads].tolist()))

    def giving(self, role: Role, rows: Array) -> "Plan":
        """With another role for some props, given as a mask or as rows."""
        roles = self.roles.copy()
        roles[rows] = role
        return replace(self, roles=roles, carriers=np.where(roles >= Role.FIXED.value, NO_CARRIER, self.carriers))

    def carried(self, carrier_of: dict[int, int]) -> "Plan":
        carriers = self.carriers.copy()
        carriers[list(carrier_of)] = list(carrier_of.values())
        return replace(self, carriers=carriers)

    def riding(self, bodies: Bodies) -> "Plan":
        """With the props that these bodies stand for as riders, which start in these poses."""
        return self.giving(Role.RIDES, bodies.ids).starting(bodies)

    def starting(self, bodies: Bodies) -> "Plan":
        """With other starts for the props that these bodies stand for."""
        return replace(self, start=self.start.replaced(bodies.ids, bodies))
