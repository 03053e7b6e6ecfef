"""Keep Seated: where the ground has changed, and the props that were never dropped."""
