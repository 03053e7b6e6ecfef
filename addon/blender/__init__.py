"""The half that knows Blender. The files here are what all of its folders share."""
