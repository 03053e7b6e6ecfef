"""Pairs of bodies: how they relate, where they cross, how deep, and how to part them."""
