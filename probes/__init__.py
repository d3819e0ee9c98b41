"""Seeded clips whose truth is known exactly, because we draw them. They are simple 3D scenes, not footage."""
