"""Collisions in the window: the operators, what is kept up to date, and what is drawn."""
