"""The diffusers recipe for the video model Wan2.2, which runs from a first frame to a last one."""

from typing import Any

from ..protocols import RenderRequest
from .base import DiffusersRenderer
from .schedule import noise_levels


class WanRenderer(DiffusersRenderer):
    """Renders a clip with Wan2.2 14B. One expert network takes the noisy steps, and a second takes the rest."""

    model_name = "wan2.2-flf-14b"
    pipeline_class = "WanImageToVideoPipeline"

    def configure(self, pipeline: Any) -> None:
        """Makes the pipeline change expert at the same step as ComfyUI's template."""
        super().configure(pipeline)
        # diffusers changes at a noise level and not at a step, so the level goes midway between two steps.
        first_low_step = self.sampling.high_noise_steps
        level = noise_levels(self.sampling)[first_low_step - 1 : first_low_step + 1].mean()
        shift = self.sampling.shift
        shifted_level = shift * level / (1 + (shift - 1) * level)
        pipeline.register_to_config(boundary_ratio=float(shifted_level))

    def lora_options(self, role: str) -> dict[str, Any]:
        """Sends the low-noise LoRA to the second expert."""
        if role == "low_noise":
            return {"load_into_transformer_2": True}
        return {}

    def keyframe_inputs(self, request: RenderRequest) -> dict[str, Any]:
        """Returns the two keyframes as they are."""
        return {"image": request.first, "last_image": request.last}
