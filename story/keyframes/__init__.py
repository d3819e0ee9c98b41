"""Paints the keyframes of a story, and the portraits that keep each entity's look the same in all of them."""
