"""Geometry in numpy alone, many props to a call. Nothing here knows Blender.

Each folder imports only from those after it: level, place, collide, query, spatial, mesh. The files beside them
are helpers for all.
"""
