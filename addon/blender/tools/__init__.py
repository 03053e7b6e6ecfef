"""The scene's side of Paint, Swap, rows, Slide, Follow Ground and Keep Seated."""
