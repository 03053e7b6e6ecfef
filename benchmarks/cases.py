"""Each case builds a scene, and gives the work to time with a baseline to time beside it."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import bpy
import levels
import numpy as np
from bpy.types import Object
from mathutils import Vector
from mathutils.bvhtree import BVHTree
from numpy.typing import NDArray

import addon as groundsnap
from addon.actions.paint import Brush, Stroke
from addon.actions.slide import Drag
from addon.cli import sample_level
from addon.core.arrays import UP
from addon.core.place.options import DECLARED, Options
from addon.ui.collisions import watch

SLIDE_MOVES = 30
LIVE_UPDATES = 20
DABS = 10
SIDEBAR = {name: option.sidebar for name, option in DECLARED.items() if option.sidebar is not None}


class Case(NamedTuple):
    work: Callable[[], object]
    baseline: Callable[[], object]
    baseline_name: str
    repeats: int = 1  # Both times are divided by this.
    between: Callable[[], object] = lambda: None  # Changes the scene for the baseline, and is not timed.


def one_ray_each(terrain: Object, props: list[Object]) -> None:
    """The fastest thing a script can do, and far from exact."""
    tree, up = BVHTree.FromObject(terrain, bpy.context.evaluated_depsgraph_get()), Vector((0, 0, 1))
    for prop in props:
        place, normal, _, _ = tree.ray_cast(prop.location, -up)
        if place is not None:
            prop.location = place
            prop.rotation_euler = (up.rotation_difference(normal) @ prop.rotation_euler.to_quaternion()).to_euler()


def drop_all(props: list[Object], terrain: Object, **options: Any) -> None:
    report = groundsnap.drop(props, terrain, **options)
    if report.skipped:
        raise RuntimeError(f"The benchmark's drop did not do its job: {report.summary()}")


def against_rays(terrain: Object, props: list[Object], **options: Any) -> Case:
    return Case(partial(drop_all, props, terrain, **options), partial(one_ray_each, terrain, props), "one ray each")


def dropping(count: int, scale: int, again: bool = False, **options: Any) -> Case:
    terrain = levels.terrain(scale)
    props = levels.props(levels.scattered(count * scale if count > 1 else 1, 980 * scale**0.5))
    if again:
        groundsnap.drop(props, terrain)
        for prop in props:
            prop.location += Vector((3, 3, 5))
    return against_rays(terrain, props, **options)


def as_the_sidebar_does(places: Callable[[int, float], NDArray], count: int, scale: int) -> Case:
    terrain = levels.terrain(scale)
    props = levels.props(places(count * scale, 980 * scale**0.5))
    plain = partial(drop_all, props, terrain)
    return Case(partial(drop_all, props, terrain, **SIDEBAR), plain, "plain drop")


def of_all_sizes(count: int, width: float, scale: int) -> Case:
    """The sidebar's drop of props that are from a tenth to three times their models' size, within a square."""
    terrain, props = levels.terrain(), levels.props(levels.scattered(count * scale, width * scale**0.5))
    for prop, power in zip(props, np.random.default_rng(0).uniform(-1, 0.5, len(props)).tolist()):
        prop.scale *= 10**power
    return against_rays(terrain, props, **SIDEBAR)


def dressed(scale: int) -> tuple[Object, list[Object]]:
    terrain = levels.terrain(scale)
    props = levels.props(levels.scattered(10_000 * scale, 980 * scale**0.5))
    groundsnap.drop(props, terrain, stack=False)
    return terrain, props


def dressed_click(scale: int) -> Case:
    """One more prop, with all that is visible for ground."""
    (terrain, _), props = dressed(scale), levels.props(levels.scattered(1, 50))
    groundsnap.drop(props)
    props[0].location += Vector((3, 3, 5))
    return Case(partial(groundsnap.drop, props), partial(one_ray_each, terrain, props), "one ray each")


def dabbing(count: int, scale: int) -> Case:
    """A stroke of a 5 m brush in the level of dressed-click, with its read. It ends before any object is made."""
    click = dressed_click(scale)
    model, options = bpy.data.objects["Prop000001"], Options(**SIDEBAR, random_yaw=np.pi)
    eyes = np.array([0, 0, 60]) + np.arange(count)[:, None] * (2.5, 0, 0)
    terrain, (prop,) = click.baseline.args

    def drag() -> None:
        brush = Stroke([model], None, Brush(5, 0.3, (0.8, 1.2)), options)
        for eye in eyes:
            brush.dab(eye, -UP)
        if not len(brush.painted.copies.model):
            raise RuntimeError("The benchmark's brush painted nothing")

    def dress_again() -> None:
        groundsnap.drop([obj for obj in bpy.data.objects if obj not in (terrain, prop)], terrain, stack=False)
        click.work()

    def clicks() -> None:
        for _ in eyes:
            prop.location += Vector((3, 3, 5))
            click.work()

    return Case(drag, clicks, "dressed-click", count, between=dress_again)


def painting(scale: int) -> Case:
    """A whole stroke. Once any object is added, Blender works out the dependencies of all the others again."""
    dressed(scale)
    model = bpy.data.objects["Prop000001"]
    work = partial(groundsnap.paint, [model], levels.scattered(24, 10)[:, :2], **SIDEBAR)
    return Case(work, lambda: bpy.context.scene.collection.objects.link(model.copy()), "adding one object")


def stroke(scale: int) -> Case:
    """Ground under about 100 props rises. The baseline is Blender's own update of the same edit."""
    terrain, _ = dressed(scale)
    points = np.empty((len(terrain.data.vertices), 3), np.float32)
    positions = terrain.data.attributes["position"].data
    positions.foreach_get("vector", points.ravel())
    brushed = np.flatnonzero(np.hypot(*points[:, :2].T) < 55)

    def edit() -> None:
        points[brushed, 2] += 0.5
        positions.foreach_set("vector", points.ravel())
        terrain.data.update()

    groundsnap.keep_seated(True)
    return Case(edit, edit, "the edit alone")


