"""Which children go with a prop that is swapped out. Only what is plainly a part of its model does."""

from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Object

from ....core.arrays import Boxes, unit
from ....core.things.engines import engine_name
from ....core.things.names import PIECE, VOCABULARIES, kind_in_name, words_in
from ... import current, storage
from ...scene.family import Family, ancestors
from ...scene.meshes import SURFACE_TYPES
from ...store import ownership
from ...store.references import collections_of
from ...things.things import Things

SLACK_SHARE = 0.02  # Of a prop's size. Sides that are nearer to each other than this are level.
CUT_SHARE = 0.05  # Of a child's width, length and height: a box that reaches this far into another cuts it.
SAME_ORIGIN_SHARE = 1e-4  # Of a prop's size.


class Dissection(NamedTuple):
    going: list[Object]  # With the root first.
    lodgers: list[Object]  # Their children that stay.


class Anatomy:
    """Tells the parts of some props from the things that are only parented to them."""

    def __init__(self, roots: list[Object], family: Family, things: Things) -> None:
        self._family, self._things = family, things
        self._homes = collections_of(family.with_descendants(roots))
        scenes = [each.collection for each in bpy.data.scenes if each != current.scene()]
        self._in_other_scenes = {home for top in scenes for home in (top, *top.children_recursive)}

    def parts_of(self, root: Object) -> Dissection:
        """An empty is a part if it holds one."""
        found = {root, *self._plain_parts(root)}
        found |= {each for part in found for each in _path_up(part, root)}
        going = [obj for obj in self._family.with_descendants([root]) if obj in found]
        children = [child for part in going for child in self._family.children.get(part, ())]
        return Dissection(going, [child for child in children if child not in found])

    def is_also_elsewhere(self, obj: Object, root: Object) -> bool:
        """Whether it is in another scene by a collection that the prop is not in."""
        return not self._in_other_scenes.isdisjoint(set(self._homes[obj]) - set(self._homes[root]))

    def _plain_parts(self, root: Object) -> list[Object]:
        waiting = self._candidates_under(root, root)
        if not waiting:
            return []
        shapes = [obj for obj in waiting if self._is_shown_shape(obj)]
        body = root if has_shape(root) else _body_among(shapes, root)
        assembly, parts = _Assembly(root, body), []
        while found := [obj for obj in waiting if obj == body or self._is_part(obj, assembly)]:
            waiting = [obj for obj in waiting if obj not in found]
            for part in found:
                parts.append(part)
                assembly.add(part)
                waiting += self._candidates_under(part, root) if has_shape(part) else []
        return parts

    def _candidates_under(self, parent: Object, root: Object) -> list[Object]:
        """The children that nobody has called things of their own, and those under any that have no shape."""
        found = []
        for child in self._family.children.get(parent, ()):
            if self.is_also_elsewhere(child, root):
                continue
            if self._is_as_made(child) or not _is_said_to_be_a_thing(child):
                found += [child] if has_shape(child) else [child, *self._candidates_under(child, root)]
        return found

    def _is_part(self, obj: Object, assembly: "_Assembly") -> bool:
        if self._is_as_made(obj) or obj in self._things.companions or obj.get(storage.COLLIDER):
            return True
        return self._is_shown_shape(obj) and assembly.takes(obj)

    def _is_as_made(self, obj: Object) -> bool:
        """Paint, a row or an earlier swap brought it with the model, and nobody has changed it."""
        return ownership.is_part(obj) and ownership.is_unchanged(obj, self._family)

    def _is_shown_shape(self, obj: Object) -> bool:
        is_helper = obj in self._things.helpers or obj in self._things.companions
        return has_shape(obj) and obj.visible_get() and not is_helper


