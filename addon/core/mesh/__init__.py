"""Triangles, and what can be measured on one mesh: its base, mass, wheels and up axis."""
