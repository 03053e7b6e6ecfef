"""Painting: the level around the brush, and the copies of a stroke."""
