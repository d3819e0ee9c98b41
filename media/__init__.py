"""Video, images and text in and out, and the store that holds frames by hash."""
