"""Props that are being dragged over the ground."""
