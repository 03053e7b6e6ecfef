"""Push Clear: which props are blocked, and where they find room."""
