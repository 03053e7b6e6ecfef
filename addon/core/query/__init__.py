"""The four batched questions about surfaces: ray, sweep, overlap and distance."""
