"""The second step of an action: from its scope to the `Level` that the core works on."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from bpy.types import Object

from ...core.arrays import NO_INDICES, Array, flagged
from ...core.level.last_drop import Comparison, LastDrop
from ...core.level.level import Level
from ...core.level.places import ClearPlaces
from ...core.place.options import AUTO, UP_AXES, Options
from ...core.place.props import Props
from ...core.place.toward import aimed
from ...core.spatial.bodies import Bodies
from ...core.spatial.world import World
from ...core.things.kinds import Guess
from .. import storage
from ..edit.freedom import Freedom, lock_animated, reasons_to_stay
from ..edit.transforms import Transforms
from ..scene.shapes import bodies_of
from ..storage import Settings
from ..store.records import last_drops
from ..things.kinds import kinds_of
from ..units import TOLERANCE_METRES, metres
from .auto import RETURN_SIZES, Mount, is_automatic, mount_of, mounted, resolved
from .ground import ground_world, never_dropped, tags_of
from .instances import InstanceSeats
from .places import read_places
from .scope import Scope
from .traits import kinds_in, read_traits

AIMED_TYPES = {"CAMERA", "LIGHT", "SPEAKER"}

MayMount = Callable[[Object, Options], bool]  # Whether a prop of a kind for walls or ceilings goes to one.


@dataclass(frozen=True, eq=False)
class Reading:
    """A `Level`, with what it takes to write placements back. Its props have the rows that they have in the scope."""

    scope: Scope
    level: Level  # Each prop is in a frame in which it travels down.
    unaimed: Level  # The same in world space.
    ground_parts: Array  # (p,) the part of the snapshot that each part of the level's ground is
    place_objects: list[Object]  # The zone or the door of each of its places.
    matrices: Array  # (n, 4, 4) where the props are taken to be
    axis: Array  # (n,) which of its AXES is up
    settings: list[Settings]  # With no AUTO left.
    texts: list[str]  # Those settings, as a drop stores them.
    transforms: Transforms  # Of the scope's objects.
    freedom: Freedom
    seats: InstanceSeats
    held: dict[int, str]  # Why props must stay.
    unrecorded: Array  # (n,) the props on which nothing is to be stored

    @property
    def props(self) -> Props:
        return self.level.props

    @property
    def immovable(self) -> Array:
        """The props (n,) that are held, and the neighbours that are only instances."""
        return flagged(list(self.held), len(self.level)) | (~self.scope.chosen & (self.scope.instance >= 0))


def mounts_with_auto(obj: Object, options: Options) -> bool:
    return (options.contact, options.toward) == (AUTO, "DOWN")


def never_mounts(obj: Object, options: Options) -> bool:
    return False


def read_level(
    scope: Scope,
    *,
    tolerance: float | None = None,
    guess_kinds: bool = False,
    may_mount: MayMount = mounts_with_auto,
    as_shown: bool = False,
    axis: Array | None = None,
    baking: bool = False,
) -> Reading:
    """The scope has at least one prop.

    `guess_kinds` does so even for plain options. `as_shown` takes a scatter's instances where its last drop left them.
    `axis` (n,) says which axis of each prop is up. When `baking`, keyframes are about to be replaced and lock nothing.
    """
    tolerance = metres(TOLERANCE_METRES) if tolerance is None else tolerance
    disabled = {obj for obj in scope.companions if not scope.snapshot.is_evaluated(obj)}
    transforms, seats = Transforms(scope.objects, disabled), InstanceSeats(scope)
    causes = lock_animated(transforms, baking)

    # Every drop of a scatter starts from its own poses.
    matrices = seats.as_scattered(scope.matrices) if scope.scatters and not as_shown else scope.matrices
    last = _last_drops(scope, as_shown)
    untouched = last.is_pose(matrices)
    axis = _up_axes(scope.settings, last, matrices) if axis is None else axis
    bodies = bodies_of(scope.snapshot, scope.prop_of_part, scope.matrices, axis)
    if matrices is not scope.matrices:
        bodies = bodies.transformed(matrices @ np.linalg.inv(scope.matrices))

    guesses = kinds_of(scope.models, bodies, scope.things.family) if guess_kinds or _needs_kinds(scope) else None
    settings = scope.settings if guesses is None else _without_auto(scope, guesses, bodies, untouched, may_mount)
    texts = _stored_texts(scope, settings)
    traits = read_traits(scope, bodies, settings, guesses, untouched, tolerance)
    props = _props(scope, bodies, settings, last, matrices)
    freedom = Freedom(transforms, scope.leader_rows, props)
    props = replace(props, constrain=freedom) if freedom.limited.any() else props

    boats = traits.kind == "BOAT"
    water = scope.water if boats.any() else NO_INDICES
    parts = np.append(scope.ground, water)
    ground, solids, bare, tags = _worlds(scope, water, boats if len(water) else None)
    history = Comparison(last, props, matrices, _same_options(scope, settings, texts, untouched), bare, tags)
    water_parts = np.arange(len(scope.ground), len(parts))
    # Only what pushes, paints or checks minds the places.
    places, place_objects = read_places(scope) if scope.sees_all or guess_kinds else (ClearPlaces(), [])
    chosen_ground = scope.things.parts_of(scope.chosen_ground)[scope.solid]
    unaimed = Level(ground, solids, props, traits, history, tolerance, water_parts, chosen_ground, places, metres(1))
    level = aimed_level(unaimed, props, unaimed.for_mounting(), transforms, scope)

    locked = reasons_by_prop(scope, reasons_to_stay(transforms, causes, level.props.ups[scope.prop]))
    return Reading(
        scope=scope,
        level=level,
        unaimed=unaimed,
        ground_parts=parts,
        place_objects=place_objects,
        matrices=matrices,
        axis=axis,
        settings=settings,
        texts=texts,
        transforms=transforms,
        freedom=freedom,
        seats=seats,
        held=locked | seats.held,
        unrecorded=np.zeros(len(bodies), bool),
    )


def aimed_level(unaimed: Level, props: Props, world: World, transforms: Transforms, scope: Scope) -> Level:
    """The level for some props in world space, each with the direction of travel that it has in a world."""
    props = aimed(world, props)
    if props.frames is not None and (freedom := Freedom(transforms, scope.leader_rows, props)).limited.any():
        props = replace(props, constrain=freedom)
    return unaimed.turned_to(props)


def reasons_by_prop(scope: Scope, reasons: dict[int, str]) -> dict[int, str]:
    """Why props must stay, from why some of the scope's objects must."""
    found: dict[int, str] = {}
    for row, reason in reasons.items():
        prop, obj = int(scope.prop[row]), scope.objects[row]
        found.setdefault(prop, reason if scope.groups[prop] == [obj] else f"it moves with '{obj.name}', and {reason}")
    return found


