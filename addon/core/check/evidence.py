"""What the check measures once, for all of its rules."""

from functools import cached_property

import numpy as np

from ..arrays import Array, among, pair_keys
from ..level.chance import first_twins
from ..level.contacts import Rests
from ..level.graph import Graph
from ..level.level import Level, lower_than
from ..level.survey import Survey
from ..spatial.world import World


class Evidence:
    """Masks are (n,). The survey's gaps have to be measured before anything else is asked."""

    def __init__(self, level: Level) -> None:
        self.level, self.shown = level, level.props.shown
        # A lamp or a camera belongs in the air, unless it has been told to stand on the ground.
        self.asked = level.traits.chosen & ((self.shown.size > 0) | level.traits.known)
        # A twin adds nothing to what the others stand on or run into, and each would be tried against all the rest.
        self.first_twin = first_twins(level.props.in_world(self.shown))
        seen = ~self.asked | (self.first_twin == np.arange(len(level)))
        self.seen = self.shown[np.flatnonzero(seen)]
        self.graph = Graph(level, seen, seen)
        self.pieces = self.graph.pieces[self.first_twin]
        rows = np.flatnonzero(self.asked | level.bears)  # A neighbour may float too, and then holds nothing.
        self.survey = Survey(level, rows, self.with_platforms(level.for_mounting()))

    def is_ground_to(self, prop: Array, other: Array) -> Array:
        """For pairs of props. A far larger piece has floors and walls for a free-standing prop, as the ground has.

        Two that are as drops left them are peers, since those have settled what may be in what.
        """
        level, untouched = self.level, self.level.history.untouched
        is_platform = ~self.pieces[prop] & self.pieces[other] & level.is_platform(prop, other)
        return is_platform & ~(untouched[prop] & untouched[other])

    def with_platforms(self, world: World) -> World:
        platforms = self.shown[np.flatnonzero(self.graph.pieces & self.level.bears)]
        return self.level.with_ground(world, platforms, self.is_ground_to)

    @cached_property
    def landscape(self) -> Array:
        """The free-standing props that are commonly set into the ground, into walls and into each other."""
        level = self.level
        return ~self.pieces & (level.plants | level.soft | level.panels | level.is_kind("ROCK", "RUBBLE"))

    @cached_property
    def furnishings(self) -> Array:
        """The other free-standing props, such as furniture. Nothing should be in them, and they in nothing."""
        return ~self.pieces & ~self.landscape & (self.shown.size > 0)

    @cached_property
    def among_lower(self) -> World:
        """The world in which each prop sees those with lower bases, and those that it stands on."""
        count, lower = len(self.level), lower_than(self.shown)
        supports = self.rests_aloft.supports
        underfoot = supports.underfoot & (supports.lower >= 0)
        stands_on = np.sort(pair_keys(supports.upper[underfoot], supports.lower[underfoot], count))

        def sees(prop: Array, other: Array) -> Array:
            is_under = lower(prop, other) | among(pair_keys(prop, other, count), stands_on)
            return is_under & self.graph.can_hold(prop, other)

        return self.level.with_props(self.level.for_mounting(), self.seen, sees)

    @cached_property
    def rests_aloft(self) -> Rests:
        """What the props rest on that are over their floors."""
        return self.graph.rests(np.flatnonzero(self.survey.aloft))
