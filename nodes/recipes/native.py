"""The model families through ComfyUI's own nodes, on models that the user has loaded and patched."""

from dataclasses import dataclass, field, replace
from typing import Any

import torch

from ...backends.catalogue import Canvas, Model, Sampling, catalogue
from ...backends.keyframes import edit_pictures, vace_controls
from ...backends.protocols import EditRequest, Monitor, Rendering, RenderRequest
from ...media.files import digest
from ...media.images import Picture, stretch
from ..shared.host import call
from ..shared.pictures import last_picture, to_images, to_pictures, to_sound


@dataclass
class _Recipe:
    name: str
    upstream: str
    """Identifies the sockets' models and this node's widgets."""
    sampling: Sampling
    models: list[Any]
    clip: Any
    vae: Any
    _encoded: tuple[Any, Any] | None = field(default=None, init=False, repr=False)

    @property
    def facts(self) -> Model:
        return catalogue().model(self.name)

    @property
    def identity(self) -> str:
        return digest(self.name, self.upstream, self.sampling.model_dump(), self.facts.canvas.model_dump())

    def encode(self, request: Any) -> Any:
        raise NotImplementedError

    def encoded(self, request: Any) -> Any:
        """Inner nodes are not cached by core. A retry differs only in its seed, so it reuses the last encoding."""
        unseeded = replace(request, seed=0)
        if self._encoded is None or self._encoded[0] != unseeded:
            self._encoded = unseeded, self.encode(request)
        return self._encoded[1]

    def sampler_inputs(self, positive: Any, negative: Any) -> dict[str, Any]:
        settings = {"steps": self.sampling.steps, "cfg": self.sampling.cfg, "sampler_name": self.sampling.sampler}
        return {"positive": positive, "negative": negative, "scheduler": "simple", **settings}

    def sample_guided(self, guider: Any, sigmas: Any, latent: Any, seed: int) -> Any:
        (noise,), (sampler,) = (
            call("RandomNoise", noise_seed=seed),
            call("KSamplerSelect", sampler_name=self.sampling.sampler),
        )
        return call(
            "SamplerCustomAdvanced", noise=noise, guider=guider, sampler=sampler, sigmas=sigmas, latent_image=latent
        )[0]

    def decode(self, latent: Any) -> torch.Tensor:
        return call("VAEDecode", vae=self.vae, samples=latent)[0]


@dataclass
class _Editor(_Recipe):
    megapixels: float = 1.0
    draft = False

    @property
    def max_references(self) -> int:
        return self.facts.max_references

    def images(self, request: EditRequest) -> list[torch.Tensor]:
        side = round(1024 * self.megapixels**0.5)
        canvas = self.facts.canvas.but(width=side, height=side, max_pixels=0)
        return [to_images([picture]) for picture in edit_pictures(request, canvas)]

    def with_references(self, conditionings: list[Any], images: list[torch.Tensor]) -> tuple[list[Any], Any]:
        """The conditionings with every image attached, and the first image's latent."""
        latents = [call("VAEEncode", vae=self.vae, pixels=image)[0] for image in images]
        for latent in latents:
            conditionings = [call("ReferenceLatent", conditioning=one, latent=latent)[0] for one in conditionings]
        return conditionings, latents[0]

    def sample(self, encoded: Any, seed: int) -> Any:
        raise NotImplementedError

    def edit(self, request: EditRequest, monitor: Monitor) -> Picture:
        return stretch(last_picture(self.decode(self.sample(self.encoded(request), request.seed))), request.frame.size)


class QwenEditor(_Editor):
    def encode(self, request: EditRequest) -> Any:
        images = self.images(request)
        slots = {f"image{number}": image for number, image in enumerate(images, 1)}
        # The negative prompt is not used at cfg 1. Given the VAE, the text node would resize the frame once more,
        # and the edit would come out shifted, so the latents are attached separately.
        prompts = [request.instruction] + [""] * (self.sampling.cfg != 1)
        texts = [call("TextEncodeQwenImageEditPlus", clip=self.clip, prompt=text, **slots)[0] for text in prompts]
        texts, latent = self.with_references(texts, images)
        method = {"reference_latents_method": "index_timestep_zero"}
        texts = [call("FluxKontextMultiReferenceLatentMethod", conditioning=text, **method)[0] for text in texts]
        return texts[0], texts[-1], latent

    def sample(self, encoded: Any, seed: int) -> Any:
        positive, negative, latent = encoded
        (model,) = call("ModelSamplingAuraFlow", model=self.models[0], shift=self.sampling.shift)
        (model,) = call("CFGNorm", model=model, strength=1.0)
        inputs = self.sampler_inputs(positive, negative)
        return call("KSampler", model=model, seed=seed, latent_image=latent, denoise=1.0, **inputs)[0]


