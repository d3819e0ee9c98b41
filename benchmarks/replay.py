"""A renderer that costs nothing, for measuring what is done around the models."""

import uuid
from collections.abc import Sequence

from worldstate.backends.catalogue import Canvas
from worldstate.backends.protocols import Monitor, Rendering, RenderRequest
from worldstate.media.images import Picture


class Replay:
    """Returns the frames that it was made with, whatever it is asked for."""

    name = "replay"
    draft = False
    takes_control = False

    def __init__(self, frames: Sequence[Picture], fps: float) -> None:
        width, height = frames[0].size
        self.identity = uuid.uuid4().hex
        self.canvas = Canvas(width=width, height=height, multiple=1, length=len(frames), fps=fps)
        self._frames = frames

    def render(self, request: RenderRequest, monitor: Monitor) -> Rendering:
        """Returns the frames."""
        return Rendering(iter(self._frames))
