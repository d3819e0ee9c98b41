"""The two base classes of diffusers recipes: one for image editors, and one for video models."""

from functools import cached_property
from typing import Any

import torch

from ...media.images import Picture, stretch
from ...state.editor_dialect import EditorDialect
from ..keyframes import edit_pictures, edit_size
from ..latent_cache import LatentCache
from ..protocols import EditRequest, Monitor, Rendering, RenderRequest
from .pipeline import DiffusersRecipe


class DiffusersEditor(DiffusersRecipe):
    """An `Editor` on a diffusers pipeline. A subclass says how its pipeline takes the guidance scale."""

    draft = False

    @property
    def max_references(self) -> int:
        """How many reference images the model takes besides the frame."""
        return self.model.max_references

    @property
    def dialect(self) -> EditorDialect:
        """What the model calls its pictures, and whether it can paint from text."""
        return self.model.dialect

    @cached_property
    def _latents(self) -> LatentCache:
        """It outlives the pipeline, which is unloaded whenever another model needs the room."""
        return LatentCache()

    def _load(self) -> Any:
        pipeline = super()._load()
        _cache_encodings(pipeline.vae, self._latents)
        return pipeline

    def guidance_inputs(self) -> dict[str, Any]:
        """Returns the pipeline's arguments for classifier-free guidance."""
        raise NotImplementedError

    def edit(self, request: EditRequest, monitor: Monitor) -> Picture:
        """Returns the edited frame, at the size that it came in."""
        pictures = edit_pictures(request, self.canvas)
        # Left to itself, Qwen's pipeline takes the size from the last reference.
        width, height = edit_size(request, self.canvas)
        output = self.run(
            request.seed,
            monitor,
            image=pictures or None,
            prompt=request.instruction,
            width=width,
            height=height,
            **self.guidance_inputs(),
        )
        return stretch(output.images[0], request.frame.size)


def _cache_encodings(vae: Any, latents: LatentCache) -> None:
    """Makes a VAE encode only the pictures that it has not seen lately. No pipeline takes their latents instead."""
    from diffusers.models.autoencoders.vae import DiagonalGaussianDistribution
    from diffusers.models.modeling_outputs import AutoencoderKLOutput

    encode = vae.encode

    def encode_parameters(pixels: torch.Tensor) -> Any:
        return encode(pixels).latent_dist.parameters

    def encode_once(pixels: torch.Tensor) -> Any:
        parameters = latents.get_or_encode(pixels, encode_parameters).to(pixels.device)
        return AutoencoderKLOutput(latent_dist=DiagonalGaussianDistribution(parameters))

    vae.encode = encode_once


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
