"""Random levels of boxes, many to a scene, and the four promises judged by separating axes.

Each level has a floor of its own: a room, stairs, a slope or a planet.
"""

from collections import Counter
from dataclasses import dataclass, field

import bpy
import numpy as np
import oracle
from mathutils import Euler, Matrix
from scenery import CUBE, CUBE_FACES, add, solid

import addon

PITCH = 24  # Between levels.
AT_ONCE, SIDE = 200, 15  # The levels in one scene, and in one row of it.
TOUCH = 1e-3
PILE_EVERY = 4  # A simulation takes as long as ten other levels.
CONTACTS = ["REST", "REST", "ORIGIN", "EMBED", "WHEELS", "SETTLE", "PILE"]
ALIGNMENTS = ["FOOTPRINT", "FOOTPRINT", "FACE", "SMOOTH", "PITCH", "UPRIGHT", "KEEP"]


def block(size, at, turn=(0, 0, 0)):
    """The 4 x 4 matrix of a unit cube."""
    return np.array(Matrix.LocRotScale(at, Euler(turn), size))


def room(rng):
    width, long, high = rng.uniform((6, 6, 3), (10, 10, 5))
    blocks = [block((width + 0.6, long + 0.6, 0.3), (0, 0, z)) for z in (-0.15, high + 0.15)]
    blocks += [block((0.3, long + 0.6, high), (side * (width + 0.3) / 2, 0, high / 2)) for side in (-1, 1)]
    blocks += [block((width, 0.3, high), (0, side * (long + 0.3) / 2, high / 2)) for side in (-1, 1)]
    return blocks, ((-width / 2, -long / 2, 0.7), (width / 2, long / 2, high - 0.7))


def stairs(rng):
    rise, run = rng.uniform((0.1, 0.3), (0.4, 1))
    steps = [block((6 - i * run, 8, rise * (i + 1)), (i * run / 2, 0, rise * (i + 1) / 2)) for i in range(5)]
    return [block((16, 16, 0.3), (0, 0, -0.15)), *steps], ((-3.5, -1, 3), (1, 1, 9))


def slope(rng):
    turn = (rng.uniform(0, 0.5), 0, rng.uniform(0, 7))
    return [block((16, 16, 0.3), (0, 0, 0), turn)], ((-1, -1, 2.5), (1, 1, 12))


def planet(rng):
    return [block(rng.uniform(6, 8, 3), (0, 0, 0), rng.uniform(0, 7, 3))], ((-10, -10, -10), (10, 10, 10))


@dataclass
class Level:
    kind: str
    number: int
    blocks: list
    options: dict
    ground: object = None
    props: list = field(default_factory=list)

    def boxes(self):
        return [np.array(prop.matrix_world) @ block((1, 1, 1), (0, 0, 0.5)) for prop in self.props]


def draw_options(rng, kind, number):
    options = {"contact": str(rng.choice(CONTACTS)), "align": str(rng.choice(ALIGNMENTS)), "push_clear": True}
    if kind == "planet":
        options["toward"] = "CENTER"
    elif kind == "room" and rng.random() < 0.6:
        options["toward"] = ["UP", "WALL", "NEAREST", tuple(rng.normal(size=3) * (0.2, 0.2, 0) - (0, 0, 1))][
            rng.integers(4)
        ]
    # The origins here are at the bottom, so they are not what meets a ceiling or a wall.
    sideways = options.get("toward") in ("UP", "WALL") or (options.get("toward"), options["align"]) == (
        "NEAREST",
        "KEEP",
    )
    if options["contact"] == "ORIGIN" and sideways:
        options["contact"] = "REST"
    if options["contact"] == "PILE" and ("toward" in options or number % PILE_EVERY):
        options["contact"] = "REST"
    if options["contact"] in ("SETTLE", "PILE") and options["align"] != "KEEP":
        del options["align"]  # These find their own tilt, and so share one batch.
    return options


