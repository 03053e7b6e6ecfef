"""Pile: the selection tumbles into a heap. `drop/pile.py` then closes the gaps that the simulation leaves."""

from .rest import Rest


class Pile(Rest):
    name, number, description = "PILE", 5, "Tumble the selection into a heap"
    tumbles = simulated = True
