"""Painting and swapping: the models, the level around the brush, and the copies that are made."""
