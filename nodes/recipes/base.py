"""The base classes of ComfyUI recipes, which run a model by calling ComfyUI's own nodes in the right order.

A recipe has two steps. `encode` turns a request's prompt and pictures into the sampler's inputs, and `sample` turns
those and a seed into a latent. The base classes decode the latent.
"""

from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
import torch

from ...backends.catalogue import Canvas, Model, Sampling, catalogue
from ...backends.keyframes import edit_pictures, edit_size
from ...backends.latent_cache import LatentCache
from ...backends.protocols import EditRequest, Monitor, Rendering, RenderRequest
from ...media.files import digest
from ...media.images import Picture, Size, stretch
from ...state.editor_dialect import EditorDialect
from ..shared.host import run_core_node
from ..shared.pictures import last_picture, to_images, to_pictures

_MEGAPIXEL_SIDE = 1024


@dataclass
class Recipe:
    """What editors and renderers have in common. The recipe's node fills in the fields from its inputs."""

    name: str
    """The model's name in the catalogue."""
    inputs_identity: str
    """A hash of the node's widgets and of everything that is wired into it."""
    sampling: Sampling
    models: list[Any]
    """The diffusion models, in the order of their files in the catalogue. Most recipes have one."""
    clip: Any
    vae: Any
    _last_request: Any = field(default=None, init=False, repr=False)
    _last_encoding: Any = field(default=None, init=False, repr=False)

    @property
    def entry(self) -> Model:
        """The model's entry in the catalogue."""
        return catalogue().model(self.name)

    @property
    def identity(self) -> str:
        """The recipe's part of a cache key. It changes whenever the output might."""
        return digest(self.name, self.inputs_identity, self.sampling.model_dump(), self.entry.canvas.model_dump())

    @property
    def notes(self) -> list[str]:
        """Sentences on what the recipe cannot do in this ComfyUI. Its node shows them."""
        return []

    def encode(self, request: Any) -> Any:
        """Returns whatever `sample` needs of the request. It must not depend on the seed."""
        raise NotImplementedError

    def sample(self, encoded: Any, seed: int) -> Any:
        """Returns the finished latent, from what `encode` returned."""
        raise NotImplementedError

    def generate_latent(self, request: EditRequest | RenderRequest) -> Any:
        """Encodes the request and samples it.

        ComfyUI does not cache the nodes that a recipe calls. So the last encoding is kept here, for a retry that
        differs only in its seed.
        """
        unseeded = _comparable(replace(request, seed=0))
        if unseeded != self._last_request:
            self._last_encoding = self.encode(request)
            self._last_request = unseeded
        return self.sample(self._last_encoding, request.seed)

    def encode_text(self, text: str) -> Any:
        """Returns the conditioning for a prompt."""
        (conditioning,) = run_core_node("CLIPTextEncode", clip=self.clip, text=text)
        return conditioning

    def sampler_settings(self) -> dict[str, Any]:
        """Returns the inputs of KSampler and KSamplerAdvanced that come from the chosen settings."""
        return {
            "scheduler": "simple",
            "steps": self.sampling.steps,
            "cfg": self.sampling.cfg,
            "sampler_name": self.sampling.sampler,
        }

    def run_ksampler(self, model: Any, positive: Any, negative: Any, latent: Any, seed: int) -> Any:
        """Samples with KSampler, and returns the finished latent."""
        (sampled,) = run_core_node(
            "KSampler",
            model=model,
            positive=positive,
            negative=negative,
            latent_image=latent,
            seed=seed,
            denoise=1.0,
            **self.sampler_settings(),
        )
        return sampled

    def run_custom_sampler(self, guider: Any, sigmas: Any, latent: Any, seed: int) -> Any:
        """Samples with SamplerCustomAdvanced, and returns the finished latent."""
        (noise,) = run_core_node("RandomNoise", noise_seed=seed)
        (sampler,) = run_core_node("KSamplerSelect", sampler_name=self.sampling.sampler)
        outputs = run_core_node(
            "SamplerCustomAdvanced", noise=noise, guider=guider, sampler=sampler, sigmas=sigmas, latent_image=latent
        )
        return outputs[0]

    def decode(self, latent: Any) -> torch.Tensor:
        """Returns the latent's pictures, as ComfyUI's batch of images."""
        (images,) = run_core_node("VAEDecode", vae=self.vae, samples=latent)
        return images


