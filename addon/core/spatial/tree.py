"""Bounding-box trees that are walked for many queries at once."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from ..arrays import NO_INDICES, TINY, Array, Boxes, Pairs, columns_of, rows_and_columns
from ..tolerances import MAX_COORDINATE
from .ordering import BRANCHES, curve_order

FRONTIER = 20_000  # Pairs tested in one step. It bounds memory.
WORTH_A_TREE = 200_000  # Fewer pairs of boxes than this are compared directly.
WORDS = {4: np.uint32, 8: np.uint64}
RAY_SLACK = 1e-9  # Relative; keeps a ray that grazes a flat box.

Test = Callable[[Array, Array], Array]


@dataclass(frozen=True)
class Tree:
    """One tree or several. Children come before their parents; unused branches have NaN boxes."""

    boxes: Array  # (nodes, 6 * BRANCHES): low xyz, then minus high xyz, so that one comparison tests all
    children: Array  # (nodes, BRANCHES): a node, or ~item for a leaf
    roots: Array  # (trees,)

    def walk(self, query: Array, node: Array, test: Test) -> Iterator[Pairs]:
        """Yield batches of (query, item) for the leaves reached.

        `test(query, node)` says which branches, (n, BRANCHES), each query goes on into.
        """
        pending = [(query, node)]
        while pending:
            query, node = pending.pop()
            if len(query) > FRONTIER:
                half = len(query) // 2
                pending += [(query[half:], node[half:]), (query[:half], node[:half])]
                continue
            (entered,) = test(query, node).ravel().nonzero()
            row = entered // BRANCHES
            query, node = query.take(row), self.children.take((node.take(row) - row) * BRANCHES + entered)
            leaf = node < 0
            leaves = np.count_nonzero(leaf)
            if leaves < len(node):
                pending.append((query[~leaf], node[~leaf]) if leaves else (query, node))
            if leaves:
                yield (query[leaf], ~node[leaf]) if leaves < len(node) else (query, ~node)

    def branches(self, node: Array) -> Array:
        """The boxes (n, 6, BRANCHES) under nodes (n,)."""
        return self.boxes.take(node, axis=0).reshape(-1, 6, BRANCHES)

    def box_test(self, low: Array, high: Array) -> Test:
        """A test for `walk` that follows boxes (3, n)."""
        limits = self._limits(low, high)  # Rounding keeps order, so boxes that meet still do in single precision.
        return lambda query, node: all_hold(self.branches(node) <= limits.take(query, axis=0))

    def turned_box_test(self, linear: Array, low: Array, high: Array) -> Test:
        """The same for boxes (d, n) in other spaces, into which matrices (d, 3, n) take the tree's."""
        both = np.concatenate([linear, -linear], dtype=self.boxes.dtype)
        terms = np.maximum(np.concatenate([both, -both], axis=1), 0)  # Times a box: its least values.
        terms, limits = np.ascontiguousarray(terms.transpose(2, 0, 1)), self._limits(low, high)
        return lambda query, node: all_hold(
            terms.take(query, axis=0) @ self.branches(node) <= limits.take(query, axis=0)
        )

    def _limits(self, low: Array, high: Array) -> Array:
        """(n, 2 d, BRANCHES), to be compared with `branches`."""
        sides = np.concatenate([high, -low], dtype=self.boxes.dtype)
        return sides.T.take(np.arange(len(sides)).repeat(BRANCHES).reshape(-1, BRANCHES), axis=1)

    def ray_test(self, start: Array, direction: Array) -> Test:
        """The same for rays (3, n)."""
        pace = 1 / np.where(np.abs(direction) < TINY, TINY, direction)
        sides, outward = np.array([1.0, -1.0]).reshape(2, 1, 1, 1), np.finfo(self.boxes.dtype).eps

        def test(query: Array, node: Array) -> Array:
            boxes = columns_of(self.boxes, node).reshape(2, 3, BRANCHES, -1)
            boxes = (boxes - outward * np.abs(boxes)) * sides
            times = (boxes - start.take(query, axis=1)[:, None]) * pace.take(query, axis=1)[:, None]
            enter, leave = np.minimum(*times).max(0), np.maximum(*times).min(0)
            return (np.maximum(enter, 0) <= leave * (1 + RAY_SLACK)).T

        return test

    def search(self, test: Test, count: int, tree: Array | None = None) -> Iterator[Pairs]:
        """Walk from the root for each of `count` queries. `tree` (n,) picks each query's tree."""
        return self.walk(np.arange(count), self.roots[np.zeros(count, np.intp) if tree is None else tree], test)


