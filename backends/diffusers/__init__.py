"""Image editors and video models that run through diffusers, for the command line and for Python.

Each model has one recipe file here, and `registry.py` finds them all. `docs/recipes.md` shows how to add one.
"""
