"""The node that gives a story further renderers, for the shots whose directions name them."""

from comfy_api.latest import io

from ..backends.protocols import Renderer
from ..errors import InputError
from ..story.directions import renderer_name
from ..story.renderers import ShotRenderer
from .shared import sockets

Renderers = io.Custom("WORLDSTATE_RENDERERS")


class StoryRenderer(io.ComfyNode):
    """Adds one named renderer to those of a story."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        return sockets.schema(
            "StoryRenderer",
            "Story Renderer",
            "stories",
            "Names a renderer, with its own LoRAs, for directions such as '3: renderer = orbit'. Chain one for each.",
            inputs=[
                sockets.Renderer.Input("renderer", tooltip="Another video model, or the same one with other LoRAs."),
                io.String.Input("name", default="", tooltip="What the directions call it, such as 'orbit'."),
                Renderers.Input("renderers", optional=True, tooltip="The named renderers so far."),
            ],
            outputs=[Renderers.Output("renderers")],
        )

    @classmethod
    def execute(cls, renderer: Renderer, name: str, renderers: dict[str, ShotRenderer] | None = None) -> io.NodeOutput:
        name = renderer_name(name)
        earlier = renderers or {}
        if name in earlier:
            raise InputError(f"Two Story Renderer nodes have the name '{name}'. Give each its own.")
        return io.NodeOutput({**earlier, name: ShotRenderer.of(renderer)})
