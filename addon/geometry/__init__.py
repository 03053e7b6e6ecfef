"""Geometry on numpy arrays, with no Blender in it. World up is +Z. Private to the add-on."""