def _last_drops(scope: Scope, as_shown: bool) -> LastDrop:
    """An instance has no record. As it is shown, it is as it was dropped for as long as its scatter has one."""
    last = last_drops(scope.records, scope.object_leaders, len(scope.groups))
    for scatter in scope.scatters:
        if as_shown and storage.has(scatter.owner, storage.SCATTERED):
            rows = scope.rows_of(scatter)
            last.matrix[rows] = scope.matrices[rows, :3]
    return last


def _up_axes(settings: list[Settings], last: LastDrop, matrices: Array) -> Array:
    # The choices are numbered as AXES are, but with Auto before them.
    numbers = {each: UP_AXES[each.options.up_axis][0] - 1 for each in set(settings)}
    named = np.array([numbers[each] for each in settings])
    return np.where(named >= 0, named, last.up_axes(matrices))


def _needs_kinds(scope: Scope) -> bool:
    chosen = {each for each, is_chosen in zip(scope.settings, scope.chosen.tolist()) if is_chosen}
    return any(each.kind or each.options.rooted or is_automatic(each) for each in chosen)


def _without_auto(
    scope: Scope, guesses: list[Guess], bodies: Bodies, untouched: Array, may_mount: MayMount
) -> list[Settings]:
    """Each prop's settings by its kind, with those that belong on a wall or a ceiling sent to one."""
    settings = resolved(scope.settings, guesses, bodies)
    kinds = kinds_in(settings, guesses).tolist()
    mounts: dict[int, Mount] = {}
    last_options = {obj: record.settings.options for obj, record in scope.records.items() if record.settings}
    mounted_with = {obj: options for obj, options in last_options.items() if options.mounts}
    for row in np.flatnonzero(scope.chosen).tolist():
        obj, kind, asked = scope.leaders[row], kinds[row], scope.settings[row].options
        if kind in ("WALL", "CEILING"):
            # One that found no wall, and fell, stays down until it is moved, though from there it may see one.
            before = _settings_before(scope, row)
            fell = before is not None and (before.kind, before.options.toward) == (kind, "DOWN")
            if may_mount(obj, asked) and not (fell and untouched[row]):
                mounts[row] = mount_of(kind)
        elif obj in mounted_with and mounts_with_auto(obj, asked) and may_mount(obj, asked):
            mounts[row] = Mount(mounted_with[obj].toward, mounted_with[obj].align, RETURN_SIZES)
    if not mounts:
        return settings
    ground = ground_world(scope, scope.ground, [each.terrain for each in settings])
    return mounted(settings, scope.settings, kinds, mounts, bodies, ground)


