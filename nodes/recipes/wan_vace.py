"""The ComfyUI recipe and node for the video model Wan2.1 VACE, which follows a control video."""

from typing import Any

import torch

from ...backends.keyframes import vace_controls, vace_strength
from ...backends.protocols import RenderRequest
from ..shared.host import run_core_node
from ..shared.pictures import to_images
from .base import RendererRecipe
from .node import RecipeNode


class VaceRenderer(RendererRecipe):
    """Renders a clip with Wan2.1 VACE 1.3B."""

    def encode(self, request: RenderRequest) -> Any:
        """Returns the positive conditioning, the negative one, and the latent to start from."""
        frames, generate = vace_controls(request)
        # A frame's mask is all ones to generate it, and all zeros to keep it.
        mask_values = torch.tensor(generate).float()
        masks = mask_values[:, None, None].repeat(1, request.first.height, request.first.width)
        outputs = run_core_node(
            "WanVaceToVideo",
            control_video=to_images(frames),
            control_masks=masks,
            strength=vace_strength(request),
            **self.video_inputs(request),
        )
        return outputs[:3]

    def sample(self, encoded: Any, seed: int) -> Any:
        """Returns the clip's latent."""
        positive, negative, latent = encoded
        model = self.with_shift(self.models[0])
        return self.run_ksampler(model, positive, negative, latent, seed)


class VaceRendererNode(RecipeNode):
    """The node "Wan2.1 VACE 1.3B Renderer"."""

    model_name = "wan2.1-vace-1.3b"
    recipe = VaceRenderer
