"""The geometry of painting, swapping, rows and pads."""