class KleinEditor(_Editor):
    def encode(self, request: EditRequest) -> Any:
        images = self.images(request)
        (positive,) = call("CLIPTextEncode", clip=self.clip, text=request.instruction)
        (negative,) = call("ConditioningZeroOut", conditioning=positive)
        texts, _ = self.with_references([positive, negative], images)
        return *texts, {"width": images[0].shape[2], "height": images[0].shape[1]}

    def sample(self, encoded: Any, seed: int) -> Any:
        positive, negative, size = encoded
        (guider,) = call("CFGGuider", model=self.models[0], positive=positive, negative=negative, cfg=self.sampling.cfg)
        (sigmas,) = call("Flux2Scheduler", steps=self.sampling.steps, **size)
        return self.sample_guided(guider, sigmas, call("EmptyFlux2LatentImage", batch_size=1, **size)[0], seed)


@dataclass
class _Renderer(_Recipe):
    negative: str = ""
    draft = takes_control = False

    @property
    def canvas(self) -> Canvas:
        return self.facts.canvas

    def video_inputs(self, request: RenderRequest) -> dict[str, Any]:
        return {
            "positive": call("CLIPTextEncode", clip=self.clip, text=request.prompt)[0],
            "negative": call("CLIPTextEncode", clip=self.clip, text=self.negative)[0],
            "vae": self.vae,
            "width": request.first.width,
            "height": request.first.height,
            "length": request.length,
            "batch_size": 1,
        }

    def shifted(self) -> list[Any]:
        return [call("ModelSamplingSD3", model=model, shift=self.sampling.shift)[0] for model in self.models]

    def sample(self, encoded: Any, seed: int) -> Any:
        raise NotImplementedError

    def render(self, request: RenderRequest, monitor: Monitor) -> Rendering:
        return Rendering(to_pictures(self.decode(self.sample(self.encoded(request), request.seed))))


class WanRenderer(_Renderer):
    def encode(self, request: RenderRequest) -> Any:
        start, end = to_images([request.first]), to_images([request.last]) if request.last else None
        return call("WanFirstLastFrameToVideo", start_image=start, end_image=end, **self.video_inputs(request))

    def sample(self, encoded: Any, seed: int) -> Any:
        positive, negative, latent = encoded[:3]
        split = self.sampling.high_noise_steps
        spans = (("enable", 0, split), ("disable", split, self.sampling.steps))
        for model, (first, start, end) in zip(self.shifted(), spans, strict=True):
            (latent,) = call(
                "KSamplerAdvanced",
                model=model,
                latent_image=latent,
                noise_seed=seed,
                add_noise=first,
                return_with_leftover_noise=first,
                start_at_step=start,
                end_at_step=end,
                **self.sampler_inputs(positive, negative),
            )
        return latent


class VaceRenderer(_Renderer):
    takes_control = True

    def encode(self, request: RenderRequest) -> Any:
        frames, paint = vace_controls(request)
        masks = torch.tensor(paint).float()[:, None, None].repeat(1, request.first.height, request.first.width)
        controls = {"control_video": to_images(frames), "control_masks": masks, "strength": 1.0}
        return call("WanVaceToVideo", **controls, **self.video_inputs(request))

    def sample(self, encoded: Any, seed: int) -> Any:
        positive, negative, latent = encoded[:3]
        inputs = self.sampler_inputs(positive, negative)
        return call("KSampler", model=self.shifted()[0], seed=seed, latent_image=latent, denoise=1.0, **inputs)[0]


@dataclass
class MiniMaxRenderer(_Renderer):
    audio_vae: Any = None

    def encode(self, request: RenderRequest) -> Any:
        frames = {"first_frame": to_images([request.first]), "last_frame": request.last and to_images([request.last])}
        shape = {"width": request.first.width, "height": request.first.height, "length": request.length}
        return call("MiniMaxH3ImageToVideo", clip=self.clip, vae=self.vae, prompt=request.prompt, **frames, **shape)

    def sample(self, encoded: Any, seed: int) -> Any:
        (guider,) = call("BasicGuider", model=self.models[0], conditioning=encoded[0])
        (sigmas,) = call(
            "BasicScheduler", model=self.models[0], scheduler="simple", steps=self.sampling.steps, denoise=1.0
        )
        return self.sample_guided(guider, sigmas, encoded[1], seed)

    def render(self, request: RenderRequest, monitor: Monitor) -> Rendering:
        latent = self.sample(self.encoded(request), request.seed)
        (audio,) = call("VAEDecodeAudio", vae=self.audio_vae, samples=latent)
        return Rendering(to_pictures(self.decode(latent)), sound=to_sound(audio))
