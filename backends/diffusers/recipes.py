"""The four model families through diffusers."""

from typing import Any

from PIL import Image

from ...media.images import Picture, stretch
from ..keyframes import edit_pictures, vace_controls
from ..protocols import EditRequest, Monitor, Rendering, RenderRequest
from .pipeline import DiffusersRecipe, noise_levels


class _Editor(DiffusersRecipe):
    draft = False

    @property
    def max_references(self) -> int:
        return self.model.max_references

    def guidance(self) -> dict[str, Any]:
        raise NotImplementedError

    def edit(self, request: EditRequest, monitor: Monitor) -> Picture:
        pictures = edit_pictures(request, self.canvas)
        # Left to itself, Qwen's pipeline takes the size from the last reference.
        width, height = pictures[0].size
        inputs = {"image": pictures, "prompt": request.instruction, "width": width, "height": height}
        return stretch(self.run(request.seed, monitor, **inputs, **self.guidance()).images[0], request.frame.size)


class QwenEditor(_Editor):
    pipeline_class = "QwenImageEditPlusPipeline"

    def guidance(self) -> dict[str, Any]:
        return {"true_cfg_scale": self.sampling.cfg, "negative_prompt": " " if self.sampling.cfg > 1 else None}


class KleinEditor(_Editor):
    pipeline_class = "Flux2KleinPipeline"

    def configure(self, pipeline: Any) -> None:
        """The pipeline works out the same size-dependent shift as ComfyUI's Flux2Scheduler."""
        from diffusers import FlowMatchEulerDiscreteScheduler

        pipeline.scheduler = FlowMatchEulerDiscreteScheduler(use_dynamic_shifting=True)

    def guidance(self) -> dict[str, Any]:
        return {"guidance_scale": self.sampling.cfg}


class _Renderer(DiffusersRecipe):
    draft = takes_control = False

    def keyframes(self, request: RenderRequest) -> dict[str, Any]:
        raise NotImplementedError

    def render(self, request: RenderRequest, monitor: Monitor) -> Rendering:
        output = self.run(
            request.seed,
            monitor,
            prompt=request.prompt,
            negative_prompt=self.model.negative,
            width=request.first.width,
            height=request.first.height,
            num_frames=request.length,
            guidance_scale=self.sampling.cfg,
            output_type="pil",
            **self.keyframes(request),
        )
        return Rendering(output.frames[0])


class WanRenderer(_Renderer):
    pipeline_class = "WanImageToVideoPipeline"

    def configure(self, pipeline: Any) -> None:
        """diffusers changes expert at a noise level, and the template at a step: put the level between two steps."""
        super().configure(pipeline)
        shift, split = self.sampling.shift, self.sampling.high_noise_steps
        level = noise_levels(self.sampling)[split - 1 : split + 1].mean()
        pipeline.register_to_config(boundary_ratio=float(shift * level / (1 + (shift - 1) * level)))

    def keyframes(self, request: RenderRequest) -> dict[str, Any]:
        return {"image": request.first, "last_image": request.last}


class VaceRenderer(_Renderer):
    pipeline_class = "WanVACEPipeline"
    takes_control = True

    def keyframes(self, request: RenderRequest) -> dict[str, Any]:
        frames, paint = vace_controls(request)
        masks = {painted: Image.new("L", request.first.size, 255 * painted) for painted in (False, True)}
        return {"video": frames, "mask": [masks[painted] for painted in paint]}


EDITORS: dict[str, type[_Editor]] = {"qwen-image-edit-2511": QwenEditor, "flux2-klein-4b": KleinEditor}
RENDERERS: dict[str, type[_Renderer]] = {"wan2.2-flf-14b": WanRenderer, "wan2.1-vace-1.3b": VaceRenderer}
