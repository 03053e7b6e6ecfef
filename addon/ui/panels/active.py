"""The box that says what the active object is, and what a drop will do with it."""

import math
from functools import lru_cache
from typing import Any

import bpy
import numpy as np

from ...actions.rules import offered_collision_models
from ...actions.structures import props_around, standing_of
from ...blender import current, storage
from ...blender.scene.terrain import find_terrain, name_of
from ...blender.things.explain import explained_kind, explained_thing
from ...blender.things.helpers import Said, Thing
from ...blender.units import distance_text
from ...core.place.options import AUTO, DECLARED, Options
from ...core.things.kinds import Guess
from ..presets import kind_label
from ..settings import sidebar
from .widgets import LINE_HEIGHT, Popover, paragraph, sidebar_width

TEXT_HEIGHT = 2  # In lines, under the rows that say what it is.
MOST_MEASURED = 100  # Among more props than this, a structure is only worked out on a click.
WHAT_THINGS_DO = {
    Thing.GROUND: "Holds props",
    Thing.COMPANION: "Goes with its prop",
    Thing.HELPER: "Is not seen at all",
    Thing.WATER: "Holds only boats",
    Thing.KEEP_CLEAR: "Keeps props out",
}


def _flag(layout: Any, flag: str, text: str, is_set: bool) -> None:
    row = layout.row()
    row.alignment = "LEFT"
    sign = "CHECKBOX_HLT" if is_set else "CHECKBOX_DEHLT"
    button = row.operator("groundsnap.set_flag", text=text, icon=sign, emboss=False, translate=False)
    button.flag, button.value = flag, not is_set


class GROUNDSNAP_PT_rule(Popover):
    """Pin options on the selected props, or say what they are"""

    bl_label = "Rules and Flags"

    def draw(self, context: Any) -> None:
        layout, obj, collection = self.layout, context.object, context.collection
        layout.operator("groundsnap.set_rule", text="Pin Options on Selection", icon="PINNED")
        column = layout.column(align=True)
        if collection != context.scene.collection:
            text = f"Never Ground: {collection.name}"
            _flag(column, "NEVER_GROUND_COLLECTION", text, bool(collection.get(storage.NEVER_GROUND)))
        if obj is None:
            return
        _flag(column, "NEVER_GROUND", "Never Ground", bool(obj.get(storage.NEVER_GROUND)))
        _flag(column, "WHEEL", "Wheel", bool(obj.get(storage.WHEEL)))
        if models := offered_collision_models([obj]):
            is_used = any(each.get(storage.COLLIDER) for each in models)
            _flag(column, "NAMED_COLLIDERS", f"Use {models[0].name}", is_used)
        if obj.parent is not None:
            _flag(column, "COLLIDER", "Parent's Collision Model", bool(obj.get(storage.COLLIDER)))


def draw_active(box: Any, context: Any) -> None:
    """It is as high whatever it has to say."""
    column, obj, settings = box.column(align=True), context.object, sidebar(context)
    top = column.row(align=True)
    row, standing, is_a_button = top.row(), "", False
    top.popover(GROUNDSNAP_PT_rule.__name__, text="", icon="UNPINNED")
    if obj is None or not obj.select_get() or context.mode != "OBJECT":
        row.active = False
        row.label(text="No active prop")
        text = "" if context.mode == "OBJECT" else "Most tools need Object Mode"
        column.label(text="")
    else:
        thing, text = _thing_of_active(*_signs_of_change(obj), name_of(find_terrain(None)))
        _draw_choice(row, obj.name, "thing", thing.replace("_", " ").title())
        row, text = column.row(), f"Because {text}"
        if thing != Thing.PROP:
            row.label(text=WHAT_THINGS_DO[thing])
        elif storage.rule_holder(obj) is not None:
            text = _draw_rule(row, obj)
        elif AUTO in (settings.contact, settings.align):
            guess = _kind_of_active(*_signs_of_change(obj))
            _draw_choice(row, "Kind", "kind", kind_label(guess.kind))
            text = f"Because {guess.reason}"
        else:
            row.label(text="Drops as the options say")
        if thing == Thing.PROP and not current.is_being_edited():
            standing, is_a_button = _standing_of_active(*_signs_of_change(obj), *obj.matrix_world.translation)
    paragraph(column, text, sidebar_width(context), height=TEXT_HEIGHT)
    row = column.row()
    row.scale_y = LINE_HEIGHT
    if is_a_button:
        row.operator("groundsnap.select_structure", text=standing, icon="RESTRICT_SELECT_OFF", translate=False)
    else:
        row.label(text=standing)


def _signs_of_change(obj: Any) -> tuple[Any, ...]:
    """Whatever tells that an object must be looked at again. Those are the arguments of the functions below."""
    stored = [str(obj.get(key)) for key in (storage.KIND, storage.THING, storage.NEVER_GROUND)]
    names = obj.name, getattr(obj.data, "name", ""), obj.display_type
    return obj.session_uid, *names, *stored, storage.is_known_prop(obj), *np.round(obj.dimensions, 2).tolist()


@lru_cache(maxsize=1)
def _kind_of_active(*_: Any) -> Guess:
    return explained_kind(bpy.context.object)  # type: ignore[arg-type]


@lru_cache(maxsize=1)
def _thing_of_active(*_: Any) -> Said:
    return explained_thing(bpy.context.object)  # type: ignore[arg-type]


@lru_cache(maxsize=1)
def _standing_of_active(*_: Any) -> tuple[str, bool]:
    """How it is held, and whether those words are a button that selects its structure."""
    obj: Any = bpy.context.object
    props = props_around([obj])
    if len(props) > MOST_MEASURED:
        return "Select Its Structure", True
    if not props:  # It is a part of a prop.
        return "", False
    standing = standing_of(obj, props)
    if standing.structure:
        return f"In a structure of {standing.structure:,} pieces", True
    return "A lone piece" if standing.is_piece else "Soft" if standing.is_soft else "Free-standing", False


def _draw_choice(row: Any, label: str, what: str, choice: str) -> None:
    halves = row.split(factor=0.45)
    halves.label(text=label, translate=False)
    halves.operator_menu_enum(f"groundsnap.set_{what}", what, text=choice)


def _draw_rule(row: Any, obj: Any) -> str:
    """Returns what the rule says."""
    holder, problems = storage.rule_holder(obj), list[str]()
    row.label(text="Has a rule", icon="PINNED", translate=False)
    clear = row.operator("groundsnap.clear_rule", text="", icon="X", emboss=False)
    clear.target = "OBJECT" if holder == obj else "COLLECTION"
    rule = storage.rule_of(obj, problems)
    if rule is None:
        return problems[0]
    source = "Its rule" if holder is None or holder == obj else f"The rule of {holder.name}"
    return f"{source}: {_rule_text(rule)}"


def _rule_text(rule: storage.Settings) -> str:
    own, default = rule.options, Options()
    words = [own.contact.title(), own.align.title()]
    for name, value in vars(own).items():
        if name not in ("contact", "align") and value != getattr(default, name):
            words.append(f"{DECLARED[name].label.lower()} {_value_text(value, DECLARED[name].unit)}")
    return ", ".join(words + ([f"on {rule.terrain[1]}"] if rule.terrain else []))


def _value_text(value: Any, unit: str | None) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    if unit == "ANGLE":
        return f"{math.degrees(value):.3g}°"
    if unit == "DISTANCE":
        return distance_text(value)
    return f"{value:.2g}" if isinstance(value, float) else str(value).lower()


CLASSES = (GROUNDSNAP_PT_rule,)
