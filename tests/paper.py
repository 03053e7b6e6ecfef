"""Levels of boxes on paper, for the core's tests, which have no Blender."""

import numpy as np
from oracle import CUBE, CUBE_TRIANGLES

from addon.core.drop.plans import drop
from addon.core.level.last_drop import Comparison, LastDrop, new_records
from addon.core.level.level import Level, Traits
from addon.core.mesh.mesh import Mesh
from addon.core.place.options import Options
from addon.core.place.props import Props
from addon.core.spatial.bodies import Bodies, Shapes
from addon.core.spatial.forest import Forest
from addon.core.spatial.world import Parts, World
from addon.core.steps import finish
from addon.core.things.kinds import Nature, nature_of

BOX = Mesh(CUBE.T.astype(float), CUBE_TRIANGLES.astype(np.int32))
SIDEBAR = Options(push_clear=True, carry=True)
Z_AXIS = 2


def matrix(size, at):
    made = np.diag([*size, 1.0])
    made[:3, 3] = at
    return made


class Paper:
    """A slab of ground whose top is at zero, and boxes that are added by name."""

    def __init__(self):
        self.ground = [matrix((40, 40, 1), (0, 0, -0.5))]
        self.names, self.kinds, self.matrices = [], [], np.empty((0, 4, 4))
        self.last = LastDrop.none(0)

    def add(self, name, size, at, kind=None):
        """With no kind, nothing says what it is."""
        self.names.append(name)
        self.kinds.append(kind)
        self.matrices = np.concatenate([self.matrices, [matrix(size, at)]])
        self.last = LastDrop(np.concatenate([self.last.numbers, LastDrop.none(1).numbers]))
        return len(self.names) - 1

    def place(self, name):
        return self.matrices[self.names.index(name), :3, 3]

    def mask(self, names):
        return np.isin(self.names, names)

    def named(self, mask):
        return np.compress(mask, self.names).tolist()

    def level(self, chosen=None, options=SIDEBAR, auto=False, with_ground=False):
        count, linear = len(self.names), self.matrices[:, :3, :3].copy()
        bodies = Bodies(Shapes([BOX]), np.zeros(count, int), linear, self.matrices[:, :3, 3].copy(), np.arange(count))
        props = Props.fresh(bodies.stood_on(np.full(count, Z_AXIS)), [options])
        ground = World(Forest(), Parts([BOX], np.zeros(len(self.ground), int), np.array(self.ground)))
        every, none = np.ones(count, bool), np.zeros(count, bool)
        traits = Traits(
            kind=np.array([kind or "PROP" for kind in self.kinds]),
            name=np.unique(self.names, return_inverse=True)[1],
            nature=np.array([nature_of(kind) if kind else Nature.UNTOLD for kind in self.kinds]),
            auto=every & auto,
            careful=every & auto,
            chosen=every if chosen is None else self.mask(chosen),
            is_object=every,
            known=self.last.exists,
            dropped_alone=self.last.exists,
            in_row=none,
            any_ground=every,
            animated=none,
            draft=np.full(count, np.nan),
        )
        tags = np.arange(len(self.ground), dtype=float)
        history = Comparison(self.last, props, self.matrices.copy(), every, ground, tags)
        return Level(
            ground,
            ground,
            props,
            traits,
            history,
            tolerance=0.01,
            water=np.empty(0, int),
            chosen_ground=np.full(len(self.ground), with_ground),
        )

    def run(self, dropping, chosen=None, **how):
        """Carry out an action, and keep its poses and records as Blender would."""
        level = self.level(chosen, **how)
        dropped = finish(dropping(level, np.zeros(len(level), bool), None))
        shown, placements = level.props.shown, dropped.placements
        moves = shown.moves_to(placements.of(shown))
        self.matrices = moves @ self.matrices
        rows = np.flatnonzero(placements.placed)
        riding = dropped.plan.rides & self.last.exists
        records = new_records(level.history, placements, rows, riding)
        poses = np.where(riding[:, None, None], moves @ self.last.poses, self.matrices)
        records.set_poses(poses[rows], np.full(len(rows), Z_AXIS))
        self.last = LastDrop(self.last.numbers.copy())
        self.last.numbers[rows] = records.numbers
        return dropped


def laid_table():
    """A table whose top is at 0.8, and a mug on that, as a drop left them."""
    paper = Paper()
    paper.add("Table", (2, 1, 0.8), (0, 0, 1), "PROP")
    paper.add("Mug", (0.1, 0.1, 0.1), (0.5, 0, 2), "PROP")
    paper.run(drop)
    return paper