def instances(scale: int) -> Case:
    terrain, places = levels.terrain(scale), levels.scattered(10_000 * scale, 980 * scale**0.5)
    props = levels.props(np.array([(0, 0, -99)]), ["Crate"])
    owner = sample_level.scatter("Scatter", props[0], places.tolist())

    def as_objects() -> None:
        bpy.data.objects.remove(owner)
        props[:] = levels.props(places, ["Crate"])

    work = partial(drop_all, [owner], terrain, instances=True)
    return Case(work, partial(drop_all, props, terrain), "objects", between=as_objects)


def piling(scale: int) -> Case:
    terrain, props = levels.terrain(), levels.props(levels.scattered(200 * scale, 8 * scale**0.5, 12, 50), ["Crate"])
    return Case(partial(drop_all, props, terrain, contact="PILE"), partial(drop_all, props, terrain), "REST")


def checking_a_heap(scale: int) -> Case:
    """The crates lie in each other, as densely at any size."""
    terrain, props = levels.terrain(), levels.props(levels.scattered(500 * scale, 20 * scale**0.5), ["Crate"])
    groundsnap.drop(props, terrain, stack=False)
    return Case(partial(groundsnap.check, props, terrain), partial(drop_all, props, terrain), "their drop")


def fence(scale: int) -> Case:
    terrain, (panel,) = levels.terrain(scale), levels.props(np.zeros((1, 3)), ["Fence"])
    turns = np.linspace(0, 2 * np.pi * scale**0.5, 16 * scale)
    radii = np.linspace(100, 400, len(turns)) * scale**0.5
    line = sample_level.curve("Line", np.c_[radii * np.cos(turns), radii * np.sin(turns), 30 + 0 * turns].tolist())
    props = levels.props(levels.scattered(600 * scale, 980 * scale**0.5), ["Fence"])
    return Case(partial(groundsnap.place_along, line, panel, terrain), partial(drop_all, props, terrain), "600 drops")


