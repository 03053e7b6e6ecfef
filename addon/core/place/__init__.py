"""Placing each prop by itself. `pipeline` is the way in, and `modes` has a file for each way to make contact."""
