"""Swap: the props that go, and those that take their places."""
