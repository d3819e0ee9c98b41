"""Probes are short clips in which something is hidden and then revealed, used to test a VLM.

They are rendered from seeded 3D scenes, so their truth is known exactly. They are simple shapes, not real footage.
"""
