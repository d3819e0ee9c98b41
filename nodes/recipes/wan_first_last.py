"""The ComfyUI recipe and node for the video model Wan2.2, which runs from a first frame to a last one."""

from typing import Any

from ...backends.protocols import RenderRequest
from ..shared.host import run_core_node
from .base import RendererRecipe
from .node import RecipeNode


class WanRenderer(RendererRecipe):
    """Renders a clip with Wan2.2 14B. One expert network takes the noisy steps, and a second takes the rest."""

    def encode(self, request: RenderRequest) -> Any:
        """Returns the positive conditioning, the negative one, and the latent to start from."""
        first, last = self.keyframe_images(request)
        outputs = run_core_node(
            "WanFirstLastFrameToVideo", start_image=first, end_image=last, **self.video_inputs(request)
        )
        return outputs[:3]

    def sample(self, encoded: Any, seed: int) -> Any:
        """Returns the clip's latent, after each expert has taken its steps."""
        positive, negative, latent = encoded
        high_noise_model, low_noise_model = self.models
        shared_inputs = {"positive": positive, "negative": negative, "noise_seed": seed, **self.sampler_settings()}
        (latent,) = run_core_node(
            "KSamplerAdvanced",
            model=self.with_shift(high_noise_model),
            latent_image=latent,
            add_noise="enable",
            return_with_leftover_noise="enable",
            start_at_step=0,
            end_at_step=self.sampling.high_noise_steps,
            **shared_inputs,
        )
        (latent,) = run_core_node(
            "KSamplerAdvanced",
            model=self.with_shift(low_noise_model),
            latent_image=latent,
            add_noise="disable",
            return_with_leftover_noise="disable",
            start_at_step=self.sampling.high_noise_steps,
            end_at_step=self.sampling.steps,
            **shared_inputs,
        )
        return latent


class WanRendererNode(RecipeNode):
    """The node "Wan2.2 14B first-last-frame Renderer"."""

    model_name = "wan2.2-flf-14b"
    recipe = WanRenderer
