"""Box trees, bodies (meshes under poses), and the world that holds every surface. This is the broad phase."""
