"""Changing the scene: transforms and what restricts them, baked animation, markers and our modifiers."""
