"""The ComfyUI recipe and node for the image editor Qwen-Image-2.1, which needs a newer ComfyUI than the others."""

from typing import Any

from ...backends.protocols import EditRequest
from ..shared.host import has_core_node, run_core_node
from .base import EditorRecipe
from .node import RecipeNode

_ENCODER_NODE = "TextEncodeQwenImage21"
_KEEP_SIZES = 0
"""The `resolution` at which the encoder does not resize its pictures. A second resize would shift the edit."""
_TOO_OLD = (
    f"Qwen-Image-2.1 needs ComfyUI 0.37 or newer, and this one has no {_ENCODER_NODE} node. "
    "Update ComfyUI, or use another editor."
)


class QwenImage21Editor(EditorRecipe):
    """Edits a frame, or paints one from text, with Qwen-Image-2.1."""

    def encode(self, request: EditRequest) -> Any:
        """Returns the positive conditioning, the negative one, and an empty latent of the frame's size."""
        images = {f"image_{number}": image for number, image in enumerate(self.input_images(request), start=1)}
        positive, negative, latent = run_core_node(
            _ENCODER_NODE,
            clip=self.clip,
            vae=self.caching_vae,
            prompt=request.instruction,
            negative_prompt="",
            resolution=_KEEP_SIZES,
            images=images,
        )
        if request.from_text:
            # The encoder's own latent has the size of its first picture, which is then only a reference.
            width, height = self.working_size(request)
            (latent,) = run_core_node("EmptyLatentImage", width=width, height=height, batch_size=1)
        return positive, negative, latent

    def sample(self, encoded: Any, seed: int) -> Any:
        """Returns the picture's latent."""
        positive, negative, latent = encoded
        return self.run_ksampler(self.models[0], positive, negative, latent, seed)


class QwenImage21EditorNode(RecipeNode):
    """The node "Qwen-Image-2.1 Editor"."""

    model_name = "qwen-image-2.1"
    recipe = QwenImage21Editor

    @classmethod
    def validate_inputs(cls, model: Any = None) -> bool | str:
        """Refuses the workflow on an older ComfyUI, whose loaders would otherwise fail first and not say why.

        ComfyUI reports a refusal against each input that this method takes, so it must take one.
        """
        if has_core_node(_ENCODER_NODE):
            return True
        return _TOO_OLD
