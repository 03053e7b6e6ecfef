"""The Paint tool, and Swap."""
