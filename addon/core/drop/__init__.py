"""Drop and Re-drop: their plans, and carrying a plan out."""
