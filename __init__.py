"""WorldState: long AI videos whose world stays true."""

from typing import Any

WEB_DIRECTORY = "web"


async def comfy_entrypoint() -> Any:
    """Called by ComfyUI. The import is late so that the package also loads without ComfyUI."""
    from .nodes import WorldStateExtension

    return WorldStateExtension()
