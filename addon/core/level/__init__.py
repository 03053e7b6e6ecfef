"""Many props together: what supports what, stacking, kinds of prop, and the findings of the check."""
