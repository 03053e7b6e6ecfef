"""What a thing is, by its name and its shape: kinds of prop, skies and terrain."""
