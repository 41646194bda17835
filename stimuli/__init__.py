"""What is seen: cards, polygons, fixation, text, and the geometry of the screen."""
