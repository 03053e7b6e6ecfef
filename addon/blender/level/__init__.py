"""From the scene to a level for the core, and from its placements back to the scene and a report."""
