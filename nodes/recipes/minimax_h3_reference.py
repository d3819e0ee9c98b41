"""The ComfyUI recipe and node for MiniMax-H3's reference mode, which keeps faces and voices to samples of them."""

from typing import Any

from ...backends.protocols import RenderRequest
from ...backends.video_prompts.minimax_h3_reference import ReferencePrompt
from ...media.sound import SAMPLE_RATE
from ..shared.host import run_core_node
from ..shared.pictures import to_images
from .minimax_h3 import MiniMaxRenderer, MiniMaxRendererNode

_TOTAL_VOICE_SECONDS = 15
"""The model's limit for all the voices of one clip together."""


class MiniMaxReferenceRenderer(MiniMaxRenderer):
    """Renders a clip and its sound with the ref2va weights of MiniMax-H3."""

    prompt_format = ReferencePrompt
    max_voices = 3

    @property
    def max_references(self) -> int:
        """How many pictures of subjects the model takes besides the keyframes."""
        return self.entry.max_references

    @property
    def notes(self) -> list[str]:
        """Says so if there are no guides, which this mode also needs for its keyframes."""
        if self.has_guides:
            return []
        return [*super().notes, "Until then the keyframes are only references, and a clip may stray from them."]

    def encode(self, request: RenderRequest) -> Any:
        """Returns the conditioning and the latent to start from."""
        # The keyframes are references too, since the prompt cannot name a guide.
        pictures = [request.opening_frames[0]]
        if request.last is not None:
            pictures.append(request.last)
        pictures += request.references
        voice_length = _TOTAL_VOICE_SECONDS * SAMPLE_RATE // max(1, len(request.voices))
        voices = [voice[:, :voice_length] for voice in request.voices]

        conditioning, latent = run_core_node(
            "MiniMaxH3ReferenceToVideo",
            audio_vae=self.audio_vae,
            ref_image_size="match",
            ref_images={f"ref_image_{index}": to_images([picture]) for index, picture in enumerate(pictures)},
            ref_audios={f"ref_audio_{index}": self.to_audio(voice) for index, voice in enumerate(voices)},
            **self.clip_inputs(request),
        )[:2]
        if self.has_guides:
            conditioning = self.add_guide(conditioning, latent, 0, request.opening_frames, request.lead_in_sound)
            if request.last is not None:
                conditioning = self.add_guide(conditioning, latent, -1, [request.last])
        return conditioning, latent


class MiniMaxReferenceRendererNode(MiniMaxRendererNode):
    """The node "MiniMax-H3 Reference Renderer"."""

    model_name = "minimax-h3-reference"
    recipe = MiniMaxReferenceRenderer
