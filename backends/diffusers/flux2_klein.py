"""The diffusers recipe for the image editor FLUX.2 klein."""

from typing import Any

from .base import DiffusersEditor


class KleinEditor(DiffusersEditor):
    """Edits a frame, or paints one from text, with FLUX.2 klein 4B."""

    model_name = "flux2-klein-4b"
    pipeline_class = "Flux2KleinPipeline"

    def configure(self, pipeline: Any) -> None:
        """Lets the pipeline work out its shift from the picture's size, as ComfyUI's Flux2Scheduler does."""
        from diffusers import FlowMatchEulerDiscreteScheduler

        pipeline.scheduler = FlowMatchEulerDiscreteScheduler(use_dynamic_shifting=True)

    def guidance_inputs(self) -> dict[str, Any]:
        """Returns the guidance scale."""
        return {"guidance_scale": self.sampling.cfg}
