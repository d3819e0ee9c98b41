"""A software renderer for the 3D scene: colour, depth, object masks and camera poses, with no GL."""
