"""A level as an action sees it: its props, what holds what, and their last drops."""
