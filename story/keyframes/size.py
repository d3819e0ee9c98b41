"""Chooses the size at which a story's keyframes are painted."""

from ...backends.canvas import default_canvas
from ...backends.catalogue import Canvas, catalogue
from ...media.images import Size
from ...pipeline.record import Settings
from ..board import Storyboard


def keyframe_size(shape: Size, settings: Settings, canvas: Canvas, earlier_board: Storyboard | None) -> Size:
    """Returns the size that the canvas gives to a picture of this shape, so that rendering crops nothing.

    A change of size would repaint every keyframe. So if the folder has an earlier storyboard, and only the choice of
    renderer has changed since, its size is kept. Its keyframes are then fitted to the clips when they are rendered.
    """

    def size_on(candidate: Canvas) -> Size:
        return candidate.size_for(shape, settings.width, settings.height)

    if earlier_board is not None:
        earlier_size = (earlier_board.width, earlier_board.height)
        if any(size_on(other) == earlier_size for other in _known_canvases()):
            return earlier_size
    return size_on(canvas)


def _known_canvases() -> list[Canvas]:
    renderer_canvases = [catalogue().model(name).canvas for name in catalogue().names("renderer")]
    return [default_canvas(), *renderer_canvases]