def _comparable(request: EditRequest | RenderRequest) -> list[Any]:
    """Returns a request's values with its sound as bytes, since `==` on arrays gives no single answer."""

    def plain(value: Any) -> Any:
        if isinstance(value, tuple):
            return [plain(item) for item in value]
        if isinstance(value, np.ndarray):
            return value.tobytes()
        return value

    return [plain(getattr(request, request_field.name)) for request_field in fields(request)]


class _CachingVAE:
    """Stands for a VAE in ComfyUI's nodes, and encodes only the pictures that it has not seen lately."""

    def __init__(self, vae: Any) -> None:
        self._vae = vae
        self._latents = LatentCache()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._vae, name)

    def encode(self, pixels: torch.Tensor) -> torch.Tensor:
        return self._latents.get_or_encode(pixels, self._vae.encode)


@dataclass
class EditorRecipe(Recipe):
    """An `Editor` that runs through ComfyUI's nodes."""

    megapixels: float = 1.0
    """The size that the model works at."""

    draft = False

    @property
    def max_references(self) -> int:
        """How many reference images the model takes besides the frame."""
        return self.entry.max_references

    @property
    def dialect(self) -> EditorDialect:
        """What the model calls its pictures, and whether it can paint from text."""
        return self.entry.dialect

    @cached_property
    def caching_vae(self) -> Any:
        """The VAE to give to any node that encodes pictures, so that a retry does not encode them again."""
        return _CachingVAE(self.vae)

    @property
    def _working_canvas(self) -> Canvas:
        side = round(_MEGAPIXEL_SIDE * self.megapixels**0.5)
        return self.entry.canvas.but(width=side, height=side, max_pixels=0)

    def edit(self, request: EditRequest, monitor: Monitor) -> Picture:
        """Returns the edited frame, at the size that it came in."""
        images = self.decode(self.generate_latent(request))
        return stretch(last_picture(images), request.frame.size)

    def working_size(self, request: EditRequest) -> Size:
        """Returns the width and height at which the model paints."""
        return edit_size(request, self._working_canvas)

    def input_images(self, request: EditRequest) -> list[torch.Tensor]:
        """Returns any frame to edit and then the references, each as a ComfyUI image of the working size."""
        return [to_images([picture]) for picture in edit_pictures(request, self._working_canvas)]

    def encode_images(self, images: list[torch.Tensor]) -> list[Any]:
        """Returns each image's latent."""
        return [run_core_node("VAEEncode", vae=self.caching_vae, pixels=image)[0] for image in images]

    def attach_references(self, conditioning: Any, latents: list[Any]) -> Any:
        """Returns the conditioning with these latents attached as reference images, in order."""
        for latent in latents:
            (conditioning,) = run_core_node("ReferenceLatent", conditioning=conditioning, latent=latent)
        return conditioning


@dataclass
class RendererRecipe(Recipe):
    """A `Renderer` that runs through ComfyUI's nodes."""

    negative: str = ""
    """The negative prompt."""

    draft = False

    @property
    def canvas(self) -> Canvas:
        """The sizes and lengths that the model accepts."""
        return self.entry.canvas

    @property
    def takes_control(self) -> bool:
        """Whether the model can follow a 3D staging."""
        return self.entry.takes_control

    @property
    def identity(self) -> str:
        """The recipe's part of a cache key. Its own canvas may differ from the catalogue's."""
        return digest(super().identity, self.canvas.model_dump())

    def render(self, request: RenderRequest, monitor: Monitor) -> Rendering:
        """Returns the clip that the model generates for this request."""
        images = self.decode(self.generate_latent(request))
        return Rendering(to_pictures(images))

    def keyframe_images(self, request: RenderRequest) -> tuple[torch.Tensor, torch.Tensor | None]:
        """Returns the first frame and the last as ComfyUI images. The last is None if the request has none."""
        first = to_images([request.first])
        if request.last is None:
            return first, None
        return first, to_images([request.last])

    def video_inputs(self, request: RenderRequest) -> dict[str, Any]:
        """Returns the inputs that most of ComfyUI's image-to-video nodes share: prompts, VAE, size and length."""
        return {
            "positive": self.encode_text(request.prompt),
            "negative": self.encode_text(self.negative),
            "vae": self.vae,
            "width": request.first.width,
            "height": request.first.height,
            "length": request.length,
            "batch_size": 1,
        }

    def with_shift(self, model: Any) -> Any:
        """Returns the diffusion model with the settings' shift applied to its noise schedule."""
        (shifted,) = run_core_node("ModelSamplingSD3", model=model, shift=self.sampling.shift)
        return shifted
