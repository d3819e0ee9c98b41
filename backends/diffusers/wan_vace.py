"""The diffusers recipe for the video model Wan2.1 VACE, which follows a control video."""

from typing import Any

from PIL import Image

from ..keyframes import vace_controls, vace_strength
from ..protocols import RenderRequest
from .base import DiffusersRenderer


class VaceRenderer(DiffusersRenderer):
    """Renders a clip with Wan2.1 VACE 1.3B."""

    model_name = "wan2.1-vace-1.3b"
    pipeline_class = "WanVACEPipeline"

    def keyframe_inputs(self, request: RenderRequest) -> dict[str, Any]:
        """Returns the control video, and a mask for each frame: white to generate it, and black to keep it."""
        frames, generate = vace_controls(request)
        white = Image.new("L", request.first.size, "white")
        black = Image.new("L", request.first.size, "black")
        masks = [white if is_generated else black for is_generated in generate]
        return {"video": frames, "mask": masks, "conditioning_scale": vace_strength(request)}
