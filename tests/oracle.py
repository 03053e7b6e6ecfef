"""Brute force, by other methods than the add-on's. Triangles are (n, 3 corners, 3 axes)."""

import itertools

import numpy as np

TRIPLES = np.array(list(itertools.combinations(range(9), 3))).T
SIDE_PAIRS = np.array(list(itertools.combinations(range(6), 2))).T
SLACK = 1e-11
CUBE = np.array(list(itertools.product((-0.5, 0.5), repeat=3)))
CUBE_FACES = [(1, 3, 2, 0), (6, 7, 5, 4), (4, 5, 1, 0), (3, 7, 6, 2), (2, 6, 4, 0), (5, 7, 3, 1)]
CUBE_TRIANGLES = np.array(CUBE_FACES)[:, [(0, 1, 2), (0, 2, 3)]].reshape(-1, 3)


def _box_pairs(a, b, axes):
    meets = (a.min(1)[:, None] <= b.max(1) + SLACK) & (a.max(1)[:, None] >= b.min(1) - SLACK)
    first, second = np.nonzero(meets[:, :, :axes].all(2))
    return a[first], b[second]


def _wedge(p, q):
    return p[..., 0] * q[..., 1] - p[..., 1] * q[..., 0]


def gaps(prop, ground):
    """Heights at which the vertical axis meets the Minkowski difference of each pair of triangles.

    The least and greatest of a pair are its least and greatest vertical gap. Two triangles in one
    vertical plane have none: they slide past each other.
    """
    a, b = _box_pairs(prop, ground, 2)
    differences = (a[:, :, None] - b[:, None]).reshape(-1, 9, 3)
    found = [np.empty(0)]
    for points in np.array_split(differences, len(differences) // 4000 + 1):
        p, q, r = (points[:, corner] for corner in TRIPLES)
        weights = np.array([_wedge(q, r), _wedge(r, p), _wedge(p, q)])
        total = weights.sum(0)
        weights /= np.where(np.abs(total) > 1e-9 * np.abs(points[..., :2]).max(initial=0) ** 2, total, np.nan)
        found.append((weights * [p[..., 2], q[..., 2], r[..., 2]]).sum(0)[(weights >= -SLACK).all(0)])
    return np.concatenate(found)


def clearance(prop, ground):
    """Over one layer of ground: zero touches, more floats, less cuts in."""
    return gaps(prop, ground).min(initial=np.inf)


def crossings(a, b, margin=0.0):
    """Points (k, 3) where edges of either pass through triangles of the other, by solving each linear system.

    A positive margin leaves out those that are that share from a border; a negative one lets near misses in.
    """
    first, second = _box_pairs(a, b, 3)
    found = [np.empty((0, 3))]
    for edges, triangles in [(first, second), (second, first)]:
        for start, end in [(0, 1), (1, 2), (2, 0)]:
            step = edges[:, end] - edges[:, start]
            system = np.stack([triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0], -step], axis=2)
            solvable = np.abs(np.linalg.det(system)) > 1e-9 * np.linalg.norm(system, axis=1).prod(1)
            u, v, t = np.linalg.solve(system[solvable], (edges[:, start] - triangles[:, 0])[solvable, :, None])[
                ..., 0
            ].T
            hit = np.min([u, v, 1 - u - v, t, 1 - t], axis=0) >= margin - SLACK
            found.append((edges[solvable, start] + t[:, None] * step[solvable])[hit])
    return np.concatenate(found)


def distance(a, b, within=np.inf):
    """The least distance between triangles, if it is `within`: by least squares on their corners, edges and faces."""
    if len(crossings(a, b)):
        return 0.0
    least = np.linalg.norm(a[:, None, 0] - b[:, 0], axis=2).min()
    boxes_apart = np.maximum(a.min(1)[:, None] - b.max(1), b.min(1) - a.max(1)[:, None]).max(2)
    first, second = np.nonzero(boxes_apart <= min(least, within))
    a, b = a[first], b[second]
    features = [list(each) for count in (1, 2, 3) for each in itertools.combinations(range(3), count)]
    for first, second in itertools.product(features, repeat=2):
        if len(first) + len(second) <= 4:
            start = a[:, first[0]] - b[:, second[0]]
            steps = np.concatenate([a[:, first[1:]] - a[:, first[:1]], b[:, second[:1]] - b[:, second[1:]]], axis=1)
            shares = -(start[:, None] @ np.linalg.pinv(steps))[:, 0]
            own, other = shares[:, : len(first) - 1], shares[:, len(first) - 1 :]
            inner = (shares >= 0).all(1) & (own.sum(1) <= 1) & (other.sum(1) <= 1)
            least = np.linalg.norm(start + (shares[:, None] @ steps)[:, 0], axis=1)[inner].min(initial=least)
    return least


def furthest(points, others):
    """How far the loneliest of the points is from all the others."""
    return np.linalg.norm(points[:, None] - others, axis=2).min(1, initial=np.inf).max(initial=0)


def box_depth(a, b):
    """How deep two boxes, as 4 x 4 matrices of a unit cube, overlap; negative if apart. By separating axes."""
    sides = np.concatenate([a[:3, :3].T, b[:3, :3].T])
    axes = np.cross(*sides[SIDE_PAIRS])
    axes = axes[np.linalg.norm(axes, axis=1) > 1e-6]
    axes /= np.linalg.norm(axes, axis=1)[:, None]
    return (np.abs(axes @ sides.T).sum(1) / 2 - np.abs(axes @ (a - b)[:3, 3])).min()
