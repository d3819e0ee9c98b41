"""Says which rules for a clip's size and length apply, whether or not a renderer has been chosen yet."""

from .catalogue import Canvas
from .protocols import Renderer

DEFAULT_SIZE = (832, 480)
"""The size of a picture that is made from nothing. A film with no first image takes its shape from this."""


def default_canvas() -> Canvas:
    """Returns the rules for size and length that hold where no renderer is known."""
    width, height = DEFAULT_SIZE
    return Canvas(width=width, height=height, multiple=2, length=81, length_step=4, fps=16)


def canvas_of(renderer: Renderer | None) -> Canvas:
    """Returns the renderer's own canvas, or the default one if there is no renderer."""
    if renderer is None:
        return default_canvas()
    return renderer.canvas
