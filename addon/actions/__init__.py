"""One file for each thing that a user does. These are the Python interface."""
