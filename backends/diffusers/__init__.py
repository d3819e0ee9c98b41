"""Image editors and video models that run through diffusers."""
