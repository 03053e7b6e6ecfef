"""The Ground Snap tab of the sidebar."""

import math
import textwrap
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import bpy
import numpy as np

from ..actions.check import ERROR
from ..actions.rules import offered_collision_models
from ..blender import storage
from ..blender.level.auto import explained_kind
from ..blender.units import distance_text
from ..core.place.options import AUTO, Options
from . import options
from .icons import icon
from .landscape import draw_keep_seated
from .menus import drop_variants
from .options import form
from .presets import GROUNDSNAP_MT_presets
from .settings import sidebar
from .state import listed, results

CHARACTER_PIXELS = 6.4
MARGIN_PIXELS = 70


def _paragraph(layout: Any, context: Any, text: str, sign: str = "NONE") -> None:
    """Labels do not wrap by themselves."""
    pixels = context.region.width / context.preferences.system.ui_scale - MARGIN_PIXELS - 20 * (sign != "NONE")
    column = layout.column(align=True)
    column.scale_y = 0.85
    for index, line in enumerate(textwrap.wrap(text, max(int(pixels / CHARACTER_PIXELS), 10))):
        column.label(text=line, icon="BLANK1" if index and sign != "NONE" else sign, translate=False)


def _button(layout: Any, name: str, **look: Any) -> Any:
    return layout.operator(f"groundsnap.{name}", icon_value=icon(name), **look)


def _flag(layout: Any, flag: str, text: str, is_set: bool) -> None:
    row = layout.row()
    row.alignment = "LEFT"
    sign = "CHECKBOX_HLT" if is_set else "CHECKBOX_DEHLT"
    button = row.operator("groundsnap.set_flag", text=text, icon=sign, emboss=False, translate=False)
    button.flag, button.value = flag, not is_set


