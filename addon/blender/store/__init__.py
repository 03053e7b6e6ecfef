"""What is stored on objects, what the add-on owns, and what refers to it."""
