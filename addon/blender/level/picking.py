"""The first step of an action: which of some objects are its props, and what their ground is."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache

from bpy.types import Object

from ...core.place.options import AUTO, Options
from ...core.tolerances import MAX_PROPS, refuse_above
from .. import current, storage
from ..report import Skipped, some_names
from ..scene.family import Family, ancestors, as_objects, require_object_mode
from ..scene.scatters import Scatter, scatters_among
from ..scene.snapshot import Snapshot
from ..scene.terrain import Source, by_name, find_terrain, name_of, objects_of, require_surface
from ..storage import Settings, TerrainName
from ..store.records import Record, is_where_placed, read_records
from ..things.caught import caught_ground, caught_with_ground
from ..things.companions import find_companions
from ..things.helpers import said_by_user, zones_in
from ..things.things import Things
from .auto import is_automatic
from .groups import grouped, unusable_among
from .scope import Scope

SettingsOf = Callable[[Object, Record | None], Settings]  # How a root is to be placed, given its record.
Roots = dict[Object, Settings]  # A root is an object that moves with all its descendants.


def pick_props(
    objects: list[Object],
    settings_of: SettingsOf,
    ground: Source | None,
    *,
    together: bool = False,
    guess_terrain: bool = True,
    scatters: bool = False,
    as_seen: bool = False,
    unseen: Iterable[Object] = (),
) -> Scope:
    """The props among some objects. `ground` is the terrain of those whose settings name none.

    `together` makes them one prop. `guess_terrain` looks for ground among them, as after Select All.
    With `scatters`, instances are props where the settings say so. `as_seen` takes the props' visible meshes in the
    place of their collision models. `unseen` objects are no ground or obstacle.
    """
    family = Family()
    companions = find_companions(family)
    chosen = list(dict.fromkeys(companions.get(obj, obj) for obj in objects)) if companions else objects
    notes: list[str] = []
    left_out: list[Skipped] = []
    records: dict[Object, Record] = {}
    terrains: dict[TerrainName | None, Source | None] = {}
    asked: dict[Object, Settings | None] = {}  # None for a root whose stored settings are damaged.

    @cache
    def with_terrain(settings: Settings) -> Settings:
        options, source = _terrain_for(settings, ground, chosen, notes)
        terrains[name_of(source)] = source
        return Settings(options, name_of(source), settings.kind)

    def roots_of(some: list[Object]) -> Roots:
        """Leaving a parent out makes roots of its children, so this is asked more than once."""
        roots = family.roots(some)
        new = [obj for obj in roots if obj not in asked]
        records.update(read_records(new, notes))
        for obj in new:
            try:
                asked[obj] = with_terrain(settings_of(obj, records.get(obj)))
            except storage.Damaged as cause:
                asked[obj] = None
                left_out.append(Skipped(obj, str(cause)))
        return {obj: settings for obj in roots if (settings := asked[obj])}

    roots = roots_of(chosen)
    refuse_above(len(roots), MAX_PROPS, "props")
    if not roots:  # There is ground even with nothing to put on it.
        terrains[name_of(ground)] = ground
    sees_all = any(each.options.push_clear or each.options.carry for each in set(roots.values()))
    things = Things(family, _snapshot(family, chosen, list(roots), list(terrains.values()), sees_all), companions)

    # A scatter itself stays, and any surface of its own is ground.
    found = _scatters_among(things.snapshot, roots) if scatters and not together else []
    owners = {each.owner: roots[each.owner] for each in found}
    chosen = _except(chosen, owners)

    given = chosen
    chosen = _without_named_terrain(chosen, list(terrains.values()), bool(found), left_out)
    if guess_terrain:
        chosen = _without_guessed_ground(things, chosen, list(owners), list(terrains.values()), notes)
    has_ground = len(chosen) < len(given)

    never_move = dict.fromkeys(storage.having(chosen, storage.MARKER), "it is a collision marker")
    never_move |= dict.fromkeys(set(things.zones).intersection(chosen), "it is a zone to keep clear")
    chosen = _except(chosen, never_move)
    if not has_ground:
        left_out += [Skipped(obj, reason) for obj, reason in never_move.items()]

    roots = roots_of(chosen)
    others = _no_props(things, roots, has_ground) if guess_terrain else []
    if others and len(others) < len(roots) + len(found):
        notes.append(f"What is no prop stayed where it was: {some_names(others)}")
        roots = roots_of(_except(chosen, family.with_descendants(others)))

    if as_seen:
        things.snapshot.use_detail_of(set(family.with_descendants(roots)))
    unusable = unusable_among(things, list(roots), together)
    for obj, _ in unusable:
        del roots[obj]
    scope = Scope(
        things=things,
        picked=grouped(things, roots, notes, as_one=together),
        scatters=found,
        asked=roots | owners,
        records=records,
        terrains=terrains,
        chosen_ground=set(given).difference(roots) if has_ground else set(),
        unseen=set(family.with_descendants(unseen)),
        sees_all=sees_all,
        left_out=left_out,
        unusable=unusable,
        notes=notes,
    )
    for name, parts in scope.in_terrain.items():
        if (source := terrains[name]) is not None:
            require_surface(things.snapshot, source, parts)
    return scope


def pick_with_options(
    objects: Iterable[Object],
    terrain: Source | str | None,
    options: Options,
    *,
    recall: bool = False,
    guess_terrain: bool = True,
    scatters: bool = False,
) -> Scope:
    """The props among a user's objects, each with its pinned rule or else these options.

    With `recall`, Auto leaves a prop that is still on its wall, in its pile or in its row as it was put there.
    """
    require_object_mode()
    default, chosen = Settings(options), as_objects(objects)
    recall &= (options.contact, options.toward) == (AUTO, "DOWN")
    current.update()

    def settings_of(obj: Object, record: Record | None) -> Settings:
        own = storage.rule_of(obj) or (recall and _deliberate(obj, record)) or default
        return replace(own, options=replace(own.options, each=True)) if options.each and own is not default else own

    ground = find_terrain(terrain)
    return pick_props(
        chosen, settings_of, ground, together=options.together, guess_terrain=guess_terrain, scatters=scatters
    )


def _deliberate(obj: Object, record: Record | None) -> Settings | None:
    """How a prop was placed, if Auto would not have placed it so and it has not been moved since."""
    if record is None or record.settings is None or not is_where_placed(obj, record):
        return None
    options = record.settings.options
    is_deliberate = options.toward != "DOWN" or options.contact == "PILE" or storage.has(obj, storage.ROW_PLACE)
    return record.settings if is_deliberate else None


def _terrain_for(
    settings: Settings, ground: Source | None, chosen: list[Object], notes: list[str]
) -> tuple[Options, Source | None]:
    """The options and the terrain that some settings come to in this scene."""
    if settings.terrain is None:
        return settings.options, ground
    source = by_name(settings.terrain)
    if source is None:
        notes.append(f"The terrain '{settings.terrain[1]}' is gone or renamed, so the default ground was used")
        return settings.options, ground
    if isinstance(source, Object) and storage.is_known_prop(source) and source in chosen:
        return replace(settings.options, stack=True), ground  # A cup's table that is moving too.
    return settings.options, source


def _snapshot(
    family: Family, chosen: list[Object], roots: list[Object], terrains: list[Source | None], sees_all: bool
) -> Snapshot:
    """Only what can matter is read. A zone counts even while it is hidden."""
    named = [source for source in terrains if source is not None]
    zones = zones_in(said_by_user(family))
    wanted = None
    if len(named) == len(terrains) and not sees_all:
        wanted = set(family.with_descendants(chosen + roots + zones))
        wanted.update(*(objects_of(family, source) for source in named))
    return Snapshot(family, wanted, [*roots, *named, *zones])


def _scatters_among(snapshot: Snapshot, roots: Roots) -> list[Scatter]:
    owners = [obj for obj, own in roots.items() if own.options.instances and obj in snapshot.node_instances]
    found = scatters_among(snapshot, owners)
    refuse_above(len(roots) + sum(len(each.ids) for each in found), MAX_PROPS, "props and instances")
    return found


def _except(objects: list[Object], unwanted: Iterable[Object]) -> list[Object]:
    unwanted = set(unwanted)
    return [obj for obj in objects if obj not in unwanted] if unwanted else objects


def _without_named_terrain(
    chosen: list[Object], terrains: list[Source | None], has_scatters: bool, left_out: list[Skipped]
) -> list[Object]:
    """What carries a terrain is added to `left_out`, and so is the terrain itself if nothing else was chosen."""
    named = [source for source in terrains if isinstance(source, Object)]
    carriers = {ancestor: source for source in named for ancestor in ancestors(source)}
    caught = {*named, *carriers}.intersection(chosen)
    left_out += [Skipped(obj, f"it carries the terrain '{carriers[obj].name}'") for obj in caught - {*named}]
    rest = _except(chosen, caught)
    if not rest and not has_scatters:
        left_out += [Skipped(obj, "it is the terrain") for obj in named if obj in caught]
    return rest


def _without_guessed_ground(
    things: Things, chosen: list[Object], scatters: list[Object], terrains: list[Source | None], notes: list[str]
) -> list[Object]:
    if len(chosen) + len(scatters) < 2:
        return chosen
    if ground := _except(caught_ground(things, chosen + scatters, terrains), scatters):
        notes.append(f"{some_names(ground)} in the selection counted as ground")
    return _except(chosen, ground)


def _no_props(things: Things, roots: Roots, has_ground: bool) -> list[Object]:
    """What came along with the ground. If no ground was chosen, Auto still leaves the helpers."""
    if has_ground:
        return caught_with_ground(things, list(roots))
    if any(map(is_automatic, set(roots.values()))):
        return [obj for obj in roots if obj in things.helpers]
    return []
