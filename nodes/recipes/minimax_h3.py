"""The ComfyUI recipe and node for the video model MiniMax-H3, which also makes sound."""

from dataclasses import dataclass
from typing import Any

from ...backends.protocols import Monitor, Rendering, RenderRequest
from ..shared.host import run_core_node
from ..shared.pictures import to_pictures, to_sound
from .base import RendererRecipe
from .node import RecipeNode


@dataclass
class MiniMaxRenderer(RendererRecipe):
    """Renders a clip and its sound with MiniMax-H3."""

    audio_vae: Any = None

    def encode(self, request: RenderRequest) -> Any:
        """Returns the conditioning and the latent to start from."""
        first, last = self.keyframe_images(request)
        outputs = run_core_node(
            "MiniMaxH3ImageToVideo",
            clip=self.clip,
            vae=self.vae,
            prompt=request.prompt,
            first_frame=first,
            last_frame=last,
            width=request.first.width,
            height=request.first.height,
            length=request.length,
        )
        return outputs[:2]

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
