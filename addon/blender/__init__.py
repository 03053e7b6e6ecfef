"""The scene as arrays, the kept world, and stored data. `edit` has what changes the scene."""
