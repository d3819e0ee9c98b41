"""Image editors and video models that run through ComfyUI's own nodes, on weights that the user has loaded.

Each model has one file here, with its recipe and its node, and `registry.py` finds them all. `docs/recipes.md` shows
how to add one.
"""
