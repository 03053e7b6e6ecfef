"""From a selection to props for the pipeline, and from its placements back to the scene and a report."""
