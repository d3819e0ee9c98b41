"""Image editors and video models that run through ComfyUI's own nodes."""
