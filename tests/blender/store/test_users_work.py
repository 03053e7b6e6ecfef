"""After any mix of the add-on's actions and a user's edits to what it made, nothing of the user's is gone."""

import tempfile
from pathlib import Path

import bpy
from editing import change, writable
from hypothesis import seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test
from running import save
from scenery import add, bumps, cube, land
from seeded import CASES, QUICK, SEED

import addon
from addon.blender.scene.fcurves import active_curves
from addon.cli.sample_level import curve, scatter

PICK = st.integers(0, 40)
OBJECT_EDITS = ["rename", "duplicate", "property", "child", "move", "own mesh", "aim at", "hand over", "other scene"]
ACTIONS = ["mark", "clear", "flatten", "unflatten", "seat", "follow", "unfollow", "redrop", "paint", "erase"]


def named(name):
    return bpy.data.objects[name]


class Dressing(RuleBasedStateMachine):
    """The user's things are remembered by name, which outlasts saving."""

    def __init__(self):
        super().__init__()
        bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
        land(bumps)
        cube("House", (5, 6, 5), (3, 3, 2))
        cube("A", (0, 50, 0)), cube("B", (0.5, 50.3, 0.2))
        curve("Line", [(-8, 0, 9), (0, 0, 9)]), cube("Panel", (0, 30, 0), (2, 0.1, 1))
        scatter("Stones", cube("Stone", (0, 40, 0)), [(-8, -6, 5), (0, -6, 5), (8, -6, 5)])
        cube("Cart", (-8, 8, 5)).keyframe_insert("location")
        lantern = cube("Lantern", (0, 60, 0))
        lantern.modifiers.new("Bevel", "BEVEL")
        cube("Glass", (0, 0, 0.6), (0.2, 0.2, 0.2), lantern)
        add("Flame", bpy.data.lights.new("Flame", "POINT")).parent = lantern
        self.first = set(bpy.data.objects.keys())
        self.theirs = {
            name: set(getattr(bpy.data, name).keys()) for name in ("objects", "meshes", "node_groups", "actions")
        }
        self.keyed = set()
        self.quests = set()
        self.swapped = cube("Block", (7, -2, 3)).name
        self.count = 0
        addon.place_along(named("Line"), named("Panel"), "Terrain")
        for action in ("mark", "flatten", "seat", "follow", "paint"):
            self.act(action)
        self.swap()

    def fresh_name(self):
        self.count += 1
        return f"Mine {self.count}"

    def own(self, kind, block):
        self.theirs[kind].add(block.name)

    def rename(self, kind, block):
        self.theirs[kind].discard(block.name)
        block.name = self.fresh_name()
        self.own(kind, block)

    @rule(action=st.sampled_from(ACTIONS))
    def act(self, action):
        {
            "mark": lambda: addon.mark_collisions(named("A"), named("B")),
            "clear": addon.clear_markers,
            "flatten": lambda: addon.flatten([named("House")], "Terrain"),
            "unflatten": lambda: addon.unflatten([named("Terrain")]),
            "seat": lambda: addon.drop([named("Stones")], "Terrain", instances=True),
            "follow": lambda: addon.follow([named("Cart")], "Terrain", frame_end=2),
            "unfollow": lambda: addon.unfollow([named("Cart")]),
            "redrop": addon.redrop,
            "paint": lambda: addon.paint([named("Lantern")], [(-4, 4), (-1, 4), (-1, 7)], "Terrain"),
            "erase": lambda: addon.erase(bpy.context.scene.objects),
        }[action]()

    @rule()
    def swap(self):
        """The prop itself is asked to go. Its properties, and the children that the user has touched, are not."""
        old = self.swapped
        for new in addon.swap([named(old)], [named("Lantern")], terrain="Terrain").placed:
            self.theirs["objects"].discard(old)
            self.swapped = new.name

    def made(self, pick):
        found = [obj for obj in bpy.context.scene.objects if obj.name not in self.first]
        return found[-1 - pick % len(found)]

    @rule(pick=PICK, setting=st.integers(0, 999))
    def edit_any_property(self, pick, setting):
        obj = self.made(pick)
        options = [each for each in writable(obj) if each != (obj, "name")]
        if obj.name not in self.theirs["objects"] and change(*options[setting % len(options)]):  # Or it may undo one.
            self.own("objects", obj)

    @rule(end=st.integers(-5, 9), lift=st.sampled_from([0, 0.5]))
    def move_the_curve_and_redrop(self, end, lift):
        named("Line").data.splines[0].bezier_points[1].co.x = end
        named("Terrain").location.z = lift
        addon.redrop()

    @rule(pick=PICK, edit=st.sampled_from(OBJECT_EDITS))
    def edit_an_object(self, pick, edit):
        obj = self.made(pick)
        if edit == "rename":
            is_swapped = obj.name == self.swapped
            self.rename("objects", obj)
            self.swapped = obj.name if is_swapped else self.swapped
        elif edit == "duplicate":
            home, obj = obj.users_collection[0], obj.copy()
            home.objects.link(obj)
        elif edit == "property":
            self.quests.add(name := self.fresh_name())
            obj[name] = 1
        elif edit == "other scene":
            bpy.data.scenes.new(self.fresh_name()).collection.objects.link(obj)
        elif edit == "move":
            obj.location.y += 0.25
        elif edit == "own mesh" and obj.type == "MESH":
            obj.data = obj.data.copy()
            self.own("meshes", obj.data)
        else:
            other = add(self.fresh_name(), None)
            self.own("objects", other)
            if edit == "child":
                other.parent = obj
            elif edit == "aim at":
                other.constraints.new("TRACK_TO").target = obj
            else:
                other["target"] = obj
        self.own("objects", obj)

    @rule(holder=st.sampled_from(["Terrain", "Stones"]), edit=st.sampled_from(["wire", "rename", "disable", "value"]))
    def edit_a_modifier(self, holder, edit):
        modifier = next(reversed(named(holder).modifiers), None)
        if modifier is None or modifier.name == "Stones":
            return
        group = modifier.node_group
        if edit == "wire":
            statue = bpy.data.objects.new(self.fresh_name(), None)
            group.nodes.new("GeometryNodeObjectInfo").inputs["Object"].default_value = statue
            self.own("objects", statue)
        elif edit == "rename":
            self.rename("node_groups", group)
        elif edit == "disable":
            modifier.show_viewport = False
        else:
            next(node for node in group.nodes if node.type == "INPUT_ATTRIBUTE").inputs[0].default_value += "2"
        self.own("node_groups", group)

    @rule(edit=st.sampled_from(["key", "rename", "copy"]))
    def edit_the_animation(self, edit):
        cart = named("Cart")
        action = cart.animation_data.action
        if edit == "key":
            name = self.fresh_name()
            cart[name] = 1.0
            cart.keyframe_insert(f'["{name}"]')
            self.keyed.add(f'["{name}"]')
        elif edit == "rename":
            self.rename("actions", action)
        else:
            action.use_fake_user = True
            cart.animation_data.action = action.copy()
            self.own("actions", cart.animation_data.action)

    @rule()
    def take_back_all_that_can_be(self):
        for action in ("erase", "clear", "paint", "mark"):
            self.act(action)
        self.swap()

    @rule()
    def save_and_open(self):
        with tempfile.TemporaryDirectory() as folder:
            bpy.ops.wm.open_mainfile(filepath=str(save(Path(folder) / "level.blend")))

    @invariant()
    def nothing_of_the_user_s_is_gone(self):
        for kind, names in self.theirs.items():
            blocks = getattr(bpy.data, kind)
            assert names <= set(blocks.keys())
            if kind == "meshes":  # The user may have left one unused.
                names -= {name for name in names if not blocks[name].users}
        assert self.quests <= {key for obj in bpy.data.objects for key, _ in obj.items()}
        assert self.keyed <= {curve.data_path for curve in active_curves(named("Cart").animation_data)}


def test_nothing_that_the_user_made_or_changed_is_ever_lost():
    run_state_machine_as_test(
        seed(SEED)(Dressing), settings=settings(max_examples=CASES // 3, stateful_step_count=20, **QUICK)
    )
