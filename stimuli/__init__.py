"""What participants see: scenes, the figures in them, the geometry of the screen, and the window that draws them."""
