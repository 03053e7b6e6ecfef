"""Objects and meshes as arrays."""
