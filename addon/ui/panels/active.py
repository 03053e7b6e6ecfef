"""The box that says what the active object is, and what a drop will do with it."""

import math
from functools import lru_cache
from typing import Any

import bpy
import numpy as np

from ...actions.rules import offered_collision_models
from ...blender import storage
from ...blender.level.auto import explained_kind
from ...blender.units import distance_text
from ...core.place.options import AUTO, DECLARED, Options
from ..presets import kind_label
from ..settings import sidebar
from .widgets import Popover, paragraph, sidebar_width

TEXT_HEIGHT = 2  # In lines, under the row with the name.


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
    row = top.row()
    top.popover(GROUNDSNAP_PT_rule.__name__, text="", icon="UNPINNED")
    if obj is None or not obj.select_get() or context.mode != "OBJECT":
        row.active = False
        row.label(text="No active prop")
        text = "" if context.mode == "OBJECT" else "Most tools need Object Mode"
    elif storage.rule_holder(obj) is not None:
        text = _draw_rule(row, obj)
    elif AUTO in (settings.contact, settings.align):
        text = _draw_kind(row, obj)
    else:
        row.label(text=obj.name, translate=False)
        text = "Drops as the options say, whatever its kind"
    paragraph(column, text, sidebar_width(context), height=TEXT_HEIGHT)


@lru_cache(maxsize=1)
def _kind_of_active(*_: Any) -> tuple[str, str]:
    """The arguments are whatever tells that it must be looked at again."""
    return explained_kind(bpy.context.object)  # type: ignore[arg-type]


def _draw_kind(row: Any, obj: Any) -> str:
    """Returns the reason for the kind."""
    names = obj.name, getattr(obj.data, "name", ""), str(obj.get(storage.KIND))
    kind, reason = _kind_of_active(obj.session_uid, *names, *np.round(obj.dimensions, 2).tolist())
    halves = row.split(factor=0.4)
    halves.label(text=obj.name, translate=False)
    halves.operator_menu_enum("groundsnap.set_kind", "kind", text=kind_label(kind))
    return f"Because {reason}"


def _draw_rule(row: Any, obj: Any) -> str:
    """Returns what the rule says."""
    holder, problems = storage.rule_holder(obj), list[str]()
    row.label(text=obj.name, icon="PINNED", translate=False)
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