def pads(scale: int) -> Case:
    terrain, props = levels.terrain(scale), levels.props(levels.scattered(10 * scale, 900 * scale**0.5), ["Crate"])
    for prop in props:
        prop.scale = (8, 8, 8)
    return Case(partial(groundsnap.flatten, props, terrain), partial(one_ray_each, terrain, props), "one ray each")


def one_more_pad(scale: int) -> Case:
    terrain = levels.terrain(scale)
    *built, new = levels.props(levels.spaced(20 * scale + 1, 900 * scale**0.5), ["Crate"])
    for prop in (*built, new):
        prop.scale = (8, 8, 8)
    groundsnap.flatten(built, terrain)
    return Case(partial(groundsnap.flatten, [new], terrain), partial(one_ray_each, terrain, [new]), "one ray each")


def after_the_ground_rose(terrain: Object, places: NDArray) -> Case:
    """Re-drop of all that has been placed. The baseline places one prop for each row or scatter."""
    terrain.location.z += 0.5
    props: list[Object] = []

    def add_props() -> None:
        props.extend(levels.props(places))

    return Case(groundsnap.redrop, partial(one_ray_each, terrain, props), "one ray each", between=add_props)


def rows(scale: int) -> Case:
    terrain, (panel,) = levels.terrain(), levels.props(np.array([(600, 0, 0)]), ["Fence"])
    starts = levels.spaced(50 * scale, 900)
    for x, y, z in starts.tolist():
        line = sample_level.curve("Line", [(x, y, z), (x + 10, y, z)])
        groundsnap.place_along(line, panel, terrain, **SIDEBAR)
    return after_the_ground_rose(terrain, starts)


def scatters(scale: int) -> Case:
    terrain, (crate,) = levels.terrain(), levels.props(np.array([(600, 0, 0)]), ["Crate"])
    middles = levels.spaced(20 * scale, 900)
    around = levels.spaced(25, 15) * (1, 1, 0)
    owners = [sample_level.scatter("Scatter", crate, (middle + around).tolist()) for middle in middles]
    drop_all(owners, terrain, instances=True)
    return after_the_ground_rose(terrain, middles)


def checking_twins(scale: int) -> Case:
    terrain, props = levels.terrain(), levels.props(np.tile((3, 3, 30), (100 * scale, 1)), ["Crate"])
    groundsnap.drop(props[:1], terrain)
    for prop in props[1:]:
        prop.matrix_basis = props[0].matrix_basis
    return Case(partial(groundsnap.check, props, terrain), partial(one_ray_each, terrain, props), "one ray each")


def in_mode(contact: str, scale: int) -> Case:
    terrain = levels.terrain(scale)
    props = levels.props(levels.scattered(1000 * scale, 980 * scale**0.5), ["Car"] * (contact == "WHEELS"))
    return Case(partial(drop_all, props, terrain, contact=contact), partial(drop_all, props, terrain), "REST")


def checking(scale: int) -> Case:
    terrain = levels.terrain(scale)
    props = levels.props(levels.scattered(10_000 * scale, 980 * scale**0.5))
    groundsnap.drop(props, terrain)

    def drop_from_above() -> None:
        for prop in props:
            prop.location.z = 30
        drop_all(props, terrain)

    return Case(partial(groundsnap.check, props, terrain), drop_from_above, "their drop")


def stacking(scale: int) -> Case:
    terrain = levels.terrain(scale)
    places = np.repeat(levels.scattered(2500 * scale, 980 * scale**0.5), 4, axis=0)
    places[:, 2] += np.arange(len(places)) % 4 * 2
    props = levels.props(places, ["Crate"])
    return Case(partial(drop_all, props, terrain), partial(drop_all, props, terrain, stack=False), "stack off")