def _settings_before(scope: Scope, row: int) -> Settings | None:
    record = scope.records.get(scope.leaders[row])
    return record and record.settings


def stored_text(own: Settings, together: bool) -> str:
    """Some settings as a drop stores them. A random yaw and Each are for one drop only."""
    return replace(own, options=replace(own.options, random_yaw=0.0, each=False, together=together)).text


def _stored_texts(scope: Scope, settings: list[Settings]) -> list[str]:
    text = cache(stored_text)
    return [text(own, len(group) > 1) for own, group in zip(settings, scope.groups)]


def _same_options(scope: Scope, settings: list[Settings], texts: list[str], untouched: Array) -> Array:
    """The untouched props (n,) that are to be placed as they were last time. A random yaw is new every time."""
    found = []
    for row in np.flatnonzero(untouched & scope.chosen).tolist():
        before = _settings_before(scope, row)
        if before is not None and before.text == texts[row] and not settings[row].options.random_yaw:
            found.append(row)
    return flagged(found, len(settings))


def _props(scope: Scope, bodies: Bodies, settings: list[Settings], last: LastDrop, matrices: Array) -> Props:
    numbers: dict[Settings, int] = {}
    rule = np.array([numbers.setdefault(each, len(numbers)) for each in settings])
    props = Props.fresh(bodies, [each.options for each in numbers], rule)
    # A wall prop keeps its side to the wall, unless it has been turned by hand.
    props = replace(props, front=np.where(last.is_orientation(matrices), last.front, -1).astype(int))
    aimed_on_purpose = [row for row in np.flatnonzero(bodies.size == 0) if scope.leaders[row].type in AIMED_TYPES]
    return props.with_options(np.array(aimed_on_purpose, int), _keeping_aim)


def _keeping_aim(options: Options) -> Options:
    """A camera or light has no footprint, and is aimed on purpose."""
    return replace(options, align="KEEP") if options.align == "FOOTPRINT" else options


def _worlds(scope: Scope, water: Array, boats: Array | None) -> tuple[World, World, World, Array]:
    """The ground with some parts of water (k,), the solids, the ground that was never dropped, and its tags."""
    snapshot, terrains = scope.snapshot, [each.terrain for each in scope.settings]
    parts = np.append(scope.ground, water)
    ground = ground_world(scope, parts, terrains, boats)
    is_all_solid = len(scope.terrains) == 1 and np.array_equal(scope.solid, parts)
    solids = ground if is_all_solid else World(snapshot.forest, snapshot.parts(scope.solid))

    # A neighbour that was never dropped is ground to the records, as it is to an action that does not look around.
    alone = scope.alone or scope
    bare_parts = never_dropped(scope, np.append(alone.ground, water))
    bare = ground if np.array_equal(bare_parts, parts) else ground_world(alone, bare_parts, terrains, boats)
    return ground, solids, bare, tags_of(snapshot, bare_parts)