def all_hold(flags: Array) -> Array:
    """Flags (n, tests, 4 or 8) reduced over the tests. Each test's flags are read as one number, which is faster."""
    words = flags.view(WORDS[flags.shape[2]])
    return np.bitwise_and.reduce(words.transpose(1, 0, 2).copy()).view(bool)


class BoxIndex:
    """Boxes that can be searched."""

    def __init__(self, boxes: Boxes) -> None:
        self.low, self.high = (np.ascontiguousarray(side.T) for side in boxes)

    @cached_property
    def tree(self) -> Tree:
        low, high = (side.clip(-MAX_COORDINATE, MAX_COORDINATE) for side in (self.low, self.high))  # May be infinite.
        return build(self.low, self.high, curve_order(low + high))

    def meeting(self, low: Array, high: Array, most: int | None = None) -> Iterator[Pairs]:
        """Batches of (query, box) for queries (3, n). The search for one may stop once it has met `most`."""
        if not low.size * self.low.size:
            return
        start, end = np.fmin.reduce(low, 1, keepdims=True), np.fmax.reduce(high, 1, keepdims=True)
        near = np.flatnonzero(((self.low <= end) & (self.high >= start)).all(0))
        if low.shape[1] * len(near) < WORTH_A_TREE:
            start, end = self.low.take(near, axis=1)[:, None], self.high.take(near, axis=1)[:, None]
            query, box = rows_and_columns(((start <= high[:, :, None]) & (end >= low[:, :, None])).all(0))
            yield query, near[box]
            return
        in_box, met = self.tree.box_test(low, high), np.zeros(low.shape[1], int)
        test = in_box if most is None else lambda query, node: in_box(query, node) & (met[query, None] <= most)
        for query, box in self.tree.search(test, len(met)):
            np.add.at(met, query, 1)
            yield query, box


def meeting_boxes(queries: Boxes, boxes: Boxes, most: int | None = None) -> Pairs:
    """(query, box) for boxes that meet."""
    return gathered(BoxIndex(boxes).meeting(queries[0].T, queries[1].T, most))


def build(low: Array, high: Array, order: Array) -> Tree:
    """A tree over boxes (3, n) in which neighbours in `order` share a parent."""
    count = sum(level_sizes(len(order)))
    tree = Tree(np.empty((count, 6 * BRANCHES)), np.zeros((count, BRANCHES), np.intp), np.array([count - 1]))
    build_into(tree, 0, low, high, order)
    return tree


def level_sizes(items: int) -> list[int]:
    """How many nodes each level of a tree has, from the leaves up."""
    counts = [max(1, -(-items // BRANCHES))]
    while counts[-1] > 1:
        counts.append(-(-counts[-1] // BRANCHES))
    return counts


def build_into(tree: Tree, start: int, low: Array, high: Array, order: Array, first_item: int = 0) -> None:
    """The same in a tree's nodes from `start` on, with the items numbered from `first_item`."""
    boxes, children = np.concatenate([low, -high]).take(order, axis=1), ~(order + first_item)
    side = np.dtype((np.void, BRANCHES * tree.boxes.itemsize))  # One side of all branches is copied as one value.
    for count in level_sizes(len(order)):
        block = np.full((6, count, BRANCHES), np.nan, tree.boxes.dtype)
        block.reshape(6, -1)[:, : len(children)] = boxes
        tree.boxes[start : start + count].view(side)[:] = block.view(side)[:, :, 0].T
        tree.children[start:].reshape(-1)[: len(children)] = children
        boxes, children = reduce(np.fmin, block.transpose(2, 0, 1)), np.arange(start, start + count)
        start += count


def merged(trees: Sequence[Tree], first_items: Array) -> Tree:
    """The trees in one, with each tree's items numbered on from its entry in `first_items`."""
    if len(trees) == 1:
        return trees[0]
    starts = np.cumsum([0] + [len(tree.boxes) for tree in trees])
    children = [
        tree.children + np.where(tree.children < 0, -first, start)
        for tree, first, start in zip(trees, first_items, starts)
    ]
    return Tree(np.concatenate([tree.boxes for tree in trees]), np.concatenate(children), starts[1:] - 1)


def gathered(found: Iterable[Pairs]) -> Pairs:
    """All the batches of a walk in one."""
    query, item = zip(*(list(found) or [(NO_INDICES, NO_INDICES)]))
    return (query[0], item[0]) if len(query) == 1 else (np.concatenate(query), np.concatenate(item))


def regrouped(found: Iterator[Pairs], size: int) -> Iterator[Pairs]:
    """The batches of a walk, with small ones joined until they reach `size`."""
    held: list[Pairs] = []
    for batch in found:
        held.append(batch)
        if sum(len(query) for query, _ in held) >= size:
            yield gathered(held)
            held = []
    if held:
        yield gathered(held)
