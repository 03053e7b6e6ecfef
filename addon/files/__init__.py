"""Reading level files, and writing moves back into them.

`level` is the way in. Each format's module knows which part of its file an imported object came from.
"""
