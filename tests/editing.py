"""A user who edits any property that Blender lets them."""

import numpy as np

# A click changes these, or Blender does, or they are the mesh's, or other views of the pose.
NO_EDITS = ("active", "is_active", "select", "show_expanded", "open_", "use_mesh_mirror_", "matrix_", "dimensions")
NO_EDITS += ("tag", "use_extra_user", "is_runtime_data", "rotation_quaternion", "rotation_axis_angle", "rotation_euler")


def writable(obj):
    """Each plain property of an object and of what the Properties editor shows with it, as its holder and its name."""
    holders = [obj, obj.display, obj.lineart, obj.animation_visualization.motion_path, obj.rigid_body, obj.cycles]
    holders += [*obj.modifiers, *obj.constraints, *(obj.pose.bones if obj.pose else ())]
    return [
        (holder, each.identifier)
        for holder in filter(None, holders)
        for each in holder.bl_rna.properties
        if not each.is_readonly
        and each.type not in ("POINTER", "COLLECTION")
        and not each.identifier.startswith(NO_EDITS)
    ]


def change(holder, name):
    """Give a property another value. Returns whether Blender took it."""
    described, before = holder.bl_rna.properties[name], np.array(getattr(holder, name))
    if described.type == "ENUM":
        values = [{item.identifier} if described.is_enum_flag else item.identifier for item in described.enum_items]
    elif described.type == "STRING":
        values = [f"{before} 2"]
    else:
        values = [each.tolist() for each in ([~before] if described.type == "BOOLEAN" else [before + 1, before - 1])]
    for value in values:
        try:
            setattr(holder, name, value)
        except (TypeError, AttributeError):  # It is not on offer for this object.
            continue
        if not np.array_equal(getattr(holder, name), before):
            return True
    return False