def sliding(count: int, kinds: list[str], scale: int, through: bool = False) -> Case:
    """A drag through a dressed level, half a metre at a move."""
    terrain, _ = dressed(scale)
    props = levels.props(np.c_[np.arange(count) % 8 * 5.0, np.arange(count) // 8 * 5.0, np.full(count, 30)], kinds)
    groundsnap.drop(props, **SIDEBAR)
    drag, gaze = Drag(props, None, Options(**SIDEBAR)), np.array([0.3, 0.4, -1])
    eyes = drag.begin() - 30 * gaze + np.arange(SLIDE_MOVES)[:, None] * (0.4, 0.3, 0)
    tree = BVHTree.FromObject(terrain, bpy.context.evaluated_depsgraph_get())

    def moves() -> None:
        for eye in eyes:
            if not drag.move(*drag.target(eye, gaze), 0.0, through):
                raise RuntimeError("The benchmark's slide left the ground")

    def rays() -> None:
        for eye in eyes:
            for prop in props:
                prop.location = tree.ray_cast(eye, gaze)[0]

    return Case(moves, rays, "one ray each", SLIDE_MOVES)


def colliding(shift: tuple[float, float, float], scale: int) -> Case:
    pair = levels.ball("A", 330_000 * scale, (0, 0, 0)), levels.ball("B", 330_000 * scale, shift, phase=1)

    def pair_list() -> None:
        first, second = (BVHTree.FromObject(obj, bpy.context.evaluated_depsgraph_get()) for obj in pair)
        first.overlap(second)

    return Case(lambda: groundsnap.collide(*pair).points, pair_list, "BVHTree pairs")


def live(scale: int) -> Case:
    """One prop is dragged through another, over the terrain of next-click, with Live on."""
    next_click = dropping(1, scale, again=True)
    still, moved = (levels.ball(name, 5000 * scale, (0, 0, 0), phase=phase) for phase, name in enumerate("AB"))
    still.location, moved.location = (0, 0, 40), (1.5, 0.31, 40.2)

    def update() -> None:
        moved.location.x -= 0.05
        watch.set_live(bpy.context, True)  # Without a window, this makes one update.
        if not bpy.context.window_manager.groundsnap.pairs:
            raise RuntimeError("The benchmark's props do not collide")

    def updates() -> None:
        for _ in range(LIVE_UPDATES):
            update()

    def clicks() -> None:
        for _ in range(LIVE_UPDATES):
            bpy.data.objects["Prop000000"].location += Vector((3, 3, 5))
            next_click.work()

    def first_click() -> None:
        bpy.data.batch_remove([still, moved])
        next_click.work()

    groundsnap.register()
    moved.select_set(True)
    update()
    return Case(updates, clicks, "next-click", LIVE_UPDATES, between=first_click)


def slivers(scale: int) -> Case:
    """100,000 triangles, each a kilometre long and a centimetre or two wide, on the diagonal."""
    points, faces = levels.sheet(lambda x, y: 8 * np.sin(x / 37), 1000, (50_000 * scale, 1))
    points[:, :2] = points[:, :2] @ np.array([(1, 1), (-1, 1)]) / 2**0.5
    return against_rays(levels.mesh_object("Terrain", points, faces), levels.props(levels.scattered(1000, 680)))


def huge_quad(scale: int) -> Case:
    """A 2 km quad under a million triangles of a centimetre each."""
    points, faces = levels.sheet(
        lambda x, y: 0.3 + levels.hills(50 * x, 50 * y) / 50, 7, (round(708 * scale**0.5),) * 2
    )
    quad, corners = levels.sheet(lambda x, y: 0, 2000, (1, 1))
    terrain = levels.mesh_object("Terrain", np.r_[points, quad], np.r_[faces, corners + len(points)])
    places = np.r_[levels.scattered(990, 1900), levels.scattered(10, 6)]
    return against_rays(terrain, levels.props(places))


def floors(scale: int) -> Case:
    points, faces = levels.sheet(lambda x, y: levels.hills(x, y) / 20, 200, (round(158 * scale**0.5),) * 2)
    storeys = np.arange(20)[:, None, None]
    points, faces = (points + storeys * [0, 0, 8]).reshape(-1, 3), (faces + storeys * len(points)).reshape(-1, 4)
    places = levels.scattered(1000 * scale, 190, 2, 2)
    places[:, 2] += np.arange(len(places)) % 20 * 8
    return against_rays(levels.mesh_object("Terrain", points, faces), levels.props(places))


def heap(scale: int) -> Case:
    return against_rays(
        levels.terrain(), levels.props(levels.scattered(1000 * scale, 10, 20, 20 + 100 * scale), ["Crate"])
    )


def dense_prop(scale: int) -> Case:
    ground = levels.sheet(lambda x, y: levels.hills(40 * x, 40 * y) / 60, 10, (round(708 * scale**0.5),) * 2)
    prop = levels.ball("Scan", 300_000 * scale, (0, 0, 0), 2)
    prop.location.z = 5
    return against_rays(levels.mesh_object("Terrain", *ground), [prop])


# Each takes a scale. At ten, it has ten times the props or triangles, on ten times the area where that makes sense.
CASES: dict[str, Callable[[int], Case]] = {
    # One prop; then the same again; then one among 10,000 placed ones.
    "first-click": partial(dropping, 1),
    "next-click": partial(dropping, 1, again=True),
    "dressed-click": dressed_click,
    # One dab of the brush, as the mean of ten or with the first read; then a whole stroke of 24 points.
    "dab": partial(dabbing, DABS),
    "first-dab": partial(dabbing, 1),
    "paint": painting,
    # Props at random places, with plain options.
    "rest-1k": partial(dropping, 1000),
    "rest-10k": partial(dropping, 10_000),
    "origin-10k": partial(dropping, 10_000, contact="ORIGIN", align="FACE"),
    # The sidebar's defaults. Only in sidebar-10k do no props meet.
    "sidebar-1k": partial(as_the_sidebar_does, levels.scattered, 1000),
    "sidebar-10k": partial(as_the_sidebar_does, levels.spaced, 10_000),
    "crowded-10k": partial(as_the_sidebar_does, levels.scattered, 10_000),
    "one-spot-100": partial(as_the_sidebar_does, lambda count, _: levels.scattered(count, 0), 100),
    "mixed-1k": partial(of_all_sizes, 1000, 150),
    "one-spot-300": partial(of_all_sizes, 300, 0),
    # Other contact modes, beside Rest.
    "embed-1k": partial(in_mode, "EMBED"),
    "wheels-1k": partial(in_mode, "WHEELS"),
    "settle-1k": partial(in_mode, "SETTLE"),
    # 2,500 stacks of four crates.
    "stacks-10k": stacking,
    # The check of dropped props, of 500 crates in each other, and of duplicates in one place.
    "check-10k": checking,
    "check-heap": checking_a_heap,
    "twins-100": checking_twins,
    # Crates that start 12 to 50 m up.
    "pile-200": piling,
    # A Geometry Nodes scatter of crates, beside as many objects.
    "instances-10k": instances,
    # Panels along a spiral; pads under ten buildings; one pad on a terrain that has 20.
    "fence": fence,
    "pads-10": pads,
    "one-more-pad": one_more_pad,
    # Re-drop of short fences, or of scatters of 25 crates; then Keep Seated.
    "rows-50": rows,
    "scatters-20": scatters,
    "stroke": stroke,
    # One move of a drag through 10,000 props, with the scene update but no redraw.
    "slide-1": partial(sliding, 1, ["Crate"]),
    "slide-50": partial(sliding, 50, ["Crate"]),
    "slide-mixed": partial(sliding, 50, []),
    "slide-through": partial(sliding, 50, [], through=True),
    # Two spheres of 330,000 triangles each; then one update of Live for two props of 5,000.
    "collide": partial(colliding, (0.7, 0.31, 0.2)),
    "live": live,
    # Hard ground under 1,000 props: slivers, mixed sizes, storeys, and all on ten metres square.
    "slivers": slivers,
    "huge-quad": huge_quad,
    "20-floors": floors,
    "heap-1k": heap,
    # A prop of 300,000 triangles on a million in ten metres square.
    "dense-prop": dense_prop,
    # The spheres of collide, 0.1 mm apart.
    "near-twins": partial(colliding, (1e-4, 0, 0)),
}
