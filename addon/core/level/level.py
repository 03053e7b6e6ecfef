"""A level as one action sees it: its ground, its props, and what each prop is taken for."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..arrays import NO_INDICES, TINY, Array, distinct
from ..place.options import Options
from ..place.props import Placements, Props
from ..place.push import NEIGHBOUR_RATIO
from ..spatial.bodies import Bodies
from ..spatial.world import Sight, World
from ..things.kinds import PRESETS, Nature
from ..tolerances import HEADROOM_METRES
from .contacts import Rests, find_supports
from .last_drop import Comparison
from .places import ClearPlaces

PLATFORM_SHARE = 0.2  # A prop lower than this share of its width is a road or a floor, which things may root in.
HOST_RATIO = 2  # What Auto mounts a prop on is this many times its size.
SMALL_METRES = 0.2  # For a smaller prop, the tolerance shrinks in proportion.
HAIRLINE_SHARE = 0.01  # Of a prop's size: nobody sees a narrower gap.
COPY_DIGITS = 2  # Copies have the same size or proportions to about a hundredth.
NEAR_TOLERANCES = 5  # A piece that was set by eye may be this far from what holds it...
NEAR_SHARE = 0.1  # ...or this share of its size, if that is less.
SLAB_SHARE = 1 / 3  # A plank, a beam or a wall is thinner than this share of its length.


class Traits(NamedTuple):
    """What the scene says of each prop, (n,) each."""

    kind: Array  # The name of its preset.
    name: Array  # A number that props share whose names differ only in their own numbers.
    nature: Array  # What its own name or the user says of how it is held, as `Nature`.
    auto: Array  # Auto chooses how it is placed.
    careful: Array  # It may bridge a gap, and is not pushed off a floor that a designer put it on.
    chosen: Array  # It is in the action. The others are its neighbours.
    is_object: Array  # It is an object, which somebody may have posed, and no instance of a scatter.
    known: Array  # The user has dropped it before, or has given it a rule.
    dropped_alone: Array  # That was by itself, and not as a piece of a structure.
    in_row: Array  # It was laid along a curve.
    any_ground: Array  # It has no terrain of its own, so that it may land on a neighbour.
    animated: Array  # Keys, drivers or constraints move it.
    draft: Array  # How far it reaches under the surface of water that it lies in, or NaN.


@dataclass(frozen=True)
class Level:
    ground: World  # What the props land on, turned to their frames. It has none of them in it.
    solids: World  # The same, with whatever else they must be clear of.
    props: Props
    traits: Traits
    history: Comparison  # Each prop beside the record of its last drop.
    tolerance: float  # Things that were set down by hand are this near to touching.
    water: Array  # (k,) the parts of the ground that are water, which only boats see
    chosen_ground: Array  # (parts,) of the solids: which are selected too
    places: ClearPlaces = field(default_factory=ClearPlaces)  # Those to keep clear.
    metre: float = 1.0  # In scene units.
    joints: Array = field(default_factory=lambda: NO_INDICES)  # Sorted `pair_keys` of the props that stay joined.

    def __len__(self) -> int:
        return len(self.props)

    def is_kind(self, *kinds: str) -> Array:
        return np.isin(self.traits.kind, kinds)

    @cached_property
    def plants(self) -> Array:
        """Which props (n,) have leaves. A material's name alone, such as "grass", does not make a plant."""
        shown = self.props.shown
        found = self.is_kind("TREE")
        return found & (self.free_standing | shown.shapes.stems[shown.shape]) if found.any() else found

    @cached_property
    def soft(self) -> Array:
        return self.traits.nature == Nature.SOFT

    @cached_property
    def afloat(self) -> Array:
        """The props (n,) that water holds up. A barrel floats in water, but nothing like it stands on water."""
        is_light = ~self.is_kind("TREE", "ROCK", "RUBBLE", "FENCE", "VEHICLE") & (self.traits.draft > self.slack)
        return np.isfinite(self.traits.draft) & (is_light | self.soft | self.is_kind("BOAT") | ~self.free_standing)

    @cached_property
    def rugs(self) -> Array:
        return self.is_kind("RUG")

    @cached_property
    def rocks(self) -> Array:
        return self.is_kind("ROCK")

    @cached_property
    def panels(self) -> Array:
        """The props (n,) that stand in lines, and cut each other at the bends."""
        return self.traits.in_row | self.is_kind("FENCE")

    @cached_property
    def free_standing(self) -> Array:
        """The props (n,) that stand by themselves, by their names or their past. Any other is a piece."""
        traits = self.traits
        by_its_past = (traits.dropped_alone & (traits.nature != Nature.PIECE)) | traits.in_row | ~traits.is_object
        by_its_past &= ~self.props.mounts  # A torch that was dropped onto a wall hangs there.
        return (traits.nature >= Nature.FREE_STANDING) | by_its_past | self.props.each(lambda options: options.each)

    def taking_apart(self, props: Array) -> "Level":
        """The level in which some props (n,) are free-standing, whatever they are."""
        return self.with_options(np.flatnonzero(props), lambda options: replace(options, each=True))

    @cached_property
    def slack(self) -> Array:
        """The tolerance (n,) for each prop."""
        shown = self.props.shown
        share = np.where(shown.size > 0, np.minimum(shown.size / (SMALL_METRES * self.metre), 1), 1)
        return self.tolerance * share + 2 * shown.margin

    @cached_property
    def by_eye(self) -> Array:
        """How far (n,) off each prop may be if it was set by eye."""
        return np.minimum(NEAR_TOLERANCES * self.tolerance, NEAR_SHARE * self.props.shown.size)

    @cached_property
    def hairline(self) -> Array:
        """The widest gap (n,) under each prop that is still a rest. A decal is set higher, so as not to flicker."""
        shown = self.props.shown
        is_sheet = shown.extent[:, 2] <= self.by_eye / 2
        return np.maximum(np.maximum(self.slack, HAIRLINE_SHARE * shown.size), self.by_eye * is_sheet)

    @cached_property
    def reach(self) -> Array:
        """The widest gap (n,) around each prop that is still a touch."""
        may_hang = ~self.free_standing | (self.traits.nature == Nature.FIXTURE)
        return np.maximum(self.hairline, self.by_eye * may_hang)

    @cached_property
    def must_stand(self) -> Array:
        """The props (n,) that are named as things that nobody hangs up, as crates, fences and trees with trunks are."""
        shown = self.props.shown
        found = (self.traits.nature == Nature.FREE_STANDING) & self.props.falls & ~self.is_kind("ROCK", "RUBBLE", "RUG")
        return found & (~self.plants | shown.shapes.stems[shown.shape]) if self.plants.any() else found

    @cached_property
    def walls(self) -> Array:
        """The props (n,) that are upright slabs, and higher than a person."""
        return self.upright_slabs & (self.props.shown.extent[:, 2] >= HEADROOM_METRES * self.metre)

    @cached_property
    def upright_slabs(self) -> Array:
        thickness, long, high = self.props.shown.extent.T
        return thickness < SLAB_SHARE * np.minimum(long, high)

    @cached_property
    def slabs(self) -> Array:
        extent = self.props.shown.extent
        return extent.min(1) < SLAB_SHARE * extent.max(1)

    @cached_property
    def copy_labels(self) -> tuple[Array, Array]:
        """Two numberings (n,) in which copies share a number: by triangles and size, and by mesh and proportions."""
        shown = self.props.shown
        sizes = np.round(np.log(shown.extent.T + TINY + HAIRLINE_SHARE * shown.size), COPY_DIGITS)
        proportions = np.round(shown.extent.T / np.maximum(shown.size, TINY), COPY_DIGITS)
        _, by_size = distinct(np.vstack([shown.triangle_counts, sizes]))
        _, by_mesh = distinct(np.vstack([shown.shape, proportions]))
        return by_size, by_mesh

    def are_copies(self, prop: Array, other: Array) -> Array:
        """For pairs of props."""
        by_size, by_mesh = self.copy_labels
        return (by_size[prop] == by_size[other]) | (by_mesh[prop] == by_mesh[other])

    @cached_property
    def sealed(self) -> Array:
        """The props (n,) of kinds that no daylight should show under."""
        return self.is_kind(*(kind for kind, preset in PRESETS.items() if preset.rooted))

    @cached_property
    def bears(self) -> Array:
        """The props (n,) that others can land on."""
        return (self.props.shown.size > 0) & ~self.plants & ~self.soft

    def is_platform(self, prop: Array, other: Array) -> Array:
        """For pairs of props: whether the other is so much larger that it has floors and walls, as ground has."""
        size = self.props.shown.size
        return size[other] > NEIGHBOUR_RATIO * size[prop]

    def may_land(self, upper: Array, lower: Array) -> Array:
        """For pairs of props: whether the options and kinds let the first land on the second."""
        extent = self.props.shown.extent
        allowed = np.where(self.traits.chosen[lower], self._stacks[upper], self.traits.any_ground[upper])
        is_floor = self.is_platform(upper, lower) | (extent[lower, 2] < PLATFORM_SHARE * extent[lower, 1])
        falls_through = (self.props.rooted[upper] | self.rugs[upper]) & ~is_floor
        return allowed & self.bears[lower] & ~falls_through

    def may_mount(self, prop: Array, other: Array) -> Array:
        """For pairs of props. Auto hangs a painting on a house, but not on the chair that stands in front of it."""
        size = self.props.shown.size
        return ~self.traits.auto[prop] | (size[other] > HOST_RATIO * size[prop])

    @cached_property
    def _stacks(self) -> Array:
        return self.props.each(lambda options: options.stack)

    def with_props(self, world: World, poses: Bodies, sees: Sight | None = None) -> World:
        """A world with some of the props added, whose poses are in their own frames. No prop sees itself."""
        solid = self.props.in_world(poses[np.flatnonzero(poses.size > 0)])
        return world.with_props(solid, lambda prop, other: (prop != other) & (sees is None or sees(prop, other)))

    def with_ground(self, world: World, poses: Bodies, sees: Sight) -> World:
        """The same for props that are to act as ground."""
        if not len(poses):
            return world
        return world.with_ground(self.props.in_world(poses), lambda prop, other: (prop != other) & sees(prop, other))

    def among_neighbours(self, staying: Array) -> World:
        """The ground with the neighbours that are `staying` (n,), for an action that places each prop by itself."""
        neighbours = self.props.shown[np.flatnonzero(~self.traits.chosen & staying)]
        return self.with_ground(self.ground, neighbours, self.may_land)

    def for_mounting(self) -> World:
        """The ground, and for props that go to a wall or a ceiling also the props that may be one."""
        mounts = self.traits.any_ground & self.props.mounts
        if not mounts.any():
            return self.ground
        hosts = np.flatnonzero(self.bears & ~self.props.mounts)
        return self.with_ground(
            self.ground, self.props.shown[hosts], lambda prop, other: mounts[prop] & self.may_mount(prop, other)
        )

    def rests(self, poses: Bodies, rows: Array, band: Array, sees: Sight | None = None) -> Rests:
        """What holds some rows (k,) to within a band (n,), when all the props have these poses."""
        world = self.with_props(self.ground, poses, sees) if len(rows) else self.ground
        return Rests(find_supports(world, self.props, poses[rows], band[rows]))

    def with_options(self, rows: Array, change: Callable[[Options], Options]) -> "Level":
        return replace(self, props=self.props.with_options(rows, change))

    def turned_to(self, props: Props) -> "Level":
        """The level for the same props with their frames."""
        ground, solids = self.ground.turned(props.frames), self.solids.turned(props.frames)
        return replace(self, ground=ground, solids=solids, props=props, history=replace(self.history, props=props))

    def posed(self, poses: Bodies) -> "Level":
        """The level as it would be with the props in other poses."""
        return replace(self, props=replace(self.props, shown=poses, start=poses))

    def after(self, placements: Placements, moved: Array) -> "Level":
        """The level as it will be read once some props (n,) are in their placements."""
        level = self.posed(placements.of(self.props.shown))
        return replace(level, history=self.history.after(level.props, placements.shift, moved))


def lower_than(poses: Bodies) -> Sight:
    """Each prop sees only those whose bases are lower than its own."""
    height = poses.bases[:, 2]
    return lambda prop, other: height[other] < height[prop]
