"""Copies of many kinds of model. `format_3_copies.blend` is what `dress` left under release 3.0, on Blender 4.2."""

import bpy
from scenery import add, cube, land, select

MODELS = "Plain", "Imported", "Modified", "Rigged", "Simulated"


def node_modifier(obj):
    """It changes nothing, and has an object and a number for inputs."""
    group = bpy.data.node_groups.new("Nodes", "GeometryNodeTree")
    group.interface.new_socket("Geometry", in_out="OUTPUT", socket_type="NodeSocketGeometry")
    for kind in ("Geometry", "Object", "Float"):
        group.interface.new_socket(kind, socket_type=f"NodeSocket{kind}")
    group.links.new(group.nodes.new("NodeGroupInput").outputs[0], group.nodes.new("NodeGroupOutput").inputs[0])
    modifier = obj.modifiers.new("Nodes", "NODES")
    modifier.node_group = group
    return modifier


def set_input(modifier, name, value=None, attribute=None):
    key = modifier.node_group.interface.items_tree[name].identifier
    if hasattr(modifier, "properties"):
        socket = getattr(modifier.properties.inputs, key)
        if attribute:
            socket.type, socket.attribute_name = "ATTRIBUTE", attribute
        else:
            socket.value = value
    elif attribute:
        modifier[f"{key}_use_attribute"], modifier[f"{key}_attribute_name"] = True, attribute
    else:
        modifier[key] = value


def rig(name, at):
    obj = add(name, bpy.data.armatures.new(name), at)
    select(obj)
    bpy.ops.object.mode_set(mode="EDIT")
    obj.data.edit_bones.new("Bone").tail = (0, 0, 1)
    bpy.ops.object.mode_set(mode="OBJECT")
    cube("Skin", parent=obj).modifiers.new("Armature", "ARMATURE").object = obj
    return obj


def models():
    plain, imported, modified = (cube(name, (3 * index, 40, 0)) for index, name in enumerate(MODELS[:3]))
    imported.rotation_mode, imported.show_wire, imported["source"] = "QUATERNION", True, "kit"
    modified.modifiers.new("Bevel", "BEVEL")
    set_input(node_modifier(modified), "Float", 0.5)
    rigged = rig("Rigged", (9, 40, 0))
    select(simulated := cube("Simulated", (12, 40, 0)))
    bpy.ops.rigidbody.object_add()
    select()
    return [plain, imported, modified, rigged, simulated]


def dress(groundsnap):
    """Two copies of each."""
    land(cells=2)
    for index, model in enumerate(models()):
        groundsnap.paint([model], [(3 * index - 6, y) for y in (0, 3)])
