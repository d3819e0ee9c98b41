"""The nodes of the "exchange" menu. They let any other model's nodes stand in for the editor or the renderer.

Unpack turns a transition into plain images and strings, and Repack turns the other model's frames into a video.
Sample Clip gives a video to try things on.
"""

from typing import Any

from comfy_api.latest import io
from torch import Tensor

from ..backends.catalogue import catalogue
from ..media import sample
from ..pipeline.stages import layout_frame
from ..state.editor_dialect import DEFAULT_DIALECT, EditorDialect
from ..state.transition import Transition
from .shared import folders, sockets
from .shared.pictures import last_picture, to_images, to_pictures, to_sound, to_video

_REFERENCE_OUTPUTS = 3


def _dialects_by_frame_name() -> dict[str, EditorDialect]:
    """Returns the dialect of each of the catalogue's editors, by what it calls its first picture."""
    dialects = [catalogue().model(name).dialect for name in catalogue().names("editor")]
    return {dialect.frame: dialect for dialect in (DEFAULT_DIALECT, *dialects)}


class Unpack(io.ComfyNode):
    """Gives a transition's first frame, prompts and reference pictures on ordinary sockets."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        reference_outputs = [
            io.Image.Output(f"reference_{number}", tooltip="Empty when not needed, so wire it to an optional input.")
            for number in range(1, _REFERENCE_OUTPUTS + 1)
        ]
        return sockets.schema(
            "Unpack",
            "Unpack Transition",
            "exchange",
            "A transition as plain strings and images.",
            inputs=[
                sockets.transition(),
                io.Int.Input(
                    "max_references",
                    default=2,
                    min=0,
                    max=_REFERENCE_OUTPUTS,
                    tooltip="How many references your editor takes. The instruction mentions only those.",
                ),
                io.Combo.Input(
                    "picture_name",
                    options=list(_dialects_by_frame_name()),
                    optional=True,
                    tooltip="What your editor calls its first picture. The instruction counts on from that.",
                ),
            ],
            outputs=[
                io.Image.Output("first_frame", tooltip="The true last frame so far; the instruction's first picture."),
                io.String.Output("video_prompt"),
                io.String.Output("edit_instruction"),
                *reference_outputs,
            ],
        )

    @classmethod
    def execute(
        cls, transition: Transition, max_references: int, picture_name: str = DEFAULT_DIALECT.frame
    ) -> io.NodeOutput:
        cache = folders.cache()
        layout = layout_frame(cache, transition)
        dialect = _dialects_by_frame_name()[picture_name]
        instruction, reference_hashes = transition.edit_brief(max_references, layout, dialect)
        references = [to_images([cache.get(frame_hash)]) for frame_hash in reference_hashes]
        empty_outputs = [None] * (_REFERENCE_OUTPUTS - len(references))
        first_frame = to_images([transition.before.boundary(cache)])
        return io.NodeOutput(first_frame, transition.video_prompt, instruction, *references, *empty_outputs)


class Repack(io.ComfyNode):
    """Stores another model's frames as a clip, and gives its last frame as it was before encoding."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        return sockets.schema(
            "Repack",
            "Repack Video",
            "exchange",
            "Another model's frames as a video on disk and a lossless last frame, for Checklist Judge and Admit.",
            inputs=[
                io.Image.Input("images", tooltip="The decoded frames; from a video, use Get Video Components."),
                io.Float.Input("fps", default=16.0, min=1.0, max=120.0, tooltip="Frames a second."),
                io.Audio.Input("audio", optional=True, tooltip="The clip's sound."),
            ],
            outputs=[io.Video.Output("video"), io.Image.Output("last_frame")],
        )

    @classmethod
    def execute(cls, images: Tensor, fps: float, audio: Any = None) -> io.NodeOutput:
        last_frame = last_picture(images)
        cache = folders.cache()
        clip_hash, _ = cache.put_clip(to_pictures(images), fps, sound=to_sound(audio))
        video = to_video(cache.clip_path(clip_hash))
        return io.NodeOutput(video, to_images([last_frame]))


class SampleClip(io.ComfyNode):
    """Gives the drawn sample clip, so that a template runs before the user has a video of their own."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        return sockets.schema(
            "SampleClip",
            "Sample Clip",
            "exchange",
            f"A drawn clip to try things on; put Load Video in its place for your own. {sample.HISTORY}",
            outputs=[io.Video.Output("video")],
        )

    @classmethod
    def execute(cls) -> io.NodeOutput:
        cache = folders.cache()
        clip_hash, _ = cache.put_clip(sample.sample_clip(), sample.FPS)
        return io.NodeOutput(to_video(cache.clip_path(clip_hash)))
