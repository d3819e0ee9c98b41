"""The ComfyUI recipe and node for the image editor Qwen-Image-Edit-2511."""

from typing import Any

import torch

from ...backends.protocols import EditRequest
from ..shared.host import run_core_node
from .base import EditorRecipe
from .node import RecipeNode


class QwenEditor(EditorRecipe):
    """Edits a frame with Qwen-Image-Edit-2511."""

    def encode(self, request: EditRequest) -> Any:
        """Returns the positive conditioning, the negative one, and the frame's latent."""
        images = self.input_images(request)
        positive = self._encode_prompt(request.instruction, images)
        # The sampler does not use the negative prompt at cfg 1, so it is not worth encoding.
        negative = positive if self.sampling.cfg == 1 else self._encode_prompt("", images)
        latents = self.encode_images(images)
        return self._attach_latents(positive, latents), self._attach_latents(negative, latents), latents[0]

    def _encode_prompt(self, prompt: str, images: list[torch.Tensor]) -> Any:
        # Given the VAE, this node would resize the frame once more, and the edit would come out shifted. So the
        # latents are attached separately.
        image_inputs = {f"image{number}": image for number, image in enumerate(images, start=1)}
        (conditioning,) = run_core_node("TextEncodeQwenImageEditPlus", clip=self.clip, prompt=prompt, **image_inputs)
        return conditioning

    def _attach_latents(self, conditioning: Any, latents: list[Any]) -> Any:
        (conditioning,) = run_core_node(
            "FluxKontextMultiReferenceLatentMethod",
            conditioning=self.attach_references(conditioning, latents),
            reference_latents_method="index_timestep_zero",
        )
        return conditioning

    def sample(self, encoded: Any, seed: int) -> Any:
        """Returns the edited frame's latent."""
        positive, negative, latent = encoded
        (model,) = run_core_node("ModelSamplingAuraFlow", model=self.models[0], shift=self.sampling.shift)
        (model,) = run_core_node("CFGNorm", model=model, strength=1.0)
        return self.run_ksampler(model, positive, negative, latent, seed)


class QwenEditorNode(RecipeNode):
    """The node "Qwen-Image-Edit-2511 Editor"."""

    model_name = "qwen-image-edit-2511"
    recipe = QwenEditor
