"""WorldState: long AI videos whose world stays true.

This folder is both the Python package and the ComfyUI node pack. ComfyUI reads the two names below.
"""

from typing import Any

WEB_DIRECTORY = "web"
"""The folder of scripts and help pages that ComfyUI serves to its editor."""


async def comfy_entrypoint() -> Any:
    """Returns the extension that gives ComfyUI this pack's nodes."""
    # The import is late so that the package also loads without ComfyUI.
    from .nodes import WorldStateExtension

    return WorldStateExtension()
