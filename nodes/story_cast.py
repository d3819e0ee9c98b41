"""The node that gives a story its cast."""

from comfy_api.latest import io
from torch import Tensor

from ..media.images import Picture
from .shared import sockets
from .shared.pictures import last_picture

Cast = io.Custom("WORLDSTATE_CAST")


class StoryReference(io.ComfyNode):
    """Adds one named picture to a story's cast."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        return sockets.schema(
            "StoryReference",
            "Story Reference",
            "stories",
            "A picture of a character or prop that the script names. Chain one for each.",
            inputs=[
                io.Image.Input("image", tooltip="It alone, if possible."),
                io.String.Input("name", default="", tooltip="As in the script. A look may follow: 'Mara: red coat'."),
                Cast.Input("cast", optional=True, tooltip="The references so far."),
            ],
            outputs=[Cast.Output("cast")],
        )

    @classmethod
    def execute(cls, image: Tensor, name: str, cast: dict[str, Picture] | None = None) -> io.NodeOutput:
        new_cast = dict(cast or {})
        new_cast[name] = last_picture(image)
        return io.NodeOutput(new_cast)
