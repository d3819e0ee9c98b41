"""The ComfyUI recipe and node for the video model MiniMax-H3, which also makes sound."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import torch
from comfy_api.latest import io

from ...backends.catalogue import Canvas
from ...backends.protocols import Monitor, Rendering, RenderRequest
from ...backends.video_prompts.minimax_h3 import AUTO_LANGUAGE, LANGUAGES, KeyframePrompt
from ...media.images import Picture
from ...media.sound import SAMPLE_RATE
from ..shared.host import has_core_node, run_core_node
from ..shared.pictures import to_images, to_pictures, to_sound
from .base import RendererRecipe
from .node import RecipeNode

_GUIDE_NODE = "MiniMaxH3AddGuide"
_SAMPLES_PER_LATENT = SAMPLE_RATE // 40


@dataclass
class MiniMaxRenderer(RendererRecipe):
    """Renders a clip and its sound with MiniMax-H3."""

    audio_vae: Any = None
    music: str = ""
    language: str = AUTO_LANGUAGE

    prompt_format: ClassVar[type[KeyframePrompt]] = KeyframePrompt

    @property
    def has_guides(self) -> bool:
        """Whether this ComfyUI can pin frames and sound anywhere in a clip. Version 0.33.0 cannot."""
        return has_core_node(_GUIDE_NODE)

    @property
    def canvas(self) -> Canvas:
        """The sizes and lengths that the model accepts. A lead-in needs guides."""
        if self.has_guides:
            return self.entry.canvas
        return self.entry.canvas.but(lead_in=1)

    @property
    def notes(self) -> list[str]:
        """Says so if there are no guides."""
        if self.has_guides:
            return []
        return [
            f"This ComfyUI has no {_GUIDE_NODE} node, so {self.entry.title} starts each clip from one frame, and "
            "motion and sound restart at each join. Update ComfyUI to carry them across."
        ]

    def word_prompt(self, request: RenderRequest) -> str:
        """Returns the prompt in the format that the model was trained on."""
        return self.prompt_format(request, self.canvas.fps, self.music, self.language).text()

    def encode(self, request: RenderRequest) -> Any:
        """Returns the conditioning and the latent to start from."""
        first, last = self.keyframe_images(request)
        conditioning, latent = run_core_node(
            "MiniMaxH3ImageToVideo",
            first_frame=None if request.lead_in else first,
            last_frame=last,
            **self.clip_inputs(request),
        )[:2]
        if request.lead_in:
            conditioning = self.add_guide(conditioning, latent, 0, request.lead_in, request.lead_in_sound)
        return conditioning, latent

    def clip_inputs(self, request: RenderRequest) -> dict[str, Any]:
        """Returns the inputs that ComfyUI's nodes for both of H3's modes take."""
        return {
            "clip": self.clip,
            "vae": self.vae,
            "prompt": request.prompt,
            "width": request.first.width,
            "height": request.first.height,
            "length": request.length,
        }

    def add_guide(
        self, conditioning: Any, latent: Any, index: int, frames: Sequence[Picture], sound: np.ndarray | None = None
    ) -> Any:
        """Returns the conditioning with these frames and their sound pinned from frame `index` on. -1 is the last."""
        (conditioning,) = run_core_node(
            _GUIDE_NODE,
            positive=conditioning,
            latent=latent,
            frame_idx=index,
            vae=self.vae,
            image=to_images(frames),
            audio_vae=self.audio_vae,
            audio=None if sound is None else self.to_audio(sound),
        )
        return conditioning

    def to_audio(self, samples: np.ndarray) -> dict[str, Any]:
        """Returns samples as ComfyUI's AUDIO, cut to a whole number of the audio VAE's steps.

        ComfyUI would take half of the excess off the start, and so put the sound ahead of its frames.
        """
        length = samples.shape[1] // _SAMPLES_PER_LATENT * _SAMPLES_PER_LATENT
        return {"waveform": torch.tensor(samples[None, :, :length]), "sample_rate": SAMPLE_RATE}

    def sample(self, encoded: Any, seed: int) -> Any:
        """Returns one latent that holds both the pictures and the sound."""
        conditioning, latent = encoded
        model = self.models[0]
        (guider,) = run_core_node("BasicGuider", model=model, conditioning=conditioning)
        (sigmas,) = run_core_node(
            "BasicScheduler", model=model, scheduler="simple", steps=self.sampling.steps, denoise=1.0
        )
        return self.run_custom_sampler(guider, sigmas, latent, seed)

    def render(self, request: RenderRequest, monitor: Monitor) -> Rendering:
        """Returns the clip, with its sound."""
        latent = self.generate_latent(request)
        (audio,) = run_core_node("VAEDecodeAudio", vae=self.audio_vae, samples=latent)
        frames = to_pictures(self.decode(latent))
        return Rendering(frames, sound=to_sound(audio))


class MiniMaxRendererNode(RecipeNode):
    """The node "MiniMax-H3 Renderer"."""

    model_name = "minimax-h3"
    recipe = MiniMaxRenderer
    has_cfg = False

    @classmethod
    def own_inputs(cls) -> list[io.Input]:
        """Returns the widgets for the music and for the language of the dialogue."""
        music_tooltip = "Instruments and tempo for every clip, unless the script has a Music line. Empty asks for none."
        language_tooltip = "Of the dialogue. 'auto' goes by each line's letters, and takes Latin ones for English."
        return [
            io.String.Input("music", default="", optional=True, tooltip=music_tooltip),
            io.Combo.Input("language", options=[AUTO_LANGUAGE, *LANGUAGES], optional=True, tooltip=language_tooltip),
        ]