def build(number, mesh):
    """Each level has its own place, so that Blender rounds it the same way whichever others are there."""
    at = np.array([*(np.array(divmod(number % AT_ONCE, SIDE)) - SIDE // 2) * PITCH, 0.0])
    rng = np.random.default_rng(number)
    make = [room, room, stairs, slope, slope, planet][rng.integers(6)]
    blocks, (low, high) = make(rng)
    blocks = [np.array(Matrix.Translation(at)) @ each for each in blocks]
    level = Level(make.__name__, number, blocks, draw_options(rng, make.__name__, number))
    points = np.concatenate([CUBE @ each[:3, :3].T + each[:3, 3] - at for each in blocks])
    sides = np.concatenate([np.add(CUBE_FACES, 8 * index) for index in range(len(blocks))])
    level.ground = solid(f"Ground {number}", points, sides, at)
    for index in range(rng.integers(1, 6)):
        size, place = rng.uniform(0.25, 1.2, 3), rng.uniform(low, high)
        if make is planet:
            place *= rng.uniform(8, 10) / np.linalg.norm(place)
        prop = add(f"Thing {number}.{index}", mesh)
        prop.location, prop.rotation_euler.z = place - (0, 0, size[2] / 2) + at, rng.uniform(0, 7)
        prop.scale = size
        level.props.append(prop)
    addon.set_rule(level.props, level.ground, **level.options)
    return level


def misses(numbers):
    """Build, drop and judge some levels in an empty scene. Returns counts, and (level, promise, detail) for misses."""
    assert len({number % AT_ONCE for number in numbers}) == len(numbers), "Two levels would have one place"
    model = solid("Model", np.add(CUBE, (0, 0, 0.5)), CUBE_FACES)
    mesh = model.data
    bpy.data.objects.remove(model)
    levels = [build(number, mesh) for number in numbers]
    props = [prop for level in levels for prop in level.props]

    def poses(objects):
        bpy.context.view_layer.update()
        return np.array([obj.matrix_world for obj in objects])

    def untouched():
        others = poses([level.ground for level in levels]).tolist()
        return others, [(prop.scale[:], prop.parent) for prop in props], len(bpy.data.objects), len(bpy.data.scenes)

    before, starts = untouched(), dict(zip(props, poses(props)))
    skipped = {obj for obj, _ in addon.drop(props).skipped}
    first = dict(zip(props, poses(props)))
    found = [(level, *miss) for level in levels for miss in contact_misses(level, skipped)]
    errors = {each.object: each for each in addon.check(props).errors if not {each.object, each.other} & skipped}
    addon.drop(props)
    second = dict(zip(props, poses(props)))
    for level in levels:
        for prop in level.props:
            if prop in skipped and not np.array_equal(first[prop], starts[prop]):
                found.append((level, "changes", f"{prop.name} was skipped but moved"))
            if (moved := np.abs(second[prop] - first[prop]).max()) > TOUCH and not skipped.intersection(level.props):
                found.append((level, "second drop", f"{prop.name} moved by {moved:.4f}"))
            if prop in errors:
                found.append((level, "check", f"{prop.name} {errors[prop].text}"))
    if untouched() != before:
        found.append((levels[0], "changes", "something else changed"))
    return Counter(levels=len(levels), props=len(props), skipped=len(skipped)), found


def contact_misses(level, skipped):
    """Origin and Embed cut into what they stand on by design, so they need only touch it."""
    boxes, solid_mode = level.boxes(), level.options["contact"] not in ("ORIGIN", "EMBED")
    for prop, box in zip(level.props, boxes):
        if prop not in skipped:
            others = [other for each, other in zip(level.props, boxes) if each != prop]
            depths = [oracle.box_depth(box, other) for other in level.blocks + others]
            counted = [True] * len(level.blocks) + [each not in skipped for each in level.props if each != prop]
            if max(depths) < -TOUCH:
                yield "floats", f"{prop.name} by {-max(depths):.4f}"
            elif solid_mode and (deepest := max(np.compress(counted, depths))) > TOUCH:
                yield "cuts", f"{prop.name} by {deepest:.4f}"
            elif level.kind == "slope" and depths[0] > sunk_at_most(box, level.blocks[0], level.options) + TOUCH:
                yield "buried", f"{prop.name} by {depths[0]:.4f}"


def sunk_at_most(box, slope, options):
    """On a plane, the highest corner of an embedded base is on the surface, and so is an origin in its middle."""
    normal = slope[:3, 2] / np.linalg.norm(slope[:3, 2])
    across_the_base = np.abs(normal @ box[:3, :2]).sum()
    return across_the_base / 2 if options["contact"] == "ORIGIN" else across_the_base