class _Panel(bpy.types.Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Ground Snap"
    if TYPE_CHECKING:
        layout: Any


class _Closed(_Panel):
    bl_options = {"DEFAULT_CLOSED"}


class GROUNDSNAP_UL_skipped(bpy.types.UIList):
    def draw_item(  # type: ignore[override]
        self, context: Any, layout: Any, data: Any, item: Any, sign: Any, owner: Any, name: Any
    ) -> None:
        layout.label(text=item.name, icon="ERROR", translate=False)


class GROUNDSNAP_UL_pairs(bpy.types.UIList):
    def draw_item(  # type: ignore[override]
        self, context: Any, layout: Any, data: Any, item: Any, sign: Any, owner: Any, name: Any
    ) -> None:
        layout.label(text=f"{item.name} \N{MULTIPLICATION SIGN} {item.other_name}: {item.text}", translate=False)


class GROUNDSNAP_UL_findings(bpy.types.UIList):
    def draw_item(  # type: ignore[override]
        self, context: Any, layout: Any, data: Any, item: Any, sign: Any, owner: Any, name: Any
    ) -> None:
        layout.active = not item.ignored
        row = layout.row()
        row.label(text=item.name, icon="CANCEL" if item.severity == ERROR else "ERROR", translate=False)
        row = row.row()
        row.alignment = "RIGHT"
        row.label(
            text=item.kind.replace("_", " ").lower()
            + f" \N{MULTIPLICATION SIGN}{item.alike}" * (data.folded and item.alike > 1)
        )

    def draw_filter(self, context: Any, layout: Any) -> None:
        layout.prop(self, "filter_name", text="")

    def filter_items(self, context: Any, data: Any, property: Any) -> Any:
        wanted = self.filter_name.casefold()
        each_alone = bool(wanted) or not data.folded
        shown = [
            passes and wanted in row.name.casefold() and (each_alone or row.alike > 0)
            for row, passes in zip(data.findings, listed(data))
        ]
        return [self.bitflag_filter_item * each for each in shown], []


@lru_cache(maxsize=1)
def _kind_of_active(*_: Any) -> tuple[str, str]:
    """The arguments are whatever tells that it must be looked at again."""
    return explained_kind(bpy.context.object)  # type: ignore[arg-type]


def _draw_kind(box: Any, context: Any, obj: Any) -> None:
    """What will happen to the active prop, and why."""
    if storage.rule_holder(obj) is not None:
        _draw_rule(box, context, obj)
    elif AUTO in (sidebar(context).contact, sidebar(context).align):
        names = obj.name, getattr(obj.data, "name", ""), str(obj.get(storage.KIND))
        kind, reason = _kind_of_active(obj.session_uid, *names, *np.round(obj.dimensions, 2).tolist())
        row = box.row()
        row.label(text=obj.name, translate=False)
        row.operator_menu_enum("groundsnap.set_kind", "kind", text=kind.title())
        _paragraph(box, context, f"Because {reason}")


class GROUNDSNAP_PT_place(_Panel):
    bl_label = "Place"

    def draw(self, context: Any) -> None:
        layout, settings, state = self.layout, sidebar(context), results(context)
        row = layout.row()
        row.scale_y = 2
        if state.progress >= 0:
            row.progress(factor=state.progress, text="Esc to cancel")
        else:
            _button(row, "drop")
        row = layout.row(align=True)
        drop_variants(row)
        row = layout.row(align=True)
        _button(row, "slide")
        _button(row, "redrop")
        if context.mode != "OBJECT":  # Here it is the only thing that works.
            draw_keep_seated(layout)
        row = layout.row(align=True)
        row.prop(settings, "terrain_kind", expand=True, icon_only=True)
        row.prop(settings, f"terrain_{settings.terrain_kind.lower()}", text="", placeholder="Terrain: all visible")
        if context.object is not None and context.object.select_get() and context.mode == "OBJECT":
            _draw_kind(layout.box(), context, context.object)
        if state.result:
            self._draw_result(layout.box(), context, state)

    def _draw_result(self, box: Any, context: Any, state: Any) -> None:
        box.label(text=state.result, icon="ERROR" if state.skipped else "CHECKMARK")
        for note in state.notes:
            _paragraph(box, context, note.text, "INFO")
        if state.skipped:
            rows = min(len(state.skipped), 4)
            box.template_list(
                "GROUNDSNAP_UL_skipped", "", state, "skipped", state, "active_skipped", rows=rows, maxrows=rows
            )
            row = state.skipped[min(max(state.active_skipped, 0), len(state.skipped) - 1)]
            _paragraph(box, context, f"{row.name}: {row.text}")
            box.operator("groundsnap.select_skipped", icon="RESTRICT_SELECT_OFF")


class GROUNDSNAP_PT_options(_Closed):
    bl_label = "Options"
    bl_parent_id = "GROUNDSNAP_PT_place"

    def draw(self, context: Any) -> None:
        row = self.layout.row(align=True)
        row.menu(GROUNDSNAP_MT_presets.__name__, text=GROUNDSNAP_MT_presets.bl_label)
        row.operator("groundsnap.save_preset", text="", icon="ADD")
        row.operator("groundsnap.save_preset", text="", icon="REMOVE").remove_active = True
        options.draw_main(_options_form(self.layout, context), sidebar(context))
        form(self.layout.column()).prop(sidebar(context), "keep_tweaks")
        self.layout.operator("groundsnap.align", text="Tilt Without Dropping", icon_value=icon("align"))


def _options_form(layout: Any, context: Any) -> Any:
    """Grey while a rule overrides the options for the active prop."""
    column = form(layout.column())
    column.active = context.object is None or storage.rule_holder(context.object) is None
    return column


class GROUNDSNAP_PT_tilt(_Closed):
    bl_label = "Limits"
    bl_parent_id = "GROUNDSNAP_PT_options"

    def draw(self, context: Any) -> None:
        options.draw_tilt(_options_form(self.layout, context), sidebar(context))


class GROUNDSNAP_PT_groups(_Closed):
    bl_label = "Many Props"
    bl_parent_id = "GROUNDSNAP_PT_options"

    def draw(self, context: Any) -> None:
        options.draw_groups(_options_form(self.layout, context), sidebar(context))


class GROUNDSNAP_PT_rule(_Closed):
    bl_label = "Rules and Flags"
    bl_parent_id = "GROUNDSNAP_PT_options"

    def draw(self, context: Any) -> None:
        layout, obj = self.layout, context.object
        layout.operator("groundsnap.set_rule", text="Pin Options on Selection", icon="PINNED")
        column = layout.column(align=True)
        if obj is not None:
            _flag(column, "NEVER_GROUND", "Never Ground", bool(obj.get(storage.NEVER_GROUND)))
        if (collection := context.collection) != context.scene.collection:
            _flag(
                column,
                "NEVER_GROUND_COLLECTION",
                f"Never Ground: {collection.name}",
                bool(collection.get(storage.NEVER_GROUND)),
            )
        if obj is not None and (models := offered_collision_models([obj])):
            _flag(
                column, "NAMED_COLLIDERS", f"Use {models[0].name}", any(each.get(storage.COLLIDER) for each in models)
            )
        if obj is not None and obj.parent is not None:
            _flag(column, "COLLIDER", "Parent's Collision Model", bool(obj.get(storage.COLLIDER)))
        if obj is not None:
            _flag(column, "WHEEL", "Wheel", bool(obj.get(storage.WHEEL)))


def _draw_rule(box: Any, context: Any, obj: Any) -> None:
    holder, problems = storage.rule_holder(obj), list[str]()
    row = box.row()
    row.label(text=obj.name, icon="PINNED", translate=False)
    row.operator("groundsnap.clear_rule", text="", icon="X", emboss=False).target = (
        "OBJECT" if holder == obj else "COLLECTION"
    )
    rule = storage.rule_of(obj, problems)
    text = problems[0] if rule is None else f"Its rule: {_rule_text(rule)}"
    _paragraph(box, context, text if holder in (None, obj) else f"{text} (from {holder and holder.name})")


def _rule_text(rule: storage.Settings) -> str:
    own, default = rule.options, Options()
    words = [own.contact.title(), own.align.title()]
    for name, value in vars(own).items():
        if name not in ("contact", "align") and value != getattr(default, name):
            if name in ("max_tilt", "max_slope", "random_yaw"):
                value = f"{math.degrees(value):.3g}°"
            elif isinstance(value, bool):
                value = "on" if value else "off"
            elif isinstance(value, float):
                value = distance_text(value) if name == "offset" else f"{value:.2g}"
            words.append(f"{name.replace('_', ' ')} {value}")
    return ", ".join(words + ([f"on {rule.terrain[1]}"] if rule.terrain else []))


class GROUNDSNAP_PT_landscape(_Closed):
    bl_label = "Landscape"

    def draw(self, context: Any) -> None:
        layout, settings = self.layout, sidebar(context)
        draw_keep_seated(layout)
        layout.separator()
        layout.operator("groundsnap.place_along", icon="CURVE_PATH")
        column = form(layout.column())
        for name in ("row_spacing", "side", "stepped"):
            column.prop(settings, name)
        layout.separator()
        row = layout.row(align=True)
        row.operator("groundsnap.flatten", icon="MOD_SHRINKWRAP")
        row.operator("groundsnap.unflatten")
        column = form(layout.column())
        for name in ("blend", "width"):
            column.prop(settings, name)


class GROUNDSNAP_PT_more(_Closed):
    bl_label = "More Tools"

    def draw(self, context: Any) -> None:
        pass


class GROUNDSNAP_PT_collisions(_Panel):
    bl_label = "Collisions"
    bl_parent_id = "GROUNDSNAP_PT_more"

    def draw(self, context: Any) -> None:
        row = self.layout.row(align=True)
        _button(row, "mark_collisions")
        row.operator("groundsnap.clear_markers", text="", icon="TRASH")
        state = results(context)
        row.operator("groundsnap.live_collisions", text="Live", depress=state.live).on = not state.live
        _button(self.layout, "separate")
        if state.pairs:
            self.layout.template_list("GROUNDSNAP_UL_pairs", "", state, "pairs", state, "active_pair", rows=3)
        _paragraph(self.layout, context, state.collision, "ERROR" if state.collision_is_stale else "NONE")


class GROUNDSNAP_PT_markers(_Closed):
    bl_label = "Markers"
    bl_parent_id = "GROUNDSNAP_PT_collisions"

    def draw(self, context: Any) -> None:
        options.draw_markers(form(self.layout.column()), sidebar(context))


class GROUNDSNAP_PT_check(_Panel):
    bl_label = "Check"

    def draw(self, context: Any) -> None:
        layout, settings, state = self.layout, sidebar(context), results(context)
        _button(layout, "check")
        if state.check_result:
            _paragraph(layout, context, state.check_result, "NONE" if state.findings else "CHECKMARK")
        if state.findings:
            self._draw_findings(context, settings, state)
        for note in state.check_notes:
            _paragraph(layout, context, note.text, "INFO")

    def _draw_findings(self, context: Any, settings: Any, state: Any) -> None:
        layout = self.layout
        row = layout.row()
        row.row(align=True).prop(state, "severities", icon_only=True)
        row = row.row(align=True)
        row.prop(state, "folded", text="", icon="OUTLINER")
        row.prop(state, "show_ignored", text="", icon="HIDE_ON")
        row.prop(settings, "show_findings", text="", icon="OVERLAY")
        layout.template_list("GROUNDSNAP_UL_findings", "", state, "findings", state, "active_finding", rows=4)
        if 0 <= state.active_finding < len(state.findings):
            finding = state.findings[state.active_finding]
            more = finding.alike - 1 if state.folded else 0
            _paragraph(layout, context, f"{finding.name} {finding.text}" + f". {more:,} more like it" * (more > 0))
            row = layout.row(align=True)
            for name, text in [("fix", "Fix"), ("ignore", "Report Again" if finding.ignored else "Ignore")]:
                button = row.operator(f"groundsnap.{name}", text=text)
                button.index, button.alike = state.active_finding, more > 0
        layout.operator("groundsnap.fix", text="Fix All Errors")


class GROUNDSNAP_PT_criteria(_Closed):
    bl_label = "What to Check"
    bl_parent_id = "GROUNDSNAP_PT_check"

    def draw(self, context: Any) -> None:
        column = form(self.layout.column())
        for name in ("scope", "tolerance", "buried", "clearance"):
            column.prop(sidebar(context), name)


class GROUNDSNAP_PT_follow(_Closed):
    bl_label = "Animation"
    bl_parent_id = "GROUNDSNAP_PT_more"

    def draw(self, context: Any) -> None:
        _button(self.layout, "follow")
        column = form(self.layout.column())
        column.prop(sidebar(context), "step_height")
        column.prop(sidebar(context), "smoothing")
        self.layout.operator("groundsnap.unfollow", icon="LOOP_BACK")


CLASSES = (
    GROUNDSNAP_UL_skipped,
    GROUNDSNAP_UL_pairs,
    GROUNDSNAP_UL_findings,
    GROUNDSNAP_PT_place,
    GROUNDSNAP_PT_options,
    GROUNDSNAP_PT_tilt,
    GROUNDSNAP_PT_groups,
    GROUNDSNAP_PT_rule,
    GROUNDSNAP_PT_check,
    GROUNDSNAP_PT_criteria,
    GROUNDSNAP_PT_landscape,
    GROUNDSNAP_PT_more,
    GROUNDSNAP_PT_collisions,
    GROUNDSNAP_PT_markers,
    GROUNDSNAP_PT_follow,
)
