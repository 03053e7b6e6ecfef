"""Random levels that are dressed as a designer would: by turns of edits by hand and actions with the sidebar's options.

Every prop is a few boxes in one mesh, so separating axes judge the promises.
"""

from collections import Counter
from itertools import combinations, product

import bpy
import numpy as np
import oracle
import random_levels
from random_levels import TOUCH, block
from scenery import CUBE, CUBE_FACES, clear, solid

import addon

SIDEBAR = {"contact": "AUTO", "align": "AUTO", "push_clear": True, "carry": True}
PROPS, STEPS = 6, 6
EDITS = ["nudge", "lift", "scale", "turn", "sink", "duplicate", "ground"]
BOTTOM = 4  # Of CUBE_FACES.
SIDES = [(-1, 0), (1, 0), (0, -1), (0, 1)]


def crate(size):
    return [block(size, (0, 0, size[2] / 2))]


def table(size):
    width, long, high = size * (1.6, 1.6, 1)
    feet = product((-0.4 * width, 0.4 * width), (-0.4 * long, 0.4 * long))
    legs = [block((0.08, 0.08, high), (x, y, high / 2)) for x, y in feet]
    return [*legs, block((width, long, 0.06), (0, 0, high + 0.03))]


def tree(size):
    return [block((0.2, 0.2, 1.4), (0, 0, 0.7)), block(size + 0.6, (0, 0, 1.7 + size[2] / 2))]


def tub(size):
    """Hollow, and open at the top."""
    middles = [np.array([*side, 1]) * size / 2 for side in SIDES]
    walls = [block(np.where([*side, 0], 0.05, size), middle) for side, middle in zip(SIDES, middles)]
    return [block(size * (1, 1, 0) + (0, 0, 0.05), (0, 0, 0.025)), *walls]


def hood(size):
    """Sheets with no bottom. Its mesh is a box without that face."""
    middles = [np.array([*side, 1]) * size / 2 for side in SIDES]
    walls = [block(np.where([*side, 0], 1e-4, size), middle) for side, middle in zip(SIDES, middles)]
    return [block((*size[:2], 1e-4), (0, 0, size[2])), *walls]


def mug(size):
    return crate(size / 4)


SHAPES = {"Crate": crate, "Table": table, "Tree": tree, "Tub": tub, "Hood": hood, "Mug": mug}


class Level:
    def __init__(self, number):
        self.rng = rng = np.random.default_rng([number, 1])
        make = [random_levels.room, random_levels.slope][number % 2]
        blocks, _ = make(rng)
        self.blocks = {}
        self.ground = self.add("Ground", blocks)
        self.props = [self.fresh_prop() for _ in range(PROPS)]
        self.offsets = {}
        if rng.random() < 0.3 and not (sunk := self.props[0]).name.startswith("Tree"):
            self.offsets[sunk.data] = -0.02
            addon.set_rule([sunk], offset=-0.02, push_clear=True, carry=True)

    def add(self, name, blocks):
        shown, sides = blocks, CUBE_FACES
        if name == "Hood":
            shown, sides = crate(np.append(blocks[0].diagonal()[:2], blocks[0][2, 3])), np.delete(sides, BOTTOM, axis=0)
        points = np.concatenate([CUBE @ each[:3, :3].T + each[:3, 3] for each in shown])
        obj = solid(name, points, np.concatenate([np.add(sides, 8 * index) for index in range(len(shown))]))
        self.blocks[obj.data] = blocks
        return obj

    def fresh_prop(self):
        name = str(self.rng.choice(list(SHAPES)))
        prop = self.add(name, SHAPES[name](self.rng.uniform(0.4, 0.9, 3)))
        in_room = len(self.blocks[self.ground.data]) > 1
        prop.location = (
            *self.rng.uniform(-1.8, 1.8, 2),
            self.rng.uniform(0.1, 0.4) if in_room else self.rng.uniform(2, 4),
        )
        prop.location.z += self.rng.uniform(0, 1.4) * (name != "Tree")
        prop.rotation_euler.z = self.rng.uniform(0, 7)
        return prop

    def edit(self):
        """Change something by hand, and return its name and the action that a designer would take next."""
        rng, edit = self.rng, str(self.rng.choice(EDITS))
        prop = self.props[rng.integers(len(self.props))]
        if edit == "ground":
            self.ground.location.z += rng.uniform(-0.3, 0.3)
            return edit, addon.redrop
        if edit == "duplicate":
            prop = prop.copy()
            bpy.context.scene.collection.objects.link(prop)
            self.props.append(prop)
        if edit in ("duplicate", "nudge"):
            prop.location.xy = np.clip(prop.location.xy[:] + rng.uniform(-0.6, 0.6, 2), -2.2, 2.2)
        prop.location.z += {"lift": 0.3, "sink": -0.2 * prop.dimensions.z}.get(edit, 0)
        prop.scale *= 1.1 if edit == "scale" else 1
        prop.rotation_euler.z += 1 if edit == "turn" else 0
        chosen = self.props if rng.random() < 0.2 else [prop]
        return f"{edit} {prop.name}", lambda: addon.drop(chosen, **SIDEBAR)

    def poses(self):
        bpy.context.view_layer.update()
        return np.array([prop.matrix_world for prop in self.props])

    def boxes(self, obj):
        return [np.array(obj.matrix_world) @ each for each in self.blocks[obj.data]]

    def depth(self, first, second):
        return max(oracle.box_depth(a, b) for a in self.boxes(first) for b in self.boxes(second))

    def may_sink(self, obj):
        """How far it may be in something: a tree's foot on a slope, or a prop that has an offset."""
        return 0.2 if obj.name.startswith("Tree") else -self.offsets.get(obj.data, 0)

    def contact_misses(self):
        everything = [self.ground, *self.props]
        depths = {frozenset(pair): self.depth(*pair) for pair in combinations(everything, 2)}
        for prop in self.props:
            if max(depth for pair, depth in depths.items() if prop in pair) < -TOUCH:
                yield "floats", prop.name
        for pair, depth in depths.items():
            names = sorted(obj.name for obj in pair)
            among_leaves = self.ground not in pair and any(name.startswith("Tree") for name in names)
            if depth > max(map(self.may_sink, pair)) + TOUCH and not among_leaves:
                yield "cuts", " and ".join(names)


def misses(number):
    """Dress one level in an emptied scene. Returns counts, and (step, promise, detail) for each new miss."""
    clear()
    level, found, known = Level(number), [], set()
    step, action = "drop", lambda: addon.drop(level.props, **SIDEBAR)
    for _ in range(STEPS):
        report = action()
        if report.skipped or report.left:  # It has said that some are not seated, so no more is promised.
            return Counter(levels=1, stopped=1), found
        poses = level.poses()
        now = set(level.contact_misses())
        now |= {("check", f"{each.name} {each.kind}") for each in addon.check().errors}
        again = {"second drop": action, "re-drop": addon.redrop, "tweaks": lambda: addon.redrop(keep_tweaks=True)}
        for promise, repeat in again.items():
            repeat()
            moved = np.abs(level.poses() - poses).max((1, 2)) > TOUCH
            now |= {(promise, prop.name) for prop in np.compress(moved, level.props)}
            poses = level.poses()
        found += [(step, *miss) for miss in sorted(now - known)]
        known = now
        step, action = level.edit()
    return Counter(levels=1), found
