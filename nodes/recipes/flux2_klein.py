"""The ComfyUI recipe and node for the image editor FLUX.2 klein."""

from typing import Any

from ...backends.protocols import EditRequest
from ..shared.host import run_core_node
from .base import EditorRecipe
from .node import RecipeNode


class KleinEditor(EditorRecipe):
    """Edits a frame, or paints one from text, with FLUX.2 klein 4B."""

    def encode(self, request: EditRequest) -> Any:
        """Returns the positive conditioning, the negative one, and the frame's width and height."""
        positive = self.encode_text(request.instruction)
        (negative,) = run_core_node("ConditioningZeroOut", conditioning=positive)
        latents = self.encode_images(self.input_images(request))
        positive = self.attach_references(positive, latents)
        negative = self.attach_references(negative, latents)
        width, height = self.working_size(request)
        return positive, negative, width, height

    def sample(self, encoded: Any, seed: int) -> Any:
        """Returns the edited frame's latent."""
        positive, negative, width, height = encoded
        (guider,) = run_core_node(
            "CFGGuider", model=self.models[0], positive=positive, negative=negative, cfg=self.sampling.cfg
        )
        (sigmas,) = run_core_node("Flux2Scheduler", steps=self.sampling.steps, width=width, height=height)
        (latent,) = run_core_node("EmptyFlux2LatentImage", width=width, height=height, batch_size=1)
        return self.run_custom_sampler(guider, sigmas, latent, seed)


class KleinEditorNode(RecipeNode):
    """The node "FLUX.2 klein 4B Editor"."""

    model_name = "flux2-klein-4b"
    recipe = KleinEditor
