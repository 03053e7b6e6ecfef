"""Blender to arrays and back: meshes, transforms, stored rules and markers."""