class _Assembly:
    """The parts found so far. Boxes are along the sides of the body, which is its main shape, with Z up."""

    def __init__(self, root: Object, body: Object) -> None:
        self._root, self._body = root, body
        axes = unit(np.array(body.matrix_world)[:3, :3], 0).T
        up = int(np.abs(axes[:, 2]).argmax())
        self._axes = np.vstack([np.delete(axes, up, 0), axes[up] * np.sign(axes[up, 2])])
        self._slack = SLACK_SHARE * _size(body)
        self._boxes = {body: self._box(body)}
        self._words = {word for obj in (root, *_path_up(body, root)) for word in _words(obj)}

    def add(self, part: Object) -> None:
        if has_shape(part) and part.visible_get():
            self._boxes[part] = self._box(part)

    def takes(self, obj: Object) -> bool:
        """Whether a shape is plainly a part."""
        if self._is_skin(obj):
            return True
        low, high = self._box(obj)
        overlaps = {part: np.minimum(high, end) - np.maximum(low, start) for part, (start, end) in self._boxes.items()}
        if not any((each >= -self._slack).all() for each in overlaps.values()):
            return False
        if obj.get(storage.WHEEL):
            return True

        holder = next((each for each in ancestors(obj) if each in self._boxes), self._body)
        start, end = self._boxes[holder]
        middle = (low + high) / 2
        is_over = ((middle >= start) & (middle <= end))[:2].all()
        if not is_over and abs(low[2] - start[2]) <= self._slack and holder == self._body:
            return False  # It stands beside the prop, as the next piece of a kit does.
        is_on_or_in = is_over and low[2] >= start[2] - self._slack  # As furniture is. A wheel reaches lower.

        own_words = [word for word in _words(obj) if word not in self._words]
        if _name_a_part(own_words):
            reaches_a_side = bool(((low <= start + self._slack) | (high >= end - self._slack))[:2].any())
            has_the_props_name = len(own_words) < len(_words(obj))
            is_a_sheet = bool((high - low).min() <= self._slack)  # As a car's underside is. No spare part is.
            is_built_in = reaches_a_side or is_a_sheet or self._share_an_origin(obj, holder)
            return has_the_props_name or is_built_in or not is_on_or_in
        kind = kind_in_name(" ".join(own_words))
        is_smaller = (high - low)[:2].prod() < (end - start)[:2].prod()
        if (kind is not None and kind.meaning != PIECE) or (is_on_or_in and is_smaller):
            return False
        cut = [part for part, overlap in overlaps.items() if (overlap >= CUT_SHARE * (high - low)).all()]
        return any(self._were_made_together(obj, part) for part in cut)

    def _is_skin(self, obj: Object) -> bool:
        modifiers: list[Any] = list(obj.modifiers)
        return any(each.type == "ARMATURE" and each.object in _path_up(self._body, self._root) for each in modifiers)

    def _were_made_together(self, obj: Object, part: Object) -> bool:
        """They share a material or an origin, and are not two of a kind."""
        shares = self._share_an_origin(obj, part) or not _materials(obj).isdisjoint(_materials(part))
        return shares and obj.data != part.data

    def _share_an_origin(self, obj: Object, part: Object) -> bool:
        apart = (obj.matrix_world.translation - part.matrix_world.translation).length
        return apart <= SAME_ORIGIN_SHARE * _size(self._body)

    def _box(self, obj: Object) -> Boxes:
        matrix = np.array(obj.matrix_world)
        corners = (np.array(obj.bound_box) @ matrix[:3, :3].T + matrix[:3, 3]) @ self._axes.T
        return corners.min(0), corners.max(0)


def _body_among(shapes: list[Object], root: Object) -> Object:
    """The main shape under an empty: the largest that is not named as another thing than the empty is."""
    own_words, own_kind = set(_words(root)), kind_in_name(root.name)

    def is_another_thing(obj: Object) -> bool:
        kind = kind_in_name(" ".join(word for word in _words(obj) if word not in own_words))
        return own_kind is not None and kind is not None and kind.meaning != PIECE and own_words.isdisjoint(_words(obj))

    return max(shapes, key=lambda obj: (not is_another_thing(obj), _size(obj)), default=root)


def has_shape(obj: Object) -> bool:
    return obj.type in SURFACE_TYPES or obj.instance_collection is not None


def _is_said_to_be_a_thing(obj: Object) -> bool:
    said = obj.get(storage.THING, "COMPANION")
    return storage.is_known_prop(obj) or storage.has(obj, storage.KIND) or said != "COMPANION"


def _name_a_part(words: list[str]) -> bool:
    """As "Front Left Wheel" does, and "Door Key" does not."""
    found = [VOCABULARIES["parts"].find(word) for word in words]
    return None not in found and any(each and each.meaning == "PART" for each in found)


def _words(obj: Object) -> list[str]:
    """Single letters, as in "Wheel L", say nothing."""
    return [word for word in words_in(engine_name(obj.name).plain) if len(word) > 1 or not word.isascii()]


def _path_up(obj: Object, root: Object) -> list[Object]:
    """From an object to its root, with both."""
    path = [obj, *ancestors(obj)]
    return path[: path.index(root) + 1]


def _materials(obj: Object) -> set[Any]:
    return {slot.material for slot in obj.material_slots if slot.material}


def _size(obj: Object) -> float:
    diagonal = np.ptp(obj.bound_box, axis=0) * obj.matrix_world.to_scale()
    return float(np.linalg.norm(diagonal))
