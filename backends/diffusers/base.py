"""The two base classes of diffusers recipes: one for image editors, and one for video models."""

from typing import Any

from ...media.images import Picture, stretch
from ..keyframes import edit_pictures
from ..protocols import EditRequest, Monitor, Rendering, RenderRequest
from .pipeline import DiffusersRecipe


class DiffusersEditor(DiffusersRecipe):
    """An `Editor` on a diffusers pipeline. A subclass says how its pipeline takes the guidance scale."""

    draft = False

    @property
    def max_references(self) -> int:
        """How many reference images the model takes besides the frame."""
        return self.model.max_references

    def guidance_inputs(self) -> dict[str, Any]:
        """Returns the pipeline's arguments for classifier-free guidance."""
        raise NotImplementedError

    def edit(self, request: EditRequest, monitor: Monitor) -> Picture:
        """Returns the edited frame, at the size that it came in."""
        pictures = edit_pictures(request, self.canvas)
        # Left to itself, Qwen's pipeline takes the size from the last reference.
        width, height = pictures[0].size
        output = self.run(
            request.seed,
            monitor,
            image=pictures,
            prompt=request.instruction,
            width=width,
            height=height,
            **self.guidance_inputs(),
        )
        return stretch(output.images[0], request.frame.size)


class DiffusersRenderer(DiffusersRecipe):
    """A `Renderer` on a diffusers pipeline. A subclass says how its pipeline takes the keyframes."""

    draft = False

    @property
    def takes_control(self) -> bool:
        """Whether the model can follow a 3D staging."""
        return self.model.takes_control

    def keyframe_inputs(self, request: RenderRequest) -> dict[str, Any]:
        """Returns the pipeline's arguments that carry the first and the last frame."""
        raise NotImplementedError

    def render(self, request: RenderRequest, monitor: Monitor) -> Rendering:
        """Returns the clip that the model generates for this request."""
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
            **self.keyframe_inputs(request),
        )
        return Rendering(output.frames[0])
