"""What each object is, its kind, and its companions."""
